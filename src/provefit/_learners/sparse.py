"""Linear models of few terms, chosen one at a time."""

import math
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.linear import LinearModel, Terms, expand, term_scales
from provefit._learners.models import SoftRows
from provefit._learners.regression import Logistic, with_ones
from provefit._learners.rounding import best_first, coarse
from provefit._learners.views import View

_MAX_ROWS = 4000
_MAX_SQUARED, _MAX_MULTIPLIED = 64, 16
_MAX_PAIRED = 1000
_PENALTY = 0.03
# A term is dependent on those chosen when only this fraction of its variance is left.
_DEPENDENT = 1e-6


def sparse_models(
    view: View, terms: Terms, sizes: list[int], training: SoftRows, budget: Budget
) -> Iterator[LinearModel]:
    """For each size, the model of that many of `terms` that follows the teacher."""
    F, targets = expand(view(training.X[:_MAX_ROWS]), terms), training.targets[:_MAX_ROWS]
    scales = term_scales(F, terms)
    F = F / scales
    steps = _forward(F, targets, np.ones(len(F)))
    chosen: list[int] = []
    for size in sizes:
        added = [j for j, _ in islice(steps, size - len(chosen))]
        if not added:
            return
        chosen += added
        coefficients = _fit(with_ones(F[:, chosen]), targets, budget)
        coefficients[:-1] /= scales[chosen, None]
        yield LinearModel(view, tuple(terms[j] for j in chosen), coefficients)
        if not budget.spend(2e5 + len(added) * (5e4 + F.size / 2)):
            return


def first_chosen(Z: Floats, targets: Floats, count: int) -> list[int]:
    """The columns that forward selection takes first."""
    return [j for j, _ in islice(_forward(Z, targets, np.ones(len(Z))), count)]


def quadratic_terms(relevance: Floats) -> Terms:
    """Every column, the squares of the relevant ones, and products of the most relevant."""
    ranked = best_first(relevance).tolist()
    squares = ((j, j) for j in ranked[:_MAX_SQUARED])
    products = combinations(sorted(ranked[:_MAX_MULTIPLIED]), 2)
    return (*((j,) for j in range(len(ranked))), *squares, *products)


def significant_columns(Z: Floats, targets: Floats, weights: Floats, limit: int) -> Ints:
    """The columns of the terms, up to degree two, that explain more than luck would."""
    width = Z.shape[1]
    terms = (*((j,) * k for k in (1, 2) for j in range(width)), *_best_pairs(Z, targets, weights))
    effective_rows = weights.sum() ** 2 / (weights @ weights)
    # The luckiest of t useless Gaussian terms explains about 2 ln(t) rows' worth of the variance,
    # and squares and products have longer tails.
    per_nat = 2.5 / effective_rows / (targets.shape[1] - 1) ** 0.5
    columns: set[int] = set()
    for j, explained in islice(_forward(expand(Z, terms), targets, weights), limit):
        if explained < per_nat * math.log(2 * width ** len(set(terms[j]))):
            break
        columns.update(terms[j])
    return np.array(sorted(columns), dtype=np.int64)


def _best_pairs(Z: Floats, targets: Floats, weights: Floats) -> Terms:
    """The products of two columns that go most with the commonest class."""
    Z = Z[:, :_MAX_PAIRED]
    indicator = targets[:, (weights @ targets).argmax()]
    residuals = weights * (indicator - np.average(indicator, weights=weights))
    first, second = np.triu_indices(Z.shape[1], 1)
    best = best_first(np.abs(Z.T * residuals @ Z)[first, second])[:_MAX_MULTIPLIED]
    return tuple(zip(first[best].tolist(), second[best].tolist(), strict=True))


def _forward(F: Floats, targets: Floats, weights: Floats) -> Iterator[tuple[int, float]]:
    """Least-squares forward selection: each column, and the part of the residual it explains."""
    shares = weights / weights.sum()
    F, residuals = ((A - shares @ A) * np.sqrt(shares)[:, None] for A in (F, targets))
    variances, unexplained = np.einsum("ij,ij->j", F, F), float((residuals**2).sum())
    left, moments = variances.copy(), F.T @ residuals
    projections = np.empty((0, F.shape[1]))
    while (free := left > _DEPENDENT * variances + 1e-20).any() and unexplained > 1e-12:
        gains = np.where(free, (moments**2).sum(axis=1) / np.where(free, left, 1.0), -1.0)
        j = int(coarse(gains, unexplained).argmax())
        yield j, gains[j] / unexplained
        length = math.sqrt(left[j])
        projection = (F[:, j] @ F - projections[:, j] @ projections) / length
        moments -= np.outer(projection, moments[j] / length)
        left -= projection**2
        unexplained -= gains[j]
        projections = np.vstack([projections, projection])


def _fit(F: Floats, targets: Floats, budget: Budget) -> Floats:
    if not Logistic.affordable(F, targets.shape[1]):
        gram = F.T @ F + _PENALTY * np.eye(F.shape[1])
        return np.asarray(np.linalg.solve(gram, F.T @ targets), dtype=float)
    solver = Logistic(F, targets, np.ones(len(F)))
    solver.solve(_PENALTY, budget)
    return solver.coefficients
