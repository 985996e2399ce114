"""Picking one candidate. Their bounds hold at once, so any way of picking keeps them true."""

from collections.abc import Callable
from typing import Any

import numpy as np

from provefit._arrays import Ints
from provefit._selection.contest import Candidate, Outcome, shape_of
from provefit._selection.task import Task


def choose(outcome: Outcome, task: Task, labels: Ints) -> int:
    """The place of the winner among the candidates."""
    if task.strategy.fixed:
        return len(outcome.candidates) - 1
    score = _score(outcome, task, labels)
    ranks = [(score(candidate), candidate.finding.rule.size) for candidate in outcome.candidates]
    return ranks.index(min(ranks))


def _score(outcome: Outcome, task: Task, labels: Ints) -> Callable[[Candidate], Any]:
    if task.min_sensitivity is not None:
        return lambda c: _by_sensitivity(c, task.positive, task.min_sensitivity or 0.0)
    if task.criterion == "classical":
        return lambda c: _penalised_error(c, outcome)
    if task.class_weights is not None:
        shares = task.class_weights.shares(labels)
        return lambda c: float(shares @ _class_errors(c))
    # Among bounds that all say nothing, the fewest errors is still the better model.
    return lambda c: (c.certificate.bound, c.errors / len(c.rows.labels))


def _class_errors(candidate: Candidate) -> list[float]:
    """The per-class bounds, but 0 for the one class in which a constant rule cannot err."""
    constant, per_class = candidate.finding.rule.constant, candidate.certificate.per_class
    return [0.0 if constant and c.scored and not c.errors else c.bound for c in per_class]


def _penalised_error(candidate: Candidate, outcome: Outcome) -> float:
    rule, rows = candidate.finding.rule, candidate.rows
    searched: Any = outcome.plan[candidate.claim.option].searched
    error = candidate.finding.cost / np.sum(rows.costs[rows.labels])
    return float(error + searched.penalty(rule.hypothesis, shape_of(rule, rows)))


def _by_sensitivity(candidate: Candidate, positive: int, target: float) -> tuple[int, float]:
    """The fewest false alarms that meet the target, or else the best useful sensitivity."""
    per_class = candidate.certificate.per_class
    missed, false_alarms = per_class[positive].bound, per_class[1 - positive].bound
    if 1 - missed >= target:
        return 0, false_alarms
    return (1 if missed + false_alarms < 1 else 2), missed
