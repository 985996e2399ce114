"""Good linear classifiers without a proof, from samples that grow to all the rows.

A start minimises the logistic loss, then smooth losses ever closer to 0-1 loss. Exact line searches
on 0-1 loss then polish it, moving the weights of one class at a time.
"""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.hyperplanes.frame import POINT_WORK, Frame, Halfspaces, whitening
from provefit._search.hyperplanes.thresholds import ZERO, Line, cheapest_gap, line_for

_ITERATIONS = 60
_WIDEST_GAP = 60.0


class Batch(NamedTuple):
    """Rows in a frame, with labels from 0 to classes - 1 and the cost of each row."""

    points: Floats
    labels: Ints
    costs: Ints


class Machine(NamedTuple):
    """The weights of every class but the first, whose score is zero."""

    weights: Floats
    errors: int


def class_scores(sample: Batch, weights: Floats) -> Floats:
    """Of shape (classes, rows)."""
    scores = np.zeros((len(weights) + 1, len(sample.points)))
    np.matmul(weights, sample.points.T, out=scores[1:])
    return scores


def pass_work(sample: Batch, weights: Floats) -> float:
    """The work in one product of the points and the weights."""
    return sample.points.size * (0.4 + len(weights) / 10)


class Descent:
    """Minimises smooth losses, and remembers the weights with the fewest errors on the way."""

    def __init__(self, sample: Batch, whiten: Floats | None, start: Floats) -> None:
        self._sample, self._whiten = sample, whiten
        self._own = sample.labels * len(sample.labels) + np.arange(len(sample.labels))
        self._shares = sample.costs / sample.costs.mean()
        self._work = 1e5 + 2 * pass_work(sample, start) + 14 * (len(start) + 2) * len(self._own)
        self._work += 150 * start.size + (0 if whiten is None else whiten.size)
        self.best = Machine(start, int(sample.costs.sum()) + 1)

    def run(self, start: Floats, power: float, ridge: float, budget: Budget) -> Floats:
        """Descend on the sum of (1 - p**power) / power, p being the softmax of the true class.

        That is logistic loss at power 0, and a smoothed count of errors at power 1, which a
        smaller ridge makes sharper. The start and the result are in whitened coordinates.
        """
        reached = start

        def objective(flat: Floats) -> tuple[float, Floats]:
            if not budget.spend(self._work):
                raise StopIteration
            loss, slope = self._loss(self._unwhiten(flat.reshape(start.shape)), power)
            return loss + ridge / 2 * float(flat @ flat), self._unwhiten(
                slope
            ).ravel() + ridge * flat

        with suppress(StopIteration):
            options = {"maxiter": _ITERATIONS, "ftol": 1e-6}
            result = minimize(
                objective, start.ravel(), jac=True, method="L-BFGS-B", options=options
            )
            reached = result.x.reshape(start.shape)
        return reached

    def _unwhiten(self, weights: Floats) -> Floats:
        return weights if self._whiten is None else weights @ self._whiten

    def _loss(self, weights: Floats, power: float) -> tuple[float, Floats]:
        scores = class_scores(self._sample, weights)
        own = scores.take(self._own)
        errors = int(self._sample.costs @ ((scores >= own).sum(axis=0) > 1))
        if errors <= self.best.errors:
            self.best = Machine(weights.copy(), errors)
        top = scores.max(axis=0)
        odds = np.exp(np.maximum(scores - top, -_WIDEST_GAP))
        total = odds.sum(axis=0)
        log_own = own - top - np.log(total)
        pull = self._shares
        if power:
            pull = pull * np.exp(np.maximum(power * log_own, -_WIDEST_GAP))
        loss = (self._shares - pull).sum() / power if power else -(pull @ log_own)
        odds *= pull / total
        odds.ravel()[self._own] -= pull
        return float(loss), odds[1:] @ self._sample.points


_LINES = 64
_ROUND_CELLS = 1 << 20
_NEAR_PER_COLUMN = 4
_PATIENCE = 150
_ROUNDS_PER_SHAKE = 3
_IGNORED = 0.3
_SLACK_IN_ROWS = 2
# A gap that is narrower, relative to the scores, may be an artefact of rounding.
_NARROWEST = 1e-9


