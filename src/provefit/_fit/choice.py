"""Picking one candidate. Their bounds hold at once, so any way of picking keeps them true."""

import math

import numpy as np

from provefit._base.arrays import Ints
from provefit._certify.certificate import Certificate
from provefit._fit.contest import Candidate, Outcome, shape_of
from provefit._fit.length import shortest_good
from provefit._fit.task import Task


def choose(outcome: Outcome, task: Task, labels: Ints) -> int:
    """The place of the winner among the candidates."""
    if task.strategy.fixed:
        return len(outcome.candidates) - 1
    rules = [candidate.finding.rule for candidate in outcome.candidates]
    return shortest_good(rules, _losses(outcome, task, labels), task.strategy.max_terms)


def _losses(outcome: Outcome, task: Task, labels: Ints) -> list[float]:
    candidates = outcome.candidates
    if task.goal.recall is not None:
        ranks = [_by_recall(c.certificate, *task.goal.recall) for c in candidates]
        return [loss if tier == min(ranks)[0] else math.inf for tier, loss in ranks]
    if any(c.certificate.decided_share for c in candidates):
        return [_odds(1 - (c.certificate.decided_share or 0.0)) for c in candidates]
    if task.criterion == "classical":
        return [_penalised_error(c, outcome) for c in candidates]
    if task.class_weights is not None:
        shares = task.class_weights.shares(labels)
        return [float(shares @ _class_errors(c)) for c in candidates]
    # Among bounds that all say nothing, the fewest errors is still the better model.
    return [
        c.certificate.bound + (c.certificate.bound >= 1) * c.errors / len(c.rows.labels)
        for c in candidates
    ]


def _class_errors(candidate: Candidate) -> list[float]:
    """The per-class bounds, but 0 for the one class in which a constant rule cannot err."""
    constant, per_class = candidate.finding.rule.constant, candidate.certificate.per_class
    return [0.0 if constant and c.scored and not c.errors else c.bound for c in per_class]


def _penalised_error(candidate: Candidate, outcome: Outcome) -> float:
    rule, rows = candidate.finding.rule, candidate.rows
    searched = outcome.plan[candidate.claim.option].searched
    error = float(candidate.finding.cost / np.sum(rows.costs[rows.labels]))
    return error + (searched.penalty(rule.hypothesis, shape_of(rule, rows)) if searched else 0.0)  # type: ignore[arg-type]


def _by_recall(certificate: Certificate, label: int, target: float) -> tuple[int, float]:
    """The fewest false alarms that meet the target, or else the most useful near miss."""
    missed, false_alarms = (
        certificate.per_class[label].bound,
        certificate.per_class[1 - label].bound,
    )
    if 1 - missed >= target:
        return 0, _odds(false_alarms)
    return 1, missed + false_alarms


def _odds(share: float) -> float:
    """A ratio of odds is as telling where a share is near 1 as where it is near 0."""
    return share / max(1 - share, 1e-9)
