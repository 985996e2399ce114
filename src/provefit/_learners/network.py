"""A teacher for many rows: prototypes fitted to the labels, once without each fold."""

from dataclasses import dataclass

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.descent import BATCH
from provefit._learners.models import Expert, Scorer, SoftRows, softmax
from provefit._learners.prototypes import prototype_models
from provefit._learners.sample import DesignSample
from provefit._learners.views import View

# On fewer rows it learns them by heart, and the kernel does better.
_FEWEST_ROWS = 500
_FOLDS = 3
_PROTOTYPES = 32
_PASSES, _MIN_STEPS, _MAX_STEPS = 16, 100, 400


@dataclass(frozen=True)
class Average:
    scorers: list[Scorer]

    def scores(self, X: Floats) -> Floats:
        return np.mean([scorer.scores(X) for scorer in self.scorers], axis=0)


def network_experts(
    view: View, sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> list[Expert]:
    """One expert, or none if the rows or the budget are too few."""
    if sample.n_units < _FEWEST_ROWS:
        return []
    networks: list[Scorer] = []
    held_out = np.empty_like(sample.targets)
    steps = min(max(_PASSES * sample.n_units // BATCH, _MIN_STEPS), _MAX_STEPS)
    for fold in range(_FOLDS):
        if not budget.spend():
            return []
        out = sample.units % _FOLDS == fold
        rows = _in_proportion(np.where(out, 0, sample.weights), rng)
        training = SoftRows(sample.X[rows], sample.targets[rows])
        *_, network = prototype_models(view, _PROTOTYPES, steps, training, rng, budget)
        networks.append(network)
        held_out[out] = softmax(network.scores(sample.X[out]))
    return [Expert.of(Average(networks), held_out, sample)]


def _in_proportion(weights: Floats, rng: np.random.Generator) -> Ints:
    """Rows in random order, each as often as its weight says; with equal weights, once."""
    count = np.count_nonzero(weights)
    marks = (np.arange(count) + 0.5) * weights.sum() / count
    return rng.permutation(np.cumsum(weights).searchsorted(marks))
