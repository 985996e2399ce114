"""Gaffke's limit, against the exact recursion, Clopper and Pearson, and simulation."""

import math

import numpy as np
import pytest

from provefit import bounds
from provefit._verify import means


def exact_tail(values, top, limit):
    gaps = np.append(values, top) - limit
    above, below = gaps[gaps > 0], -gaps[gaps < 0]
    tails = [0.0] * len(below) + [1.0]
    for a in above:
        for j in reversed(range(len(below))):
            tails[j] = (a * tails[j + 1] + below[j] * tails[j]) / (a + below[j])
    return tails[0]


@pytest.mark.parametrize("seed", range(40))
def test_the_limit_is_where_the_exact_tail_meets_the_level(seed):
    rng = np.random.default_rng(seed)
    values = rng.beta(*rng.uniform(0.1, 3, 2), rng.choice([1, 2, 5, 30, 60, 300])) - seed % 2
    values, level = values.round(rng.choice([0, 1, 9])), -rng.choice([0.5, 3, 9, 20])
    limit = bounds.mean_upper(values, 1, level)
    assert exact_tail(values, 1, limit) <= math.exp(level)
    if 1 - limit > 1e-3:
        assert exact_tail(values, 1, limit - 1e-6) > math.exp(level)
        found = means.log_tail(*np.unique(values, return_counts=True), 1, limit)
        assert found == pytest.approx(math.log(exact_tail(values, 1, limit)), abs=1e-8)


@pytest.mark.parametrize(("errors", "rows"), [(0, 1), (0, 90), (7, 50), (3, 3), (9_000, 1_000_000)])
def test_on_zeros_and_ones_it_is_the_binomial_limit(errors, rows):
    found = bounds.mean_upper([0, 1], 1, -3, [rows - errors, errors])
    assert found == pytest.approx(bounds.binomial_upper(errors, rows, -3), rel=1e-6)


def test_it_holds_for_a_skewed_population():
    rng, values, chances = np.random.default_rng(0), np.array([0, 0.3, 1]), [0.7, 0.25, 0.05]
    samples = rng.multinomial(25, chances, 500)
    limits = [bounds.mean_upper(values, 1, math.log(0.2), counts) for counts in samples]
    assert 0.02 < np.mean(np.array(limits) < values @ chances) < 0.2
