import math
from fractions import Fraction
from itertools import pairwise, product

import mpmath
import numpy as np
import pytest

from provefit import bounds


def log_binomial_tail(k, n, p):
    p = mpmath.mpf(p)
    term = total = mpmath.binomial(n, k) * p**k * (1 - p) ** (n - k)
    for j in range(k, 0, -1):
        term *= j * (1 - p) / ((n - j + 1) * p)
        total += term
        if term < total * 1e-45:
            break
    return mpmath.log(total)


def hypergeometric_tail(k, n, marked, total):
    ways = sum(math.comb(marked, j) * math.comb(total - marked, n - j) for j in range(k + 1))
    return Fraction(ways, math.comb(total, n))


def binomial_cases():
    rng = np.random.default_rng(0)
    for n in (1, 2, 7, 29, 30, 31, 1000, 10**5, 10**7, 10**12):
        for k in {0, 1, n - 1, n - 2, int(rng.integers(min(n, 10**4)))} & {*range(10**4), n - 1}:
            for log_delta in (-1e-12, -0.01, -0.69, -0.7, -3, -50, -745.5, -2000, -1e6):
                if k < n:
                    yield k, n, log_delta


def test_binomial_upper_is_safe_and_tight():
    with mpmath.workdps(60):
        for k, n, log_delta in binomial_cases():
            p = bounds.binomial_upper(k, n, log_delta)
            assert p == 1 or log_binomial_tail(k, n, p) <= log_delta, (k, n, log_delta)
            if k < 10**4 or (p < 1 - 1e-8 and n <= 10**5):
                assert log_binomial_tail(k, n, p * (1 - 1e-10)) > log_delta, (k, n, log_delta)


@pytest.mark.parametrize(
    ("errors", "n", "log_delta", "expected"),
    [
        (100, 1000, -2000, 0.923546825319222345),
        (10**6, 10**7, -3, 0.100156376410383467),
        (5 * 10**6, 10**7, -100, 0.502196000229687696),
        (10, 10, -3, 1),
        (11, 10, -3, 1),
        (0, 0, -3, 1),
        (3, 10, -math.inf, 1),
        (3, 10, -1e308, 1),
        (3, 10, 0, 0),
    ],
)
def test_binomial_upper_at_the_extremes(errors, n, log_delta, expected):
    assert expected <= bounds.binomial_upper(errors, n, log_delta) <= expected * (1 + 1e-10)


@pytest.mark.parametrize("log_delta", [-math.log(2), -3.0, -0.1, -900.0])
def test_binomial_upper_is_monotone(log_delta):
    levels = log_delta * (1 + np.arange(-300, 300) * 3e-13)
    for series in (
        [bounds.binomial_upper(k, 60, log_delta) for k in range(62)],
        [bounds.binomial_upper(20, n, log_delta) for n in range(200, 0, -1)],
        [bounds.binomial_upper(20, 300, level) for level in levels],
    ):
        assert all(a <= b for a, b in pairwise(series))


def test_binomial_upper_covers_at_its_level():
    n, delta = 25, 0.1
    limits = [bounds.binomial_upper(k, n, math.log(delta)) for k in range(n + 1)]
    for p in (math.nextafter(limit, 1) for limit in limits[:-1]):
        failing = [k for k in range(n + 1) if limits[k] < p]
        assert sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in failing) <= delta


@pytest.mark.parametrize(("n", "total"), [(1, 1), (1, 2), (5, 5), (6, 30), (9, 11), (150, 400)])
def test_hypergeometric_tail_and_inverse_match_exact_fractions(n, total):
    for k in range(0, n, 1 + n // 6):
        tails = [hypergeometric_tail(k, n, marked, total) for marked in range(total + 1)]
        for marked, tail in enumerate(tails):
            value = math.exp(bounds.log_hypergeometric_tail(k, n, marked, total))
            assert value == pytest.approx(float(tail), rel=1e-11, abs=0)
        for level in (-0.1, -1, -3, -20, -math.inf):
            first = next(marked for marked, tail in enumerate(tails) if tail <= math.exp(level))
            assert bounds.hypergeometric_tail_inverse(k, n, total, level) == first


def test_hypergeometric_upper_follows_its_formula():
    for (k, n), log_growth in product([(0, 1), (0, 12), (3, 40), (39, 40)], [0.0, 5.0, 300.0]):
        level = math.exp(-3 - log_growth) / 4
        first = next(m for m in range(5 * n + 1) if hypergeometric_tail(k, n, m, 5 * n) <= level)
        exact = Fraction(max(1, first - 1 - k), 4 * n)
        assert exact <= bounds.hypergeometric_upper(k, n, log_growth, -3) <= min(exact + 1e-15, 1)


def test_hypergeometric_upper_is_one_without_a_correct_row():
    assert bounds.hypergeometric_upper(20, 20, 5.0, -3) == 1
    assert bounds.hypergeometric_upper(0, 0, 5.0, -3) == 1
