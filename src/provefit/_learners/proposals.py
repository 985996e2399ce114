"""From design rows to weighted rules."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._learners.committee import Committee, with_slow_experts
from provefit._learners.constants import constant_rule
from provefit._learners.design import DesignSource, Proposal
from provefit._learners.forecast import BoundForecast
from provefit._learners.models import Candidate
from provefit._learners.sensitivity import (
    P,
    favoured_odds,
    goal_losses,
    goal_shares,
    handicap,
    sized_for_goal,
)
from provefit._learners.settings import LearnerSettings
from provefit._learners.sizing import grow_design
from provefit._learners.students import Distiller, T
from provefit._learners.synthetic import RowMaker
from provefit._learners.weights import best_shares, forecast
from provefit._rules.rule import CARD_TERMS, Rule
from provefit._search.budget import Budget

# Shares are rounded to this many parts, and a rule that is only on the ladder gets one.
_PARTS = 600
_LEAST_FAVOURITE_SHARE = 0.02
_SYNTHETIC_BUDGET = 0.3
_VALIDATION_ROWS = 3000
ABOUT_AS_GOOD = 0.05
_FAVOURED_SHARE = 0.85
_MAX_RULES = 30
# Every rule is run on every scored row, which takes a while on this many.
_MANY_UNITS, _MAX_RULES_ON_MANY = 100_000, 14


class _Entry(NamedTuple):
    """A candidate with its rule, its forecast error and its share of delta."""

    candidate: Candidate
    rule: Rule
    error: float
    share: float


def propose(source: DesignSource, settings: LearnerSettings, budget: Budget) -> list[Proposal]:
    """Rules learned from the design rows that this takes, with their weights in delta.

    The result depends on nothing but those rows, the number of units, the settings, and the answers
    of `budget.spend`.
    """
    rng = np.random.default_rng(settings.seed)
    sample, committee = grow_design(source, sized_for_goal(settings, source.n_units), rng, budget)
    committee = committee and with_slow_experts(committee, settings, rng, budget.part(0.5))
    n_scored = max(source.n_units - source.taken, 1)
    entries = _entries(committee, settings, n_scored, rng, budget) if committee else []
    weights = Counter([constant_rule(sample, settings)])
    for entry in entries:
        if entry.share >= _LEAST_FAVOURITE_SHARE:
            rule = next(iter(weights)) if entry.rule.constant else entry.rule
            weights[rule] += round(_PARTS * entry.share)
    most = _MAX_RULES if source.n_units < _MANY_UNITS else _MAX_RULES_ON_MANY
    weights |= Counter(_ladder(entries, max(most - len(weights), 3)))
    return [Proposal(*item) for item in weights.items()]


def _entries(
    committee: Committee,
    settings: LearnerSettings,
    n_scored: int,
    rng: np.random.Generator,
    budget: Budget,
) -> list[_Entry]:
    sample, making = committee.sample, budget.part(_SYNTHETIC_BUDGET)
    odds = favoured_odds(committee, settings, n_scored)
    maker = RowMaker(committee, odds, rng, making)
    training = maker.rows(T["rows"], making)
    validation = maker.rows(_VALIDATION_ROWS, making)
    learned = Distiller(committee, maker, training, settings, rng).candidates(budget)
    candidates = _short_enough([Candidate(constant_rule(sample, settings)), *learned], settings)
    if settings.goal and settings.goal.has_targets:
        rules = [each.rule for each in candidates]
        about = (settings.goal, n_scored, settings.delta)
        losses = goal_losses(rules, sample, validation, odds, *about)
        return _by_goal(candidates, losses, settings)
    expected = forecast(candidates, committee, validation, n_scored, rng)
    bounds = BoundForecast.of(sample, settings)

    def shares_among(kept: Ints) -> Floats:
        shares = np.zeros(len(candidates))
        shares[kept] = best_shares(expected.only(kept), bounds, sample.n_units, n_scored, rng)
        return shares

    shares = shares_among(np.arange(len(candidates)))
    if settings.max_terms == "auto":
        cards = np.flatnonzero([each.rule.is_card for each in candidates])
        foreseen = bounds.bound(expected.errors, n_scored)
        good = foreseen[cards].min() <= (1 + ABOUT_AS_GOOD) * foreseen.min()
        for_cards = _FAVOURED_SHARE if good else 1 - _FAVOURED_SHARE
        shares = for_cards * shares_among(cards) + (1 - for_cards) * shares
    rules = [each.rule for each in candidates]
    return list(map(_Entry, candidates, rules, expected.errors.tolist(), shares.tolist()))


def _short_enough(candidates: list[Candidate], settings: LearnerSettings) -> list[Candidate]:
    """Each rule once. A cap of a card's length asks for cards, if there are any."""
    most = settings.max_terms
    candidates = list({each.rule: each for each in reversed(candidates)}.values())[::-1]
    if not isinstance(most, int):
        return candidates
    short = [each for each in candidates if each.rule.terms <= most]
    cards = [each for each in short if each.rule.is_card]
    return cards if most <= CARD_TERMS and len(cards) > 1 else short


def _by_goal(
    candidates: list[Candidate], losses: Floats, settings: LearnerSettings
) -> list[_Entry]:
    rules = [each.rule for each in candidates]
    losses = losses + [handicap(each.rule, each.held_out is None) for each in candidates]
    shares = goal_shares(losses, np.arange(len(rules)))
    if settings.max_terms == "auto":
        cards = np.flatnonzero([rule.is_card for rule in rules])
        good = losses[cards].min() <= losses.min() + P["card"]
        for_cards = _FAVOURED_SHARE if good else 1 - _FAVOURED_SHARE
        shares = for_cards * goal_shares(losses, cards) + (1 - for_cards) * shares
    return list(map(_Entry, candidates, rules, losses.tolist(), shares.tolist()))


def _ladder(entries: list[_Entry], most: int) -> list[Rule]:
    """Of each kind, the best rule within each doubling of size that beats the smaller ones."""
    kinds: dict[tuple[str, str, bool], dict[int, _Entry]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.rule.size, entry.error)):
        rungs = kinds.setdefault((entry.rule.family, entry.rule.kind, entry.rule.is_card), {})
        if not entry.rule.constant and all(entry.error < rung.error for rung in rungs.values()):
            rungs[(entry.rule.size - 1).bit_length()] = entry
    ladders = [list(rungs.values()) for rungs in kinds.values()]
    while sum(map(len, ladders)) > most:
        _drop_the_least_step(max(ladders, key=len))
    return [entry.rule for ladder in ladders for entry in ladder]


def _drop_the_least_step(ladder: list[_Entry]) -> None:
    gains = -np.diff([entry.error for entry in ladder], prepend=np.inf)
    del ladder[int(gains.argmin())]
