"""Good linear classifiers without a proof, from samples that grow to all the rows."""

from collections.abc import Iterator

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._search.hyperplanes.descent import Descent, Sample
from provefit._search.hyperplanes.frame import POINT_WORK, Frame, Halfspaces, whitening
from provefit._search.hyperplanes.polish import polish

_FIRST_CELLS = 400_000
_FIRST_ROWS_PER_COLUMN = 16
_MAX_CELLS = 24_000_000
_BLOCK_CELLS = 2_000_000
_GROWTH = 8

# Each path is a series of (power, ridge) for `Descent.run`; all start from logistic regression.
_LOGISTIC = (0.0, 1e-1)
_PATHS = (
    ((0.5, 1e-1), (1.0, 1e-1), (1.0, 1e-2), (1.0, 1e-3), (1.0, 1e-4)),
    ((0.0, 1e-3), (0.0, 1e-6), (0.25, 1e-6), (1.0, 1e-6)),
)


def candidates(X: Floats, labels: Ints, costs: Ints, budget: Budget) -> Iterator[Halfspaces]:
    """Scores for every class but the first, whose score is zero. All classes must be present."""
    width = X.shape[1] + 1 + 4 * len(costs)
    most = max(_MAX_CELLS // width, 1)
    size = min(max(_FIRST_CELLS // width, _FIRST_ROWS_PER_COLUMN * width), most // 8 + 1)
    frame, whiten, weights = None, None, None
    while budget.spend():
        last = 2 * size >= min(len(X), most)
        rows = _spread(len(X), most if last else size)
        if frame is None:
            frame = Frame(X[rows])
            budget.spend(3e5 + 3 * len(rows) * X.shape[1] + 5e3 * X.shape[1])
        part = budget.part(1.0 if last else 0.4)
        points = _points(frame, X, rows, part)
        if points is None:
            return
        sample = Sample(points, labels[rows], costs[labels[rows]])
        if weights is None:
            whiten, work = whitening(points, 1e-5)
            part.spend(work)
            weights = np.zeros((len(costs) - 1, points.shape[1]))
        weights, best = _improve(sample, whiten, weights, part)
        yield frame.halfspaces(best)
        if last:
            return
        size *= _GROWTH


def _spread(n: int, size: int) -> Ints:
    """One random row from each of `size` equal stretches, so that no order of rows misleads."""
    if size >= n:
        return np.arange(n)
    edges = np.arange(size + 1) * n // size
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def _points(frame: Frame, X: Floats, rows: Ints, budget: Budget) -> Floats | None:
    points = np.empty((len(rows), frame.points(X[:0]).shape[1]))
    step = max(_BLOCK_CELLS // (X.shape[1] + 8), 1)
    for start in range(0, len(rows), step):
        block = X[rows[start : start + step]]
        points[start : start + step] = frame.points(block)
        if not budget.spend(POINT_WORK * block.size + 60 * len(block)) and start:
            return None
    return points


def _improve(
    sample: Sample, whiten: Floats | None, start: Floats, budget: Budget
) -> tuple[Floats, Floats]:
    """Logistic regression, to start a larger sample from, and the best weights found."""
    descent, smooth = Descent(sample, whiten, start), budget.part(0.6)
    logistic = descent.run(start, *_LOGISTIC, smooth)
    for path in _PATHS:
        weights = logistic
        for power, ridge in path:
            if descent.best.errors:
                weights = descent.run(weights, power, ridge, smooth)
    best = descent.best if budget.is_brief else polish(sample, descent.best.weights, budget)
    return logistic, best.weights
