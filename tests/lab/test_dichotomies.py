import math
from itertools import combinations, permutations, product

import numpy as np
import pytest

from provefit import InputError, bounds, lab
from provefit.lab._dichotomies import vc_dimension
from tests.lab.own import BeyondTheFirstRow, Boxes


def by_definition(X, y, family, n, size):
    """Every ordered sample, and every radius or threshold on a grid of halves."""
    found = set()
    for sample in permutations(range(len(X)), n):
        if family == "pairs":
            for i, j in product(sample, repeat=2):
                scores = X @ (X[i] - X[j])
                for b in np.concatenate([scores - 0.5, scores + 0.5]):
                    found |= {tuple(scores >= b), tuple(scores < b)}
            continue
        positives = [i for i in sample if y[i]]
        pool = positives[:size] if family == "fixed" else positives
        for centres in combinations(pool, min(size, len(pool))):
            squares = ((X[list(centres), None] - X) ** 2).sum(axis=2)
            for radii in product(*([-1, *set(row)] for row in squares)):
                found.add(tuple((squares <= np.reshape(radii, (-1, 1))).any(axis=0)))
    return len(found)


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize(
    ("family", "size"), [("pairs", 1), ("spheres", 0), ("spheres", 1), ("spheres", 2), ("fixed", 2)]
)
def test_counts_follow_the_definition_with_ties_and_duplicates(family, size, n):
    rng = np.random.default_rng(n)
    for labelled in (False, True):
        X, y = rng.integers(0, 3, (5, 2)), rng.permutation(5) < (3 if labelled else 5)
        counted = lab.count_dichotomies(X, family, n, size, y=y if labelled else None)
        assert counted == by_definition(X, y, family, n, size)


@pytest.mark.parametrize("dimension", [1, 2, 40])
@pytest.mark.parametrize("n", [1, 2, 3, 6])
def test_counts_never_exceed_the_bounds(n, dimension):
    X = np.random.default_rng(n).normal(size=(m := 2 * n, dimension))
    pairs = math.log(lab.count_dichotomies(X, "pairs", n))
    assert pairs <= bounds.log_shatter_pairs(m, sharp=True) <= bounds.log_shatter_pairs(m)
    for q in (1, 2, 3):
        spheres = math.log(lab.count_dichotomies(X, "spheres", n, q))
        sharp = [bounds.log_shatter_spheres(m, j, sharp=True) for j in range(q + 1)]
        assert spheres <= min(bounds.log_shatter_spheres(m, q), np.logaddexp.reduce(sharp))


def test_rounding_makes_no_tie():
    # In floats, 1e20 is as far from 0 as from 1.
    far, near = ([[0.0], [1.0], [end], [end + 2 * end]] for end in (1e20, 10.0))
    assert lab.count_dichotomies(far, "spheres", 2) == lab.count_dichotomies(near, "spheres", 2)


def test_a_users_class_is_counted_over_every_order():
    X = np.arange(6.0)[:, None]
    assert lab.count_dichotomies(X, BeyondTheFirstRow(), 3) == 6
    assert lab.count_dichotomies(X, Boxes(), 2) == math.comb(7, 2) + 1  # intervals, and none


@pytest.mark.parametrize("family", ["spheres", "pairs", Boxes()])
def test_the_estimate_is_seeded_and_climbs_to_the_count(family):
    X = np.random.default_rng(0).normal(size=(8, 2))
    few, again = (lab.estimate_dichotomies(X, family, 4, draws=40, seed=1) for _ in range(2))
    many = lab.estimate_dichotomies(X, family, 4, draws=5_000)
    assert few == again < many == lab.count_dichotomies(X, family, 4)


def test_vc_dimension():
    intervals = {(1 << j) - (1 << i) for j in range(7) for i in range(j + 1)}
    assert vc_dimension(intervals, 6) == 2
    assert vc_dimension(set(range(32)), 5) == 5
    assert vc_dimension({0}, 5) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0.0], [1.0]], "cubes", 1), "family must be one of"),
        (([[0.0], [1.0]], Boxes, 1), "an instance"),
        (([[0.0], [1.0]], "pairs", 3), "n must be"),
        (([[0.0], [1.0]], "pairs", 2, 2), "size of pairs must be"),
        (([0.0, 1.0], "pairs", 1), "rows and columns"),
        (([[0.0], [np.nan]], "pairs", 1), "missing"),
        ((np.zeros((60, 1)), Boxes(), 30), "estimate_dichotomies"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        lab.count_dichotomies(*arguments)
