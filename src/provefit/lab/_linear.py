"""Unrestricted hyperplanes, on the columns or on features of them."""

from collections.abc import Callable

import numpy as np

from provefit._base.arrays import Bools, Floats
from provefit._base.budget import Budget
from provefit._rules.geometry.halfspaces import winners
from provefit._search.hyperplanes import search_linear
from provefit.lab._family import Member, Sample


def best_hyperplane(features: Callable[[Floats], Floats], judge: Sample, work: float) -> Member:
    labels, costs = judge.y.astype(np.int64), np.ones(2, np.int64)
    found = search_linear(features(judge.X), labels, costs, Budget(work))
    weights, intercepts = found.solution

    def classifier(X: Floats) -> Bools:
        return winners(weights, intercepts, features(X)) == 1

    return Member(classifier, found.errors, found.errors == found.lower_bound)
