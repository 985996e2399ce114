"""Each rule that discards trees, and the exact search with no heuristic start to lean on."""

import itertools
import pickle

import numpy as np
import pytest

from provefit._search.budget import Budget
from provefit._search.driver import Found, explore
from provefit._search.trees.bisection import open_range
from provefit._search.trees.boxes import useful_halvings
from provefit._search.trees.exact import Trees
from provefit._search.trees.floors import class_floor, conflict_costs
from provefit._search.trees.frontier import Frontier
from provefit._search.trees.nodes import Data
from provefit._search.trees.rows import Shared, sort_rows
from provefit._search.trees.shallow import Sweep, run_sweep
from provefit._search.workers import Pace, Threads
from tests.search.trees.brute import fewest_errors, leaf_errors, noisy_case, small_case


def sorted_rows(X, y, costs):
    data = Data(X, y, costs)
    return sort_rows(Shared(data, conflict_costs(data, Budget())), slice(None), Budget())


def side_optima(X, y, costs, column, leaves):
    """The cost on the left, and the optimum of both sides, at each threshold."""
    for threshold in [-np.inf, *np.unique(X[:, column])]:
        left = X[:, column] <= threshold
        sides = zip((left, ~left), leaves, strict=True)
        yield costs[y[left]].sum(), *(fewest_errors(X[s], y[s], costs, k)[-1] for s, k in sides)


@pytest.mark.parametrize("seed", range(20))
def test_the_conflict_floor_is_the_optimum_of_unlimited_trees(seed):
    X, y, costs = small_case(seed, rows=40)
    groups = np.unique(X, axis=0, return_inverse=True)[1]
    lost = conflict_costs(Data(X, y, costs), Budget())
    for group in range(groups.max() + 1):
        assert lost[groups == group].sum() == leaf_errors(y[groups == group], costs)


@pytest.mark.parametrize("seed", range(10))
def test_the_class_floor_is_never_above_the_optimum(seed):
    X, y, costs = noisy_case(seed, rows=10, classes=4)
    totals = np.bincount(y, minlength=4) * costs
    for leaves, errors in enumerate(fewest_errors(X, y, costs, 4), 1):
        assert class_floor(totals, leaves) <= errors


@pytest.mark.parametrize("seed", range(20))
def test_the_useful_cuts_hold_the_best_stump_of_any_subset(seed):
    X, y, costs = noisy_case(seed, rows=9, columns=1, classes=2 + seed % 2, values=7)
    rows = sorted_rows(X, y, costs)
    stumps = rows.stumps()
    thresholds = X[rows.order[0, stumps.cuts[0, : stumps.counts[0]]], 0]
    for subset in np.random.default_rng(seed).random((20, len(y))) < 0.6:
        x, labels = X[subset, 0], y[subset]
        errors = min(
            leaf_errors(labels[x <= t], costs) + leaf_errors(labels[x > t], costs)
            for t in [np.inf, *thresholds]
        )
        assert errors == fewest_errors(X[subset], labels, costs, 2)[-1]


@pytest.mark.parametrize("seed", range(8))
def test_the_open_range_keeps_every_threshold_that_beats_the_incumbent(seed):
    X, y, costs = noisy_case(seed, rows=14, columns=2, classes=2 + seed % 2, values=10)
    marks = list(side_optima(X, y, costs, 0, (2 + seed % 2, 2)))
    for low, (passed, left, right), high in itertools.combinations(marks, 3):
        least, most = open_range(*low[1:], *high[1:], high[0] - low[0], left + right + 1)
        assert least <= passed - low[0] <= most


@pytest.mark.parametrize("allowance", [1, 10**9])
@pytest.mark.parametrize("seed", range(12))
def test_a_sweep_that_drops_columns_finds_the_optimum(seed, allowance):
    X, y, costs = noisy_case(seed, rows=25, columns=4, classes=2 + seed % 2, values=20)
    rows, leaves = sorted_rows(X, y, costs), [(2, 2), (1, 2), (2, 1)][seed % 3]
    best = min(left + right for _, left, right in list(side_optima(X, y, costs, 0, leaves))[1:-1])
    for errors in (best + 1, 1000):
        tasks = [Sweep(leaves, np.array([0]))]
        while tasks:
            swept = run_sweep(rows, tasks.pop(), errors, 0, allowance)
            errors, tasks = swept.errors, tasks + swept.rest
        assert errors == best


@pytest.mark.parametrize("slice_work", [1, 10**7])
@pytest.mark.parametrize("seed", range(24))
def test_the_exact_search_needs_no_good_start(seed, slice_work):
    X, y, costs = noisy_case(seed, rows=16, columns=2, classes=2 + seed % 2, values=3 + seed % 7)
    leaves, depth = [(8, 3), (4, 3), (5, 4), (6, 3), (3, 2)][seed % 5]
    rows = sorted_rows(X, y, costs)
    best = fewest_errors(X, y, costs, leaves, depth)[-1]
    problem, budget = Trees(rows, leaves, depth, 0), Budget(workers=Threads(1, Pace(4, slice_work)))
    found = explore(problem, [problem.root], Found(0, best + 1 + seed % 2 * 1000), budget)
    frontier = Frontier(rows.data, leaves)
    frontier.offer(found.solution, budget)
    assert found.errors == found.lower_bound == frontier[leaves].errors == best


def test_a_paused_search_is_pure_and_can_travel():
    problem = Trees(sorted_rows(*noisy_case(0, rows=200)), 8, 3, 0)
    branch = problem.advance(problem.root, 1000, 1).rest[0]
    assert branch.task.probe is not None
    before = pickle.dumps(branch)
    step = problem.advance(branch, 1000, 10**6)
    again = pickle.loads(pickle.dumps(problem)).advance(pickle.loads(before), 1000, 10**6)
    assert pickle.dumps(branch) == before
    assert repr(again) == repr(step)


@pytest.mark.parametrize(
    ("values", "halvings"),
    [([3], 0), ([0, 8], 1), ([0, 1], 0), ([1, 2, 8], 3), ([9, 12], 0), ([7, 12], 3)],
)
def test_halvings_stop_once_no_values_can_be_parted(values, halvings):
    assert useful_halvings(np.array(values, float), 0.0, 8.0, 3) == halvings
