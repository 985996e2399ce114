"""From a fit's coefficients to small whole points."""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.cards import CellRows
from provefit._learners.line_fits import RIDGE
from provefit._learners.models import softmax
from provefit._learners.regression import Logistic, with_ones
from provefit._learners.rounding import coarse

_MOST_POINTS = 9
# In nats: what each further point of the largest line must gain.
_POINT_PRICE = 0.1
_UNITS_PER_POINT = 4


def whole_points(values: Ints, coefficients: Floats, rows: CellRows) -> tuple[Ints, Ints]:
    """Points by class and line, and a start for each class, for lines with these `values`.

    The first coefficient is the constant. Two classes have one total, which is above 0 where the
    second is predicted. A line that changes no row's label gets no points.
    """
    if len(coefficients) > 1:
        coefficients = _against_each_other(values, coefficients, rows)
    scores = coefficients[:, 1:] @ values + coefficients[:, :1]
    p = softmax(scores.T).T if len(scores) > 1 else 1 / (1 + np.exp(-scores.clip(-30, 30)))
    curvatures = rows.weights * p * (1 - p) + 1e-9
    means = curvatures @ values.T / curvatures.sum(axis=1, keepdims=True)
    centred = values - means[:, :, None]
    hessians = (curvatures[:, None] * centred) @ centred.transpose(0, 2, 1)
    points, unit = _rounded(coefficients[:, 1:], hessians)
    if len(points) == 1:
        base = np.array([_best_start(points[0] @ values, rows)])
    else:
        starts = coefficients[:, 0] + ((coefficients[:, 1:] - unit * points) * means).sum(axis=1)
        base = _best_starts(points @ values, np.rint((starts - starts.max()) / unit), rows)
    return _without_idle_lines(points, base, values)


def weight_right(totals: Ints, rows: CellRows) -> float:
    """How many rows these totals are expected to get right."""
    chosen = rows.targets[np.arange(len(rows.weights)), _labels(totals)]
    return float((rows.weights * chosen).sum())


def _labels(totals: Ints) -> Ints:
    return totals.argmax(axis=0) if len(totals) > 1 else (totals[0] > 0).astype(np.int64)


def _against_each_other(values: Ints, coefficients: Floats, rows: CellRows) -> Floats:
    """Refit classes that were each fitted against the rest. Most of a line's points become 0."""
    F = with_ones(values.T.astype(float))
    if Logistic.affordable(F, len(coefficients)):
        solver = Logistic(F, rows.targets, rows.weights)
        solver.coefficients = np.roll(coefficients.T, -1, axis=0)
        solver.solve(RIDGE, Budget())
        coefficients = np.roll(solver.coefficients, 1, axis=0).T
    return coefficients - np.sort(coefficients, axis=0)[(len(coefficients) - 1) // 2]


def _rounded(coefficients: Floats, hessians: Floats) -> tuple[Ints, float]:
    """The points and their unit that lose least, with a price on large points.

    For each of many units, points are rounded and then moved one at a time to make up for the
    rounding of the others. No point takes the opposite sign.
    """
    most = np.arange(_UNITS_PER_POINT, (_MOST_POINTS + 2) * _UNITS_PER_POINT) / _UNITS_PER_POINT
    units = (np.abs(coefficients).max() + 1e-9) / most
    exact = coefficients / units[:, None, None]
    points, signs = np.rint(exact + 1e-6), np.sign(coefficients)
    for line in list(range(coefficients.shape[1])) * 2:
        pulls = ((exact - points) * hessians[:, line]).sum(axis=2) / (
            hessians[:, line, line] + 1e-9
        )
        moved = np.rint(points[:, :, line] + pulls.clip(-1, 1) + 1e-6).clip(
            -_MOST_POINTS, _MOST_POINTS
        )
        points[:, :, line] = np.where(moved * signs[:, line] > 0, moved, 0)
    gaps = (exact - points) * units[:, None, None]
    losses = np.einsum("uki,kij,ukj->u", gaps, hessians, gaps) / 2
    best = coarse(losses + _POINT_PRICE * np.abs(points).max(axis=(1, 2))).argmin()
    return points[best].astype(np.int64), float(units[best])


def _best_start(totals: Ints, rows: CellRows) -> int:
    """What to add to the totals so that the fewest rows are wrong; both classes stay possible."""
    lowest = int(totals.min())
    excess = np.bincount(totals - lowest, rows.weights * (2 * rows.targets[:, 1] - 1), 2)
    errors = coarse(np.cumsum(excess, dtype=float)[:-1])
    best = np.flatnonzero(errors == errors.min())
    return -lowest - int(best[len(best) // 2])


def _without_idle_lines(points: Ints, base: Ints, values: Ints) -> tuple[Ints, Ints]:
    """With two classes, a line is also idle if another start makes up for it."""
    totals = points @ values
    labels = _labels(totals + base[:, None])
    for line in np.argsort(np.abs(points).max(axis=0), kind="stable"):
        rest, start = totals - np.outer(points[:, line], values[line]), base
        if len(base) == 1 and labels.any():
            start = 1 - rest[:, labels > 0].min(axis=1)
        if np.array_equal(_labels(rest + start[:, None]), labels):
            totals, base, points[:, line] = rest, start, 0
    if len(base) == 1 and (divisor := np.gcd.reduce(points[0])) > 1:
        return points // divisor, -(-base // divisor)
    return points, base


def _best_starts(totals: Ints, starts: Floats, rows: CellRows) -> Ints:
    """Move each class's start by a point where that gets more rows right."""
    best = starts.astype(np.int64)[:, None]
    for move in np.eye(len(best), dtype=np.int64)[:, :, None]:
        moved = (best, best + move, best - move)
        best = max(moved, key=lambda each: weight_right(totals + each, rows))
    return best[:, 0]
