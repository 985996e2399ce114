"""Judging rules by a target, for which their ranking of rows matters and their border does not."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._certificate.goal import Goal
from provefit._certificate.issue import TARGET_SHARE
from provefit._learners.committee import Committee
from provefit._learners.rounding import coarse
from provefit._learners.sample import DesignSample
from provefit._learners.settings import LearnerSettings
from provefit._learners.synthetic import SyntheticRows
from provefit._rules.decision import Decision
from provefit._rules.features import Features
from provefit._rules.rule import Rule
from provefit._statements.placing import part_labels
from provefit._statements.referral import allowed_errors
from provefit._statements.thresholds import signed_margins

# The scored rows will allow more or fewer errors than is forecast, by about these factors.
_LUCK = np.array([0.6, 0.8, 1.0, 1.3, 1.7])
_MAX_LOG_ODDS = 5.0
_MOST_DESIGN_UNITS = 20_000
P = {
    "odds": 1,
    "temp": 0.01,
    "student": 0.01,
    "part": 0.02,
    "curved": 0.01,
    "card": 0.02,
    "most": 3,
    "design": 0.3,
}


def sized_for_goal(settings: LearnerSettings, n_units: int) -> LearnerSettings:
    """A target is tested on a part of the scored rows, so they count for more than usual."""
    if settings.design_size or not (settings.goal and settings.goal.has_targets):
        return settings
    return replace(settings, design_size=math.ceil(min(P["design"] * n_units, _MOST_DESIGN_UNITS)))


def favoured_odds(committee: Committee, settings: LearnerSettings, n_scored: int) -> Floats | float:
    """Odds that put the committee's border where the target needs it, for students to learn."""
    if settings.goal is None or settings.goal.recall is None or not P["odds"]:
        return 1.0
    label, target = settings.goal.recall
    own, logs = committee.sample.y == label, np.log(committee.held_out + 1e-300)
    aim = _allowed_misses(committee.sample, label, target, n_scored, settings.delta)
    # Few rows say little about the hardest ones, so the border stays clear of them.
    border = np.quantile((logs[:, label] - logs[:, 1 - label])[own], max(aim, 0.05))
    return np.exp(
        -P["odds"]
        * round(np.clip(border, -_MAX_LOG_ODDS, _MAX_LOG_ODDS), 1)
        * (np.arange(2) == label)
    )


def goal_losses(
    rules: Sequence[Rule],
    sample: DesignSample,
    rows: SyntheticRows,
    odds: Floats | float,
    goal: Goal,
    n_scored: int,
    delta: float,
) -> Floats:
    """Each rule's false alarms, or its share referred, if the teacher of `rows` is right."""
    chances = rows.probabilities / odds
    chances /= chances.sum(axis=1, keepdims=True)
    losses = []
    for rule in rules:
        said, by_parts = _said(rule, rows, sample), part_labels(rule) is not None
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
    """A target rewards a large share of delta steeply, so only the few best rules get one."""
    best = kept[np.argsort(losses[kept], kind="stable")[: P["most"]]]
    shares = np.zeros(len(losses))
    shares[best] = np.exp((losses[best[0]] - losses[best]) / P["temp"])
    return shares / shares.sum()


def handicap(rule: Rule, student: bool) -> float:
    """Made-up rows flatter a rule that follows the committee's mistakes too."""
    by_parts = part_labels(rule) is not None
    return P["student"] * student + P["part"] * by_parts + P["curved"] * (rule.kind != "plain")


def _said(rule: Rule, rows: SyntheticRows, sample: DesignSample) -> Decision:
    features, start = rule.features, sample.features
    if features.inputs == start.inputs:
        X = Features(start.inputs, features.steps[len(start.steps) :]).transform(rows.X)
    else:
        X = features(rows.cells)
    return rule.hypothesis.decide(X, features)


def _allowed_misses(
    sample: DesignSample, label: int, target: float, n_scored: int, delta: float
) -> float:
    rows = max(round(n_scored * float(np.mean(sample.y == label))), 1)
    allowed = allowed_errors(np.array([rows]), 1 - target, delta * TARGET_SHARE)[0]
    return float((max(allowed, 0) + 1) / (rows + 1))


def _false_alarms(said: Decision, by_parts: bool, own: Floats, label: int, aim: float) -> float:
    scores = signed_margins(said, label)
    rows, missed = _accumulated(_part_means(said.parts, own) if by_parts else scores, own)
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
