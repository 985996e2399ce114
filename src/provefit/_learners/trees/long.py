"""Trees: grown greedily on ranks, then pruned to the fewest errors at each size."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.design import LearnerSettings
from provefit._learners.models import Expert, ladder, softmax
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.ensembles import grow_tree, leaf_totals
from provefit._rules.branches import Fork, Leaf, Node, Tree
from provefit._rules.rule import Rule

_MAX_COLUMNS = 32
_MAX_CELLS = 200_000
_ROWS_PER_LEAF = 4
_OVERGROWTH = 3
# Far below Python's recursion limit, and beyond anything readable.
_MAX_DEPTH = 64
_PRIOR_ROWS = 0.5
_MAX_DIGITS = 17


@dataclass(frozen=True)
class TreeModel:
    """A leaf with a score for each class, or (with `branches`) a test of one column."""

    leaf_scores: Floats
    column: int = 0
    threshold: float = 0.0
    branches: "tuple[TreeModel, TreeModel] | None" = None

    def scores(self, X: Floats) -> Floats:
        scores = np.empty((len(X), len(self.leaf_scores)))
        waiting = [(self, np.arange(len(X)))]
        while waiting:
            node, rows = waiting.pop()
            if node.branches:
                low = X[rows, node.column] <= node.threshold
                waiting += zip(node.branches, (rows[low], rows[~low]), strict=True)
            else:
                scores[rows] = node.leaf_scores
        return scores

    def rule(self, sample: DesignSample) -> Rule:
        return Rule(sample.features, Tree(tuple(self._nodes(0, sample))))

    def _nodes(self, start: int, sample: DesignSample) -> list[Node]:
        if not self.branches:
            return [Leaf(int(sample.classes[self.leaf_scores.argmax()]))]
        low = self.branches[0]._nodes(start + 1, sample)
        right = start + 1 + len(low)
        high = self.branches[1]._nodes(right, sample)
        return low if low == high else [Fork(self.column, self.threshold, right), *low, *high]


class TreeGrower:
    """Grows trees on the most relevant columns. Every row's values must occur in the sample."""

    def __init__(
        self, sample: DesignSample, ranked_columns: Ints, settings: LearnerSettings
    ) -> None:
        max_leaves, max_depth = settings.max_size, settings.max_depth
        self._columns = np.sort(ranked_columns[:_MAX_COLUMNS])
        self._values = [np.unique(sample.X[:, j]) for j in self._columns]
        self._max_depth = min(max_depth or _MAX_DEPTH, _MAX_DEPTH)
        supported = max(len(sample) // _ROWS_PER_LEAF, sample.n_classes)
        self.sizes = ladder(min(max_leaves, supported), smallest=2) if max_depth != 0 else []

    def grow(
        self, X: Floats, targets: Floats, weights: Floats, rng: np.random.Generator, budget: Budget
    ) -> list[TreeModel]:
        """A tree for each of `sizes`."""
        some = slice(_MAX_CELLS // len(self._columns))
        X, targets, weights = X[some], targets[some], weights[some]
        # Ranks survive scikit-learn's float32, where 1e8 and 1e8 + 1 would not.
        pairs = zip(self._values, self._columns, strict=True)
        ranks = np.column_stack([values.searchsorted(X[:, j]) for values, j in pairs])
        ranks = ranks.astype(np.float32)
        limits = {"max_leaf_nodes": _OVERGROWTH * self.sizes[-1], "max_depth": self._max_depth}
        tree = grow_tree(ranks, targets, weights, rng, **limits)
        pruner = _Pruner(tree, leaf_totals(tree, ranks, targets * weights[:, None]), self.sizes[-1])
        budget.spend(5e5 + 4e4 * tree.node_count + 40 * ranks.size * math.log2(len(X) + 1))
        return [self._subtree(pruner, 0, pruner.fewest_leaves(size)) for size in self.sizes]

    def _subtree(self, pruner: "_Pruner", node: int, leaves: int) -> TreeModel:
        if leaves == 1:
            return TreeModel(pruner.scores[node])
        on_left = pruner.leaves_on_left(node, leaves)
        left, right = pruner.children[node]
        branches = (
            self._subtree(pruner, left, on_left),
            self._subtree(pruner, right, leaves - on_left),
        )
        j, rank = pruner.tests[node]
        low, high = self._values[j][int(rank) : int(rank) + 2]
        threshold = short_decimal(float(low), float(high))
        return TreeModel(pruner.scores[node], int(self._columns[j]), threshold, branches)


class _Pruner:
    """For each node and number of leaves, the most weight that a subtree gets right."""

    def __init__(self, tree: Any, totals: Floats, max_leaves: int) -> None:
        self.children = np.column_stack([tree.children_left, tree.children_right]).tolist()
        self.tests = list(zip(tree.feature.tolist(), tree.threshold.tolist(), strict=True))
        self._right: dict[int, Floats] = {}
        for node, (left, right) in reversed(list(enumerate(self.children))):
            best = np.zeros(1)
            if left >= 0:
                totals[node] = totals[left] + totals[right]
                shorter, longer = sorted((self._right[left], self._right[right]), key=len)
                best = np.zeros(len(shorter) + len(longer))
                for start, amount in enumerate(shorter, 1):
                    window = best[start : start + len(longer)]
                    np.maximum(window, amount + longer, out=window)
            best[0] = totals[node].max()
            self._right[node] = best[:max_leaves]
        self.scores = np.log(totals + _PRIOR_ROWS / totals.shape[1])

    def fewest_leaves(self, limit: int) -> int:
        right = self._right[0][:limit]
        return int(np.argmax(right >= right.max() * (1 - 1e-9))) + 1

    def leaves_on_left(self, node: int, leaves: int) -> int:
        left, right = (self._right[child] for child in self.children[node])
        counts = range(max(leaves - len(right), 1), min(len(left), leaves - 1) + 1)
        return max(counts, key=lambda count: left[count - 1] + right[leaves - count - 1])


def tree_experts(
    grower: TreeGrower, sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> list[Expert]:
    """Cross-validated trees of each size, fitted to the design rows themselves."""
    if not grower.sizes:
        return []
    held_out = np.empty((len(grower.sizes), *sample.targets.shape))
    for fold in np.unique(sample.folds):
        out = sample.folds == fold
        trees = grower.grow(sample.X[~out], sample.targets[~out], sample.weights[~out], rng, budget)
        X = sample.X[out]
        held_out[:, out] = [softmax(tree.scores(X)) for tree in trees]
        if not budget.spend():
            return []
    trees = grower.grow(sample.X, sample.targets, sample.weights, rng, budget)
    return [Expert.of(*pair, sample) for pair in zip(trees, held_out, strict=True)]


def short_decimal(low: float, high: float) -> float:
    """A number of few digits in the middle half of the gap, or else `low`."""
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    shortened = (float(f"{middle:.{digits}e}") for digits in range(_MAX_DIGITS))
    for threshold in chain([0.0], shortened):
        if abs(threshold - middle) <= reach and low <= threshold < high:
            return threshold
    return low
