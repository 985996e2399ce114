"""The best leaf and the best stump on 64 subsets of a node's rows, in one pass for each column.

Bit i of a row's mask says that the row is in subset i. A subset's errors beyond its conflict floor
are the sum of its rows' `bases`, less the gain of the leaf or of the stump.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Ints
from provefit._base.jit import subroutine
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
from provefit._search.trees.scans import Labels, Places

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
