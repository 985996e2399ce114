"""Teachers made of many trees: extremely randomised ones, and boosted ones."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeRegressor

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import Expert
from provefit._learners.sample import N_FOLDS, DesignSample
from provefit._learners.teachers.linear import View

_CELLS_PER_ROUND = 200
_MAX_ROWS_PER_TREE = 10_000
_MAX_LEAF_CELLS = 100_000
_MAX_OUTPUTS = 8
_LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Forest:
    """`trees` pairs each scikit-learn tree with the class frequencies at its nodes."""

    view: View
    trees: list[tuple[Any, Floats]]
    class_weights: Floats

    def scores(self, X: Floats) -> Floats:
        Z = self.view(X).astype(np.float32)
        votes = sum(frequencies.take(tree.apply(Z), axis=0) for tree, frequencies in self.trees)
        return np.log(_probabilities(np.asarray(votes), self.class_weights) + _LEAST_PROBABILITY)


def forest_expert(
    view: View, max_rounds: int, sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> tuple[Expert, Floats]:
    """The forest, and for each column of the view the impurity that its splits remove."""
    Z = view(sample.X).astype(np.float32)
    n_rows = min(len(Z), _MAX_ROWS_PER_TREE)
    tried = min(math.ceil(len(view) / 2), max(math.isqrt(len(view)), 8))
    least = math.ceil(n_rows * sample.n_classes / _MAX_LEAF_CELLS)
    trees, votes = [], np.zeros_like(sample.targets)
    for _ in range(min(math.ceil(len(Z) * max(len(view), 8) / _CELLS_PER_ROUND), max_rounds)):
        folds = rng.permutation(sample.n_units)[sample.units] % N_FOLDS
        for fold in np.unique(folds):
            rows = rng.permutation(np.flatnonzero(folds != fold))[:n_rows]
            settings = {"splitter": "random", "max_features": tried, "min_samples_leaf": least}
            tree = grow_tree(Z[rows], sample.targets[rows], None, rng, **settings)
            counts = leaf_totals(tree, Z[rows], sample.targets[rows])
            frequencies = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            votes[folds == fold] += frequencies[tree.apply(Z[folds == fold])]
            trees.append((tree, frequencies))
        if not budget.spend(N_FOLDS * (4e5 + n_rows * (500 + 120 * tried))):
            break
    forest = Forest(view, trees, sample.class_weights)
    relevance = np.sum([tree.compute_feature_importances(False) for tree, _ in trees], axis=0)
    return Expert.of(forest, _probabilities(votes, sample.class_weights), sample), relevance


def grow_tree(
    Z: Any, targets: Floats, weights: Floats | None, rng: np.random.Generator, **settings: Any
) -> Any:
    """A scikit-learn tree on float32 rows, split by Gini impurity; targets may be soft."""
    if targets.shape[1] > _MAX_OUTPUTS:  # a random projection keeps impurities on average
        targets = targets @ rng.standard_normal((targets.shape[1], _MAX_OUTPUTS))
    elif targets.shape[1] == 2:
        targets = targets[:, 1]
    learner = DecisionTreeRegressor(random_state=int(rng.integers(1 << 31)), **settings)
    with config_context(skip_parameter_validation=True):
        return learner.fit(Z, targets, sample_weight=weights, check_input=False).tree_


def leaf_totals(tree: Any, Z: Any, amounts: Floats) -> Floats:
    """The sum of `amounts` over the rows of each leaf, and zero at the other nodes."""
    width = amounts.shape[1]
    cells = tree.apply(Z)[:, None] * width + np.arange(width)
    totals = np.bincount(cells.ravel(), amounts.ravel(), minlength=tree.node_count * width)
    return totals.reshape(-1, width).astype(float, copy=False)


def _probabilities(votes: Floats, class_weights: Floats) -> Floats:
    # Trees grown to pure leaves take no notice of weights, so the votes are weighted instead.
    weighted = votes * class_weights
    return weighted / weighted.sum(axis=1, keepdims=True)


_FOLDS = 3
_FEWEST_UNITS, _MAX_ROWS = 150, 20_000
# Every class has trees of its own.
_MAX_CLASSES = 8
_MAX_COLUMNS = 64
_ROWS_PER_LEAF, _FEWEST_LEAVES, _MOST_LEAVES = 100, 4, 16
_ROUNDS = 30
_SETTINGS = {
    "max_iter": _ROUNDS,
    "learning_rate": 0.2,
    "max_bins": 48,
    "min_samples_leaf": 8,
    "l2_regularization": 3.0,
    "max_features": 0.6,
    "early_stopping": False,
}


@dataclass(frozen=True)
class Boosted:
    """The mean of the scores of scikit-learn's `models`."""

    columns: Ints
    models: list[Any]

    def scores(self, X: Floats) -> Floats:
        X = X.take(self.columns, axis=1)
        scores: Floats = np.mean([model.decision_function(X) for model in self.models], axis=0)
        return scores if scores.ndim > 1 else np.outer(scores, [0.0, 1.0])


def boosted_experts(
    ranked_columns: Ints, sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> list[Expert]:
    """One expert, or none if the rows or the budget are too few, or the classes too many."""
    folds, columns = sample.units % _FOLDS, np.sort(ranked_columns[:_MAX_COLUMNS])
    kept = [np.flatnonzero(folds != fold)[:_MAX_ROWS] for fold in range(_FOLDS)]
    every_class = all(len(np.unique(sample.y[rows])) == sample.n_classes for rows in kept)
    if sample.n_units < _FEWEST_UNITS or sample.n_classes > _MAX_CLASSES or not every_class:
        return []
    leaves = min(max(len(sample) // _ROWS_PER_LEAF, _FEWEST_LEAVES), _MOST_LEAVES)
    X, models, held_out = sample.X.take(columns, axis=1), [], np.empty_like(sample.targets)
    for fold, rows in enumerate(kept):
        if not budget.spend():
            return []
        seed = int(rng.integers(1 << 31))
        model = HistGradientBoostingClassifier(
            max_leaf_nodes=leaves, random_state=seed, **_SETTINGS
        )
        weights = sample.weights[rows] if np.ptp(sample.weights) else None
        models.append(model.fit(X[rows], sample.y[rows], weights))
        held_out[folds == fold] = model.predict_proba(X[folds == fold])
        n_trees = _ROUNDS * model.n_trees_per_iteration_
        budget.spend(n_trees * (1e5 * leaves + len(rows) * (50 + 3 * len(columns))))
    return [Expert.of(Boosted(columns, models), held_out, sample)]
