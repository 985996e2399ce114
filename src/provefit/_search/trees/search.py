"""The search for trees on continuous columns: greedy, then improved, then exact."""

from collections import deque

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.limits import SEARCH_BYTES
from provefit._search.driver import Found, resume
from provefit._search.trees.exact import Paused, Trees, likely_work
from provefit._search.trees.frontier import Frontier, conflict_costs
from provefit._search.trees.greedy import MOST_CART_CELLS, cart_trees, grow, sample_step
from provefit._search.trees.nodes import DEEPEST, Data, Node, Split, count_leaves, reachable_size
from provefit._search.trees.polish import Polisher, trimmed
from provefit._search.trees.rows import BYTES_PER_CELL, Shared, SortedRows, sort_rows

# Growth holds the root, the leaves and one node in between.
_MOST_CELLS = SEARCH_BYTES // (3 * BYTES_PER_CELL)
# Each of 16 workers holds a node at every level but the last two, and sorts them out to resume.
_MOST_NESTED_CELLS = SEARCH_BYTES // (16 * 2 * BYTES_PER_CELL)
# Data this many times a sample's size take long to sort, so a sample gives the first trees.
_SAMPLE_RATIO = 16
_TRIM_WORK = 300_000_000
# Fruitless shakes in a row, after which the budget is better spent on a proof.
_PATIENCE, _LONG_PATIENCE = 60, 1_000
_FIRST_TURN = 5_000_000
# Local search has the longer turns until it has had this part of what a proof is likely to take.
_LOCAL_SHARE = 0.02
_SHORT_TURN = 0.1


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

    Unless `every_size`, only the last entry is searched exactly. The best stump and the greedy
    trees take polynomial time, so only the clock or Ctrl-C keeps them from being finished.
    """
    data = Data(X, labels, costs)
    leaves, depth = reachable_size(min(max_leaves, max(len(labels), 1)), max_depth)
    return _TreeSearch(data, leaves, depth, every_size).run(budget).listed(max_leaves)


class _TreeSearch:
    def __init__(self, data: Data, leaves: int, depth: int, every_size: bool) -> None:
        self.data, self.leaves, self.depth, self.every_size = data, leaves, depth, every_size
        self.frontier = Frontier(data, leaves)
        self._proofs: dict[int, tuple[Trees, deque[Paused]]] = {}  # by the number of leaves

    def run(self, budget: Budget) -> Frontier:
        data, frontier = self.data, self.frontier
        if frontier.is_complete():
            return frontier
        step = sample_step(data)
        if step >= _SAMPLE_RATIO:
            self._search_sample(step, budget.part(0.2).at_most(50 * data.X.size))

        polynomial = budget.unmetered()
        shared = Shared(data, conflict_costs(data, polynomial))
        frontier.raise_floor(self.leaves, shared.lost(data.everyone))
        if frontier.is_complete():
            return frontier
        if data.X.size > _MOST_CELLS:
            self._search_stumps_by_column(shared, polynomial)
            if budget.spend(polynomial.trace().work) and self.leaves > 2:
                self._search_sample(-(-data.X.size // _MOST_CELLS), budget.part(0.9))
        elif rows := sort_rows(shared, slice(None), polynomial):
            self._start_greedily(rows, polynomial)
            if budget.spend(polynomial.trace().work) and self.leaves > 2:
                self._improve(rows, budget)
            self._match_cart(rows, budget)
        self._trim(budget.unmetered().at_most(_TRIM_WORK))
        return frontier

    def _is_done(self) -> bool:
        frontier = self.frontier
        return frontier.is_complete() if self.every_size else frontier.is_proved(self.leaves)

    def _start_greedily(self, rows: SortedRows, budget: Budget) -> None:
        errors, stump = rows.best_stump()
        self.frontier.offer(stump, budget)
        self.frontier.raise_floor(2, errors)
        if not self.frontier.is_complete():
            # CART's tree of each size is among the prunings of this one.
            self.frontier.offer(grow(rows, 0, 2 * self.leaves, self.depth, budget), budget)

    def _match_cart(self, rows: SortedRows, budget: Budget) -> None:
        if not self._is_done() and rows.order.size <= MOST_CART_CELLS:
            for tree in cart_trees(rows, self.leaves, self.depth):
                self.frontier.offer(tree, budget)
                budget.spend(1_000_000 + 500 * rows.order.size)

    def _improve(self, rows: SortedRows, budget: Budget) -> None:
        is_full = self.leaves == 1 << self.depth and not self.every_size
        polisher = Polisher(rows, self.frontier, self.depth, is_full, self._is_done)
        ladder = [size for size in range(3, self.leaves) if _is_rung(size)] + [self.leaves]
        if not self.every_size:
            self._take_turns(rows, polisher, ladder[-1:] if is_full else ladder, budget)
            return
        wanted = list(range(3, self.leaves + 1))
        if self.depth > 3:
            polisher.polish(ladder, budget.part(0.6))
            for size in (3, 4):  # cheap to prove, and good seeds for larger trees
                self._prove(rows, size, budget.part(0.4))
            polisher.polish(ladder, budget.part(0.3))
            polisher.shake([size for size in ladder if size > 4], _PATIENCE, budget.part(0.4))
            polisher.polish(wanted, budget.part(0.3))
        elif self.leaves > 4:  # for fewer, the exact search is itself the fastest way
            polisher.polish(ladder, budget.part(0.3))
        # Each size costs many times the one before, so the smallest open one gets the most.
        for size in wanted:
            self._prove(rows, size, budget.part(1 if size == self.leaves else 0.7))

    def _take_turns(
        self, rows: SortedRows, polisher: Polisher, sizes: list[int], budget: Budget
    ) -> None:
        """Local search and the proof of the largest size, in turns of doubling length."""
        turn, local = float(_FIRST_TURN), _LOCAL_SHARE * likely_work(rows, self.depth)
        proving, wandering = True, self.leaves > 4
        while (proving or wandering) and not self._is_done() and budget.spend():
            share = min(turn, max(local, _SHORT_TURN * turn)) if proving else turn
            if wandering and share >= _FIRST_TURN:
                part = budget.at_most(share)
                polisher.polish(sizes, part)
                wandering = polisher.shake(sizes[-1:], _LONG_PATIENCE, part)
                local -= share
            share = turn * (_SHORT_TURN if wandering and local > 0 else 1)
            proving = self._prove(rows, self.leaves, budget.at_most(share))
            turn *= 2

    def _prove(self, rows: SortedRows, leaves: int, budget: Budget) -> bool:
        """Go on with the exact search of one size. Says whether it could get further."""
        depth = reachable_size(leaves, self.depth)[1]
        if rows.order.size * max(depth - 2, 0.25) > _MOST_NESTED_CELLS or depth > DEEPEST // 2:
            return False
        if self._is_done() or self.frontier.is_proved(leaves) or not budget.spend():
            return not self.frontier.is_proved(leaves)
        known = self.frontier[leaves]
        if leaves not in self._proofs:
            problem = Trees(rows, leaves, depth, known.lower_bound)
            self._proofs[leaves] = problem, deque([problem.root])
        found = resume(*self._proofs[leaves], known, budget)
        if found.errors < known.errors:
            self.frontier.offer(found.solution, budget)
        self.frontier.raise_floor(leaves, found.lower_bound)
        return found.lower_bound < found.errors

    def _search_sample(self, step: int, budget: Budget) -> None:
        """Search every `step`-th row. Fewer rows make fewer errors, so the floors carry over."""
        data = self.data
        sample = Data(data.X[::step], data.labels[::step], data.costs)
        found = _TreeSearch(sample, self.leaves, self.depth, self.every_size).run(budget)
        for size, floor in enumerate(found.floors.tolist(), 1):
            self.frontier.raise_floor(size, floor)
        # The largest tree is counted whatever the budget says: its prunings fill every size.
        sizes = [size for size in range(2, self.leaves) if _is_rung(size)]
        self.frontier.offer(_renumbered(found.trees[-1], step), budget)
        recounting = budget.unmetered()
        for tree in dict.fromkeys(found[size].solution for size in sizes):
            if recounting.spend():
                self.frontier.offer(_renumbered(tree, step), recounting)

    def _search_stumps_by_column(self, shared: Shared, budget: Budget) -> None:
        floor = self.frontier[1].errors
        for column in range(self.data.X.shape[1]):
            rows = sort_rows(shared, slice(column, column + 1), budget)
            if rows is None:
                return
            stumps = rows.stumps()
            if stumps.errors[0] < floor:
                floor = int(stumps.errors[0])
                stump = self.data.split_at(column, rows.order[0, stumps.best_cuts[0]])
                self.frontier.offer(stump, budget)
        self.frontier.raise_floor(2, floor)

    def _trim(self, budget: Budget) -> None:
        while budget.spend():
            tree = self.frontier.trees[-1]
            shorter = trimmed(self.data, tree, self.data.everyone, budget)
            if count_leaves(shorter) == count_leaves(tree):
                return
            self.frontier.offer(shorter, budget)


def _is_rung(size: int) -> bool:
    """2, 3, 4, 6, 8, 12, 16 and so on. Pruning and growth carry gains to the sizes in between."""
    return size // (size & -size) in (1, 3)


def _renumbered(tree: Node, step: int) -> Node:
    if not isinstance(tree, Split) or tree.row is None:
        return tree
    sides = _renumbered(tree.left, step), _renumbered(tree.right, step)
    return Split(tree.column, tree.threshold, tree.row * step, *sides)
