from itertools import combinations_with_replacement, permutations

import numpy as np
import pytest

from benchmarks.harness import load
from provefit._base.budget import Budget
from provefit._base.workers import Pace, Threads
from provefit._rules.geometry.arithmetic import winners
from provefit._search.hyperplanes import heuristic, linear, search_linear
from tests.search.hyperplanes.brute import awkward_rows, fewest_linear_errors

ONES = np.ones(2, np.int64)


def search(X, labels, costs=ONES, budget=None):
    X, labels = np.asarray(X, float), np.asarray(labels)
    found = search_linear(X, labels, costs, budget or Budget(5e9))
    weights, intercepts = found.solution
    assert weights.shape == (len(costs) if len(costs) > 2 else 1, X.shape[1])
    assert np.isfinite(np.c_[weights, intercepts]).all()
    assert found.lower_bound <= found.errors
    assert found.errors == costs[labels] @ (winners(weights, intercepts, X) != labels)
    return found


def planted(n, d, flipped):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d))
    labels = (X @ rng.normal(size=d) > 0.3).astype(int)
    labels[:flipped] ^= 1
    return X, labels


@pytest.mark.parametrize("seed", range(60))
def test_two_classes_equal_brute_force(seed):
    X, labels, costs = awkward_rows(seed, 7 + seed % 4, 1 + seed % 3)
    found = search(X, labels, costs)
    assert found.errors == found.lower_bound == fewest_linear_errors(X, labels, costs)


def test_rows_that_only_rounding_keeps_off_a_line_never_give_a_false_proof():
    for seed in range(0, 100, 5):
        X, labels, costs = awkward_rows(seed, 10, 2)
        decimals = 0.1 * (X @ [[1, 2], [3, 7]]) + 0.7
        found = search(decimals, labels, costs)
        assert found.lower_bound == fewest_linear_errors(decimals, labels, costs)
        assert found.errors <= fewest_linear_errors(X, labels, costs)


@pytest.mark.parametrize(("n", "d", "flipped"), [(150, 3, 30), (200, 7, 4)])
def test_stopped_searches_are_valid_and_repeat_on_two_threads(n, d, flipped):
    X, labels = planted(n, d, flipped)
    best = search(X, labels)
    assert best.errors == best.lower_bound <= flipped
    for work in (0, 1e6, 2e7, 6e7, 5e9):
        one, two = (
            search(X, labels, budget=Budget(work, workers=Threads(count, Pace(4, 500_000))))
            for count in (1, 2)
        )
        assert one.lower_bound == two.lower_bound <= best.errors <= one.errors
        assert np.array_equal(np.c_[one.solution], np.c_[two.solution])


@pytest.mark.parametrize(
    "values",
    [
        (1e8, 1e8 + 1),
        (1.7e9, 1.7e9 + 1),
        (0, 1e-9),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (0, 1e-310),
    ],
)
@pytest.mark.parametrize("labels", [[0, 1, 0, 1], [1, 0, 1, 0]])
def test_close_or_extreme_values_are_separated(values, labels):
    X = np.c_[np.tile(values, 2), [0, 0, 1, 1]]
    assert search(X, labels).errors == search(X[:, :1], labels).errors == 0


@pytest.mark.parametrize("d", [1, 2, 12])
def test_a_thin_gap_among_wide_values_is_found(d):
    X = np.random.default_rng(0).normal(size=(200, d))
    X[:100, 0] = np.tile([0, 1e-9], 50)
    assert search(X, (X[:, 0] > 0).astype(int)).errors == 0


def test_neighbouring_doubles_are_separated():
    assert search([[1.0], [np.nextafter(1.0, 2)]], [0, 1]).errors == 0


def test_scale_and_shift_change_nothing():
    rng = np.random.default_rng(0)
    X, labels = rng.integers(9, size=(60, 3)).astype(float), rng.integers(2, size=60)
    versions = (X, X * 2.0**30, X * 2.0**-30, X + 1e9, np.asfortranarray(X), np.c_[X, 0 * X, 3 * X])
    found = [search(rows, labels) for rows in versions]
    assert {(f.errors, f.lower_bound) for f in found} == {(found[0].errors, found[0].errors)}


@pytest.mark.parametrize(
    ("X", "labels", "classes", "errors"),
    [
        ([[1, 2]], [0], 1, 0),
        ([[1, 2]], [0], 2, 0),
        ([[1, 2]], [1], 2, 0),
        ([[1], [2]], [2, 2], 4, 0),
        ([[1, 2]] * 3, [0, 1, 1], 2, 1),
        ([[1, 2]] * 4, [0, 2, 1, 1], 3, 2),
        ([[], [], []], [0, 1, 0], 2, 1),
        ([[0], [0], [1]], [0, 1, 1], 2, 1),
        ([[0, 0], [1, 1], [0, 1], [1, 0]], [3, 3, 1, 1], 4, 1),
    ],
)
def test_tiny_tables(X, labels, classes, errors):
    found = search(X, labels, np.ones(classes, np.int64))
    assert (found.errors, found.lower_bound) == (errors, errors)


def test_many_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    labels, costs = (X @ rng.normal(size=(4, 4))).argmax(axis=1), np.array([1, 2, 3, 1, 5])
    assert search(X, labels, costs).errors == 0
    labels[:12] = (labels[:12] + 1) % 4
    found = search(X, labels, costs)
    assert 0 < found.lower_bound <= found.errors <= costs[labels[:12]].sum()


@pytest.mark.parametrize("seed", range(10))
def test_the_floor_for_many_classes_holds_on_a_line(seed):
    """On a line, an argmax machine gives each class one interval, and any such rule is one."""
    X, labels, costs = awkward_rows(seed, 14, 1, classes=3)
    edges = np.r_[np.unique(X), np.inf]
    optimum = min(
        costs[labels] @ (np.array(order)[(X[:, 0] >= a).astype(int) + (X[:, 0] >= b)] != labels)
        for order in permutations(range(3))
        for a, b in combinations_with_replacement(edges, 2)
    )
    found = search(X, labels, costs)
    assert found.lower_bound <= optimum <= found.errors


@pytest.mark.parametrize("flipped", [0, 3])
def test_a_table_too_large_to_hold_is_solved_through_its_hardest_rows(monkeypatch, flipped):
    monkeypatch.setattr(heuristic, "_MAX_CELLS", 2000)
    monkeypatch.setattr(linear, "_MAX_ROWS", 1600)
    found = search(*planted(5000, 3, flipped))
    assert found.errors == found.lower_bound == flipped


@pytest.mark.parametrize(("n", "d"), [(300_000, 10), (2000, 300), (60, 3000)])
def test_large_tables_stay_near_a_small_budget(n, d):
    budget = Budget(1e8)
    found = search(*planted(n, d, n // 10), budget=budget)
    assert budget.trace().work < 2e8
    assert found.errors < 0.13 * n


@pytest.mark.parametrize(("name", "optimum"), [("haberman", 66), ("banknote", 7), ("wdbc", 0)])
def test_real_data_are_proved(shared, name, optimum):
    X, y = load(shared / "data", name)
    found = search(X, np.unique(y, return_inverse=True)[1])
    assert (found.errors, found.lower_bound) == (optimum, optimum)
