"""Local search on 0-1 loss: exact line searches that move one class's weights at a time."""

import itertools

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.hyperplanes.cuts import ZERO, Line, cheapest_gap, line_for
from provefit._search.hyperplanes.descent import Machine, Sample, class_scores, pass_work
from provefit._search.hyperplanes.frame import whitening

_LINES = 64
_ROUND_CELLS = 1 << 20
_NEAR_PER_COLUMN = 4
_PATIENCE = 150
_ROUNDS_PER_SHAKE = 3
_IGNORED = 0.3
_SLACK_IN_ROWS = 2
# A gap that is narrower, relative to the scores, may be an artefact of rounding.
_NARROWEST = 1e-9


def polish(sample: Sample, start: Floats, budget: Budget) -> Machine:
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
    sample: Sample, scores: Floats, label: int, line: Line, rng: np.random.Generator, budget: Budget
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
