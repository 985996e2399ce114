"""The search for trees that split a box at midpoints."""

from typing import Literal

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._search.driver import Found
from provefit._search.trees.cells import Box, Graph, Profiles, useful_halvings
from provefit._search.trees.frontier import Frontier, conflict_costs
from provefit._search.trees.greedy import grow
from provefit._search.trees.nodes import DEEPEST, Data, Node, Split, reachable_size

# Solving a graph that took less work to build is not worth an early stop.
_FIRST_SOLVE = 10_000_000
# The most work that free axes spend on the cyclic trees they start from.
_CYCLIC_START = 200_000_000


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

    The midpoint of [a, b] is `a / 2 + b / 2`. Cyclic axes split column `depth % d`; that search
    takes polynomial time, so only the clock or Ctrl-C keeps it from being finished.
    """
    data = Data(X, labels, costs)
    box = Box(data, data.everyone, np.array(low, np.float64), np.array(high, np.float64))
    leaves, depth = reachable_size(max_leaves, max_depth)
    leaves = min(leaves, len(labels) * depth + 1)  # a useful split lies on the path of some row
    frontier = Frontier(data, leaves)
    polynomial = budget.unmetered()
    if leaves > 1:
        frontier.raise_floor(leaves, int(conflict_costs(data, polynomial.part(0.2)).sum()))
    if axes == "cyclic":
        _solve(Graph(box, None), frontier, depth, polynomial, proves=True)
    elif not frontier.is_complete():
        frontier.offer(grow(box, 0, 2 * leaves, depth, polynomial), polynomial)
        _solve(Graph(box, None), frontier, depth, polynomial.at_most(_CYCLIC_START), proves=False)
    if budget.spend(polynomial.trace().work) and not frontier.is_complete() and axes == "free":
        _search_free_axes(box, frontier, depth, budget)
    return frontier.listed(max_leaves)


def _search_free_axes(box: Box, frontier: Frontier, depth: int, budget: Budget) -> None:
    limits = []
    for axis, column in enumerate(box.data.X.T):
        values = np.unique(column)
        limits.append(useful_halvings(values, box.low[axis], box.high[axis], depth))
        if not budget.spend(10_000 + 10 * len(column) + 60 * len(values)):
            return
    # Few axes make few grids, so first try those that the best small trees use.
    tried: set[tuple[int, ...]] = set()
    sizes = [size for size in (4, 8, 16, 32) if size < len(frontier.trees)]
    guessing = budget.part(0.5)
    for size in sizes:
        used = _halvings(frontier[size].solution, len(limits))
        narrow = tuple(np.minimum(used + (used > 0), limits).tolist())
        if narrow not in tried and 2 * np.count_nonzero(used) <= len(limits):
            tried.add(narrow)
            _solve(Graph(box, narrow), frontier, depth, guessing.part(0.5), proves=False)
    _solve(Graph(box, tuple(limits)), frontier, depth, budget, proves=True)


def _halvings(tree: Node, axes: int) -> Ints:
    """The most halvings of each axis on any path."""
    if not isinstance(tree, Split):
        return np.zeros(axes, np.int64)
    most = np.maximum(_halvings(tree.left, axes), _halvings(tree.right, axes))
    most[tree.column] += 1
    return most


def _solve(graph: Graph, frontier: Frontier, depth: int, budget: Budget, proves: bool) -> None:
    """Deepen the graph, and solve it whenever its work has doubled, until every size is proved.

    It `proves` lower bounds only if it is the graph of the whole class.
    """
    building, next_solve, solved_depth = budget.part(0.7), _FIRST_SOLVE, 0
    going = building.spend()
    while going and not frontier.is_complete():
        going = graph.depth < DEEPEST and graph.deepen(building)
        complete = graph.depth == depth or not graph.grids
        going = going and not complete
        if graph.depth > solved_depth and (not going or building.trace().work >= next_solve):
            next_solve, solved_depth = 2 * building.trace().work, graph.depth
            errors = _record_trees(graph, frontier, budget)
            if proves and errors is not None:
                _record_floors(errors if complete else _hopeful(graph, frontier, budget), frontier)


def _record_trees(graph: Graph, frontier: Frontier, budget: Budget) -> Ints | None:
    profiles = Profiles(graph, len(frontier.trees), hopeful=False)
    if not profiles.solve(budget):
        return None
    for size, errors in enumerate(profiles.of(graph.root).tolist(), 1):
        if errors < frontier.errors[size - 1]:
            tree = profiles.tree(graph.root, size, graph.low, graph.high)
            frontier.record(tree, size, errors)
    budget.spend(profiles.tree_work, int(frontier.errors[-1]))
    return profiles.of(graph.root).copy()


def _hopeful(graph: Graph, frontier: Frontier, budget: Budget) -> Ints:
    profiles = Profiles(graph, len(frontier.trees), hopeful=True)
    return profiles.of(graph.root) if profiles.solve(budget) else np.zeros(1, np.int64)


def _record_floors(profile: Ints, frontier: Frontier) -> None:
    for size, floor in enumerate(profile.tolist(), 1):
        frontier.raise_floor(size, floor)
    frontier.raise_floor(len(frontier.trees), int(profile[-1]))
