"""The best tree known at each size, fed by optimal pruning, and the errors that none avoids."""

from collections.abc import Iterator

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.driver import Found, class_floor
from provefit._search.trees.nodes import Data, Node, Split, routing_work


class Frontier:
    """Entry k - 1 is about trees of at most k leaves. Among equals it holds the smallest."""

    def __init__(self, data: Data, leaves: int) -> None:
        self.data = data
        totals = data.totals(data.everyone)
        self.trees: list[Node] = [int(totals.argmax())] * leaves
        self.errors = np.full(leaves, class_floor(totals, 1))
        self.floors = np.zeros(leaves, np.int64)
        for size in range(1, min(leaves, len(totals)) + 1):
            self.raise_floor(size, class_floor(totals, size))

    def __getitem__(self, leaves: int) -> Found[Node]:
        at = min(leaves, len(self.trees)) - 1
        return Found(self.trees[at], int(self.errors[at]), int(self.floors[at]))

    def is_proved(self, leaves: int) -> bool:
        return bool(self.errors[leaves - 1] == self.floors[leaves - 1])

    def is_complete(self) -> bool:
        return bool((self.errors == self.floors).all())

    def raise_floor(self, leaves: int, floor: int) -> None:
        """A floor for some size holds for all smaller ones."""
        np.maximum(self.floors[:leaves], floor, out=self.floors[:leaves])

    def record(self, tree: Node, leaves: int, errors: int) -> None:
        """Keep a tree whose leaves are labelled and whose errors are counted."""
        if errors < self.errors[leaves - 1]:
            beaten = np.count_nonzero(self.errors[leaves - 1 :] >= errors)
            self.errors[leaves - 1 : leaves - 1 + beaten] = errors
            self.trees[leaves - 1 : leaves - 1 + beaten] = [tree] * beaten

    def offer(self, tree: Node, budget: Budget) -> list[Node]:
        """Prune `tree` to each size, keep what gains, and give them all. Labels are chosen here."""
        data, classes = self.data, len(self.data.costs)
        reached, leaves = data.route(tree, data.everyone)
        counts = np.bincount(reached * classes + data.labels, minlength=len(leaves) * classes)
        by_leaf = iter(counts.reshape(-1, classes) * data.costs)
        errors, trees, _ = _prune(tree, by_leaf, len(self.trees))
        for at in np.flatnonzero(errors < self.errors[: len(errors)]).tolist():
            self.record(trees[at], at + 1, int(errors[at]))
        work = 25_000 * len(leaves) + routing_work(len(leaves), len(reached))
        budget.spend(work, int(self.errors[-1]))
        return trees

    def listed(self, max_leaves: int) -> list[Found[Node]]:
        found = [self[leaves] for leaves in range(1, len(self.trees) + 1)]
        return found + found[-1:] * (max_leaves - len(found))


def _prune(tree: Node, by_leaf: Iterator[Ints], leaves: int) -> tuple[Ints, list[Node], Ints]:
    """The errors and the best pruning at each size, and the class totals, from the leaves'."""
    if not isinstance(tree, Split):
        totals = next(by_leaf)
        return np.array([class_floor(totals, 1)]), [int(totals.argmax())], totals
    left_errors, left_trees, left_totals = left = _prune(tree.left, by_leaf, leaves)
    right_errors, right_trees, right_totals = right = _prune(tree.right, by_leaf, leaves)
    totals = left_totals + right_totals
    majority = int(totals.argmax())
    for (_, subtrees, own_totals), other in ((left, right), (right, left)):
        if not np.count_nonzero(own_totals):
            if tree.row is not None:  # a dyadic split stays: it sets the midpoints below it
                return other
            subtrees[0] = majority

    size = min(len(left_errors) + len(right_errors), leaves)
    errors, shares = np.full(size, class_floor(totals, 1)), np.zeros(size, np.int64)
    combine(left_errors, right_errors, errors, shares)
    trees: list[Node] = [majority]
    gains = (errors[1:] < errors[:-1]).tolist()
    for at, (gain, share) in enumerate(zip(gains, shares[1:].tolist(), strict=True)):
        if gain:
            trees.append(Split(*tree[:3], left_trees[share], right_trees[at - share]))
        else:
            trees.append(trees[-1])
    return errors, trees, totals


@kernel
def combine(left: Ints, right: Ints, errors: Ints, shares: Ints) -> None:
    """Lower `errors` by every pair of subtrees. All are indexed by leaves less one.

    `shares` receives the index of the left subtree wherever a pair wins.
    """
    for i in range(len(left)):
        for j in range(min(len(right), len(errors) - i - 1)):
            if left[i] + right[j] < errors[i + j + 1]:
                errors[i + j + 1] = left[i] + right[j]
                shares[i + j + 1] = i


def conflict_costs(data: Data, budget: Budget) -> Ints:
    """The cost of each row that is outweighed by equal rows of another class, and 0 elsewhere.

    Equal rows share a leaf, so the sum over the rows of any node is a floor for its subtree.
    """
    lost = np.zeros_like(data.weights)
    members, groups = data.everyone, np.zeros_like(data.everyone)
    for column in data.X.T:
        ranks = np.unique(column[members], return_inverse=True)[1]
        if not budget.spend(30_000 + 60 * len(members)):
            return lost
        _, groups, sizes = np.unique(
            groups * len(members) + ranks, return_inverse=True, return_counts=True
        )
        if not budget.spend(50 * len(members)):
            return lost
        repeated = sizes[groups] > 1
        members, groups = members[repeated], groups[repeated]
        if not len(members):
            return lost
    classes = len(data.costs)
    pairs, pair_of_row, sizes = np.unique(
        groups * classes + data.labels[members], return_inverse=True, return_counts=True
    )
    heaviest_first = np.lexsort((-sizes * data.costs[pairs % classes], pairs // classes))
    outweighed = np.zeros(len(pairs), bool)
    outweighed[heaviest_first[1:]] = np.diff(pairs[heaviest_first] // classes) == 0
    lost[members] = data.weights[members] * outweighed[pair_of_row]
    return lost
