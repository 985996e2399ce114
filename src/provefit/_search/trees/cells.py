"""Dyadic cells: the greedy choice of halvings, their graph, and the fewest errors in each.

A grid says how often each axis has been halved, and divides the rows into cells. Halvings of
different axes commute, so many paths lead to one grid, and its cells are stored once. Only cells
that make errors as a leaf are kept. Cells 0 to K - 1 stand for all the others, by their label.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._base.limits import SEARCH_BYTES
from provefit._search.trees.frontier import combine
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


_SLICE_WORK = 10_000_000


class Profiles:
    """A cell's profile lists its errors with at most 1, 2, ... leaves, while they still fall.

    If `hopeful`, the deepest cells are taken to be flawless after one more split. That bounds
    from below all the trees that the graph is too shallow to hold.
    """

    def __init__(self, graph: Graph, max_leaves: int, hopeful: bool) -> None:
        self.graph, self.max_leaves = graph, max_leaves
        self.leaves = np.concatenate(graph.leaves)
        self.edges = np.concatenate([np.empty((0, 4), np.int64), *graph.edges])
        count = len(self.leaves)
        self.first_edge = np.zeros(count + 1, np.int64)
        np.cumsum(np.bincount(self.edges[:, 0], minlength=count), out=self.first_edge[1:])
        self.pool = np.zeros(4 * count + max_leaves, np.int64)
        self.pool[: 2 * count : 2] = self.leaves[:, 0]
        self.spans = 2 * np.arange(count)[:, None] + np.array([0, 1])  # of profiles in the pool
        self.spans[graph.starts[-2] :, 1] += hopeful
        self.tree_work = 0
        self._trees: dict[tuple[int, int], Split] = {}

    def solve(self, budget: Budget) -> bool:
        used, starts = 2 * len(self.leaves), self.graph.starts
        going = budget.spend(30_000 + 20 * len(self.leaves) + 15 * len(self.edges))
        for depth in reversed(range(self.graph.depth)):
            cell = starts[depth]
            # Each split above a cell uses up a leaf on its other side.
            shares = np.empty(self.max_leaves - depth, np.int64)
            while cell < starts[depth + 1]:
                if not going:
                    return False
                if used + len(shares) > len(self.pool):
                    self.pool = np.concatenate([self.pool, np.empty_like(self.pool)])
                tables = self.edges, self.first_edge, self.spans, self.pool, shares
                cell, used, work = _solve_cells(*tables, cell, starts[depth + 1], used)
                going = budget.spend(3_000 + work)
        return True

    def of(self, cell: int) -> Ints:
        return self.pool[self.spans[cell, 0] : self.spans[cell, 1]]

    def tree(self, cell: int, leaves: int, low: Floats, high: Floats) -> Node:
        """The smallest of the best trees with at most `leaves` on the cell from `low` to `high`."""
        leaves = int(self.of(cell)[:leaves].argmin()) + 1
        if leaves == 1:
            return int(self.leaves[cell, 1])
        if (cell, leaves) not in self._trees:
            axis, left, right, share = self._best_split(cell, leaves)
            midpoint, left_high, right_low = halve(low, high, axis)
            left_tree = self.tree(left, share, low, left_high)
            right_tree = self.tree(right, leaves - share, right_low, high)
            self._trees[cell, leaves] = Split(axis, midpoint, None, left_tree, right_tree)
        return self._trees[cell, leaves]

    def _best_split(self, cell: int, leaves: int) -> tuple[int, int, int, int]:
        """The axis, the two halves and the left one's leaves."""
        profile, shares = self.of(cell), np.zeros(leaves, np.int64)
        errors = np.full(leaves, profile[0])
        edges = iter(self.edges[self.first_edge[cell] : self.first_edge[cell + 1]].tolist())
        self.tree_work += 15_000
        while True:
            _, axis, left, right = next(edges)
            combine(self.of(left), self.of(right), errors, shares)
            self.tree_work += 3_000
            if errors[-1] == profile[leaves - 1]:
                return axis, left, right, int(shares[-1]) + 1


@kernel
def _solve_cells(
    edges: Ints,
    first_edge: Ints,
    spans: Ints,
    pool: Ints,
    shares: Ints,
    cell: int,
    stop: int,
    used: int,
) -> tuple[int, int, int]:
    """Append profiles to the pool for a while. Gives the next cell, the fill and the work."""
    work = 0
    while cell < stop and used + len(shares) <= len(pool) and work < _SLICE_WORK:
        size, leaf_errors = 1, pool[spans[cell, 0]]
        pool[used] = leaf_errors
        for edge in range(first_edge[cell], first_edge[cell + 1]):
            left = pool[spans[edges[edge, 2], 0] : spans[edges[edge, 2], 1]]
            right = pool[spans[edges[edge, 3], 0] : spans[edges[edge, 3], 1]]
            while size < min(len(left) + len(right), len(shares)):
                pool[used + size] = leaf_errors
                size += 1
            combine(left, right, pool[used : used + size], shares)
            work += 30 + len(left) * len(right)
        length = 1
        for i in range(1, size):
            if pool[used + i] < pool[used + i - 1]:
                length = i + 1
            else:
                pool[used + i] = pool[used + i - 1]
        spans[cell, 0], spans[cell, 1] = used, used + length
        cell, used = cell + 1, used + length
    return cell, used, work
