"""Best-first growth by Gini impurity, as in CART."""

import heapq
from typing import Protocol, Self

from provefit._base.budget import Budget
from provefit._search.trees.nodes import DEEPEST, Data, Node, Split

_BRIEF_CELLS, _BRIEF_ROWS = 300_000, 2_000


class Region(Protocol):
    """The rows that reach a node."""

    def greedy_split(self, budget: Budget) -> tuple[float, Split] | None:
        """The fall in weighted impurity and the split or chain that brings it, if any can help."""

    def side(self, split: Split, left: bool, budget: Budget) -> Self:
        """One side of a split. Not to be used if the budget has ended."""


def brief_step(data: Data) -> int:
    """Every so many rows make a sample on which a greedy tree grows in a moment."""
    rows, columns = data.X.shape
    return max(rows // max(_BRIEF_CELLS // max(columns, 1), _BRIEF_ROWS), 1)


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
