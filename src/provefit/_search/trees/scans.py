"""Passes over rows sorted by each column, for one node or for 64 subsets of its rows at once.

`order[c]` lists the rows by their value in column c, and `ends[c, i]` says that the value changes
after place i. A cut at i sends the places up to and including i left.

Bit i of a row's mask says that the row is in subset i. A subset's errors beyond its conflict floor
are the sum of its rows' `bases`, less the gain of the leaf or of the stump.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.jit import kernel, subroutine
from provefit._rules.geometry.lanes import (
    LANES,
    bit_and,
    larger,
    load,
    minus,
    only,
    plus,
    smaller,
    spread,
    store,
)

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


# The rows of a table of sums. With three or more classes, two rows for each class follow.
BASE, LEAF, STUMP, _CLASSES = range(4)


class Weights(NamedTuple):
    """What each row counts. `signed` and `bases` have the narrowest type that holds any sum."""

    labels: Labels  # among the classes that are present
    costs: Ints
    stakes: Ints  # the cost, or 0 if the row is lost to a conflict anyway
    signed: NDArray[np.signedinteger]  # with two classes, the first one's costs are negated
    bases: NDArray[np.signedinteger]
    classes: int


def weigh(labels: Ints, costs: Ints, conflicts: Ints) -> Weights:
    present = np.bincount(labels) > 0
    codes, classes = (present.cumsum() - 1).astype(np.uint16)[labels], int(present.sum())
    narrow = np.result_type(np.int16, np.min_scalar_type(-int(costs.sum()) - 1))
    stakes, signed = costs - conflicts, np.where((codes == 0) & (classes <= 2), -costs, costs)
    bases = stakes - np.maximum(signed, 0) * (classes <= 2)
    return Weights(codes, costs, stakes, signed.astype(narrow), bases.astype(narrow), classes)


def sums_for(weights: Weights) -> NDArray[np.signedinteger]:
    rows = _CLASSES + (2 * weights.classes if weights.classes > 2 else 0)
    return np.empty((rows, LANES), weights.signed.dtype)


@subroutine
def start_sums(rows: Places, masks: Ints, weights: Weights, sums: Ints) -> None:
    bases = weights.bases
    total = spread(0, sums)
    store(sums, STUMP, total)
    for i in range(len(rows)):
        total = plus(total, only(masks[rows[i]], spread(bases[rows[i]], sums)))
    store(sums, BASE, total)


@subroutine
def scan(rows: Places, ends: Bools, masks: Ints, weights: Weights, sums: Ints) -> None:
    """Set the gains of the leaves, and raise those of the stumps by this column's."""
    labels, signed, zero = weights.labels, weights.signed, spread(0, sums)
    if weights.classes <= 2:
        balance = highest = lowest = zero
        for i in range(len(rows)):
            balance = plus(balance, only(masks[rows[i]], spread(signed[rows[i]], sums)))
            at_cut = bit_and(balance, spread(-ends[i], sums))  # or else that of the empty side
            highest, lowest = larger(highest, at_cut), smaller(lowest, at_cut)
        leaf = larger(minus(zero, balance), zero)
        stump = larger(minus(highest, balance), minus(zero, lowest))
    else:
        # For each class: the rows so far that its leaf gets right, and the most that a stump does
        # which predicts it on the right.
        for row in range(_CLASSES, len(sums)):
            store(sums, row, zero)
        leaf = stump = leaf_at_cut = zero
        for i in range(len(rows)):
            own = _CLASSES + 2 * labels[rows[i]]
            cost = only(masks[rows[i]], spread(signed[rows[i]], sums))
            alone = plus(load(sums, own), cost)
            on_the_right = plus(larger(load(sums, own + 1), leaf_at_cut), cost)
            store(sums, own, alone)
            store(sums, own + 1, on_the_right)
            leaf, stump = larger(leaf, alone), larger(stump, on_the_right)
            leaf_at_cut = larger(leaf_at_cut, bit_and(leaf, spread(-ends[i], sums)))
    store(sums, LEAF, leaf)
    store(sums, STUMP, larger(load(sums, STUMP), stump))
