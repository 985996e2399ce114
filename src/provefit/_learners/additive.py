"""A teacher for effects that bend: logistic regression on the columns and on soft steps in them."""

from dataclasses import dataclass

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import Expert
from provefit._learners.regression import best_fit, with_ones
from provefit._learners.sample import DesignSample
from provefit._learners.views import View

_QUANTILES = (0.03, 0.15, 0.38, 0.62, 0.85, 0.97)
_MAX_STEPS, _MAX_COLUMNS = 100, 200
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
    if len(view) > _MAX_COLUMNS:
        return []
    Z = view(sample.X)
    quantiles = np.quantile(Z, _QUANTILES, axis=0, method="nearest")
    bending = ((Z.min(axis=0) < Z) & (Z.max(axis=0) > Z)).any(axis=0)
    steps = [(j, knot) for j in ranked[bending[ranked]] for knot in np.unique(quantiles[:, j])]
    if not steps:
        return []
    stepped, knots = map(np.array, zip(*steps[:_MAX_STEPS], strict=True))
    fit = best_fit(_basis(Z, stepped, knots), sample, budget)
    return [Expert(Additive(view, stepped, knots, fit.coefficients), fit.held_out, fit.loss)]


def _basis(Z: Floats, stepped: Ints, knots: Floats) -> Floats:
    steps = _HEIGHT * np.tanh(_STEEPNESS * (Z.take(stepped, axis=1) - knots))
    return with_ones(np.hstack([Z, steps]))
