"""Limits on a risk by a horizon, from censored rows."""

import itertools
import math

import numpy as np
import pytest

from provefit import InputError, bounds


def chances_of_a_miss(rows, event_chances, censoring_chances, delta, followed):
    """Exactly, for events and censoring at times 1 and 2 or never, and a horizon of 2."""
    times = (1, 2, 3)
    outcomes = {}
    for (onset, p), (end, q) in itertools.product(
        zip(times, event_chances, strict=True), zip(times, censoring_chances, strict=True)
    ):
        seen = (min(onset, end), onset <= min(end, 2))
        outcomes[seen] = outcomes.get(seen, 0) + p * q
    risk, too_high, too_low = sum(event_chances[:2]), 0, 0
    for sample in itertools.combinations_with_replacement(outcomes, rows):
        chance = math.factorial(rows) * math.prod(
            outcomes[seen] ** sample.count(seen) / math.factorial(sample.count(seen))
            for seen in outcomes
        )
        lower, upper = bounds.risk_limits(*zip(*sample, strict=True), 2, math.log(delta), followed)
        too_high += chance * (lower > risk)
        too_low += chance * (upper < risk)
    return too_high, too_low


@pytest.mark.parametrize("events", [(0.05, 0.1, 0.85), (0.2, 0.5, 0.3)])
@pytest.mark.parametrize(("censoring", "followed"), [((0, 0, 1), 0.2), ((0.5, 0.3, 0.2), 1)])
def test_limits_hold_on_every_small_sample_with_ties(events, censoring, followed):
    misses = chances_of_a_miss(6, events, censoring, 0.5, followed)
    assert 0 < max(misses) <= 0.5


def test_limits_are_about_half_as_wide_again_as_greenwood():
    rng, limits = np.random.default_rng(0), []
    for _ in range(100):
        onset, end = rng.exponential(-1 / math.log(0.8), 500), rng.uniform(0, 1 / 0.3, 500)
        limits.append(bounds.risk_limits(np.minimum(onset, end), onset <= end, 1, math.log(0.05)))
    assert np.mean(limits, axis=0) == pytest.approx([0.154, 0.252], abs=0.005)


def test_without_a_row_at_the_horizon_nothing_limits_the_risk_from_above():
    assert bounds.risk_limits([1] * 90, [True] * 30 + [False] * 60, 2, -3)[1] == 1
    assert bounds.risk_limits([], [], 2, -3) == (0, 1)


def test_the_estimate_takes_events_before_censoring_and_counts_the_horizon():
    time, event = [1, 1, 1, 2, 2, 3], [False, True, True, True, False, True]
    assert bounds.kaplan_meier(time, event, 2) == pytest.approx(1 - (4 / 6) * (2 / 3))


@pytest.mark.parametrize("time", [[1, -1], [1, math.nan], [1]])
def test_impossible_times_are_refused(time):
    with pytest.raises(InputError, match=r"^time "):
        bounds.risk_limits(time, [True, False], 2, -3)
