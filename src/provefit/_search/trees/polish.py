"""Local search that improves the frontier where an exact search would take too long."""

import math
from collections.abc import Callable

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._search.driver import Found
from provefit._search.trees.exact import Trees, likely_work
from provefit._search.trees.frontier import Frontier
from provefit._search.trees.greedy import grow
from provefit._search.trees.nodes import (
    Data,
    Node,
    Split,
    count_leaves,
    reachable_size,
    routing_work,
)
from provefit._search.trees.rows import SortedRows

# Subtrees of up to this depth are searched exactly, if that is likely to take at most this work.
_EXACT_DEPTH, _EXACT_WORK = 3, 30_000_000
_SMALLEST_SHAKEN = 4  # leaves
# How much worse a tree may be to go on from, as a part of the chance variation of its errors.
_TOLERANCE = 0.1


class Polisher:
    def __init__(
        self,
        rows: SortedRows,
        frontier: Frontier,
        depth: int,
        is_full: bool,
        is_done: Callable[[], bool],
    ) -> None:
        """If `is_full`, only the depth limits the tree that is wanted."""
        self.rows, self.frontier, self.depth = rows, frontier, depth
        self.data, self._is_full, self._is_done = rows.data, is_full, is_done
        self._random, self._fruitless = np.random.default_rng(0), 0
        self._current: dict[int, tuple[Node, int]] = {}  # by size, with its errors
        self._extended: set[Node] = set()
        # A subtree is known by its rows' count and sum. A collision only skips an attempt.
        self._settled: set[tuple[int, int, Node]] = set()
        self._solved: dict[tuple[int, int, int, int], Found[Node]] = {}

    def polish(self, sizes: list[int], budget: Budget) -> None:
        """Refit and extend the trees of those sizes, until none of them changes."""
        changed = True
        while changed:
            changed = False
            for size in sizes:
                tree = self.frontier[size].solution
                if tree not in self._extended and not self._is_done() and budget.spend():
                    self._extended.add(tree)
                    self._extend(tree, size, budget)
                    changed = True

    def shake(self, sizes: list[int], patience: int, budget: Budget) -> bool:
        """Force a different split on a random node, regrow below it, and refit.

        It goes on from the result if that is nearly as good, and so can leave a local optimum.
        Says False once `patience` shakes in a row have gained nothing.
        """
        frontier, random = self.frontier, self._random
        while self._fruitless < patience and not self._is_done() and budget.spend():
            open_sizes = [size for size in sizes if not frontier.is_proved(size)]
            if not open_sizes:
                return False
            size, before = (
                int(random.choice(open_sizes)),
                frontier.errors[np.array(sizes) - 1].sum(),
            )
            if size not in self._current:
                self._current[size] = self._settle(frontier[size].solution, size, budget)
            tree, errors = self._current[size]
            seed = self._shaken(tree, self.data.everyone, random)
            budget.spend(100_000 + 30 * len(self.data.everyone))
            grown = grow(self.rows, seed, size + size // 2, self.depth, budget)
            tried = self._settle(grown, size, budget)
            chance = math.sqrt(errors * self.data.weights.mean())
            if tried[1] <= errors + random.exponential(_TOLERANCE * chance):
                self._current[size] = tried
            self._fruitless += 1
            if frontier.errors[np.array(sizes) - 1].sum() < before:
                self._fruitless, self._current = 0, {}
                self.polish(sizes, budget)
        return self._fruitless < patience

    def _settle(self, tree: Node, size: int, budget: Budget) -> tuple[Node, int]:
        """Prune `tree` to `size` and refit it, for as long as that gains."""
        errors = math.inf
        while True:
            tree = self.frontier.offer(tree, budget)[:size][-1]
            before, errors = errors, self._errors(tree, self.data.everyone, budget)
            refitted = self._refit(self.rows, tree, self.depth, budget) if errors < before else tree
            if refitted == tree:
                return tree, errors
            tree = refitted

    def _errors(self, tree: Node, members: Ints, budget: Budget) -> int:
        budget.spend(routing_work(count_leaves(tree), len(members)))
        return int(self.data.losses(tree, members).sum())

    def _extend(self, tree: Node, size: int, budget: Budget) -> None:
        refitted = self._refit(self.rows, tree, self.depth, budget)
        if refitted != tree:
            self.frontier.offer(refitted, budget)
        if budget.spend():
            self.frontier.offer(grow(self.rows, refitted, 2 * size, self.depth, budget), budget)

    def _shaken(self, tree: Node, members: Ints, random: np.random.Generator) -> Node:
        """`tree` with one subtree replaced by a stump, more often near the root."""
        if not isinstance(tree, Split) or not len(members):
            return tree
        leaves, choice = count_leaves(tree), random.random()
        if leaves > _SMALLEST_SHAKEN and choice < 0.6:
            left, right = self.data.divide(tree, members)
            if random.random() * leaves < count_leaves(tree.left):
                return tree._replace(left=self._shaken(tree.left, left, random))
            return tree._replace(right=self._shaken(tree.right, right, random))
        # Good guesses: a split that serves further down, and the purest cut of any column.
        if random.random() < 0.4:
            splits = _splits(self.frontier[2 * leaves].solution) + _splits(tree)
            return Split(*splits[random.integers(len(splits))][:3], 0, 0)
        return (
            self.rows.purest_split_of(int(random.integers(self.data.X.shape[1])), members) or tree
        )

    def _refit(self, rows: SortedRows, tree: Node, depth: int, budget: Budget) -> Node:
        """Move each split to its best place for the subtrees it has, from the root down.

        The result may have leaves whose labels are still open.
        """
        if not isinstance(tree, Split) or not budget.spend(5_000) or not len(rows.members):
            return tree
        key = len(rows.members), int(rows.members.sum()), tree
        if key in self._settled:
            return tree
        leaves = 1 << depth if self._is_full else count_leaves(tree)
        leaves, levels = reachable_size(leaves, depth)
        if levels <= _EXACT_DEPTH and likely_work(rows, max(levels, 2)) <= _EXACT_WORK:
            better = self._solve(rows, tree, leaves, levels, budget)
        else:
            better = self._move_root(rows, tree, depth, budget)
        if better == tree and budget.spend():
            self._settled.add(key)
        return better

    def _solve(self, rows: SortedRows, tree: Node, leaves: int, depth: int, budget: Budget) -> Node:
        errors = self._errors(tree, rows.members, budget)
        stump_errors, stump = rows.best_stump()
        budget.spend(30_000 + rows.work)
        if stump_errors < errors + (count_leaves(tree) > 2):
            tree, errors = stump, stump_errors
        if leaves == 2 or errors == rows.lost:
            return tree
        key = len(rows.members), int(rows.members.sum()), leaves, depth
        if key not in self._solved:
            problem = Trees(rows, leaves, depth, 0)
            step = problem.advance(problem.root, errors, 2 * _EXACT_WORK)
            budget.spend(step.work)
            self._solved[key] = step.better or Found(tree, errors)
        return self._solved[key].solution if self._solved[key].errors < errors else tree

    def _move_root(self, rows: SortedRows, tree: Split, depth: int, budget: Budget) -> Node:
        data, members = self.data, rows.members
        gains = np.empty_like(data.weights)  # of sending a row left and not right
        gains[members] = own = data.losses(tree.right, members) - data.losses(tree.left, members)
        budget.spend(2 * routing_work(count_leaves(tree), len(members)))
        best = rows.heaviest_left(gains, budget)
        if not budget.spend():
            return tree
        if best is None or best[0] == own.sum():
            return self._refit(rows, tree.right if best is None else tree.left, depth, budget)
        if best[0] > own.compress(data.goes_left(tree, members)).sum():
            tree = Split(*best[1][:3], tree.left, tree.right)
        sides = [
            self._refit(rows.side(tree, left, budget), side, depth - 1, budget)
            if isinstance(side, Split) and budget.spend()
            else side
            for left, side in ((True, tree.left), (False, tree.right))
        ]
        return Split(*tree[:3], *sides)


def trimmed(data: Data, tree: Node, members: Ints, budget: Budget) -> Node:
    """`tree` after one split has given way to one of its subtrees, if any can at no cost."""
    if not isinstance(tree, Split):
        return tree
    left, right = data.divide(tree, members)
    for kept, dropped, theirs in ((tree.left, tree.right, right), (tree.right, tree.left, left)):
        if not budget.spend(routing_work(count_leaves(tree), len(theirs))):
            return tree
        if data.losses(kept, theirs).sum() <= data.losses(dropped, theirs).sum():
            return kept
    shorter = trimmed(data, tree.left, left, budget)
    if shorter != tree.left:
        return tree._replace(left=shorter)
    return tree._replace(right=trimmed(data, tree.right, right, budget))


def _splits(tree: Node) -> list[Split]:
    return [tree, *_splits(tree.left), *_splits(tree.right)] if isinstance(tree, Split) else []
