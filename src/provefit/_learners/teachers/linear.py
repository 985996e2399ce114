"""Weighted sums of columns and of their products, on a common scale."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import Expert
from provefit._learners.rounding import coarse
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.regression import best_fit, with_ones
from provefit._rules.features import Features
from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._rules.steps import Polynomial, Root, Select, Standardize, as_matrix, as_vector

_MAX_ROOTS = 3
# The skewness that a root must remove. Across zero a root tears a column apart, so it must do more.
_ROOT_PRICE, _SIGNED_ROOT_PRICE = 0.3, 3.0
_ROWS_FOR_SKEWNESS = 2000
# Rows that were not in the sample are clipped, so that their powers stay finite.
_FARTHEST = 1e4
# Past these, weights in the user's units would lose their digits or leave the range of floats.
_LARGEST_OFFSET, _SMALLEST_SCALE = 1e6, 1e-100


@dataclass(frozen=True)
class View:
    """(root(X[:, columns]) - centres) / scales."""

    columns: Ints
    roots: Ints
    centres: Floats
    scales: Floats

    @classmethod
    def learn(cls, X: Floats, columns: Ints, tame: bool) -> "View":
        X = X[:, columns]
        roots = _best_roots(X[:_ROWS_FOR_SKEWNESS]) if tame else np.zeros_like(columns)
        scaling = Standardize.learn(_root(roots).apply(X))
        return cls(columns, roots, np.array(scaling.centres), np.array(scaling.scales))

    def __len__(self) -> int:
        return len(self.columns)

    def __call__(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            Z = (self.rooted(X) - self.centres) / self.scales
        return np.clip(Z, -_FARTHEST, _FARTHEST, out=Z)

    def rooted(self, X: Floats) -> Floats:
        return _root(self.roots).apply(X.take(self.columns, axis=1))

    def only(self, kept: Ints) -> "View":
        return View(self.columns[kept], self.roots[kept], self.centres[kept], self.scales[kept])

    def stretched(self, factors: Floats) -> "View":
        scales = np.maximum(self.scales / factors, np.finfo(float).smallest_subnormal)
        return View(self.columns, self.roots, self.centres, scales)

    @property
    def foldable(self) -> bool:
        """Whether centres and scales can be folded into a later step at no loss."""
        near = np.abs(self.centres) <= _LARGEST_OFFSET * self.scales
        return bool(np.all(near & (self.scales >= _SMALLEST_SCALE)))

    def features(self, sample: DesignSample, standardized: bool) -> Features:
        features = sample.features
        if not np.array_equal(self.columns, np.arange(sample.X.shape[1])):
            features = features.then(Select(tuple(self.columns.tolist())))
        if self.roots.any():
            features = features.then(_root(self.roots))
        if standardized:
            features = features.then(Standardize(as_vector(self.centres), as_vector(self.scales)))
        return features


def _root(times: Ints) -> Root:
    return Root(tuple(times.tolist()))


def _best_roots(X: Floats) -> Ints:
    price = np.where(X.min(axis=0) >= 0, _ROOT_PRICE, _SIGNED_ROOT_PRICE)
    costs = []
    for times in range(_MAX_ROOTS + 1):
        costs.append(_skewness(X) + times * price)
        X = np.copysign(np.sqrt(np.abs(X)), X)
    return np.argmin(costs, axis=0)


def _skewness(X: Floats) -> Floats:
    spread = np.ptp(X, axis=0)
    Z = (X - X[0]) / np.where(spread > 0, spread, 1.0)
    Z -= Z.mean(axis=0)
    squares = Z * Z
    skewness = np.abs((squares * Z).mean(axis=0)) / (squares.mean(axis=0) ** 1.5 + 1e-30)
    # A root that merges all of a column's values is of no use.
    return np.where(spread > 0, skewness, np.inf)


Terms: TypeAlias = tuple[tuple[int, ...], ...]

_DEGREES = (2, 3, 4, 6, 9)
# A degree is tried only if the one before it cut the held-out loss to this fraction.
_WORTH_RAISING = 0.95


@dataclass(frozen=True)
class LinearModel:
    """`coefficients` has a line for each of `terms`, which index `view`, and one of intercepts."""

    view: View
    terms: Terms
    coefficients: Floats

    def scores(self, X: Floats) -> Floats:
        return expand(self.view(X), self.terms) @ self.coefficients[:-1] + self.coefficients[-1]

    def rule(self, sample: DesignSample) -> Rule:
        used = sorted({j for term in self.terms for j in term})
        view, weights, intercepts = (
            self.view.only(np.array(used)),
            *np.vsplit(coarse(self.coefficients, digits=6), [-1]),
        )
        if any(len(term) > 1 for term in self.terms):
            terms = tuple(tuple(used.index(j) for j in term) for term in self.terms)
            features = view.features(sample, standardized=True).then(Polynomial(terms))
        else:
            features = view.features(sample, standardized=not view.foldable)
            weights = weights[np.argsort([j for (j,) in self.terms])]
            if view.foldable:
                weights = weights / view.scales[:, None]
                intercepts = intercepts - (view.centres[:, None] * weights).sum(axis=0)
        return Rule(features, as_linear(weights, intercepts[0], sample))


def as_linear(weights: Floats, intercepts: Floats, sample: DesignSample) -> Linear:
    """From a score for each class of the sample to the scores of the declared classes."""
    scores = np.vstack([weights, intercepts]).T
    if sample.n_declared_classes == 2:
        declared = scores[1:] - scores[:1]
    else:
        # Centred scores cannot all be negative, so a class that scores -1 never wins.
        declared = np.zeros((sample.n_declared_classes, scores.shape[1]))
        declared[:, -1] = -1.0
        declared[sample.classes] = scores - scores.mean(axis=0)
    return Linear(as_matrix(declared[:, :-1]), as_vector(declared[:, -1]))


def expand(Z: Floats, terms: Terms) -> Floats:
    if all(len(term) == 1 for term in terms):
        return Z.take([j for (j,) in terms], axis=1)
    return Polynomial(terms).apply(np.asfortranarray(Z))


def term_scales(F: Floats, terms: Terms) -> Floats:
    """What to divide terms by, so that one penalty weighs more on higher degrees."""
    degrees = np.array([len(term) for term in terms])
    sizes = np.maximum(np.sqrt(np.einsum("ij,ij->j", F, F) / len(F)), 1.0)
    return sizes * degrees


def linear_expert(view: View, degree: int, sample: DesignSample, budget: Budget) -> Expert:
    terms = Polynomial.complete(len(view), degree).terms
    F = expand(view(sample.X), terms)
    scales = term_scales(F, terms)
    fit = best_fit(with_ones(F / scales), sample, budget)
    model = LinearModel(view, terms, fit.coefficients / np.append(scales, 1.0)[:, None])
    return Expert(model, fit.held_out, fit.loss)


def polynomial_experts(
    view: View, max_terms: int, linear_loss: float, sample: DesignSample, budget: Budget
) -> Iterator[Expert]:
    """Complete polynomials of rising degree, for as long as they improve."""
    loss = linear_loss
    for degree in _DEGREES:
        if Polynomial.count(len(view), degree) > max_terms or not budget.spend():
            return
        expert = linear_expert(view, degree, sample, budget)
        yield expert
        if expert.loss > _WORTH_RAISING * loss:
            return
        loss = expert.loss
