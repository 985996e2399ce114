"""Teachers for effects that bend: soft steps in each column, a Gaussian kernel, and a network."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.geometric.prototypes import BATCH, prototype_models
from provefit._learners.models import Expert, Scorer, SoftRows, softmax, squared_distances
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.linear import View
from provefit._learners.teachers.regression import WORK_PER_PRODUCT, best_fit, best_ridge, with_ones

_QUANTILES = (0.03, 0.15, 0.38, 0.62, 0.85, 0.97)
_MAX_SOFT_STEPS, _MAX_ADDITIVE_COLUMNS = 100, 200
# A step rises over about one standard deviation, and is penalised more than a slope.
_STEEPNESS, _HEIGHT = 2.0, 0.6


@dataclass(frozen=True)
class Additive:
    """Step `i` lies at `knots[i]` in column `stepped[i]` of the view."""

    view: View
    stepped: Ints
    knots: Floats
    coefficients: Floats

    def scores(self, X: Floats) -> Floats:
        return _basis(self.view(X), self.stepped, self.knots) @ self.coefficients


def additive_experts(
    view: View, ranked: Ints, sample: DesignSample, budget: Budget
) -> list[Expert]:
    """One expert, with steps in the first of the `ranked` columns; none if nothing can bend."""
    if len(view) > _MAX_ADDITIVE_COLUMNS:
        return []
    Z = view(sample.X)
    quantiles = np.quantile(Z, _QUANTILES, axis=0, method="nearest")
    bending = ((Z.min(axis=0) < Z) & (Z.max(axis=0) > Z)).any(axis=0)
    steps = [(j, knot) for j in ranked[bending[ranked]] for knot in np.unique(quantiles[:, j])]
    if not steps:
        return []
    stepped, knots = map(np.array, zip(*steps[:_MAX_SOFT_STEPS], strict=True))
    fit = best_fit(_basis(Z, stepped, knots), sample, budget)
    return [Expert(Additive(view, stepped, knots, fit.coefficients), fit.held_out, fit.loss)]


def _basis(Z: Floats, stepped: Ints, knots: Floats) -> Floats:
    steps = _HEIGHT * np.tanh(_STEEPNESS * (Z.take(stepped, axis=1) - knots))
    return with_ones(np.hstack([Z, steps]))


_MAX_KERNEL_CELLS = 4_000_000
_FEW_CENTRES, _MANY_CENTRES = 80, 300
_NARROWINGS, _WIDENING = (3.0, 9.0, 27.0), 0.25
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
    view: View, sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> Expert:
    """On few centres, from the usual width: one over the total variance."""
    gamma = 1 / (float(view(sample.X).var(axis=0).sum()) or 1.0)
    return _best_width(view, _FEW_CENTRES, gamma, sample, rng, budget, may_widen=True)


def finer_kernel_experts(
    rough: KernelRidge, sample: DesignSample, rng: np.random.Generator, budget: Budget
) -> list[Expert]:
    """On more centres than `rough` has, if there are more rows."""
    if len(sample) <= len(rough.centres):
        return []
    return [_best_width(rough.view, _MANY_CENTRES, rough.gamma, sample, rng, budget, False)]


def _best_width(
    view: View,
    max_centres: int,
    gamma: float,
    sample: DesignSample,
    rng: np.random.Generator,
    budget: Budget,
    may_widen: bool,
) -> Expert:
    """Narrow the kernel while that helps; if it does not help at all, widen it."""
    Z = view(sample.X)
    count = min(len(Z), max_centres, _MAX_KERNEL_CELLS // len(Z))
    chosen = rng.choice(len(Z), count, replace=False, p=sample.weights / sample.weights.sum())
    squares = squared_distances(Z, Z[chosen])

    def fit(gamma: float) -> Expert:
        closeness = np.exp(-gamma * squares)
        # In these coordinates, the plain ridge penalty is the kernel's norm.
        factor = np.linalg.cholesky(closeness[chosen] + _JITTER * np.eye(count))
        basis = dtrtri(factor, lower=1)[0].T
        budget.spend(closeness.size * (6 + count * WORK_PER_PRODUCT) + count**3 / 5)
        best = best_ridge(with_ones(closeness @ basis), sample, budget)
        coefficients = np.vstack([basis @ best.coefficients[:-1], best.coefficients[-1]])
        return Expert(KernelRidge(view, Z[chosen], gamma, coefficients), best.held_out, best.loss)

    best = first = fit(gamma)
    for factor in _NARROWINGS:
        if not budget.spend() or (narrower := fit(factor * gamma)).loss >= best.loss:
            break
        best = narrower
    if may_widen and best is first and budget.spend():
        return min(best, fit(_WIDENING * gamma), key=lambda expert: expert.loss)
    return best


# The network does nothing for cards, but lowers the bound of a large, curved table by up to a
# sixth. On fewer rows than these it learns them by heart, and the kernel does better.
_FEWEST_ROWS = 500
_NETWORK_FOLDS = 3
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
    """One expert, or none if the rows or the budget are too few, or the classes too many."""
    # With less than a prototype for each class, it is slow and far behind the others.
    if sample.n_units < _FEWEST_ROWS or sample.n_classes > _PROTOTYPES:
        return []
    networks: list[Scorer] = []
    held_out = np.empty_like(sample.targets)
    steps = min(max(_PASSES * sample.n_units // BATCH, _MIN_STEPS), _MAX_STEPS)
    for fold in range(_NETWORK_FOLDS):
        if not budget.spend():
            return []
        out = sample.units % _NETWORK_FOLDS == fold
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
