"""The search for trees on continuous columns: greedy, then improved, then exact."""

from provefit._arrays import Floats, Ints
from provefit._search.budget import Budget
from provefit._search.driver import Found, explore
from provefit._search.trees.exact import Trees
from provefit._search.trees.floors import conflict_costs
from provefit._search.trees.frontier import Frontier
from provefit._search.trees.greedy import grow
from provefit._search.trees.nodes import Data, Node, reachable_size
from provefit._search.trees.rows import Rows, sort_rows


def search_trees(
    X: Floats,
    labels: Ints,
    costs: Ints,
    max_leaves: int,
    max_depth: int | None,
    budget: Budget,
    *,
    every_size: bool,
) -> list[Found[Node]]:
    """The best tree of at most k leaves and at most `max_depth`, for k = 1 to `max_leaves`.

    Unless `every_size`, only the last entry is searched exactly.
    """
    data = Data(X, labels, costs)
    leaves, depth = reachable_size(min(max_leaves, max(len(labels), 1)), max_depth)
    polynomial = budget.unmetered()
    conflicts = conflict_costs(data, polynomial)
    frontier = Frontier(data, leaves, int(conflicts.sum()))
    if frontier.is_proved(leaves) or not (rows := sort_rows(data, conflicts, polynomial)):
        return frontier.listed(max_leaves)
    errors, stump = rows.best_stump()
    frontier.offer(stump, polynomial)
    frontier.raise_floor(2, errors)
    if leaves > 2:
        frontier.offer(grow(rows, 0, leaves, depth, polynomial), polynomial)
    for size in range(3 if every_size else leaves, leaves + 1):
        _prove(rows, frontier, size, depth, budget.part(1 if size == leaves else 0.5))
    return frontier.listed(max_leaves)


def _prove(rows: Rows, frontier: Frontier, leaves: int, depth: int, budget: Budget) -> None:
    if frontier.is_proved(leaves) or not budget.spend():
        return
    known = frontier[leaves]
    problem = Trees(rows, leaves, depth, known.lower_bound)
    found = explore(problem, [problem.root], known, budget)
    if found.errors < known.errors:
        frontier.offer(found.solution, budget)
    frontier.raise_floor(leaves, found.lower_bound)
