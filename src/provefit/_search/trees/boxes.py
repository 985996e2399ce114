"""Halving intervals, and the greedy choice of dyadic splits."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.trees.nodes import Data, Node, Split

Paths: TypeAlias = NDArray[np.uint8]

# A greedy choice looks this many halvings ahead, at a sample of about this many values.
_LOOKAHEAD, _SAMPLE_CELLS = 5, 500_000


@kernel
def trace_paths(values: Floats, low: Floats, high: Floats, halvings: int, paths: Paths) -> None:
    """Write each value's last sides as bits, 1 for right, the latest in the lowest place."""
    for i in range(len(values)):
        for axis in range(len(low)):
            value, a, b, path = values[i, axis], low[axis], high[axis], 0
            for _ in range(halvings):
                midpoint = a / 2 + b / 2
                path = 2 * path + (value > midpoint)
                a = midpoint if value > midpoint else a
                b = b if value > midpoint else midpoint
            paths[i, axis] = path & 255


@kernel
def useful_halvings(ascending: Floats, low: float, high: float, most: int) -> int:
    """The last halving of an axis, up to `most`, that parts two values. Later ones are idle."""
    useful = 0
    for i in range(len(ascending) - 1):
        a, b = low, high
        for times in range(most if useful < most else 0):
            midpoint = a / 2 + b / 2
            if ascending[i] > midpoint:
                a = midpoint
            elif ascending[i + 1] <= midpoint:
                b = midpoint
            else:
                useful = max(useful, times + 1)
                break
    return useful


def halve(low: Floats, high: Floats, axis: int) -> tuple[float, Floats, Floats]:
    """The midpoint, the left half's upper corner and the right half's lower corner."""
    midpoint = float(low[axis] / 2 + high[axis] / 2)
    left_high, right_low = high.copy(), low.copy()
    left_high[axis] = right_low[axis] = midpoint
    return midpoint, left_high, right_low


class Box:
    """A cell and its rows, as a region for greedy growth with free axes."""

    def __init__(self, data: Data, members: Ints, low: Floats, high: Floats) -> None:
        self.data, self.members, self.low, self.high = data, members, low, high
        self.sample = members[:: 1 + len(members) * len(low) // _SAMPLE_CELLS]

    def side(self, split: Split, left: bool, budget: Budget) -> "Box":
        budget.spend(15_000 + 8 * self.data.slowness * len(self.members))
        _, left_high, right_low = halve(self.low, self.high, split.column)
        members = self.members.compress(self.data.goes_left(split, self.members) == left)
        corners = (self.low, left_high) if left else (right_low, self.high)
        return Box(self.data, members, *corners)

    def greedy_split(self, budget: Budget) -> tuple[float, Split] | None:
        """The chain of halvings on one axis whose last one removes the most impurity per split."""
        totals = self.data.totals(self.sample)
        if np.count_nonzero(totals) < 2:
            return None
        budget.spend(100_000 + len(self.low) * (1_000 + 20 * len(self.sample)))
        paths = np.empty((len(self.sample), len(self.low)), np.uint8)
        trace_paths(
            np.ascontiguousarray(self.data.X[self.sample]), self.low, self.high, _LOOKAHEAD, paths
        )
        bins, labels = 1 << _LOOKAHEAD, self.data.labels[self.sample]
        left, left_squares, right_squares = np.zeros((3, len(self.low), bins - 1))
        for label in np.flatnonzero(totals):
            places = paths[labels == label] + bins * np.arange(len(self.low))
            counts = np.bincount(places.ravel(), minlength=bins * len(self.low)).reshape(-1, bins)
            below = counts.cumsum(axis=1)[:, :-1] * float(self.data.costs[label])
            left += below
            left_squares += below**2
            right_squares += (totals[label] - below) ** 2
        total = float(totals.sum())
        purity = left_squares / np.maximum(left, 1) + right_squares / np.maximum(total - left, 1)
        borders = np.arange(1, bins)
        splits = _LOOKAHEAD - np.log2(borders & -borders)
        gains = (purity - (totals.astype(float) ** 2).sum() / total) / splits
        gains[(left == 0) | (left == total)] = 0
        if gains.max() <= 0:
            return None
        axis, border = divmod(int(gains.argmax()), bins - 1)
        chain = _chain(axis, self.low[axis], self.high[axis], border + 1, bins)
        return float(gains[axis, border]) * len(self.members) / len(self.sample), chain


def _chain(axis: int, low: float, high: float, border: int, bins: int) -> Split:
    """The halvings that lead to a border between equal bins."""
    midpoint, half = float(low / 2 + high / 2), bins // 2
    left: Node = _chain(axis, low, midpoint, border, half) if border < half else 0
    right: Node = _chain(axis, midpoint, high, border - half, half) if border > half else 0
    return Split(axis, midpoint, None, left, right)
