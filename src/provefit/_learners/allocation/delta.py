"""Each contender's share of delta: by its forecast error, or by the targets if there are any."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._learners.allocation.ranking import ranking_handicaps
from provefit._learners.allocation.sizing import BoundForecast
from provefit._learners.allocation.targets import about_as_good, goal_shares, handicap
from provefit._learners.design import LearnerSettings
from provefit._learners.models import Contender
from provefit._learners.rounding import coarse
from provefit._learners.teachers.committee import Committee
from provefit._learners.teachers.synthetic import SyntheticRows
from provefit._rules.rule import Rule

_SCENARIOS = 400
_ROUNDS = 12
_LEAST_SHARE = 1e-3
# Real rows show about this multiple of the error that a rule adds on made-up ones.
_REGRET_FACTOR = 1.5
# In standard errors of the scored rows. A student follows the committee's mistakes too, which the
# validation cannot show.
_STUDENT_HANDICAP = 0.2
# Likewise, for each doubling of size. The smaller model is the easier to read, and further leaves
# and spheres do less for real rows than for made-up ones.
_DOUBLING_HANDICAP = {
    "linear": 0.03,
    "scorecard": 0.04,
    "rules": 0.1,
    "spheres": 0.08,
    "tree": 0.15,
}
# Adding up points is easier than multiplying by weights.
_MULTIPLYING_HANDICAP = 0.35
# Products and prototypes must be clearly better than a weight for each column.
_CURVED_HANDICAP = 0.25
# Made-up rows crowd the border, where models disagree, so real rows vary less than they do.
_DOUBT = 0.3
_JITTER = 1e-7


class ErrorForecast(NamedTuple):
    """Each contender's likely true error, and the covariance of their errors on one row."""

    errors: Floats
    covariance: Floats

    def only(self, kept: Ints) -> "ErrorForecast":
        return ErrorForecast(self.errors[kept], self.covariance[np.ix_(kept, kept)])


def forecast_errors(
    contenders: list[Contender],
    committee: Committee,
    validation: SyntheticRows,
    n_scored: int,
    rng: np.random.Generator,
) -> ErrorForecast:
    X, targets, rules = validation.X, validation.probabilities, [each.rule for each in contenders]
    predicted = committee.sample.classes.searchsorted(
        [validation.said(rule, committee.sample).labels for rule in rules]
    )
    # If the committee's probabilities are right, this is the error added by departing from it.
    regrets = (targets.max(axis=1) - targets[np.arange(len(X)), predicted]).mean(axis=1)
    students = np.array([each.held_out is None for each in contenders])
    handicaps = _STUDENT_HANDICAP * students + np.array([_reading_cost(rule) for rule in rules])
    standard_error = math.sqrt((committee.error + 1 / len(committee.sample)) / n_scored)
    labels = (targets.cumsum(axis=1) < rng.random((len(X), 1))).sum(axis=1)
    covariance = np.atleast_2d(np.cov(predicted != labels, bias=True))
    errors = coarse(committee.error + _REGRET_FACTOR * regrets + handicaps * standard_error, 1.0)
    return ErrorForecast(errors, covariance)


def _reading_cost(rule: Rule) -> float:
    doublings = math.log2(rule.size or 1)
    multiplying = rule.family == "linear" and rule.is_card and not rule.constant
    awkwardness = _MULTIPLYING_HANDICAP * multiplying + _CURVED_HANDICAP * (rule.kind != "plain")
    return _DOUBLING_HANDICAP[rule.family] * doublings + awkwardness


