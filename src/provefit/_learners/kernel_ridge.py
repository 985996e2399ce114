"""A smooth teacher: least squares with a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np

from provefit._arrays import Floats
from provefit._learners.models import Expert, squared_distances
from provefit._learners.regression import WORK_PER_PRODUCT, best_ridge, with_ones
from provefit._learners.sample import DesignSample
from provefit._learners.views import View
from provefit._search.budget import Budget

_MAX_CELLS = 4_000_000
# Widths, as multiples of one over the total variance. The first is the usual default.
_GAMMAS = (1.0, 3.0, 9.0, 27.0)
_WIDE_GAMMA = 0.25
_JITTER = 1e-6
_ROWS_PER_BATCH = 4096


@dataclass(frozen=True)
class KernelRidge:
    view: View
    centres: Floats
    gamma: float
    coefficients: Floats

    def scores(self, X: Floats) -> Floats:
        batches = np.array_split(self.view(X), len(X) // _ROWS_PER_BATCH + 1)
        closeness = (np.exp(-self.gamma * squared_distances(Z, self.centres)) for Z in batches)
        return np.vstack([F @ self.coefficients[:-1] for F in closeness]) + self.coefficients[-1]


def kernel_expert(
    view: View, max_centres: int, sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> Expert:
    """Narrow the kernel while that helps; if it does not help at all, widen it."""
    Z = view(sample.X)
    count = min(len(Z), max_centres, _MAX_CELLS // len(Z))
    chosen = rng.choice(len(Z), count, replace=False, p=sample.weights / sample.weights.sum())
    squares, variance = squared_distances(Z, Z[chosen]), Z.var(axis=0).sum() or 1.0

    def fit(gamma: float) -> Expert:
        closeness = np.exp(-gamma / variance * squares)
        # In these coordinates, the plain ridge penalty is the kernel's norm.
        factor = np.linalg.cholesky(closeness[chosen] + _JITTER * np.eye(count))
        basis = np.linalg.inv(factor).T
        budget.spend(closeness.size * (6 + count * WORK_PER_PRODUCT) + count**3 / 5)
        best = best_ridge(with_ones(closeness @ basis), sample, budget)
        coefficients = np.vstack([basis @ best.coefficients[:-1], best.coefficients[-1]])
        scorer = KernelRidge(view, Z[chosen], gamma / variance, coefficients)
        return Expert(scorer, best.held_out, best.loss)

    best = first = fit(_GAMMAS[0])
    for gamma in _GAMMAS[1:]:
        if not budget.spend() or (narrower := fit(gamma)).loss >= best.loss:
            break
        best = narrower
    if best is first and budget.spend():
        return min(best, fit(_WIDE_GAMMA), key=lambda expert: expert.loss)
    return best
