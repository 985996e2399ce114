"""The search for trees that split a box at midpoints."""

from typing import Literal

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._search.budget import Budget
from provefit._search.driver import Found
from provefit._search.trees.floors import conflict_costs
from provefit._search.trees.frontier import Frontier
from provefit._search.trees.grids import Graph, useful_halvings
from provefit._search.trees.nodes import DEEPEST, Data, Node, reachable_size
from provefit._search.trees.profiles import Profiles


def search_dyadic(
    X: Floats,
    labels: Ints,
    costs: Ints,
    low: Floats,
    high: Floats,
    max_leaves: int,
    max_depth: int | None,
    axes: Literal["cyclic", "free"],
    budget: Budget,
) -> list[Found[Node]]:
    """The best dyadic tree of at most k leaves and at most `max_depth`, for k = 1 to `max_leaves`.

    The midpoint of [a, b] is `a / 2 + b / 2`. Cyclic axes split column `depth % d`.
    """
    data = Data(X, labels, costs)
    low, high = np.array(low, np.float64), np.array(high, np.float64)
    leaves, depth = reachable_size(max_leaves, max_depth)
    frontier = Frontier(data, leaves, int(conflict_costs(data, budget.unmetered()).sum()))
    if frontier.is_proved(leaves):
        return frontier.listed(max_leaves)
    if axes == "cyclic":
        _solve(Graph(data, low, high, None), frontier, depth, budget)
    else:
        _solve(Graph(data, low, high, None), frontier, depth, budget.part(0.3), proves=False)
        limits = [
            useful_halvings(x, a, b, depth) for x, a, b in zip(data.X.T, low, high, strict=True)
        ]
        _solve(Graph(data, low, high, limits), frontier, depth, budget)
    return frontier.listed(max_leaves)


def _solve(
    graph: Graph, frontier: Frontier, depth: int, budget: Budget, proves: bool = True
) -> None:
    """Deepen the graph, and solve it whenever it has doubled, until every size is proved."""
    building, solved_cells, solved_depth = budget.part(0.7), 0, 0
    going = True
    while going and (frontier.errors > frontier.floors).any():
        going = graph.depth < DEEPEST and graph.deepen(building)
        complete = graph.depth == depth or not graph.grids
        going = going and not complete
        if graph.depth > solved_depth and (not going or graph.starts[-1] >= 2 * solved_cells):
            solved_cells, solved_depth = graph.starts[-1], graph.depth
            _read_off(graph, frontier, budget, proves, complete)


def _read_off(
    graph: Graph, frontier: Frontier, budget: Budget, proves: bool, complete: bool
) -> None:
    root, leaves = graph.starts[0], len(frontier.trees)
    profiles = Profiles(graph, leaves, hopeful=False)
    if not profiles.solve(budget):
        return
    for size, errors in enumerate(profiles.of(root).tolist(), 1):
        if errors < frontier.errors[size - 1]:
            frontier.record(profiles.tree(root, size, graph.low, graph.high), size, errors)
    if not proves:
        return
    if not complete:
        profiles = Profiles(graph, leaves, hopeful=True)
        if not profiles.solve(budget):
            return
    floors = profiles.of(root).tolist()
    for size, floor in enumerate(floors, 1):
        frontier.raise_floor(size if size < len(floors) else leaves, floor)
