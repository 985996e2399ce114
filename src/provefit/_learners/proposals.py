"""From design rows to weighted rules."""

from collections import Counter

import numpy as np

from provefit._base.budget import Budget
from provefit._learners.committee import Committee, with_slow_experts
from provefit._learners.constants import constant_rule
from provefit._learners.design import DesignSource, Proposal
from provefit._learners.models import Candidate
from provefit._learners.sensitivity import favoured_odds, goal_losses, sized_for_goal
from provefit._learners.settings import LearnerSettings
from provefit._learners.shares import Entry, by_error, by_goal
from provefit._learners.sizing import grow_design
from provefit._learners.students import Distiller
from provefit._learners.synthetic import RowMaker
from provefit._rules.rule import CARD_TERMS, Rule

# Shares are rounded to this many parts, and a rule that is only on the ladder gets one.
_PARTS = 600
_LEAST_FAVOURITE_SHARE = 0.02
_EXPERTS_BUDGET, _SYNTHETIC_BUDGET = 0.5, 0.3
_VALIDATION_ROWS = 3000
_MAX_RULES = 30
# Every rule is run on every scored row, which takes a while on this many.
_MANY_UNITS, _MAX_RULES_ON_MANY = 100_000, 14


def propose(source: DesignSource, settings: LearnerSettings, budget: Budget) -> list[Proposal]:
    """Rules learned from the design rows that this takes, with their weights in delta.

    The result depends on nothing but those rows, the number of units, the settings, and the answers
    of `budget.spend`.
    """
    rng = np.random.default_rng(settings.seed)
    sample, committee = grow_design(source, sized_for_goal(settings, source.n_units), rng, budget)
    constant, entries = constant_rule(sample, settings), []
    if committee:
        committee = with_slow_experts(committee, settings, rng, budget.part(_EXPERTS_BUDGET))
        entries = _entries(committee, settings, max(source.n_units - source.taken, 1), rng, budget)
    weights = Counter([constant])
    for rule, _, share in entries:
        if share >= _LEAST_FAVOURITE_SHARE:
            weights[constant if rule.constant else rule] += round(_PARTS * share)
    most = _MAX_RULES if source.n_units < _MANY_UNITS else _MAX_RULES_ON_MANY
    weights |= Counter(_ladder(entries, max(most - len(weights), 3)))
    return [Proposal(*item) for item in weights.items()]


def _entries(
    committee: Committee,
    settings: LearnerSettings,
    n_scored: int,
    rng: np.random.Generator,
    budget: Budget,
) -> list[Entry]:
    sample, making = committee.sample, budget.part(_SYNTHETIC_BUDGET)
    borders = favoured_odds(committee, settings, n_scored)
    makers = [RowMaker(committee, odds, rng, making) for odds in borders]
    odds, validation = borders[0], makers[0].rows(_VALIDATION_ROWS, making)
    learned = [
        candidate
        for maker, part in budget.shared_among(makers)
        for candidate in Distiller(committee, maker, settings, rng, making).candidates(part)
    ]
    candidates = _short_enough([Candidate(constant_rule(sample, settings)), *learned], settings)
    if settings.goal and settings.goal.has_targets:
        rules = [each.rule for each in candidates]
        about = (settings.goal, n_scored, settings.delta)
        return by_goal(candidates, goal_losses(rules, sample, validation, odds, *about), settings)
    return by_error(candidates, committee, validation, settings, n_scored, rng)


def _short_enough(candidates: list[Candidate], settings: LearnerSettings) -> list[Candidate]:
    """Each rule once. A cap of a card's length asks for cards, if there are any."""
    most = settings.max_terms
    candidates = list({each.rule: each for each in reversed(candidates)}.values())[::-1]
    if not isinstance(most, int):
        return candidates
    short = [each for each in candidates if each.rule.terms <= most]
    cards = [each for each in short if each.rule.is_card]
    return cards if most <= CARD_TERMS and len(cards) > 1 else short


def _ladder(entries: list[Entry], most: int) -> list[Rule]:
    """Of each kind, the best rule within each doubling of size that beats the smaller ones."""
    kinds: dict[tuple[str, str, bool], dict[int, Entry]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.rule.size, entry.loss)):
        rungs = kinds.setdefault((entry.rule.family, entry.rule.kind, entry.rule.is_card), {})
        if not entry.rule.constant and all(entry.loss < rung.loss for rung in rungs.values()):
            rungs[(entry.rule.size - 1).bit_length()] = entry
    ladders = [list(rungs.values()) for rungs in kinds.values()]
    while sum(map(len, ladders)) > most:
        _drop_the_least_step(max(ladders, key=len))
    return [entry.rule for ladder in ladders for entry in ladder]


def _drop_the_least_step(ladder: list[Entry]) -> None:
    gains = -np.diff([entry.loss for entry in ladder], prepend=np.inf)
    del ladder[int(gains.argmin())]
