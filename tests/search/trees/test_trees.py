import json

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from provefit._base.budget import Budget
from provefit._base.workers import Pace, Threads
from provefit._search.trees import Split, search_trees
from tests.search.trees.brute import (
    check_entries,
    count_errors,
    fewest_errors,
    noisy_case,
    size,
    small_case,
    splits,
    stopped_at,
)

ONES = np.ones(2, np.int64)


def fit(X, y, costs=ONES, leaves=4, depth=None, budget=None, every_size=True):
    budget = budget or Budget()
    return search_trees(
        np.asarray(X), np.asarray(y), costs, leaves, depth, budget, every_size=every_size
    )


@pytest.mark.parametrize("seed", range(60))
def test_every_size_equals_brute_force(seed):
    X, y, costs = small_case(seed)
    leaves, depth = 2 + seed % 5, [None, 2, 3, None, 1, 0, None][seed % 7]
    found = fit(X, y, costs, leaves, depth)
    check_entries(found, X, y, costs, depth)
    best = fewest_errors(X, y, costs, leaves, depth)
    assert [entry.errors for entry in found] == best == [entry.lower_bound for entry in found]


@pytest.mark.parametrize("seed", range(20))
def test_last_size_alone_is_proved_and_has_no_split_to_spare(seed):
    X, y, costs = small_case(seed)
    found = fit(X, y, costs, 8, 3, every_size=False)
    check_entries(found, X, y, costs, 3)
    best = fewest_errors(X, y, costs, 8, 3)
    assert found[-1].errors == found[-1].lower_bound == best[-1]
    assert all(entry.lower_bound <= errors for entry, errors in zip(found, best, strict=True))
    for split, *rows in splits(found[-1].solution, X, y):
        for side in (split.left, split.right):
            assert count_errors(side, *rows, costs) > count_errors(split, *rows, costs)


@pytest.mark.parametrize("seed", range(3))
def test_a_stop_at_any_moment_leaves_valid_trees_and_bounds(seed):
    X, y, costs = noisy_case(seed, rows=20, columns=2, values=8)
    best = fewest_errors(X, y, costs, 5)
    for check in (*range(0, 40, 3), 60, 100, 200, 400):
        found = fit(X, y, costs, 5, budget=stopped_at(check))
        check_entries(found, X, y, costs)
        assert all(e.lower_bound <= b <= e.errors for e, b in zip(found, best, strict=True))


def test_the_stump_is_exact_on_no_budget():
    X, y, costs = noisy_case(0, rows=60, classes=3)
    stump = fit(X, y, costs, 8, budget=Budget(0))[1]
    assert stump.errors == stump.lower_bound == fewest_errors(X, y, costs, 2)[1]


@pytest.mark.parametrize("seed", range(6))
def test_a_stopped_search_is_never_worse_than_cart(seed):
    X, y, costs = noisy_case(
        seed, rows=300, columns=6, classes=2 + seed % 2, values=4 + 50 * (seed % 3)
    )

    def cart(**size):
        model = DecisionTreeClassifier(random_state=0, **size).fit(X, y, sample_weight=costs[y])
        return costs[y][model.predict(X) != y].sum()

    found = fit(X, y, costs, 40, budget=Budget(0))
    check_entries(found, X, y, costs)
    assert all(found[k - 1].errors <= cart(max_leaf_nodes=k) for k in (2, 3, 5, 9, 17, 30, 40))
    assert fit(X, y, costs, 32, 5, Budget(0), every_size=False)[-1].errors <= cart(max_depth=5)


def test_a_small_budget_improves_on_greedy_trees():
    X, y, costs = noisy_case(0, rows=400, columns=4)
    greedy, improved = (fit(X, y, costs, 24, budget=Budget(work)) for work in (0, 2e8))
    check_entries(improved, X, y, costs)
    assert all(a.errors <= b.errors for a, b in zip(improved, greedy, strict=True))
    assert improved[-1].errors < greedy[-1].errors


def test_local_search_improves_a_tree_that_is_too_deep_to_prove():
    X, y, costs = noisy_case(0, rows=400, columns=6)
    greedy, improved = (fit(X, y, costs, 32, 5, Budget(work), False) for work in (0, 3e8))
    check_entries(improved, X, y, costs, 5)
    assert improved[-1].errors < 0.9 * greedy[-1].errors


