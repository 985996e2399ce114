"""From design rows to weighted rules."""

from collections import Counter

import numpy as np

from provefit._base.budget import Budget
from provefit._learners.allocation.delta import Entry, by_error, by_goal, by_ranking
from provefit._learners.allocation.ranking import forecast_aucs
from provefit._learners.allocation.sizing import grow_design
from provefit._learners.allocation.targets import favoured_odds, goal_losses, sized_for_goal
from provefit._learners.design import DesignSource, LearnerSettings, Proposal
from provefit._learners.models import Contender
from provefit._learners.sample import DesignSample
from provefit._learners.students import Distiller
from provefit._learners.teachers.committee import Committee, with_slow_experts
from provefit._learners.teachers.synthetic import RowMaker
from provefit._rules.branches import Leaf, RuleList, Tree
from provefit._rules.geometry.metrics import Euclidean
from provefit._rules.linear import Linear
from provefit._rules.regions import Spheres
from provefit._rules.rule import CARD_TERMS, Rule
from provefit._rules.scorecard import Scorecard
from provefit._rules.steps import as_matrix, as_vector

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
    for rule, _, share, _ in entries:
        if share >= _LEAST_FAVOURITE_SHARE:
            weights[constant if rule.constant else rule] += round(_PARTS * share)
    most = _MAX_RULES if source.n_units < _MANY_UNITS else _MAX_RULES_ON_MANY
    weights |= Counter(_ladder(entries, max(most - len(weights), 3)))
    aucs = {entry.rule: entry.auc for entry in entries}
    return [Proposal(rule, weight, aucs.get(rule, 0.5)) for rule, weight in weights.items()]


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
        contender
        for maker, part in budget.shared_among(makers)
        for contender in Distiller(committee, maker, settings, rng, making).contenders(part)
    ]
    contenders = _short_enough([Contender(constant_rule(sample, settings)), *learned], settings)
    rules = [each.rule for each in contenders]
    if settings.goal and settings.goal.has_targets:
        losses = goal_losses(rules, sample, validation, odds, settings, n_scored)
        return by_goal(contenders, losses, settings)
    aucs = forecast_aucs(rules, committee, validation)
    if settings.ranks:
        found = by_ranking(contenders, aucs, settings)
    else:
        found = by_error(contenders, committee, validation, settings, n_scored, aucs, rng)
    return [entry._replace(auc=auc) for entry, auc in zip(found, aucs.tolist(), strict=True)]


def _short_enough(contenders: list[Contender], settings: LearnerSettings) -> list[Contender]:
    """Each rule once. A cap of a card's length asks for cards, if there are any."""
    most = settings.max_terms
    contenders = list({each.rule: each for each in reversed(contenders)}.values())[::-1]
    if not isinstance(most, int):
        return contenders
    short = [each for each in contenders if each.rule.terms <= most]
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


def constant_rule(sample: DesignSample, settings: LearnerSettings) -> Rule:
    """The weightiest class, as the empty model of the plainest family allowed."""
    shares = sample.class_shares if settings.min_sensitivity is None else np.bincount(sample.y)
    label = int(sample.classes[shares.argmax()])
    if "tree" in settings.families:
        return Rule(sample.features, Tree((Leaf(label),)))
    if "scorecard" in settings.families:
        starts = [int(k == label) for k in range(settings.n_classes)]
        return Rule(sample.features, Scorecard((), tuple(starts[settings.n_classes == 2 :])))
    if "rules" in settings.families:
        return Rule(sample.features, RuleList((), label))
    if "linear" in settings.families:
        scores = np.where(np.arange(settings.n_classes) == label, 1.0, -1.0)[
            settings.n_classes == 2 :
        ]
        weights = np.zeros((len(scores), sample.X.shape[1]))
        return Rule(sample.features, Linear(as_matrix(weights), as_vector(scores)))
    default = label if settings.inside is None else 1 - settings.inside
    return Rule(sample.features, Spheres(Euclidean(), (), default))
