"""A block of a chart: the best ranges of a number, or levels of a category, given the rest.

Each is fitted to a quadratic model of the loss. A bin with `sums` s and `weights` w gains
s * v - w * v**2 / 2 nats from the value v. Arrays have a line for each score.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from provefit._base.arrays import Floats, Ints
from provefit._learners.rounding import best_first, coarse
from provefit._learners.scorecards.bins import Binned
from provefit._rules.inputs import PER_TERM

# In nats: what a term must gain, a cut or a listed level, and each further digit of a cut.
TERM_PRICE, _CUT_PRICE, DIGIT_PRICE = 0.3, 0.08, 0.05
_REVERSAL_PRICE = 0.7
# Draws the value of a level or a gap toward the usual one.
_RIDGE = 0.5
_REFERENCES = 16
# The value that stands for "as little as possible, but not nothing".
TRACE = 1e-5


class Block(NamedTuple):
    """One column's ranges or levels, or a pair of conditions on two.

    `values` are the log odds in each bin, and 0 in the usual one. The bins of a pair are the rows
    that fail it and those that meet it, and `asked` has its places in the columns' `conditions`.
    `items` counts the cuts or the levels listed.
    """

    columns: tuple[Binned, ...]
    bins: Ints
    values: Floats
    terms: int
    price: float
    items: int = 0
    asked: tuple[int, ...] = ()

    @property
    def by_row(self) -> Floats:
        return self.values.take(self.bins, axis=1)


def column_block(
    column: Binned, sums: Floats, weights: Floats, terms: int, scale: float, forced: bool
) -> Block | None:
    """The best block of at most so many terms; None if no points are worth their price.

    `scale` multiplies the prices. A `forced` column gets points whatever they gain.
    """
    sums, weights = sums / scale, weights / scale + 1e-9
    fit = _levels if column.levels else _ranges
    values, items, price = fit(
        column, sums[:, :-1], weights[:, :-1], PER_TERM * terms, scale, forced
    )
    usual = values[:, [column.usual]]
    gap = _pulled(sums[:, -1:], weights[:, -1:], usual, scale)
    gain = float((gap**2 * weights[:, -1:]).sum()) / 2
    if column.counts[-1] < column.fewest_rows or (gain < _CUT_PRICE and (items or not forced)):
        gap[:] = 0
    values = np.hstack([values - usual, gap])
    if not values.any():
        return None
    terms = max(math.ceil(items / PER_TERM), 1)
    return Block((column,), column.bins, values, terms, scale * (price + TERM_PRICE * terms), items)


def reversal_price(scale: float) -> float:
    """In nats, for points that turn round, or a pair that pulls against a column's own points."""
    return _REVERSAL_PRICE * (1 + scale)


def _pulled(sums: Floats, weights: Floats, usual: Floats, scale: float) -> Floats:
    return (sums - usual * weights) / (weights + _RIDGE / scale)


def _ranges(
    column: Binned, sums: Floats, weights: Floats, most: int, scale: float, forced: bool
) -> tuple[Floats, int, float]:
    """Values that only rise or only fall, unless one turn gains clearly more."""
    means = sums / weights
    if len(sums) > 1:
        return _segmented(column, means, weights, most, forced)
    signs = [column.direction] if column.direction else [1, -1]
    fits = [isotonic_regression(means[0], weights=weights[0], increasing=s > 0).x for s in signs]
    losses = np.array([weights[0] @ (fit - means[0]) ** 2 / 2 for fit in fits])
    best = int(coarse(losses, 1.0).argmin())
    # Where the rows contradict a direction, a forced column still needs a slope.
    tilt = forced * signs[best] * TRACE * np.arange(means.shape[1])
    found = [_segmented(column, fits[best][None] + tilt, weights, most, forced)]
    turn_price = reversal_price(scale) / scale
    if losses[best] > turn_price and not column.direction:
        values, count, price = _segmented(column, means, weights, most, forced)
        steps = np.diff(values[0])
        turns = np.count_nonzero(np.diff(np.sign(steps[steps != 0])))
        if turns <= 1:  # a peak or a trough can be explained, and a zigzag cannot
            found.append((values, count, price + turn_price * turns))
    return min(found, key=lambda f: round((weights * (f[0] - means) ** 2).sum() / 2 + f[2], 6))


def _segmented(
    column: Binned, means: Floats, weights: Floats, most: int, forced: bool
) -> tuple[Floats, int, float]:
    """The step function nearest to `means`, with its number of cuts and their price.

    Dynamic programming finds it exactly. Every range has enough design rows.
    """
    size = means.shape[1]
    centre = (means * weights).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    # Entry [a, b] of each is about the bins from a to before b.
    sums, masses = _between((means - centre) * weights), _between(weights)
    rows = _between(column.counts[None, :-1].astype(float))[0]
    prices = np.zeros(size + 1)
    prices[1:-1] = _CUT_PRICE * len(means) + DIGIT_PRICE * column.awkwardness
    gains = coarse((sums**2 / np.maximum(masses, 1e-9)).sum(axis=0) / 2 - prices, 1.0)
    gains[rows < column.fewest_rows] = -np.inf
    best, starts = [gains[0]], []
    for _ in range(min(most, size - 1)):
        extended = best[-1][:, None] + gains
        starts.append(extended.argmax(axis=0))
        best.append(extended.max(axis=0))
    fewest = int(forced and size > 1)
    count = fewest + int(np.argmax([each[-1] for each in best[fewest:]]))
    edges, values = [size], np.empty_like(means)
    for start in reversed(starts[:count]):
        edges.append(int(start[edges[-1]]))
    for end, first in zip(edges, [*edges[1:], 0], strict=True):
        values[:, first:end] = (sums[:, first, end] / masses[:, first, end])[:, None]
    return values + centre, count, float(prices[edges].sum())


def _between(amounts: Floats) -> Floats:
    before = np.zeros((len(amounts), amounts.shape[1] + 1))
    amounts.cumsum(axis=1, out=before[:, 1:])
    return before[:, None, :] - before[:, :, None]


def _levels(
    column: Binned, sums: Floats, weights: Floats, most: int, scale: float, forced: bool
) -> tuple[Floats, int, float]:
    """The levels that differ most get values of their own, and the others share one."""
    means, price = sums / weights, _CUT_PRICE * len(sums)
    # The shared value is tried at the overall mean, and at that of each of the commonest levels.
    commonest = best_first(column.counts[:-1].astype(float))[:_REFERENCES]
    shared = np.vstack([sums.sum(axis=1) / weights.sum(axis=1), means.T[commonest]])
    losses = coarse((weights * (means - shared[:, :, None]) ** 2).sum(axis=1) / 2, 1.0)
    # Some design rows must be left for the shared value.
    most = min(most, len(column.levels) - int(column.counts[-2] < column.fewest_rows))
    ranked = np.argsort(-losses[:, :-1], axis=1, kind="stable")[:, :most]
    savings = np.take_along_axis(losses, ranked, axis=1) - price
    paying = savings > 0
    paying[:, :1] |= forced
    best = int(coarse(losses.sum(axis=1) - (savings * paying).sum(axis=1), 1.0).argmin())
    listed = np.isin(np.arange(means.shape[1]), ranked[best, paying[best]])
    usual = (sums[:, ~listed].sum(axis=1) / weights[:, ~listed].sum(axis=1))[:, None]
    count = int(listed.sum())
    return usual + listed * _pulled(sums, weights, usual, scale), count, price * count
