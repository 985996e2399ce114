"""Trees, and the labelled rows they are fitted to."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.jit import kernel

# Trees are walked by recursion, so none is built deeper. Lower bounds still cover deeper ones.
DEEPEST = 200


class Split(NamedTuple):
    """A point goes left when `x[column] <= threshold`, which is `X[row, column]` unless dyadic."""

    column: int
    threshold: float
    row: int | None
    left: "Node"
    right: "Node"


Node: TypeAlias = Split | int


def count_leaves(tree: Node) -> int:
    return count_leaves(tree.left) + count_leaves(tree.right) if isinstance(tree, Split) else 1


def reachable_size(max_leaves: int, max_depth: int | None) -> tuple[int, int]:
    """The most leaves and the greatest depth that a tree within both caps can have."""
    depth = max_leaves - 1 if max_depth is None else min(max_depth, max_leaves - 1)
    return min(max_leaves, 1 << depth), depth


def routing_work(leaves: int, rows: int) -> int:
    return 30_000 + 2_000 * leaves + 10 * rows * leaves.bit_length()


class Data:
    """The rows of a search. `members` always means an array of row numbers."""

    def __init__(self, X: Floats, labels: Ints, costs: Ints) -> None:
        self.X = np.asarray(X, np.float64)
        if not self.X.flags.forc:
            self.X = self.X.copy()
        self.labels = np.array(labels, np.int64)
        self.costs = np.array(costs, np.int64)
        self.weights = self.costs[self.labels]
        self.everyone = np.arange(len(self.labels))
        # Looking rows up at random slows down as they outgrow the processor's caches.
        self.slowness = 1 + min(len(self.labels) / 300_000, 3)

    def totals(self, members: NDArray[np.integer]) -> Ints:
        """The summed cost of each class."""
        return np.bincount(self.labels[members], minlength=len(self.costs)) * self.costs

    def split_at(self, column: int, row: int, left: Node = 0, right: Node = 0) -> Split:
        return Split(int(column), float(self.X[row, column]), int(row), left, right)

    def goes_left(self, split: Split, members: Ints) -> Bools:
        return self.X[:, split.column][members] <= split.threshold

    def divide(self, split: Split, members: Ints) -> tuple[Ints, Ints]:
        left = self.goes_left(split, members)
        return members.compress(left), members.compress(~left)

    def route(self, tree: Node, members: Ints) -> tuple[Ints, Ints]:
        """The leaf that each row reaches, counted from the left, and each leaf's label."""
        links: list[list[int]] = []
        thresholds: list[float] = []
        labels: list[int] = []

        def lay_out(node: Node) -> int:
            if not isinstance(node, Split):
                labels.append(node)
                return -len(labels)
            links.append([lay_out(node.left), lay_out(node.right), node.column])
            thresholds.append(node.threshold)
            return len(links) - 1

        reached = np.full(len(members), lay_out(tree))
        # One flat, read-only view serves either memory order with one compiled kernel.
        values = self.X.ravel("K").view()
        values.flags.writeable = False
        row_step, column_step = (
            (self.X.shape[1], 1) if self.X.flags.c_contiguous else (1, len(self.X))
        )
        table = np.array(links, np.int64).reshape(-1, 3) * (1, 1, column_step)
        if links:
            moving = np.empty(256, np.int64)
            _route(values, row_step, members, table, np.array(thresholds), moving, reached)
        return ~reached, np.array(labels)

    def losses(self, tree: Node, members: Ints) -> Ints:
        """What each row costs under the labels that the leaves have."""
        reached, labels = self.route(tree, members)
        return self.weights[members] * (self.labels[members] != labels[reached])


@kernel
def _route(
    values: Floats,
    row_step: int,
    members: Ints,
    links: Ints,
    thresholds: Floats,
    moving: Ints,
    reached: Ints,
) -> None:
    """`reached` starts at the root. Leaves are negative nodes, and `moving` is scratch space."""
    # A block of rows descends in step, so that the processor overlaps their look-ups.
    for start in range(0, len(members), len(moving)):
        count = min(len(moving), len(members) - start)
        for i in range(count):
            moving[i] = start + i
        while count:
            before, count = count, 0
            for i in range(before):
                place = np.uint64(moving[i])
                node = np.uint64(reached[place])
                value = values[np.uint64(members[place] * row_step + links[node, 2])]
                reached[place] = child = links[node, np.uint64(value > thresholds[node])]
                moving[count] = moving[i]
                count += child >= 0
