from fractions import Fraction

import numpy as np
import pytest

from provefit._base.errors import InputError
from provefit._rules.geometry.arithmetic import scores, winners


def exact_winners(weights, intercepts, X):
    exact = np.vectorize(Fraction, otypes=[object])
    values = exact(X) @ exact(weights).T + exact(intercepts)
    return (values[:, 0] > 0).astype(int) if len(weights) == 1 else values.argmax(axis=1)


@pytest.mark.parametrize("machines", [1, 3, 5])
@pytest.mark.parametrize(
    "values",
    [
        [-1.0, 0.0, 1.0, 2.0],
        [0.1, 0.2, -0.3, 0.3, -0.1, 1.0],
        [1e16, -1e16, 1.0, -1.0, 1e-16],
        [1.7e308, -1.7e308, 1e308, 1.0, -1.0, 0.0],
        [5e-324, -5e-324, 1e-200, -1e-200, 0.0],
    ],
)
def test_winners_equal_rational_arithmetic(machines, values):
    rng = np.random.default_rng(machines)
    for _ in range(10):
        weights, X = rng.choice(values, (machines, 3)), rng.choice(values, (40, 3))
        intercepts = rng.choice(values, machines)
        assert (winners(weights, intercepts, X) == exact_winners(weights, intercepts, X)).all()


def test_ties_go_to_the_first_class():
    X = np.ones((300_000, 2))
    assert not winners(np.zeros((1, 2)), np.zeros(1), X).any()
    assert (winners(np.zeros((3, 2)), np.array([0.0, 1.0, 1.0]), X) == 1).all()


def test_no_rows_and_no_columns():
    assert winners(np.ones((1, 2)), np.ones(1), np.empty((0, 2))).shape == (0,)
    assert winners(np.ones((1, 0)), np.ones(1), np.empty((2, 0))).tolist() == [1, 1]


def test_an_infinite_feature_is_refused():
    with pytest.raises(InputError, match="not finite"):
        winners(np.ones((1, 1)), np.ones(1), np.array([[np.inf]]))


def test_scores_have_a_column_per_machine():
    assert scores(np.array([[2.0]]), np.array([1.0]), np.array([[3.0]])).tolist() == [[7.0]]
