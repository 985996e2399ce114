"""The graph of dyadic cells, built level by level.

A grid says how often each axis has been halved, and divides the rows into cells. Halvings of
different axes commute, so many paths lead to one grid, and its cells are stored once. Only cells
that make errors as a leaf are kept. Cells 0 to K - 1 stand for all the others, by their label.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._base.limits import SEARCH_BYTES
from provefit._search.trees.boxes import Box, trace_paths

Halvings: TypeAlias = tuple[int, ...]  # the axes that were halved, sorted, with repeats


class Grid(NamedTuple):
    first: int  # the number of its first cell
    members: Ints  # the rows of its cells, sorted by class
    cells: Ints  # for each of those rows, counted from `first`
    leaves: Ints  # each cell's errors and label as a leaf


class Graph:
    def __init__(self, box: Box, limits: tuple[int, ...] | None) -> None:
        """`limits` gives the most halvings of each axis if axes are free, and None if cyclic."""
        self.data = data = box.data
        self.low, self.high, self.limits = box.low, box.high, limits
        self.root = len(data.costs)
        classes, totals = len(data.costs), data.totals(data.everyone)
        members = np.argsort(data.labels.astype(np.min_scalar_type(classes)), kind="stable")
        leaf = np.array([[totals.sum() - totals.max(), totals.argmax()]])
        self.grids: dict[Halvings, Grid] = {(): Grid(classes, members, 0 * members, leaf)}
        self.leaves = [np.column_stack([np.zeros(classes, np.int64), np.arange(classes)]), leaf]
        self.starts = [classes, classes + 1]  # of the cells at each depth, and their end
        self.edges: list[Ints] = []  # rows of cell, axis, left cell, right cell; sorted by cell
        self._sides: dict[tuple[int, int], Bools] = {}
        self._bytes = 0

    @property
    def depth(self) -> int:
        return len(self.starts) - 2

    def deepen(self, budget: Budget) -> bool:
        """Add a level, unless the budget or the memory ends first."""
        finer: dict[Halvings, Grid] = {}
        edges, count, held = [], self.starts[-1], 0
        for halvings, grid in self.grids.items():
            axes = self._axes(halvings)
            block = np.empty((len(grid.leaves), len(axes), 4), np.int64)
            self._bytes += 4 * block.nbytes  # with its copies and the errors by size
            for slot, axis in enumerate(axes):
                key = tuple(sorted((*halvings, axis)))
                first = finer[key].first if key in finer else count
                child = self._halve(grid, axis, halvings.count(axis), first, block[:, slot], budget)
                if key not in finer and len(child.leaves):
                    finer[key] = child
                    count += len(child.leaves)
                    held += 1_000 + 4 * child.members.nbytes  # with the level before
                work = int(
                    18_000 + 7 * self.data.slowness * len(grid.members) + 50 * len(grid.leaves)
                )
                if not budget.spend(work) or self._bytes + held > SEARCH_BYTES // 2:
                    return False
            edges.append(block.reshape(-1, 4))
        self.grids = finer
        self.leaves.extend(grid.leaves for grid in finer.values())
        self.edges.extend(edges)
        self.starts.append(count)
        return True

    def _axes(self, halvings: Halvings) -> list[int]:
        if self.limits is None:
            return [len(halvings) % len(self.low)]
        return [axis for axis, limit in enumerate(self.limits) if halvings.count(axis) < limit]

    def _halve(
        self, grid: Grid, axis: int, times: int, first: int, edges: Ints, budget: Budget
    ) -> Grid:
        if (axis, times) not in self._sides:
            values, only = np.array(self.data.X[:, axis : axis + 1], order="C"), [axis]
            paths = np.empty(values.shape, np.uint8)
            trace_paths(values, self.low[only], self.high[only], times + 1, paths)
            self._sides[axis, times] = paths[:, 0] % 2 == 1
            self._bytes += len(values)
            budget.spend(10_000 + len(values) * (10 + 3 * times))
        halves = np.zeros((2 * len(grid.leaves), 6), np.int64)
        members, cells = np.empty_like(grid.members), np.empty_like(grid.cells)
        leaves = np.empty((len(halves), 2), np.int64)
        right, labels, costs = self._sides[axis, times], self.data.labels, self.data.costs
        size, count = _halve_cells(
            *grid[1:], right, labels, costs, first, halves, members, cells, leaves
        )
        edges[:, 0] = np.arange(grid.first, grid.first + len(grid.leaves))
        edges[:, 1] = axis
        edges[:, 2:] = halves[:, _CELL].reshape(-1, 2)
        return Grid(first, members[:size], cells[:size], leaves[:count].copy())


_TOTAL, _RUN, _RUN_LABEL, _MOST, _LABEL, _CELL = range(6)


@kernel
def _halve_cells(
    members: Ints,
    cells: Ints,
    leaves: Ints,
    right: Bools,
    labels: Ints,
    costs: Ints,
    first: int,
    halves: Ints,
    new_members: Ints,
    new_cells: Ints,
    new_leaves: Ints,
) -> tuple[int, int]:
    """Fill in the finer grid and each half's cell, and count that grid's rows and cells.

    Cells are numbered by their first row, so every path to a grid gives the same numbers.
    """
    for i in range(len(members)):
        half, label = 2 * cells[i] + right[members[i]], labels[members[i]]
        # Rows come class by class, so a running sum finds the heaviest.
        run = costs[label] + halves[half, _RUN] * (halves[half, _RUN_LABEL] == label)
        halves[half, _RUN], halves[half, _RUN_LABEL] = run, label
        halves[half, _TOTAL] += costs[label]
        if run > halves[half, _MOST]:
            halves[half, _MOST], halves[half, _LABEL] = run, label
    size, count = 0, 0
    for i in range(len(members)):
        half = 2 * cells[i] + right[members[i]]
        errors = halves[half, _TOTAL] - halves[half, _MOST]
        if errors:
            if halves[half, _CELL] == 0:
                halves[half, _CELL] = first + count
                new_leaves[count, 0], new_leaves[count, 1] = errors, halves[half, _LABEL]
                count += 1
            new_members[size], new_cells[size] = members[i], halves[half, _CELL] - first
            size += 1
    for half in range(len(halves)):
        if halves[half, _CELL] == 0:
            empty = halves[half, _TOTAL] == 0
            halves[half, _CELL] = leaves[half // 2, 1] if empty else halves[half, _LABEL]
    return size, count
