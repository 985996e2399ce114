"""The verifier's tails, against exact fractions and against the bounds that fitting uses."""

import math
from fractions import Fraction

import mpmath
import pytest

from provefit import bounds
from provefit._verify.claims import Refuted
from provefit._verify.tails import check_bound, log, mp


def finding(bound, errors, scored, log_level, log_growth=None):
    growth = None if log_growth is None else lambda points: mp.mpf(log_growth)
    try:
        check_bound("it", bound, errors, scored, mp.mpf(log_level), growth)
    except Refuted as reason:
        return "low" if "lower" in str(reason) else "high"
    return "right"


COUNTS = [(0, 1), (0, 6), (5, 6), (3, 100), (100, 1000), (0, 10**6), (10**5, 10**6)]


@pytest.mark.parametrize(("errors", "scored"), COUNTS)
@pytest.mark.parametrize("log_level", [-0.01, -3.0, -40.0, -2000.0])
def test_binomial_bounds_are_pinned_from_both_sides(errors, scored, log_level):
    bound = bounds.binomial_upper(errors, scored, log_level)
    assert finding(bound, errors, scored, log_level) == "right"
    assert finding(bound * (1 - 1e-9), errors, scored, log_level) == "low"
    if bound < 0.999:
        assert finding(bound * (1 + 1e-7), errors, scored, log_level) == "high"


@pytest.mark.parametrize(("errors", "scored"), COUNTS)
@pytest.mark.parametrize("log_growth", [0.0, 30.0, 900.0])
def test_hypergeometric_bounds_are_pinned_from_both_sides(errors, scored, log_growth):
    bound, step = bounds.hypergeometric_upper(errors, scored, log_growth, -3.0), 0.25 / scored
    assert finding(bound, errors, scored, -3.0, log_growth) == "right"
    assert finding(math.nextafter(bound, 0), errors, scored, -3.0, log_growth) == "low"
    if bound < 1:
        for raised in (bound + step / 2, min(bound + step * (1 + 1e-9), 1.0)):
            assert finding(raised, errors, scored, -3.0, log_growth) == "high"


@pytest.mark.parametrize("errors", range(12))
@pytest.mark.parametrize("p", [Fraction(1, 16), Fraction(1, 2), Fraction(7, 8)])
def test_binomial_tail_is_exact_on_either_side_of_the_mode(errors, p):
    tail = sum(math.comb(12, i) * p**i * (1 - p) ** (12 - i) for i in range(errors + 1))
    hair = mp.mpf(10) ** -35
    assert finding(float(p), errors, 12, log(tail) + hair) == "right"
    assert finding(float(p), errors, 12, log(tail) - hair) == "low"


@pytest.mark.parametrize("errors", range(8))
@pytest.mark.parametrize("steps", [1, 2, 9, 20, 31])
def test_hypergeometric_tail_is_exact_on_either_side_of_the_mode(errors, steps):
    marked = errors + 1 + steps
    ways = sum(math.comb(marked, i) * math.comb(40 - marked, 8 - i) for i in range(errors + 1))
    level, hair = log(4 * Fraction(ways, math.comb(40, 8))), mp.mpf(10) ** -35
    assert finding(steps / 32, errors, 8, level + hair, 0.0) != "low"
    assert finding(steps / 32, errors, 8, level - hair, 0.0) == "low"


def test_bounds_next_to_one_are_not_rounded_down():
    levels = [-35 - 0.09 * i for i in range(500)]
    assert {finding(bounds.binomial_upper(0, 3, at), 0, 3, at) for at in levels} == {"right"}


def test_only_one_is_a_bound_when_no_scored_row_is_right():
    assert [finding(bound, 0, 0, -3.0) for bound in (1.0, 0.99)] == ["right", "low"]


@pytest.mark.parametrize("log_growth", [None, 5.0])
@pytest.mark.parametrize("bound", [5e-324, 1e-9, 0.4])
def test_a_bound_far_too_low_on_many_rows_is_refuted(bound, log_growth):
    assert finding(bound, 5 * 10**7, 10**8, -3.0, log_growth) == "low"


def test_the_precision_of_other_users_of_mpmath_is_left_alone():
    assert mpmath.mp.dps == 15
