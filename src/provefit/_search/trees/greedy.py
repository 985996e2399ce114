"""Best-first growth by Gini impurity: our own, and scikit-learn's, which differs at ties."""

import heapq
from typing import Any, Protocol, Self

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._search.trees.nodes import DEEPEST, Data, Node, Split
from provefit._search.trees.rows import SortedRows

_SAMPLE_CELLS, _SAMPLE_ROWS = 300_000, 2_000


class Region(Protocol):
    """The rows that reach a node."""

    def greedy_split(self, budget: Budget) -> tuple[float, Split] | None:
        """The fall in weighted impurity and the split or chain that brings it, if any can help."""

    def side(self, split: Split, left: bool, budget: Budget) -> Self:
        """One side of a split. Not to be used if the budget has ended."""


def sample_step(data: Data) -> int:
    """Every so many rows make a sample on which a greedy tree grows in a moment."""
    rows, columns = data.X.shape
    return max(rows // max(_SAMPLE_CELLS // max(columns, 1), _SAMPLE_ROWS), 1)


def grow(root: Region, seed: Node, leaves: int, depth: int, budget: Budget) -> Node:
    """Split the leaves of `seed`, best first, until there are `leaves`. Labels are left open."""
    depth = min(depth, DEEPEST)
    splits: dict[int, Split] = {}  # by place: the root is 1, and p has children 2p and 2p + 1
    buds: list[tuple[float, int, Split, Region]] = []

    def visit(place: int, region: Region, tree: Node) -> None:
        if not budget.spend():
            return
        if isinstance(tree, Split):
            branch(place, region, tree)
        elif best := region.greedy_split(budget):
            heapq.heappush(buds, (-best[0], place, best[1], region))

    def branch(place: int, region: Region, split: Split) -> None:
        splits[place] = split
        for child, tree in ((2 * place, split.left), (2 * place + 1, split.right)):
            if place.bit_length() < depth and budget.spend():
                visit(child, region.side(split, child == 2 * place, budget), tree)

    if depth:
        visit(1, root, seed)
    while buds and len(splits) + 1 < leaves:
        _, place, split, region = heapq.heappop(buds)
        branch(place, region, split)
    return _assemble(splits, 1)


def _assemble(splits: dict[int, Split], place: int) -> Node:
    if place not in splits:
        return 0
    return Split(*splits[place][:3], _assemble(splits, 2 * place), _assemble(splits, 2 * place + 1))


# A fit cannot be interrupted, so it must be short.
MOST_CART_CELLS = 200_000


def cart_trees(rows: SortedRows, leaves: int, depth: int) -> list[Node]:
    """Its best-first tree, and its depth-first one if that has few enough leaves.

    Ranks stand in for the values, which scikit-learn would round to 32 bits.
    """
    from sklearn.tree import DecisionTreeClassifier  # slow to load, and most fits never get here

    data = rows.data
    ranks = np.empty(rows.order.shape, np.int64)
    np.put_along_axis(ranks, rows.order, rows.ends.cumsum(axis=1) - rows.ends, axis=1)
    trees = []
    for most in [leaves, None] if leaves == 1 << depth else [leaves]:
        model = DecisionTreeClassifier(
            max_leaf_nodes=most, max_depth=min(depth, DEEPEST), random_state=0
        )
        model.fit(ranks.T, data.labels, sample_weight=data.weights)
        trees.append(_converted(rows, ranks, model, 0))
    return trees


def _converted(rows: SortedRows, ranks: Ints, model: Any, node: int) -> Node:
    tree = model.tree_
    children = tree.children_left[node], tree.children_right[node]
    if children[0] < 0:
        return 0
    column = tree.feature[node]
    row = int(np.argmax(ranks[column] == int(tree.threshold[node])))
    return rows.data.split_at(column, row, *(_converted(rows, ranks, model, c) for c in children))