@pytest.mark.parametrize("work", [2e7, np.inf])
def test_threads_change_nothing(work):
    X, y, costs = noisy_case(1, rows=70, columns=3)
    one, two = (
        fit(X, y, costs, 8, 3, Budget(work, workers=Threads(count, Pace(16, 300_000))), False)
        for count in (1, 2)
    )
    assert one == two


@pytest.mark.parametrize("factor", [2.0**-30, 2.0**30, 2.0**1000])
def test_rescaling_by_a_power_of_two_changes_only_thresholds(factor):
    X, y, costs = noisy_case(2, rows=100)

    def outline(X):
        found = fit(X, y, costs, 10, budget=Budget(3e7))
        rows = [split.row for split, *_ in splits(found[-1].solution, X, y)]
        return rows, [(entry.errors, entry.lower_bound) for entry in found]

    assert outline(X * factor) == outline(X)


def test_memory_layout_changes_nothing():
    X, y, costs = noisy_case(3, rows=80)
    frozen = X.copy()
    frozen.flags.writeable = False
    strided = np.repeat(X[:, ::-1], 2, axis=0)[::2, ::-1]
    for variant in (np.asfortranarray(X), frozen, strided):
        assert fit(variant, y, costs) == fit(X, y, costs)


def test_conflicting_rows_need_no_further_split():
    found = fit([[0.0], [0.0], [1.0]], [0, 1, 1], leaves=10)
    assert [(e.solution, e.errors, e.lower_bound) for e in found] == [(1, 1, 1)] * 10


@pytest.mark.parametrize(
    "pair", [(1e308, 1.7e308), (-1.7e308, 1.7e308), (1e8, 1e8 + 1), (0, 5e-324)]
)
def test_close_and_huge_values_are_separated(pair):
    found = fit(np.array(pair)[:, None], [0, 1])[-1]
    assert (found.solution, found.errors) == (Split(0, pair[0], 0, 0, 1), 0)


@pytest.mark.parametrize(
    ("X", "y", "errors"),
    [
        ([[1.0]], [1], 0),
        ([[1.0], [2.0]], [2, 2], 0),
        ([[0.0], [-0.0]], [0, 2], 1),
        ([[], []], [0, 1], 1),
    ],
)
def test_nothing_to_split_gives_a_leaf(X, y, errors):
    found = fit(X, y, np.ones(3, np.int64))[-1]
    assert (size(found.solution), found.errors, found.lower_bound) == ((1, 0), errors, errors)


def test_alternating_labels_do_not_exhaust_the_stack():
    X, y = np.arange(1200.0)[:, None], np.arange(1200) % 2
    found = fit(X, y, leaves=1200, budget=Budget(0), every_size=False)[-1]
    assert found.lower_bound == 0
    assert found.errors == count_errors(found.solution, X, y, ONES)


@pytest.mark.parametrize(
    "limits",
    [
        {"search._MOST_CELLS": 25},
        {"search._MOST_NESTED_CELLS": 25},
        {"greedy._SAMPLE_CELLS": 1, "greedy._SAMPLE_ROWS": 8, "search._SAMPLE_RATIO": 2},
    ],
)
def test_the_routes_for_large_data_stay_valid(monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(f"provefit._search.trees.{name}", value)
    monkeypatch.setattr("provefit._search.trees.rows._BLOCK_WORK", 1)
    X, y, costs = noisy_case(4, rows=24, columns=3, values=6)
    found, best = fit(X, y, costs), fewest_errors(X, y, costs, 4)
    check_entries(found, X, y, costs)
    assert all(e.lower_bound <= b <= e.errors for e, b in zip(found, best, strict=True))
    assert found[1].errors == found[1].lower_bound


@pytest.mark.parametrize(
    ("name", "depth"),
    [(name, 2) for name in ("banknote", "raisin", "wdbc", "rice", "wilt", "segment")]
    + [(name, 3) for name in ("banknote", "raisin", "wdbc", "rice", "wilt", "segment")],
)
def test_known_optima_are_reached_and_proved(shared, name, depth):
    optima = json.loads((shared / "reference/optima.json").read_text())["trees_at_depth_2_and_3"]
    frame = pd.read_csv(shared / f"data/{name}.csv")
    classes, y = np.unique(frame.pop("label"), return_inverse=True)
    X, costs = frame.to_numpy(float), np.ones(len(classes), np.int64)
    found = fit(X, y, costs, 2**depth, depth, every_size=False)
    check_entries(found, X, y, costs, depth)
    assert found[-1].errors == found[-1].lower_bound == optima[name][depth - 2]
