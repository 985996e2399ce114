"""Dynamic programming over the graph of dyadic cells: each cell's fewest errors by size."""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.trees.boxes import halve
from provefit._search.trees.frontier import combine
from provefit._search.trees.grids import Graph
from provefit._search.trees.nodes import Node, Split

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
