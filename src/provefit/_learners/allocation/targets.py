"""Judging rules by a target, for which their ranking of rows matters and their border does not."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._certify.goal import Goal
from provefit._certify.statements.referral import allowed_errors
from provefit._certify.statements.thresholds import TARGET_SHARE
from provefit._certify.zones import signed_margins
from provefit._learners.design import LearnerSettings
from provefit._learners.rounding import coarse
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.committee import Committee
from provefit._learners.teachers.synthetic import SyntheticRows
from provefit._rules.decision import Decision
from provefit._rules.rule import Rule

# The scored rows will allow more or fewer errors than is forecast, by about these factors.
_LUCK = np.array([0.6, 0.8, 1.0, 1.3, 1.7])
# The miss rates of the borders that are taught, as multiples of the one allowed.
_AIMS = np.array([0.6, 1.1, 2.5])
# A tree or list that misses a few rows too many gives up a whole leaf or clause.
_CAUTION_FOR_PARTS = 0.55
_MAX_LOG_ODDS = 5.0
_MOST_DESIGN_UNITS = 20_000
# The part of the rows to learn from, for a threshold and for referral.
_DESIGN_FOR_RECALL, _DESIGN_FOR_REFERRAL = 0.27, 0.33
# A card is about as good as a longer model if it is forecast to lose no more than this.
_CARD_LOSS_FOR_RECALL, _CARD_LOSS_FOR_REFERRAL = 0.015, 0.04
_MOST_FAVOURITES, _LOSS_PER_NAT = 3, 0.003
_STUDENT_HANDICAP, _CURVED_HANDICAP, _PARTS_HANDICAP = 0.004, 0.008, 0.02


def sized_for_goal(settings: LearnerSettings, n_units: int) -> LearnerSettings:
    """A target is tested on a part of the scored rows, so they count for more than usual."""
    if settings.design_size or not (settings.goal and settings.goal.has_targets):
        return settings
    part = _DESIGN_FOR_RECALL if settings.goal.recall else _DESIGN_FOR_REFERRAL
    return replace(settings, design_size=math.ceil(min(part * n_units, _MOST_DESIGN_UNITS)))


def favoured_odds(
    committee: Committee, settings: LearnerSettings, n_scored: int
) -> list[Floats | float]:
    """Odds for each border that students are taught: around the one that the target needs.

    Cards only resolve the rows near their border. A long linear model ranks them all.
    """
    linear = settings.long_models and "linear" in settings.families
    if settings.goal is None or settings.goal.recall is None or linear:
        return [1.0]
    label, target = settings.goal.recall
    own, logs = committee.sample.y == label, np.log(committee.held_out + 1e-300)
    aim = _allowed_misses(committee.sample, label, target, n_scored, settings.delta)
    borders = np.quantile((logs[:, label] - logs[:, 1 - label])[own], np.minimum(aim * _AIMS, 1))
    shifts = np.unique(-np.clip(borders, -_MAX_LOG_ODDS, _MAX_LOG_ODDS).round(1))
    return [np.exp(shift * (np.arange(2) == label)) for shift in shifts]


def goal_losses(
    rules: Sequence[Rule],
    sample: DesignSample,
    rows: SyntheticRows,
    odds: Floats | float,
    settings: LearnerSettings,
    n_scored: int,
) -> Floats:
    """Each rule's false alarms, or its share referred, if the teacher of `rows` is right."""
    goal, delta = settings.goal, settings.delta
    assert goal is not None
    chances = rows.probabilities / odds
    chances /= chances.sum(axis=1, keepdims=True)
    losses = []
    for rule in rules:
        said, by_parts = rows.said(rule, sample), rule.part_labels is not None
        if goal.recall is not None:
            aim = _allowed_misses(sample, *goal.recall, n_scored, delta)
            losses.append(
                _false_alarms(said, by_parts, chances[:, goal.recall[0]], goal.recall[0], aim)
            )
        else:
            labels = sample.classes.searchsorted(said.labels)
            doubts = 1 - chances[np.arange(len(labels)), labels]
            decided = (
                _decided(said, by_parts, doubts, *target, n_scored, delta)
                for target in goal.errors.items()
            )
            losses.append(1 - sum(decided))
    return coarse(np.array(losses), 1.0)


def goal_shares(losses: Floats, kept: Ints) -> Floats:
    """Only the few best rules get a share of delta."""
    best = kept[np.argsort(losses[kept], kind="stable")[:_MOST_FAVOURITES]]
    shares = np.zeros(len(losses))
    shares[best] = np.exp((losses[best[0]] - losses[best]) / _LOSS_PER_NAT)
    return shares / shares.sum()


def about_as_good(losses: Floats, goal: Goal | None) -> Bools:
    recall = goal is not None and goal.recall is not None
    return losses <= losses.min() + (_CARD_LOSS_FOR_RECALL if recall else _CARD_LOSS_FOR_REFERRAL)


def handicap(rule: Rule, student: bool) -> float:
    """Made-up rows flatter a rule that follows the committee's mistakes too."""
    by_parts, curved = rule.part_labels is not None, rule.kind != "plain"
    return _STUDENT_HANDICAP * student + _PARTS_HANDICAP * by_parts + _CURVED_HANDICAP * curved


def _allowed_misses(
    sample: DesignSample, label: int, target: float, n_scored: int, delta: float
) -> float:
    rows = max(round(n_scored * float(np.mean(sample.y == label))), 1)
    allowed = allowed_errors(np.array([rows]), 1 - target, delta * TARGET_SHARE)[0]
    return float((max(allowed, 0) + 1) / (rows + 1))


def _false_alarms(said: Decision, by_parts: bool, own: Floats, label: int, aim: float) -> float:
    scores = signed_margins(said, label)
    rows, missed = _accumulated(_part_means(said.parts, own) if by_parts else scores, own)
    aim *= _CAUTION_FOR_PARTS if by_parts else 1
    cleared = (rows - missed) / (len(own) - own.sum())
    reached = np.searchsorted(missed, aim * _LUCK * own.sum(), side="right") - 1
    return float(1 - cleared[reached].mean())


def _decided(
    said: Decision,
    by_parts: bool,
    doubts: Floats,
    label: int | None,
    target: float,
    n_scored: int,
    delta: float,
) -> float:
    eligible = said.labels == (said.labels if label is None else label)
    order = _part_means(said.parts, doubts) if by_parts else -said.margins
    rows, errors = _accumulated(order[eligible], doubts[eligible])
    shares = rows / len(doubts)
    grid = np.rint(np.linspace(0, n_scored, 41)).astype(int)
    allowed = np.interp(shares * n_scored, grid, allowed_errors(grid, target, delta))
    expected = errors / len(doubts) * n_scored
    return float(np.mean([shares[expected <= luck * allowed].max(initial=0) for luck in _LUCK]))


def _part_means(parts: Ints, values: Floats) -> Floats:
    places = np.unique(parts, return_inverse=True)[1]
    return (np.bincount(places, values) / np.bincount(places))[places]


def _accumulated(order: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The rows and the sum of `values` up to each cut of `order`, from none to all."""
    places = np.unique(order, return_inverse=True)[1] + 1
    return np.bincount(places, minlength=1).cumsum(), np.bincount(places, values, 1).cumsum()
