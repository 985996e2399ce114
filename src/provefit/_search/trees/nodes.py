"""Trees, and the labelled rows they are fitted to."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._arrays import Bools, Floats, Ints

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


class Data:
    """The rows of a search. `members` always means an array of row numbers."""

    def __init__(self, X: Floats, labels: Ints, costs: Ints) -> None:
        self.X = np.asarray(X, np.float64)
        self.labels = np.array(labels, np.int64)
        self.costs = np.array(costs, np.int64)
        self.weights = self.costs[self.labels]
        self.everyone = np.arange(len(self.labels))

    def totals(self, members: NDArray[np.integer]) -> Ints:
        """The summed cost of each class."""
        return np.bincount(self.labels[members], minlength=len(self.costs)) * self.costs

    def split_at(self, column: int, row: int, left: Node = 0, right: Node = 0) -> Split:
        return Split(int(column), float(self.X[row, column]), int(row), left, right)

    def goes_left(self, split: Split, members: Ints) -> Bools:
        return self.X[:, split.column][members] <= split.threshold

    def losses(self, tree: Node, members: Ints) -> Ints:
        """What each row costs under the labels that the leaves have."""
        if not isinstance(tree, Split):
            return self.weights[members] * (self.labels[members] != tree)
        left = self.goes_left(tree, members)
        losses = np.empty(len(members), np.int64)
        for subtree, places in ((tree.left, left.nonzero()), (tree.right, (~left).nonzero())):
            losses[places] = self.losses(subtree, members[places])
        return losses

    def divide(self, split: Split, members: Ints) -> tuple[Ints, Ints]:
        left = self.goes_left(split, members)
        return members.compress(left), members.compress(~left)
