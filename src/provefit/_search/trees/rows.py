"""The rows that reach a node, kept sorted by every column."""

from typing import NamedTuple

import numpy as np

from provefit._arrays import Bools, Ints
from provefit._search.budget import Budget
from provefit._search.trees import scans
from provefit._search.trees.nodes import Data, Node, Split
from provefit._search.trees.scans import Places

# For the order and the ends. A node that is searched exactly needs up to as much again for cuts.
BYTES_PER_CELL = 5


class Stumps(NamedTuple):
    """Each column's useful cuts, and the errors and cut of its best stump."""

    cuts: Places
    counts: Ints
    errors: Ints
    best_cuts: Ints


class Shared:
    """What all the nodes of one search share."""

    def __init__(self, data: Data, conflicts: Ints) -> None:
        self.data = data
        self.conflicts = conflicts
        self.at_stake = data.weights - conflicts
        present = np.flatnonzero(data.totals(data.everyone))
        # Two classes have a faster scan, on weights whose sign is the class.
        self.tally_size = len(data.costs) if len(present) > 2 else 0
        negated = (data.labels == present[:1].sum()) & (self.tally_size == 0)
        self.weights = np.where(negated, -data.weights, data.weights)


class Rows:
    def __init__(self, shared: Shared, order: Places, ends: Bools) -> None:
        self.shared = shared
        self.data = shared.data
        self.order = order
        self.ends = ends
        self.members = order[0].astype(np.int64)
        self.totals = self.data.totals(self.members)
        self.work = 15_000 + 3 * order.size
        self._stumps: Stumps | None = None

    def keep(self, members: Ints | Places) -> "Rows":
        kept = np.zeros(len(self.data.labels), bool)
        kept[members] = True
        shape = len(self.order), len(members)
        order = np.empty(shape[0] * shape[1] + 1, np.uint32)
        ends = np.empty(len(order), bool)
        scans.keep_rows(self.order, self.ends, kept, order, ends)
        return Rows(self.shared, order[:-1].reshape(shape), ends[1:].reshape(shape))

    def side(self, split: Split, left: bool) -> "Rows":
        return self.keep(self.members.compress(self.data.goes_left(split, self.members) == left))

    def greedy_split(self) -> tuple[float, Split] | None:
        if np.count_nonzero(self.totals) < 2:
            return None
        costs, totals = self.data.costs.astype(float), self.totals.astype(float)
        gain, column, cut = scans.purest_cut(
            self.order, self.ends, self.data.labels, costs, totals, np.empty_like(totals)
        )
        return None if column < 0 else (gain, self.stump(column, cut))

    def stump(self, column: int, cut: int) -> Split:
        return self.data.split_at(column, self.order[column, cut])

    def stumps(self) -> Stumps:
        if self._stumps is None:
            columns, size = self.order.shape
            cuts, counts = np.empty_like(self.order), np.empty(columns, np.int64)
            scans.find_cuts(self.order, self.ends, self.data.labels, cuts, counts)
            best = np.empty((2, columns), np.int64)
            scratch = np.empty(self.shared.tally_size, np.int64), np.empty(size, np.int64)
            weights, labels, total = self.shared.weights, self.data.labels, self.totals.sum()
            scans.best_cuts(self.order, cuts, counts, weights, labels, *scratch, total, best)
            self._stumps = Stumps(cuts, counts, best[0], best[1])
        return self._stumps

    def best_stump(self) -> tuple[int, Node]:
        """The fewest errors with two leaves, and a tree that makes them."""
        stumps = self.stumps()
        column = int(stumps.errors.argmin())
        cut = stumps.best_cuts[column]
        return int(stumps.errors[column]), 0 if cut < 0 else self.stump(column, cut)


def sort_rows(shared: Shared, columns: slice, budget: Budget) -> Rows | None:
    """All the rows, sorted by those columns, or None if the budget ends first."""
    table = shared.data.X.T[columns]
    order, ends = np.empty(table.shape, np.uint32), np.ones(table.shape, bool)
    for column, strided in enumerate(table):
        values = np.ascontiguousarray(strided)
        order[column] = ascending = values.argsort()
        values = values[ascending]
        ends[column, :-1] = values[1:] != values[:-1]
        if not budget.spend(5_000 + 2 * len(values) * len(values).bit_length()):
            return None
    return Rows(shared, order, ends)
