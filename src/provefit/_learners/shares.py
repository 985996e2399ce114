"""Each candidate's share of delta: by its forecast error, or by the targets if there are any."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._learners.committee import Committee
from provefit._learners.forecast import BoundForecast
from provefit._learners.models import Candidate
from provefit._learners.sensitivity import about_as_good, goal_shares, handicap
from provefit._learners.settings import LearnerSettings
from provefit._learners.synthetic import SyntheticRows
from provefit._learners.weights import best_shares, forecast
from provefit._rules.rule import Rule

# A card is about as good as a longer model if its bound is at most this much higher.
ABOUT_AS_GOOD = 0.07
_FAVOURED_SHARE = 0.85
# A target is met or missed, so it rewards a large share of delta more steeply.
_FAVOURED_SHARE_FOR_TARGETS = 0.95


class Entry(NamedTuple):
    """A rule with its forecast loss and its share of delta."""

    rule: Rule
    loss: float
    share: float


def by_error(
    candidates: list[Candidate],
    committee: Committee,
    validation: SyntheticRows,
    settings: LearnerSettings,
    n_scored: int,
    rng: np.random.Generator,
) -> list[Entry]:
    sample = committee.sample
    expected = forecast(candidates, committee, validation, n_scored, rng)
    bounds = BoundForecast.of(sample, settings)

    def shares_among(kept: Ints) -> Floats:
        shares = np.zeros(len(candidates))
        shares[kept] = best_shares(expected.only(kept), bounds, sample.n_units, n_scored, rng)
        return shares

    foreseen = bounds.bound(expected.errors, n_scored)
    good = foreseen <= (1 + ABOUT_AS_GOOD) * foreseen.min()
    return _entries(candidates, expected.errors, shares_among, good, settings)


def by_goal(candidates: list[Candidate], losses: Floats, settings: LearnerSettings) -> list[Entry]:
    losses = losses + [handicap(each.rule, each.held_out is None) for each in candidates]
    good = about_as_good(losses, settings.goal)
    return _entries(candidates, losses, partial(goal_shares, losses), good, settings)


def _entries(
    candidates: list[Candidate],
    losses: Floats,
    shares_among: Callable[[Ints], Floats],
    good: Bools,
    settings: LearnerSettings,
) -> list[Entry]:
    """With "auto", most of delta goes to the cards if one of them is `good` enough."""
    rules = [each.rule for each in candidates]
    shares = shares_among(np.arange(len(rules)))
    if settings.max_terms == "auto":
        cards = np.flatnonzero([rule.is_card for rule in rules])
        targets = settings.goal is not None and settings.goal.has_targets
        favoured = _FAVOURED_SHARE_FOR_TARGETS if targets else _FAVOURED_SHARE
        for_cards = favoured if good[cards].any() else 1 - favoured
        shares = for_cards * shares_among(cards) + (1 - for_cards) * shares
    return list(map(Entry, rules, losses.tolist(), shares.tolist()))
