"""Each rule that discards trees, and the exact search with no heuristic start to lean on."""

import itertools
import pickle

import numpy as np
import pytest
from numba import njit

from provefit._base.budget import Budget
from provefit._base.workers import Pace, Threads
from provefit._search.driver import Found, class_floor, explore
from provefit._search.trees import descent, scans
from provefit._search.trees.cells import useful_halvings
from provefit._search.trees.descent import open_cuts
from provefit._search.trees.exact import Trees
from provefit._search.trees.frontier import Frontier, conflict_costs
from provefit._search.trees.nodes import Data
from provefit._search.trees.rows import Shared, sort_rows
from tests.search.trees.brute import fewest_errors, leaf_errors, noisy_case, small_case


def sorted_rows(X, y, costs):
    data = Data(X, y, costs)
    return sort_rows(Shared(data, conflict_costs(data, Budget())), slice(None), Budget())


def side_optima(X, y, costs, column, leaves):
    """The rows on the left, and the optimum of both sides, at each threshold."""
    for threshold in [-np.inf, *np.unique(X[:, column])]:
        left = X[:, column] <= threshold
        sides = zip((left, ~left), leaves, strict=True)
        yield left, [fewest_errors(X[s], y[s], costs, k)[-1] for s, k in sides]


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


@njit
def scan_all(order, ends, masks, weights, sums):
    scans.start_sums(order[0], masks, weights, sums)
    for column in range(len(order)):
        scans.scan(order[column], ends[column], masks, weights, sums)


@pytest.mark.parametrize("seed", range(16))
def test_each_lane_holds_the_best_leaf_and_stump_of_its_subset(seed):
    X, y, costs = noisy_case(seed, rows=14, columns=2, classes=2 + seed % 3, values=5)
    costs = costs * [1, 1, 10**4, 10**10][seed % 4]
    rows = sorted_rows(X, y, costs)
    weights, sums = rows.shared.weights, scans.sums_for(rows.shared.weights)
    masks = np.random.default_rng(seed).integers(-(2**63), 2**63, len(y))
    scan_all(rows.order, rows.ends, masks, weights, sums)
    for lane, (base, leaf, stump) in enumerate(sums[:3].T.tolist()):
        subset = masks >> lane & 1 == 1
        base += rows.shared.conflicts[subset].sum()
        assert [base - leaf, base - stump] == fewest_errors(X[subset], y[subset], costs, 2)


@pytest.mark.parametrize(("total", "bits"), [(2**15 - 1, 16), (2**15, 32), (2**31, 64)])
def test_lanes_are_wide_enough_for_the_whole_cost(total, bits):
    weights = scans.weigh(np.array([0, 1]), np.array([total - 1, 1]), np.zeros(2, np.int64))
    assert weights.signed.dtype == weights.bases.dtype == f"int{bits}"


@pytest.mark.parametrize("seed", range(8))
def test_the_open_cuts_hold_every_threshold_that_beats_the_incumbent(seed):
    X, y, costs = noisy_case(seed, rows=14, columns=2, classes=2 + seed % 2, values=6)
    rows, marks = sorted_rows(X, y, costs), []
    for left, optima in side_optima(X, y, costs, 0, (2 + seed % 2, 2)):
        lost = [rows.shared.conflicts[side].sum() for side in (left, ~left)]
        marks.append((left.sum(), *np.subtract(optima, lost)))
    column = rows.order[0], rows.ends[0], rows.shared.weights.stakes
    for low, (cut, left, right), high in itertools.combinations(marks, 3):
        span = np.rec.array([(0, 0, low[0], high[0], *low[1:], *high[1:])], descent.SPAN)[0]
        first, last = open_cuts(span, *column, left + right + 1)
        assert low[0] < first <= cut <= last < high[0]


def optimum_of_two_levels(X, y, costs):
    """With NumPy for the second level, which reaches more rows than `fewest_errors`."""
    best = np.inf
    for first in X.T:
        for threshold in np.unique(first):
            sides = first <= threshold, first > threshold
            best = min(best, sum(optimum_of_a_stump(X[s], y[s], costs) for s in sides))
    return best


def optimum_of_a_stump(X, y, costs):
    worth = np.eye(len(costs), dtype=int)[y] * costs
    left = np.einsum("tic,ik->tck", X[None] <= X[:, None], worth)
    return worth.sum() - (left.max(2) + (worth.sum(0) - left).max(2)).max(initial=0)


@pytest.mark.parametrize("seed", range(8))
def test_passes_that_fill_the_lanes_find_the_optimum(seed):
    columns, values = [(2, 1000), (40, 3)][seed % 2]
    X, y, costs = noisy_case(seed, rows=90, columns=columns, classes=2 + seed // 4, values=values)
    problem, budget = Trees(sorted_rows(X, y, costs), 4, 2, 0), Budget()
    if seed & 2:
        budget = Budget(workers=Threads(1, Pace(4, 1)))
    found = explore(problem, [problem.root], Found(0, 1000), budget)
    assert found.errors == found.lower_bound == optimum_of_two_levels(X, y, costs)


@pytest.mark.parametrize("slice_work", [1, 10**7])
@pytest.mark.parametrize("seed", range(42))
def test_the_exact_search_needs_no_good_start(seed, slice_work):
    X, y, costs = noisy_case(seed, rows=16, columns=2, classes=2 + seed % 2, values=3 + seed % 7)
    leaves, depth = [(8, 3), (4, 3), (5, 4), (6, 3), (3, 2), (7, 6), (16, 4)][seed // 6]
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
    assert len(branch.path.nodes) > 1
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
