import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._search.trees import Split, search_dyadic
from tests.search.trees.brute import (
    check_entries,
    fewest_dyadic_errors,
    noisy_case,
    small_case,
    splits,
    stopped_at,
)

ONES = np.ones(2, np.int64)
both_axes = pytest.mark.parametrize("axes", ["cyclic", "free"])


def check_midpoints(tree, low, high, axes, depth=0):
    if isinstance(tree, Split):
        c = tree.column
        assert (tree.threshold, tree.row) == (low[c] / 2 + high[c] / 2, None)
        assert axes == "free" or c == depth % len(low)
        cut = np.arange(len(low)) == c
        check_midpoints(tree.left, low, np.where(cut, tree.threshold, high), axes, depth + 1)
        check_midpoints(tree.right, np.where(cut, tree.threshold, low), high, axes, depth + 1)


def check(found, best, case, box, depth, axes):
    check_entries(found, *case, depth)
    for entry, errors in zip(found, best, strict=True):
        check_midpoints(entry.solution, *box, axes)
        assert entry.lower_bound <= errors <= entry.errors


@both_axes
@pytest.mark.parametrize("seed", range(40))
def test_every_size_equals_brute_force(seed, axes):
    case = X, _, _ = small_case(seed, rows=25)
    low = X.min(axis=0) + seed % 2  # some rows fall outside, and some sides have no length
    box = low, np.maximum(X.max(axis=0) + seed % 3 - 1, low)
    leaves, depth = 1 + seed % 7, [None, 2, None, 3, 0][seed % 5]
    found = search_dyadic(*case, *box, leaves, depth, axes, Budget())
    check(found, fewest_dyadic_errors(*case, *box, leaves, depth, axes), case, box, depth, axes)
    assert all(entry.errors == entry.lower_bound for entry in found)


@both_axes
def test_a_stop_at_any_moment_leaves_valid_trees_and_bounds(axes, monkeypatch):
    monkeypatch.setattr("provefit._search.trees.dyadic._FIRST_SOLVE", 0)
    case, box = noisy_case(0, rows=60, columns=2), (np.zeros(2), np.full(2, 50.0))
    best = fewest_dyadic_errors(*case, *box, 7, None, axes)
    for moment in range(0, 240, 3):
        found = search_dyadic(*case, *box, 7, None, axes, stopped_at(moment))
        check(found, best, case, box, None, axes)


def test_running_out_of_memory_stops_with_valid_bounds(monkeypatch):
    monkeypatch.setattr("provefit._search.trees.cells.SEARCH_BYTES", 40_000)
    case, box = noisy_case(1, rows=60, columns=2), (np.zeros(2), np.full(2, 50.0))
    found = search_dyadic(*case, *box, 7, None, "free", Budget())
    check(found, fewest_dyadic_errors(*case, *box, 7, None, "free"), case, box, None, "free")
    assert found[-1].lower_bound < found[-1].errors


def test_free_axes_find_the_useful_columns_among_many():
    X = np.random.default_rng(0).random((500, 400))
    y = ((X[:, 7] > 0.5) & (X[:, 300] > 0.25)).astype(np.int64)
    found = search_dyadic(X, y, ONES, np.zeros(400), np.ones(400), 16, None, "free", Budget(1e7))
    check_entries(found, X, y, ONES)
    assert found[3].errors == 0


@both_axes
def test_an_empty_leaf_takes_its_parents_majority(axes):
    X, y = np.array([[0.1], [0.4], [0.4]]), np.array([0, 1, 1])
    found = search_dyadic(X, y, ONES, np.zeros(1), np.ones(1), 5, None, axes, Budget())
    assert found[-1].solution == Split(0, 0.5, None, Split(0, 0.25, None, 0, 1), 1)


@both_axes
def test_huge_values_are_separated(axes):
    X, y = np.array([[1e308], [1.7e308]]), np.array([0, 1])
    found = search_dyadic(X, y, ONES, X[0], X[1], 4, None, axes, Budget())[-1]
    assert (found.solution, found.errors) == (Split(0, 1.35e308, None, 0, 1), 0)


@both_axes
def test_conflicting_rows_need_no_further_split(axes):
    X, y = np.array([[0.0], [0.0], [1.0]]), np.array([0, 1, 1])
    found = search_dyadic(X, y, ONES, X[0], X[2], 10, None, axes, Budget())
    assert [(e.solution, e.errors, e.lower_bound) for e in found] == [(1, 1, 1)] * 10


@both_axes
@pytest.mark.parametrize("factor", [2.0**-30, 2.0**30])
def test_rescaling_by_a_power_of_two_changes_only_thresholds(axes, factor):
    X, y, costs = noisy_case(2, rows=100, columns=4)

    def outline(X):
        found = search_dyadic(
            X, y, costs, X.min(axis=0), X.max(axis=0), 12, None, axes, Budget(2e7)
        )
        columns = [split.column for split, *_ in splits(found[-1].solution, X, y)]
        return columns, [(entry.errors, entry.lower_bound) for entry in found]

    assert outline(X * factor) == outline(X)
