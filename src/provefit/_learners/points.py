"""From a fit's coefficients to small whole points."""

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._learners.cards import CellRows
from provefit._learners.line_search import Fit
from provefit._learners.models import softmax
from provefit._learners.regression import Logistic, with_ones
from provefit._learners.rounding import coarse
from provefit._search.budget import Budget

R = {"most": 12, "price": 0.15, "polish": 0}


def whole_points(values: Floats, fit: Fit, rows: CellRows) -> tuple[Ints, Ints]:
    """Points by class and line, and a start for each class, for lines with these `values`.

    Two classes have one total, which is above 0 where the second is predicted.
    """
    counts = np.maximum(np.rint(values.max(axis=1) / np.maximum(fit.F[1:].max(axis=1), 1e-9)), 1)
    coefficients = fit.coefficients / np.append(1, counts)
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
        if R["polish"]:
            points = _polished(points[0], values.astype(np.int64), rows)[None]
        return points, np.array([_best_start(points[0] @ values, rows)[0]])
    starts = coefficients[:, 0] + ((coefficients[:, 1:] - unit * points) * means).sum(axis=1)
    return points, _best_starts(points @ values, np.rint((starts - starts.max()) / unit), rows)


def _against_each_other(values: Floats, coefficients: Floats, rows: CellRows) -> Floats:
    """Refit classes that were each fitted against the rest. Most of a line's points become 0."""
    F = with_ones(values.T)
    if Logistic.affordable(F, len(coefficients)):
        solver = Logistic(F, rows.targets, rows.weights)
        solver.coefficients = np.roll(coefficients.T, -1, axis=0)
        solver.solve(0.1, Budget())
        coefficients = np.roll(solver.coefficients, 1, axis=0).T
    return coefficients - np.sort(coefficients, axis=0)[(len(coefficients) - 1) // 2]


def _rounded(coefficients: Floats, hessians: Floats) -> tuple[Ints, float]:
    """The points and their unit that lose least, with a price on large points.

    For each of many units, points are rounded and then moved one at a time to make up for the
    rounding of the others. No point takes the opposite sign.
    """
    most = np.arange(1, R["most"] + 0.1, 0.25)
    units = (np.abs(coefficients).max() + 1e-9) / most
    exact = coefficients / units[:, None, None]
    points, signs = np.rint(exact + 1e-6), np.sign(coefficients)
    for line in list(range(coefficients.shape[1])) * 2:
        pulls = ((exact - points) * hessians[:, line]).sum(axis=2) / (
            hessians[:, line, line] + 1e-9
        )
        moved = np.rint(points[:, :, line] + pulls.clip(-1, 1) + 1e-6)
        points[:, :, line] = np.where(moved * signs[:, line] > 0, moved, 0)
    gaps = (exact - points) * units[:, None, None]
    losses = np.einsum("uki,kij,ukj->u", gaps, hessians, gaps) / 2
    best = coarse(losses + R["price"] * np.abs(points).max(axis=(1, 2))).argmin()
    return points[best].astype(np.int64), float(units[best])


def _best_start(totals: Floats, rows: CellRows) -> tuple[int, float]:
    """What to add to the totals so that the fewest rows are wrong; both classes stay possible."""
    lowest = int(totals.min())
    places = (totals - lowest).astype(np.int64)
    excess = np.bincount(places, rows.weights * (2 * rows.targets[:, 1] - 1), 2)
    errors = coarse(np.cumsum(excess)[:-1])
    best = np.flatnonzero(errors == errors.min())
    return -lowest - int(best[len(best) // 2]), float(errors.min())


def _polished(points: Ints, values: Ints, rows: CellRows) -> Ints:
    totals = points @ values
    best = _best_start(totals, rows)[1]
    for _ in range(3):
        moved = False
        for i in range(len(points)):
            for d in (1, -1):
                if (points[i] + d) * points[i] > 0 and (
                    e := _best_start(totals + d * values[i], rows)[1]
                ) < best - R["polish"]:
                    best, moved = e, True
                    points[i] += d
                    totals = totals + d * values[i]
        if not moved:
            break
    return points


def _best_starts(totals: Floats, starts: Floats, rows: CellRows) -> Ints:
    """Move each class's start by a point while that gets more rows right."""

    def right(starts: Floats) -> float:
        chosen = (totals + starts[:, None]).argmax(axis=0)
        return round(float(rows.weights @ rows.targets[np.arange(len(chosen)), chosen]), 6)

    for move in np.eye(len(starts)):
        starts = max((starts, starts + move, starts - move), key=right)
    return starts.astype(np.int64)
