"""Picking one candidate. Their bounds hold at once, so any way of picking keeps them true."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.errors import InputError
from provefit._certify.certificate import Certificate
from provefit._fit.contest import Candidate, Outcome, shape_of
from provefit._fit.task import Task
from provefit._learners.allocation.delta import ABOUT_AS_GOOD
from provefit._learners.allocation.ranking import ranking_handicaps
from provefit._rules.rule import CARD_TERMS, Rule


def choose(outcome: Outcome, task: Task, labels: Ints) -> int:
    """The place of the winner among the candidates."""
    candidates = outcome.candidates
    if task.fixed:
        return len(candidates) - 1
    rules, losses = [each.finding.rule for each in candidates], _losses(outcome, task, labels)
    two_classes = len(candidates[0].certificate.per_class) == 2
    if not task.learned or task.goal.has_targets or not two_classes:
        return shortest_good(rules, losses, task.max_terms)
    if task.goal.ranks or task.goal.horizon:
        # The design rows have chosen, and any other rule would have a sliver of delta.
        winner = min(range(len(candidates)), key=lambda i: _price(candidates[i].certificate))
    else:
        aucs = np.array([each.auc for each in candidates])
        # A searched rule has no forecast, and goes by its bound. So does any, if no card is wanted.
        learned = [
            each.certificate.route == "design" and task.max_terms is not None for each in candidates
        ]
        handicaps = np.where(learned, ranking_handicaps(aucs, rules), 1.0)
        winner = shortest_good(rules, (handicaps * losses).tolist(), task.max_terms)
    constants = [i for i, rule in enumerate(rules) if rule.constant]
    if task.include and len(constants) == len(rules):
        raise InputError("no scorecard within these limits of size holds the columns to include")
    if constants and not task.include and not _shows_anything(candidates[winner]):
        return min(constants, key=lambda i: candidates[i].certificate.bound)
    return winner


def _price(certificate: Certificate) -> tuple[bool, float]:
    return certificate.route != "design", sum(entry.log_cost for entry in certificate.ledger)


def _shows_anything(candidate: Candidate) -> bool:
    """Whether it is certified to beat the commonest label, or to rank better than chance."""
    if candidate.certificate.beats_constant:
        return True
    certificate = candidate.completed()
    by_class = sum(entry.bound for entry in certificate.per_class) < 1
    return by_class or (certificate.auc is not None and certificate.auc.lower > 0.5)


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


# Among cards, a shorter one may have a bound this much higher.
_SHORTER_CARD = 0.01


def shortest_good(
    rules: Sequence[Rule],
    bounds: Sequence[float],
    max_terms: int | Literal["auto"] | None,
) -> int:
    """The place of the rule to hand over, given the bound of each.

    With "auto" that is a card unless a longer model is clearly better. Otherwise it has the
    lowest bound within `max_terms`, and a cap of a card's length asks for a card.
    """
    places = [
        i
        for i, rule in enumerate(rules)
        if not isinstance(max_terms, int) or rule.terms <= max_terms
    ]
    if not places:
        raise InputError(f"no model of these families is as short as max_terms={max_terms}")

    def lowest(among: list[int]) -> int:
        return min(among, key=lambda i: (bounds[i], rules[i].terms, rules[i].size))

    best, cards = lowest(places), [i for i in places if rules[i].is_card]
    if max_terms is None or not cards:
        return best
    card = lowest(cards)
    if max_terms != "auto":
        asked = max_terms <= CARD_TERMS and not all(rules[i].constant for i in cards)
        return card if asked else best
    bar = (1 + ABOUT_AS_GOOD) * bounds[best]
    if bounds[card] > bar:
        return best
    # A rule that says nothing is no shorter form of one that says something.
    bar = min(bar, (1 + _SHORTER_CARD) * bounds[card])
    near = [i for i in cards if i == card or (bounds[i] <= bar and not rules[i].constant)]
    return min(near, key=lambda i: (rules[i].terms, bounds[i]))
