"""Weighted sums of columns and of their products."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.budget import Budget
from provefit._learners.models import Expert
from provefit._learners.regression import best_fit, with_ones
from provefit._learners.rounding import coarse
from provefit._learners.sample import DesignSample
from provefit._learners.views import View
from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._rules.steps import Polynomial, as_matrix, as_vector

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
