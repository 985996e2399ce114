"""From design rows to weighted rules."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from provefit._learners.brief import Brief, DesignSource, Proposal
from provefit._learners.committee import Committee
from provefit._learners.constants import constant_rule
from provefit._learners.lesson import lesson_and_exam
from provefit._learners.models import Candidate
from provefit._learners.outlook import Outlook
from provefit._learners.sample import Sample
from provefit._learners.sensitivity import favoured_odds, shifted_rules
from provefit._learners.sizing import study
from provefit._learners.students import School
from provefit._learners.weights import best_shares, forecast
from provefit._rules.rule import Rule
from provefit._search.budget import Budget

# Shares are rounded to this many parts, and a rule that is only on the ladder gets one.
_PARTS = 600
_LEAST_FAVOURITE_SHARE = 0.02
_LESSON_BUDGET = 0.3
_MAX_RULES = 30
# Every rule is run on every scored row, which takes a while on this many.
_MANY_UNITS, _MAX_RULES_ON_MANY = 100_000, 14


class _Entry(NamedTuple):
    """A candidate with its rule, its forecast error and its share of delta."""

    candidate: Candidate
    rule: Rule
    error: float
    share: float


def propose(source: DesignSource, brief: Brief, budget: Budget) -> list[Proposal]:
    """Rules learned from the design rows that this takes, with their weights in delta.

    The result depends on nothing but those rows, the number of units, the brief, and the answers
    of `budget.spend`.
    """
    rng = np.random.default_rng(brief.seed)
    sample, committee = study(source, brief, rng, budget)
    n_scored = max(source.n_units - source.taken, 1)
    entries = _entries(committee, brief, n_scored, rng, budget) if committee else []
    weights = Counter([constant_rule(sample, brief)])
    if brief.min_sensitivity is None:
        for entry in entries:
            if entry.share >= _LEAST_FAVOURITE_SHARE:
                rule = next(iter(weights)) if entry.rule.constant else entry.rule
                weights[rule] += round(_PARTS * entry.share)
    else:
        weights += _by_threshold(entries, sample, brief, n_scored)
    most = _MAX_RULES if source.n_units < _MANY_UNITS else _MAX_RULES_ON_MANY
    weights |= Counter(_ladder(entries, max(most - len(weights), 3)))
    return [Proposal(*item) for item in weights.items()]


def _entries(
    committee: Committee, brief: Brief, n_scored: int, rng: np.random.Generator, budget: Budget
) -> list[_Entry]:
    sample = committee.sample
    odds = favoured_odds(committee, brief, n_scored)
    lesson, exam = lesson_and_exam(committee, rng, budget.part(_LESSON_BUDGET), odds)
    candidates = School(committee, lesson, brief, rng).candidates(budget)
    if not candidates:
        return []
    rules = [candidate.model.rule(sample) for candidate in candidates]
    expected = forecast(candidates, rules, committee, exam, n_scored, rng)
    shares = best_shares(expected, Outlook.of(sample, brief), sample.n_units, n_scored, rng)
    return list(map(_Entry, candidates, rules, expected.errors.tolist(), shares.tolist()))


def _by_threshold(
    entries: list[_Entry], sample: Sample, brief: Brief, n_scored: int
) -> Counter[Rule]:
    """Move the thresholds of the best student and of the best cross-validated model."""
    weights: Counter[Rule] = Counter()
    students, experts = [], []
    for entry in entries:
        if (held_out := entry.candidate.held_out) is None:
            students.append((entry.rule.constant, entry.error, entry.candidate))
        else:
            experts.append((entry.rule.constant, sample.losses(held_out).mean(), entry.candidate))
    for ranked in filter(None, (students, experts)):
        *_, best = min(ranked, key=lambda item: item[:2])
        for rule, weight in shifted_rules(best, sample, brief, n_scored):
            if not rule.constant:
                weights[rule] += weight
    return weights


def _ladder(entries: list[_Entry], most: int) -> list[Rule]:
    """Of each kind, the best rule within each doubling of size that beats the smaller ones."""
    kinds: dict[type, dict[int, _Entry]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.rule.size, entry.error)):
        rungs = kinds.setdefault(type(entry.candidate.model), {})
        if not entry.rule.constant and all(entry.error < rung.error for rung in rungs.values()):
            rungs[(entry.rule.size - 1).bit_length()] = entry
    ladders = [list(rungs.values()) for rungs in kinds.values()]
    while sum(map(len, ladders)) > most:
        _drop_the_least_step(max(ladders, key=len))
    return [entry.rule for ladder in ladders for entry in ladder]


def _drop_the_least_step(ladder: list[_Entry]) -> None:
    gains = -np.diff([entry.error for entry in ladder], prepend=np.inf)
    del ladder[int(gains.argmin())]
