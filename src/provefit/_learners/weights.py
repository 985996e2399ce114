"""Sharing delta among candidates so that the lowest of their bounds is expected to be lowest."""

import math
from typing import NamedTuple

import numpy as np

from provefit._arrays import Floats
from provefit._learners.committee import Committee
from provefit._learners.forecast import BoundForecast
from provefit._learners.models import Candidate, SoftRows
from provefit._rules.rule import Rule
from provefit._rules.steps import Polynomial, Prototypes

_MAX_VALIDATION_ROWS = 8000
_SCENARIOS = 400
_ROUNDS = 12
_LEAST_SHARE = 1e-3
# In standard errors of the scored rows. A student follows the committee's mistakes too, which the
# validation cannot show.
_STUDENT_HANDICAP = 0.3
# Likewise, for each doubling of size. The smaller model is the easier to read, and further leaves
# and spheres do less for real rows than for made-up ones.
_DOUBLING_HANDICAP = {"linear": 0.01, "spheres": 0.08, "tree": 0.15}
# Products and prototypes must be clearly better than a weight for each column.
_CURVED_HANDICAP = 0.25
# Made-up rows crowd the border, where models disagree, so real rows vary less than they do.
_DOUBT = 0.3


class ErrorForecast(NamedTuple):
    """Each candidate's likely true error, and the covariance of their errors on one row."""

    errors: Floats
    covariance: Floats


def forecast(
    candidates: list[Candidate],
    rules: list[Rule],
    committee: Committee,
    validation: SoftRows,
    n_scored: int,
    rng: np.random.Generator,
) -> ErrorForecast:
    X, targets = validation.X[:_MAX_VALIDATION_ROWS], validation.targets[:_MAX_VALIDATION_ROWS]
    predicted = np.array([each.model.scores(X).argmax(axis=1) for each in candidates])
    # If the committee's probabilities are right, this is the error added by departing from it.
    regrets = (targets.max(axis=1) - targets[np.arange(len(X)), predicted]).mean(axis=1)
    students = np.array([each.held_out is None for each in candidates])
    handicaps = _STUDENT_HANDICAP * students + np.array([_reading_cost(rule) for rule in rules])
    standard_error = math.sqrt((committee.error + 1 / len(committee.sample)) / n_scored)
    labels = (targets.cumsum(axis=1) < rng.random((len(X), 1))).sum(axis=1)
    covariance = np.atleast_2d(np.cov(predicted != labels, bias=True))
    return ErrorForecast(committee.error + regrets + handicaps * standard_error, covariance)


def _reading_cost(rule: Rule) -> float:
    curved = any(isinstance(step, Polynomial | Prototypes) for step in rule.features.steps)
    return _DOUBLING_HANDICAP[rule.family] * math.log2(rule.size or 1) + _CURVED_HANDICAP * curved


def best_shares(
    forecast: ErrorForecast,
    bounds: BoundForecast,
    n_design: int,
    n_scored: int,
    rng: np.random.Generator,
) -> Floats:
    """Simulate the scored rows, and give each candidate the share of the time that it wins.

    A bound rises about evenly with the log of its share, so that is where the expected lowest
    bound is stationary. Repeating it concentrates the shares, since winners then win more often.
    """
    errors, (values, vectors) = forecast.errors, np.linalg.eigh(forecast.covariance)
    variances = _DOUBT * np.maximum(values, 0) * (1 / n_design + 1 / n_scored) / bounds.efficiency
    noise = (rng.standard_normal((_SCENARIOS, len(errors))) * np.sqrt(variances)) @ vectors.T
    # What all candidates have in common decides nothing.
    seen = np.maximum(errors + noise - noise[:, [errors.argmin()]], 0)
    shares = np.zeros(len(errors))
    shares[errors.argmin()] = 1.0
    shares = (shares + 1 / len(errors)) / 2
    for _ in range(_ROUNDS):
        winners = bounds.bound(seen, n_scored, shares).argmin(axis=1)
        shares = np.bincount(winners, minlength=len(errors)) / _SCENARIOS + _LEAST_SHARE
    return shares / shares.sum()
