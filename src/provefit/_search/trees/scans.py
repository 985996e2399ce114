"""Passes over rows that are sorted by each column.

`order[c]` lists the rows by their value in column c, and `ends[c, i]` says that the value changes
after place i. A cut at i sends the places up to and including i left.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._arrays import Bools, Floats, Ints
from provefit._jit import kernel

# Unsigned, which spares every look-up the check for a negative index.
Places: TypeAlias = NDArray[np.uint32]
Labels: TypeAlias = NDArray[np.uint16]


@kernel
def keep_rows(order: Places, ends: Bools, kept: Bools, new_order: Places, new_ends: Bools) -> None:
    """Copy the kept rows, column after column, into flat arrays with one spare place."""
    count = np.uint64(0)
    for column in range(len(order)):
        rows, changes = order[column], ends[column]
        # Each row is written and then perhaps overwritten: a branch would be mispredicted.
        changed = True
        for i in range(len(rows)):
            keep = kept[rows[i]]
            new_order[count] = rows[i]
            new_ends[count] = changed  # shifted by one place: it ends the row kept before
            count += np.uint64(keep)
            changed = (changed & (not keep)) | changes[i]
    new_ends[count] = True


@kernel
def find_cuts(order: Places, ends: Bools, labels: Labels, cuts: Places, counts: Ints) -> None:
    """List the cuts at which a stump on any subset of the rows can be at its best.

    Between two values that hold one and the same class, a cut can move on in one direction
    without loss, whatever the two leaves predict.
    """
    for column in range(len(order)):
        rows, changes, found = order[column], ends[column], cuts[column]
        count, last_end, before, label, opening = np.uint64(0), 0, -2, -1, True
        for i in range(len(rows)):
            own = labels[rows[i]]
            label = own if opening | (own == label) else -1  # -1: this value's classes are mixed
            opening = changes[i]
            found[count] = last_end
            count += np.uint64(opening & (before != -2) & ((label != before) | (label == -1)))
            before = label if opening else before
            last_end = i if opening else last_end
        counts[column] = count


@kernel
def best_cut(
    rows: Places, cuts: Places, weights: Ints, labels: Labels, tally: Ints, sums: Ints, total: int
) -> tuple[int, np.int64]:
    """The fewest errors of a stump, and its cut, or -1 for a single leaf.

    Rows of weight zero are absent, and `total` is the cost of the others. With two classes
    `tally` is empty and the sign of a weight is its class. `tally` and `sums` are scratch space.
    """
    where = np.int64(-1)
    if len(tally) == 0:
        balance = 0
        for i in range(len(rows)):
            balance += weights[rows[i]]
            sums[i] = balance
        lead = abs(balance)  # of right answers over wrong ones
        for i in range(len(cuts)):
            if abs(2 * sums[cuts[i]] - balance) > lead:
                lead, where = abs(2 * sums[cuts[i]] - balance), np.int64(cuts[i])
        return (total - lead) >> 1, where

    for label in range(len(tally)):
        tally[label] = 0
    most = 0
    for i in range(len(rows)):
        own = labels[rows[i]]
        tally[own] += weights[rows[i]]
        most = max(most, tally[own])
        sums[i] = most
    for label in range(len(tally)):
        tally[label] = 0
    right, most = most, 0
    for back in range(len(rows)):
        at = np.uint64(len(rows) - 1 - back)
        sums[at] += most
        own = labels[rows[at]]
        tally[own] += weights[rows[at]]
        most = max(most, tally[own])
    for i in range(len(cuts)):
        if sums[cuts[i]] > right:
            right, where = sums[cuts[i]], np.int64(cuts[i])
    return total - right, where


@kernel
def best_cuts(
    order: Places,
    cuts: Places,
    counts: Ints,
    weights: Ints,
    labels: Labels,
    tally: Ints,
    sums: Ints,
    total: int,
    errors: Ints,
    best: Ints,
) -> None:
    """Write the errors and the cut of each column's best stump."""
    for c in range(len(order)):
        errors[c], best[c] = best_cut(
            order[c], cuts[c, : counts[c]], weights, labels, tally, sums, total
        )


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
