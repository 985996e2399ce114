"""A teacher for sharp thresholds that act together: boosted trees, once without each fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import Expert
from provefit._learners.sample import DesignSample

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
