"""The four class cover problems (Definitions 5 to 8), on a matrix of distances."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._rules.geometry.metrics import PrecomputedDistance
from provefit._search.spheres import search_union
from provefit.bounds._checks import count, non_negative
from provefit.lab import _checks


@dataclass(frozen=True)
class Cover:
    """Closed balls around rows. A ball that would not lower the errors is left out.

    Attributes
    ----------
    centers : tuple of int
        Positions of the rows.
    radii : tuple of float
    errors : int
        Positives in no ball, plus negatives in some ball.
    lower_bound : int
        No solution makes fewer errors.
    """

    centers: tuple[int, ...]
    radii: tuple[float, ...]
    errors: int
    lower_bound: int

    @property
    def optimal(self) -> bool:
        return self.errors == self.lower_bound


def prize_collecting_cover(
    distances: ArrayLike, y: ArrayLike, q: int, *, time_limit: float | None = None
) -> Cover:
    """PC-CC: the fewest errors by at most q balls around positives, each with its own radius.

    Parameters
    ----------
    distances : array of shape (rows, rows)
        Entry (i, j) is the distance from centre i to row j. It need not be a metric.
    y : array of 0 and 1
        The rows with 1 are to be covered.
    q : int
    time_limit : float, optional
        Seconds. By default the search runs until it has a proof, which can take exponential time.

    Returns
    -------
    Cover
    """
    matrix, inside = _instance(distances, y)
    return _solve(matrix, inside, np.flatnonzero(inside), "own", q, time_limit)


def single_radius_cover(
    distances: ArrayLike, y: ArrayLike, q: int, *, time_limit: float | None = None
) -> Cover:
    """SRCC: as `prize_collecting_cover`, with one fitted radius for all balls."""
    matrix, inside = _instance(distances, y)
    return _solve(matrix, inside, np.flatnonzero(inside), "shared", q, time_limit)


def fixed_radius_cover(
    distances: ArrayLike, y: ArrayLike, q: int, radii: ArrayLike, *, time_limit: float | None = None
) -> Cover:
    """FRCC: as `prize_collecting_cover`, with `radii` given: one number, or one for each row."""
    matrix, inside = _instance(distances, y)
    given = _checks.numbers("radii", radii)
    if given.shape not in ((), inside.shape) or (given < 0).any():
        raise InputError(f"radii must be one number or {len(inside):,}, and none may be negative")
    given = np.broadcast_to(given, inside.shape)[inside]
    return _solve(matrix, inside, np.flatnonzero(inside), given, q, time_limit)


def fixed_center_cover(
    distances: ArrayLike, y: ArrayLike, centers: ArrayLike, *, time_limit: float | None = None
) -> Cover:
    """FCCC: as `prize_collecting_cover`, with the positions of the `centers` given."""
    matrix, inside = _instance(distances, y)
    centres = _checks.counts("centers", np.ravel(centers).tolist(), 0, len(inside) - 1)
    return _solve(matrix, inside, np.array(centres), "own", len(centres), time_limit)


def distance_matrix(distances: ArrayLike) -> Floats:
    matrix = _checks.points("distances", distances)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"distances must be square, but its shape is {matrix.shape}")
    if (matrix < 0).any():
        raise InputError("distances holds a negative value")
    return matrix + 0.0  # without negative zeros


def _instance(distances: ArrayLike, y: ArrayLike) -> tuple[Floats, Bools]:
    matrix = distance_matrix(distances)
    return matrix, _checks.flags("y", y, len(matrix))


def _solve(
    matrix: Floats,
    inside: Bools,
    centres: Ints,
    radii: Literal["own", "shared"] | Floats,
    q: int,
    time_limit: float | None,
) -> Cover:
    size = min(count("q", q), len(centres))
    budget = Budget(
        seconds=math.inf if time_limit is None else non_negative("time_limit", time_limit)
    )
    positions = centres[:, None].astype(float)
    found = search_union(
        PrecomputedDistance(),
        positions,
        matrix.T,
        inside,
        (1, 1),
        radii,
        size,
        budget,
        every_size=False,
    )[-1]
    return Cover(
        tuple(int(centres[ball.centre]) for ball in found.solution),
        tuple(float(ball.radius) for ball in found.solution),
        int(found.errors),
        int(found.lower_bound),
    )
