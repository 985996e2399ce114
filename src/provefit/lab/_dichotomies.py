"""Definition 1 of the paper, counted."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from provefit._base.limits import SEARCH_BYTES
from provefit.bounds._checks import count
from provefit.lab import _checks
from provefit.lab._classes import DataDependentClass, resolve
from provefit.lab._hypotheses import Examples, Hypotheses, TooMany

_MAX_STEPS = 100_000_000
_ENTRY_BYTES = 160  # of a small integer in a set and in a dictionary
_BATCH = 10_000
_MIN_SAMPLES = 16


def count_dichotomies(
    X: ArrayLike,
    family: str | DataDependentClass,
    n: int,
    size: int = 1,
    *,
    y: ArrayLike | None = None,
) -> int:
    """Definition 1: the labellings of the rows of X by the classes of all its samples of n rows.

    The built-in families take every real radius or threshold, and compare in exact arithmetic.

    Parameters
    ----------
    X : array of shape (points, columns)
    family : {"spheres", "pairs", "fixed"} or DataDependentClass
        Unions of at most `size` closed balls, the empty one included; hyperplanes normal to the
        difference of two rows; or balls around the first `size` positive rows of the sample.
    n : int
        Rows in a sample.
    size : int, default 1
    y : array of 0 and 1, optional
        Labels. By default all rows are positive, so that any may be a centre.

    Returns
    -------
    int

    Examples
    --------
    >>> count_dichotomies([[0.0], [1.0], [3.0], [7.0]], "pairs", n=2)
    8
    """
    chosen, whole, n, size = _problem(X, family, n, size, y)
    return len(distinct(chosen.dichotomies(whole, n, size), len(whole.X), _MAX_STEPS))


def estimate_dichotomies(
    X: ArrayLike,
    family: str | DataDependentClass,
    n: int,
    size: int = 1,
    *,
    y: ArrayLike | None = None,
    draws: int = 100_000,
    seed: int = 0,
) -> int:
    """A lower bound on `count_dichotomies`, from the classifiers of random samples.

    Parameters
    ----------
    X, family, n, size, y
        As for `count_dichotomies`.
    draws : int, default 100,000
        Classifiers to try. The estimate cannot exceed it.
    seed : int, default 0

    Returns
    -------
    int
    """
    chosen, whole, n, size = _problem(X, family, n, size, y)
    draws = count("draws", draws, 1, _room(len(whole.X)))
    return len(sampled(chosen, whole, n, size, draws, _checks.generator(seed)))


def distinct(labellings: Iterator[int], points: int, max_steps: int) -> set[int]:
    found: set[int] = set()
    for _ in range(0, max_steps, _BATCH):
        batch = list(islice(labellings, _BATCH))
        found.update(batch)
        if len(batch) < _BATCH:
            return found
        if len(found) > _room(points):
            break
    raise TooMany(f"the labellings of {points:,} points are too many to count")


def sampled(
    family: Hypotheses, whole: Examples, n: int, size: int, draws: int, rng: np.random.Generator
) -> set[int]:
    found: set[int] = set()
    each = draws // _MIN_SAMPLES + 1
    while draws > 0:
        sample = whole.take(rng.permutation(len(whole.X))[:n].tolist())
        batch = list(islice(family.labellings(sample, size, whole.X), min(each, draws)))
        found.update(batch)
        draws -= max(len(batch), 1)
    return found


def vc_dimension(labellings: set[int], points: int) -> int:
    """The size of the largest shattered subset of at most 64 points."""
    masks = np.array(list(labellings), dtype=np.uint64)
    shattered, size = [0], 0
    # A shattered set stays so without its last point, so it is enough to extend shattered sets.
    while shattered := [
        larger
        for subset in shattered
        for point in range(subset.bit_length(), points)
        if len(np.unique(masks & np.uint64(larger := subset | 1 << point))) == 2 << size
    ]:
        size += 1
    return size


def _room(points: int) -> int:
    return SEARCH_BYTES // (_ENTRY_BYTES + points // 7)


def _problem(
    X: ArrayLike, family: str | DataDependentClass, n: int, size: int, y: ArrayLike | None
) -> tuple[Hypotheses, Examples, int, int]:
    chosen, points = resolve(family), _checks.points("X", X)
    m = len(points)
    labels = np.ones(m, bool) if y is None else _checks.flags("y", y, m)
    return chosen, Examples(points, labels), count("n", n, 1, m), chosen.checked_size(size)
