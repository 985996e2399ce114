"""Limits, cuts, ladders and walks, each against its definition."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, binom

from provefit._certify.goal import Goal
from provefit._certify.layout import at_points
from provefit._certify.price import ONE_MODEL, Price
from provefit._certify.statements import Limits
from provefit._certify.statements.floor import floor_of
from provefit._certify.statements.referral import Walk, referral_of
from provefit._certify.statements.risks import bands_of
from provefit._certify.statements.thresholds import Ladder, at_rung, ladder_of, strictest
from provefit._certify.zones import Observed, Zone, cuts_at, inside, positions, totals_in
from provefit._rules.conditions import Condition, Steps
from provefit._rules.decision import Decision
from provefit._rules.features import Features
from provefit._rules.inputs import Cell
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from provefit._tables import as_table


@pytest.mark.parametrize(("events", "rows"), [(0, 9), (3, 40), (40, 40), (900, 1000)])
def test_limits_are_those_of_clopper_and_pearson(events, rows):
    limits = Limits(ONE_MODEL, 0.01, 1000)
    lower = beta.ppf(0.01, events, rows - events + 1) if events else 0
    upper = beta.ppf(0.99, events + 1, rows - events) if events < rows else 1
    assert lower - 1e-9 <= limits.lower(events, rows) <= lower
    assert upper <= limits.upper(events, rows) <= upper + 1e-9


def test_no_rows_give_the_whole_range():
    said = Limits(ONE_MODEL, 0.05, 10).state("wrong", np.zeros(0, dtype=bool))
    assert (said.lower, said.upper, math.isnan(said.rate)) == (0, 1, True)


@given(st.lists(st.floats(-1e9, 1e9) | st.integers(-3, 3).map(float), max_size=30))
def test_cuts_lie_between_values_and_ignore_last_digits(values):
    values, shares = np.array(values), np.array([0.25, 0.5, 0.75])
    cuts = cuts_at(values, shares)
    assert cuts == sorted(set(cuts))
    assert all(values.min() < cut < values.max() and cut not in values for cut in cuts)
    assert cuts_at(values * (1 + 1e-15), shares) == cuts


def card(toward=1, base=-3):
    lines = (Line((Steps(0, 0.0, 1.0, 9),), (1,)), Line((Condition(1, ">", 0.0),), (-2,)))
    return Rule(Features((Cell(0), Cell(1))), Scorecard(lines, (base,), toward))


GRID = as_table(np.array(list(itertools.product(range(10), (0, 1))), dtype=float))


@pytest.mark.parametrize(
    ("toward", "base", "label"), list(itertools.product((0, 1), (-3, 4), (0, 1)))
)
def test_a_scorecards_ladder_has_every_threshold_in_order(toward, base, label):
    rule = card(toward, base)
    ladder = ladder_of(rule, None, label)
    given = [at_rung(rule, ladder, i).decide(GRID).labels == label for i in range(ladder.rungs)]
    assert all(
        (less <= more).all() and less.sum() < more.sum() for less, more in itertools.pairwise(given)
    )
    assert ladder.rungs == len(np.unique(rule.hypothesis.totals(GRID.values)))
    assert given[-1].all()


@pytest.mark.parametrize("toward", [0, 1])
@pytest.mark.parametrize("firsts", [None, [-2, 1, 4]])
def test_bands_of_points_hold_the_totals_that_they_name(toward, firsts):
    rule = card(toward)
    hypothesis, said = rule.hypothesis, rule.place(GRID)
    zones = at_points(hypothesis, firsts).bands if firsts else bands_of(rule, None, 500, 2, 1)
    totals, named = hypothesis.totals(GRID.values)[:, 0], [totals_in(z, hypothesis) for z in zones]
    assert (positions(zones, said) < len(zones)).all()
    for zone, (least, most) in zip(zones, named, strict=True):
        within = (totals >= (-99 if least is None else least)) & (
            totals <= (99 if most is None else most)
        )
        assert (inside([zone], said) == within).all()
    assert not firsts or sorted(least for least, _ in named if least is not None) == firsts


@pytest.mark.parametrize("rows", [0, 10, 31, 200])
def test_the_most_misses_are_allowed_that_certify_the_target(rows):
    ladder, limits = Ladder(1, tuple(range(rows))), Limits(ONE_MODEL, 0.05, rows)
    rung, threshold = strictest(lambda i: rows - i, ladder, 0.9, rows, limits)
    passing = [k for k in range(rows) if binom.cdf(k, rows, 0.1) <= 0.04]
    assert threshold.allowed == max(passing, default=0) == rows - rung


def walked(errors, starts, rows=12, target=0.3, delta=0.3, price=ONE_MODEL):
    """Each step has `rows` rows, of which so many are wrong."""
    steps = tuple(Zone(0, parts=(part,)) for part in range(len(errors)))
    parts = np.repeat(np.arange(len(errors)), rows)
    truth = np.concatenate([np.arange(rows) < k for k in errors]).astype(int)
    scored = Observed(Decision(np.zeros_like(parts), parts, np.ones(len(parts))), truth)
    limits = Limits(price, delta, len(truth))
    return referral_of([Walk(None, target, steps, starts)], scored, limits, Goal(1)).decided[0]


def test_a_walk_stops_at_a_failure_unless_a_later_start_passes():
    assert walked([0, 9, 0, 0, 0], (0,)).taken == 1
    assert walked([0, 9, 0, 0, 0], (0, 3)).taken == 5
    assert walked([0, 0, 12], (0,)).error.upper == 0.3


def test_with_real_parameters_a_step_hands_nothing_on():
    assert walked([0, 0], (0,), rows=200).taken == 2
    assert walked([0, 0], (0,), rows=200, price=Price({}, {}, lambda _: 1.0)).taken == 1


@pytest.mark.parametrize("starts", [(0,), (0, 1, 2), (1, 1, 2)])
@pytest.mark.parametrize("chances", [(0.301, 0.301, 0.301), (0.05, 0.56, 0.3), (0.5, 0.0, 0.41)])
def test_a_step_above_the_target_is_taken_with_probability_at_most_delta(starts, chances):
    bad = [False, *(np.cumsum(chances) / [1, 2, 3] > 0.3)]
    failure = sum(
        binom.pmf(errors, 6, chances).prod()
        for errors in itertools.product(range(4), repeat=3)  # more errors pass no test
        if bad[walked(errors, starts, rows=6).taken]
    )
    assert 0 < failure <= 0.3


def test_an_unsupported_target_says_how_many_rows_would_do():
    short = walked([1, 1], (0,), target=0.15, delta=0.05)
    assert (short.taken, short.error.zones) == (0, ())
    assert binom.cdf(short.needed // 12, short.needed, 0.15) < 0.05
    assert walked([6, 6], (0,), target=0.15).needed is None


def test_the_floor_is_the_lower_limit_of_the_best_member():
    assert floor_of("", 30, 100, 0.05).bound == pytest.approx(beta.ppf(0.05, 30, 71))
    level = 0.05 * 0.5 / math.comb(100, 2)
    assert floor_of("", 30, 100, 0.05, 0.5, 2).bound == pytest.approx(beta.ppf(level, 28, 71))
    assert floor_of("", 2, 100, 0.05, anchors=2) is None