def polish(sample: Batch, start: Floats, budget: Budget) -> Machine:
    """Walk until many rounds bring nothing. Level steps are taken too.

    To leave a local minimum, some rounds ignore a random part of the rows.
    """
    n, classes = len(sample.labels), len(start) + 1
    rng, line = np.random.default_rng(0), line_for(n)
    patience = max(min(n // 4, _PATIENCE), 2 * classes)
    slack = _SLACK_IN_ROWS * sample.costs.mean()
    best, weights, idle = Machine(start, int(sample.costs.sum()) + 1), start, 0
    for turn in itertools.count(1):
        scores = class_scores(sample, weights)
        errors = int(sample.costs @ (scores.argmax(axis=0) != sample.labels))
        idle = 0 if errors < best.errors else idle + 1
        if errors <= best.errors:
            best = Machine(weights, errors)
        going = budget.spend(pass_work(sample, start) + 12 * scores.size)
        if not going or best.errors == 0 or idle >= patience:
            break
        costs = sample.costs
        if idle and turn % _ROUNDS_PER_SHAKE == 0:
            costs = costs * (rng.random(n) > _IGNORED)
            if errors > best.errors + slack:
                weights, scores = best.weights, class_scores(sample, best.weights)
        label = int(rng.integers(classes))
        change = _move(sample._replace(costs=costs), scores, label, line, rng, budget)
        # Raising the first class's score is lowering all the others.
        weights = weights + (np.outer(np.arange(1, classes) == label, change) if label else -change)
        weights /= np.abs(weights).max() or 1.0
    return best


def _move(
    sample: Batch, scores: Floats, label: int, line: Line, rng: np.random.Generator, budget: Budget
) -> Floats:
    """A change to the weights of one class, which competes with the best of the others."""
    own = scores[label].copy()
    scores[label] = -np.inf
    signs = np.where(sample.labels == label, 1.0, -1.0)
    margins = signs * (own - scores.max(axis=0))
    matters = (signs > 0) | (scores.argmax(axis=0) == sample.labels)
    lines = int(np.clip(_ROUND_CELLS // len(own), 2, _LINES))
    distances = np.where(matters, np.abs(margins), np.inf)
    directions, work = _directions(sample.points, distances, lines, rng)
    slopes = directions @ sample.points.T
    slopes *= signs
    steps = np.zeros(lines)
    work += _walk(margins, slopes, sample.costs * matters, np.abs(own).mean(), line, steps)
    budget.spend(work + 2e5 + pass_work(sample, directions) + 4 * slopes.size + 10 * scores.size)
    return steps @ directions


def _directions(
    points: Floats, distances: Floats, lines: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Each moves a few rows that are near the border, and the other near rows as little as it can.

    The region with equal errors is long and thin, so a direction drawn evenly goes nowhere.
    """
    count = min(_NEAR_PER_COLUMN * points.shape[1] + 32, len(points))
    reach = np.partition(distances, count - 1)[count - 1]
    rows = np.flatnonzero(distances <= reach)[:count]
    gaps = np.nan_to_num(distances[rows], posinf=1e100)
    near = points[rows] / (1 + gaps / (gaps.min() + np.median(gaps) / 8 + 1e-100))[:, None]
    picked = near[rng.integers(count, size=(2, lines))]
    directions = (picked * rng.normal(size=(2, lines, 1))).sum(axis=0)
    whiten, work = whitening(near, 1e-6)
    return (directions if whiten is None else directions @ whiten @ whiten), work + 3 * near.size


@kernel
def _walk(
    margins: Floats, slopes: Floats, costs: Ints, scale: float, line: Line, steps: Floats
) -> int:
    """Take the best step along each row of `slopes` in turn; returns the work done."""
    places, gains, work = line.places[0], line.gains[0], 0
    for k in range(len(slopes)):
        slope = slopes[k]
        count, errors, steepest = ZERO, 0, 0.0
        for i in range(len(margins)):
            moves = (slope[i] != 0) & (costs[i] != 0)
            places[count] = -margins[i] / slope[i]
            gains[count] = costs[i] if slope[i] > 0 else -costs[i]
            count += moves
            errors += costs[i] * (moves & (margins[i] <= 0))
            steepest = max(steepest, abs(slope[i]))
        fewest, low, high, used = cheapest_gap(line, count, errors + 1)
        work += used
        if high == np.inf:
            high = low + abs(low) + scale / steepest
        elif low == -np.inf:
            low = high - abs(high) - scale / steepest
        step = (low + high) / 2
        wide = (high - low) * steepest > _NARROWEST * scale
        if fewest <= errors and wide and abs(step) * steepest < scale / _NARROWEST:
            steps[k] = step
            for i in range(len(margins)):
                margins[i] += step * slope[i]
    return work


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
        sample = Batch(points, labels[rows], costs[labels[rows]])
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
    sample: Batch, whiten: Floats | None, start: Floats, budget: Budget
) -> tuple[Floats, Floats]:
    """Logistic regression, to start a larger sample from, and the best weights found."""
    descent, smooth = Descent(sample, whiten, start), budget.part(0.6)
    logistic = descent.run(start, *_LOGISTIC, smooth)
    for path in _PATHS:
        weights = logistic
        for power, ridge in path:
            if descent.best.errors:
                weights = descent.run(weights, power, ridge, smooth)
    return logistic, polish(sample, descent.best.weights, budget).weights
