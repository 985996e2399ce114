"""The NumPy search behind the floor of a default fit."""

import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._fit.families.small_trees import fewest_errors
from tests.search.trees import brute


def case(seed):
    rng = np.random.default_rng(seed)
    rows, columns, classes = rng.integers(1, 25), rng.integers(1, 4), rng.integers(1, 5)
    X = rng.integers(0, rng.integers(1, 8, columns), (rows, columns)).astype(float)
    return X, rng.integers(0, classes if seed % 2 else 2, rows)


@pytest.mark.parametrize("work", [np.inf, 0, 3e5, 3e6])
def test_each_size_that_is_listed_equals_brute_force(work):
    for seed in range(80):
        X, y = case(seed)
        optima = list(enumerate(brute.fewest_errors(X, y, np.ones(4, int), 4), start=1))[1:]
        found = fewest_errors(X, y, 4, Budget(work))
        assert found == optima[: 3 if work == np.inf else max(len(found), 1)], seed
