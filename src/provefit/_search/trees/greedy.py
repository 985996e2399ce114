"""Best-first growth by Gini impurity, as in CART."""

import heapq
from typing import Protocol, Self

from provefit._search.budget import Budget
from provefit._search.trees.nodes import DEEPEST, Node, Split


class Region(Protocol):
    """The rows that reach a node."""

    @property
    def work(self) -> int:
        """Of one call to either method."""

    def greedy_split(self) -> tuple[float, Split] | None:
        """The fall in weighted impurity and the split or chain that brings it, if any can help."""

    def side(self, split: Split, left: bool) -> Self: ...


def grow(root: Region, seed: Node, leaves: int, depth: int, budget: Budget) -> Node:
    """Split the leaves of `seed`, best first, until there are `leaves`. Labels are left open."""
    depth = min(depth, DEEPEST)
    splits: dict[int, Split] = {}  # by place: the root is 1, and p has children 2p and 2p + 1
    buds: list[tuple[float, int, Split, Region]] = []

    def visit(place: int, region: Region, tree: Node) -> None:
        if isinstance(tree, Split):
            branch(place, region, tree)
        elif budget.spend(region.work) and (best := region.greedy_split()):
            heapq.heappush(buds, (-best[0], place, best[1], region))

    def branch(place: int, region: Region, split: Split) -> None:
        splits[place] = split
        for child, tree in ((2 * place, split.left), (2 * place + 1, split.right)):
            if place.bit_length() < depth and budget.spend(region.work):
                visit(child, region.side(split, left=child == 2 * place), tree)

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
