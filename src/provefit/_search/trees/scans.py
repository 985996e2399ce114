"""Passes over rows that are sorted by each column.

`order[c]` lists the rows by their value in column c, and `ends[c, i]` says that the value changes
after place i. A cut at i sends the places up to and including i left.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.jit import kernel

# Unsigned, which spares every look-up the check for a negative index.
Places: TypeAlias = NDArray[np.uint32]
Labels: TypeAlias = NDArray[np.uint16]


@kernel
def keep_rows(order: Places, ends: Bools, kept: Bools, new_order: Places, new_ends: Bools) -> None:
    """Copy the kept rows. All arrays are flat, and the new ones have one spare place."""
    count, changed = np.uint64(0), True
    for i in range(len(order)):
        # Each row is written and then perhaps overwritten: a branch would be mispredicted.
        keep = kept[order[i]]
        new_order[count] = order[i]
        new_ends[count] = changed  # shifted by one place: it ends the row kept before
        count += np.uint64(keep)
        changed = (changed & (not keep)) | ends[i]
    new_ends[count] = True


@kernel
def best_cuts(
    order: Places, ends: Bools, labels: Labels, costs: Ints, tally: Ints, found: Ints
) -> None:
    """Write for each column the most cost that a stump gets right, and its cut, or -1 for a leaf.

    `tally` is scratch space. For each class it holds the cost of its rows so far, the most that a
    stump gets right which predicts it on the right, and that stump's cut.
    """
    for column in range(len(order)):
        rows, changes = order[column], ends[column]
        for label in range(len(tally)):
            tally[label, 0] = tally[label, 1] = 0
        leaf, leaf_at_cut, cut = 0, 0, -1
        for i in range(len(rows)):
            own, cost = labels[rows[i]], costs[rows[i]]
            tally[own, 2] = cut if leaf_at_cut > tally[own, 1] else tally[own, 2]
            tally[own, 1] = max(tally[own, 1], leaf_at_cut) + cost
            tally[own, 0] += cost
            leaf = max(leaf, tally[own, 0])
            cut = i if leaf * changes[i] > leaf_at_cut else cut
            leaf_at_cut = max(leaf * changes[i], leaf_at_cut)
        found[column, 0], found[column, 1] = leaf, -1
        for label in range(len(tally)):
            if tally[label, 1] > found[column, 0]:
                found[column, 0], found[column, 1] = tally[label, 1], tally[label, 2]


@kernel
def purest_cut(
    order: Places, ends: Bools, labels: Labels, costs: Floats, totals: Floats, tally: Floats
) -> tuple[float, int, int]:
    """The greatest fall in weighted Gini impurity, with its column and cut, or column -1."""
    total, squares = 0.0, 0.0
    for label in range(len(totals)):
        total += totals[label]
        squares += totals[label] * totals[label]
    best, best_column, where = 0.0, -1, -1
    for column in range(len(order)):
        rows, changes = order[column], ends[column]
        for label in range(len(tally)):
            tally[label] = 0.0
        left, left_squares, right_squares = 0.0, 0.0, squares
        for i in range(len(rows) - 1):
            own = labels[rows[i]]
            cost, before = costs[own], tally[own]
            left_squares += cost * (2 * before + cost)
            right_squares -= cost * (2 * (totals[own] - before) - cost)
            tally[own] = before + cost
            left += cost
            right = total - left
            purity = (left_squares * right + right_squares * left) / (left * right)
            if (purity > best) & changes[i] & (left * right > 0):
                best, best_column, where = purity, column, i
    return best - squares / total, best_column, where


@kernel
def heaviest_prefix(order: Places, ends: Bools, gains: Ints) -> tuple[int, int, int]:
    """The greatest sum of gains left of a cut, with its column and cut, or 0 if none is more."""
    best, best_column, where = 0, -1, -1
    for column in range(len(order)):
        rows, changes, total = order[column], ends[column], 0
        for i in range(len(rows)):
            total += gains[rows[i]]
            if total * changes[i] > best:
                best, best_column, where = total, column, i
    return best, best_column, where