def best_shares(
    forecast: ErrorForecast,
    bounds: BoundForecast,
    n_design: int,
    n_scored: int,
    rng: np.random.Generator,
) -> Floats:
    """Simulate the scored rows, and give each contender the share of the time that it wins.

    A bound rises about evenly with the log of its share, so that is where the expected lowest
    bound is stationary. Repeating it concentrates the shares, since winners then win more often.
    """
    errors = forecast.errors
    # Unlike eigenvectors, this factor changes little when the covariance does.
    factor = np.linalg.cholesky(forecast.covariance + _JITTER * np.eye(len(errors)))
    spread = math.sqrt(_DOUBT * (1 / n_design + 1 / n_scored) / bounds.efficiency)
    noise = coarse(spread * rng.standard_normal((_SCENARIOS, len(errors))) @ factor.T, 1.0)
    # What all contenders have in common decides nothing.
    seen = np.maximum(errors + noise - noise[:, [errors.argmin()]], 0)
    shares = np.zeros(len(errors))
    shares[errors.argmin()] = 1.0
    shares = (shares + 1 / len(errors)) / 2
    for _ in range(_ROUNDS):
        winners = bounds.bound(seen, n_scored, shares).argmin(axis=1)
        shares = np.bincount(winners, minlength=len(errors)) / _SCENARIOS + _LEAST_SHARE
    return shares / shares.sum()


# A card is about as good as a longer model if its bound is at most this much higher.
ABOUT_AS_GOOD = 0.07
# And it ranks about as well if it gets at most this many more pairs of rows wrong.
_ABOUT_AS_WELL = 0.25
_FAVOURED_SHARE = 0.85
# A target is met or missed, so it rewards a large share of delta more steeply.
_FAVOURED_SHARE_FOR_TARGETS = 0.95


class Entry(NamedTuple):
    """A rule with its forecast loss and its share of delta."""

    rule: Rule
    loss: float
    share: float
    auc: float = 0.5


def by_error(
    contenders: list[Contender],
    committee: Committee,
    validation: SyntheticRows,
    settings: LearnerSettings,
    n_scored: int,
    aucs: Floats,
    rng: np.random.Generator,
) -> list[Entry]:
    sample = committee.sample
    expected = forecast_errors(contenders, committee, validation, n_scored, rng)
    handicaps = ranking_handicaps(aucs, [each.rule for each in contenders])
    expected = expected._replace(errors=expected.errors * handicaps)
    bounds = BoundForecast.of(sample, settings)

    def shares_among(kept: Ints) -> Floats:
        shares = np.zeros(len(contenders))
        shares[kept] = best_shares(expected.only(kept), bounds, sample.n_units, n_scored, rng)
        return shares

    foreseen = bounds.bound(expected.errors, n_scored)
    good = foreseen <= (1 + ABOUT_AS_GOOD) * foreseen.min()
    return _entries(contenders, expected.errors, shares_among, good, settings)


def by_ranking(contenders: list[Contender], aucs: Floats, settings: LearnerSettings) -> list[Entry]:
    """The design rows alone choose, so the best of those on offer has nearly all of delta."""

    def shares_among(kept: Ints) -> Floats:
        return 1.0 * (np.arange(len(aucs)) == kept[aucs[kept].argmax()])

    good = 1 - aucs <= (1 + _ABOUT_AS_WELL) * (1 - aucs.max())
    return _entries(contenders, 1 - aucs, shares_among, good, settings)


def by_goal(contenders: list[Contender], losses: Floats, settings: LearnerSettings) -> list[Entry]:
    losses = losses + [handicap(each.rule, each.held_out is None) for each in contenders]
    good = about_as_good(losses, settings.goal)
    return _entries(contenders, losses, partial(goal_shares, losses), good, settings)


def _entries(
    contenders: list[Contender],
    losses: Floats,
    shares_among: Callable[[Ints], Floats],
    good: Bools,
    settings: LearnerSettings,
) -> list[Entry]:
    """With "auto", most of delta goes to the cards if one of them is `good` enough."""
    rules = [each.rule for each in contenders]
    shares = shares_among(np.arange(len(rules)))
    if settings.max_terms == "auto":
        cards = np.flatnonzero([rule.is_card for rule in rules])
        targets = settings.goal is not None and settings.goal.has_targets
        favoured = _FAVOURED_SHARE_FOR_TARGETS if targets else _FAVOURED_SHARE
        for_cards = favoured if good[cards].any() else 1 - favoured
        shares = for_cards * shares_among(cards) + (1 - for_cards) * shares
    return list(map(Entry, rules, losses.tolist(), shares.tolist()))
