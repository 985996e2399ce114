"""The rows that reach a node, kept sorted by every column."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._base.budget import Budget
from provefit._search.trees import scans
from provefit._search.trees.nodes import Data, Node, Split
from provefit._search.trees.scans import Places, weigh

BYTES_PER_CELL = 5  # for the order and the ends
_BLOCK_WORK = 30_000_000


class Stumps(NamedTuple):
    """The errors and the cut of each column's best stump."""

    errors: Ints
    best_cuts: Ints


class Shared:
    """What all the nodes of one search share."""

    def __init__(self, data: Data, conflicts: Ints) -> None:
        self.data = data
        self.labels = data.labels.astype(np.uint16)  # small, to stay in the cache
        self.conflicts = conflicts
        self.weights = weigh(data.labels, data.weights, conflicts)
        self._any_conflict = bool(conflicts.any())

    def lost(self, members: Ints | Places) -> int:
        """The conflict floor of the rows of a node."""
        return int(self.conflicts[members].sum()) if self._any_conflict else 0


class SortedRows:
    """A method that is given a budget spends it block by block, and gives up when it ends."""

    def __init__(self, shared: Shared, order: Places, ends: Bools) -> None:
        self.shared = shared
        self.data = shared.data
        self.order = order
        self.ends = ends
        self.members = order[0].astype(np.int64)
        self.totals = self.data.totals(self.members)
        self.lost = shared.lost(self.members)
        self.work = int(25_000 + 4 * order.size * self.data.slowness)  # of one pass
        self._stumps: Stumps | None = None

    def keep(self, members: Ints | Places, budget: Budget | None = None) -> "SortedRows":
        """Those rows. Not to be used if the budget has ended."""
        kept = np.zeros(len(self.data.labels), bool)
        kept[members] = True
        shape = len(self.order), len(members)
        order = np.empty(shape[0] * shape[1] + 1, np.uint32)
        ends = np.empty(len(order), bool)
        for block in self._blocks(budget):
            start = block.start * len(members)
            table = self.order[block].ravel(), self.ends[block].ravel()
            scans.keep_rows(*table, kept, order[start:], ends[start:])
        return SortedRows(self.shared, order[:-1].reshape(shape), ends[1:].reshape(shape))

    def side(self, split: Split, left: bool, budget: Budget) -> "SortedRows":
        members = self.members.compress(self.data.goes_left(split, self.members) == left)
        return self.keep(members, budget)

    def greedy_split(self, budget: Budget) -> tuple[float, Split] | None:
        if np.count_nonzero(self.totals) < 2:
            return None
        costs, totals = self.data.costs.astype(float), self.totals.astype(float)
        tally = np.empty_like(totals)
        return self._best(scans.purest_cut, (self.shared.labels, costs, totals, tally), budget)

    def purest_split_of(self, column: int, members: Ints) -> Split | None:
        """The greedy split of some of the rows, by one column."""
        alone = SortedRows(self.shared, self.order[[column]], self.ends[[column]]).keep(members)
        found = alone.greedy_split(Budget())
        if found is None or found[1].row is None:
            return None
        return self.data.split_at(column, found[1].row)

    def heaviest_left(self, gains: Ints, budget: Budget) -> tuple[float, Split] | None:
        """The split whose left side has the greatest sum of gains, if that is positive."""
        return self._best(scans.heaviest_prefix, (gains,), budget)

    def stump(self, column: int, cut: int) -> Split:
        return self.data.split_at(column, self.order[column, cut])

    def stumps(self, budget: Budget | None = None) -> Stumps:
        """Computed once. Not to be used if the budget has ended."""
        if self._stumps is None:
            weights, found = self.shared.weights, np.empty((len(self.order), 2), np.int64)
            rows = weights.labels, weights.costs, np.empty((weights.classes, 3), np.int64)
            for block in self._blocks(budget):
                scans.best_cuts(self.order[block], self.ends[block], *rows, found[block])
            self._stumps = Stumps(self.totals.sum() - found[:, 0], found[:, 1])
        return self._stumps

    def best_stump(self) -> tuple[int, Node]:
        """The fewest errors with two leaves, and a tree that makes them."""
        stumps = self.stumps()
        column = int(stumps.errors.argmin())
        cut = stumps.best_cuts[column]
        return int(stumps.errors[column]), 0 if cut < 0 else self.stump(column, cut)

    def _best(
        self, scan: Callable[..., tuple[float, int, int]], arguments: tuple, budget: Budget
    ) -> tuple[float, Split] | None:
        best = None
        for block in self._blocks(budget):
            score, column, cut = scan(self.order[block], self.ends[block], *arguments)
            if column >= 0 and (best is None or score > best[0]):
                best = score, self.stump(block.start + column, cut)
        return best

    def _blocks(self, budget: Budget | None) -> Iterator[slice]:
        columns = len(self.order)
        width = max(columns * _BLOCK_WORK // self.work, 1)
        for start in range(0, columns, width):
            yield slice(start, start + width)
            if budget and not budget.spend(self.work * min(width, columns - start) // columns):
                return


def sort_rows(shared: Shared, columns: slice, budget: Budget) -> SortedRows | None:
    """All the rows, sorted by those columns and with their stumps, unless the budget ends."""
    table = shared.data.X.T[columns]
    order, ends = np.empty(table.shape, np.uint32), np.ones(table.shape, bool)
    for column, strided in enumerate(table):
        values = np.ascontiguousarray(strided)
        order[column] = ascending = values.argsort()
        values = values[ascending]
        ends[column, :-1] = values[1:] != values[:-1]
        if not budget.spend(10_000 + 4 * len(values) * len(values).bit_length()):
            return None
    rows = SortedRows(shared, order, ends)
    rows.stumps(budget)
    return rows if budget.spend() else None
