"""Each exact method and pruning rule alone, without a heuristic to find the optimum first."""

import pickle
from itertools import combinations

import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._base.workers import Pace, Threads
from provefit._search.driver import Found
from provefit._search.hyperplanes import Halfspaces, conflicts, flags
from provefit._search.hyperplanes.flags import levels_for, next_hopeful_flag
from provefit._search.hyperplanes.linear import group_repeats, merge_repeats
from provefit._search.hyperplanes.separation import SignedRows
from provefit._search.hyperplanes.thresholds import cheapest_gap, line_for
from tests.search.hyperplanes.brute import awkward_rows, fewest_linear_errors


def distinct_rows(X, labels, costs):
    """The merged rows, the best constant on them, and the cost lost in merging."""
    kept, net = merge_repeats(X, np.where(labels, costs[1], -costs[0]), Budget())
    if len(set(np.sign(net))) < 2:
        return None, None, None
    rows = SignedRows(X[kept], np.sign(net), abs(net))
    constant = Halfspaces(np.zeros((1, X.shape[1])), np.array([float(net.sum())]))
    return rows, Found(constant, rows.errors(constant)), (costs[labels].sum() - abs(net).sum()) // 2


def by_conflicts(rows, start, budget):
    return conflicts.branch_on_conflicts(
        rows, conflicts.pack_conflicts(rows, start, budget), budget
    )


def short_slices(work=np.inf):
    return Budget(work, workers=Threads(1, Pace(3, 1)))


@pytest.mark.parametrize("seed", range(60))
def test_each_exact_method_equals_brute_force(seed):
    X, labels, costs = awkward_rows(1000 + seed, 9 + seed % 2, 2 + seed % 3 // 2)
    rows, constant, lost = distinct_rows(X, labels, costs)
    if rows is not None:
        optimum = fewest_linear_errors(X, labels, costs) - lost
        for method in (flags.enumerate_flags, by_conflicts):
            found = method(rows, constant, short_slices())
            assert found.lower_bound == found.errors == rows.errors(found.solution) == optimum
            for work in (1e5, 1e6):
                assert method(rows, constant, short_slices(work)).lower_bound <= optimum


@pytest.mark.parametrize("seed", range(15))
def test_the_exact_methods_agree_in_more_dimensions(seed, monkeypatch):
    monkeypatch.setattr(conflicts, "_WIDEST_GAP_IN_ROWS", 100)
    rows, constant, _ = distinct_rows(*awkward_rows(seed, 20, 4 + seed % 2))
    one, other = (
        method(rows, constant, Budget()) for method in (flags.enumerate_flags, by_conflicts)
    )
    assert one.errors == one.lower_bound == other.errors == other.lower_bound


@pytest.mark.parametrize("seed", range(4, 24))
@pytest.mark.parametrize("unit", [1.0, 0.1])
def test_the_flag_filter_keeps_every_flag_that_is_better(seed, unit):
    X, labels, costs = awkward_rows(seed, 14, 2 + seed % 3)
    rows, _, _ = distinct_rows(X * unit + 7 * unit, labels, costs)
    problem = pickle.loads(pickle.dumps(flags._Flags.of(rows, Budget())))
    n, length = len(rows.X), len(problem.columns) - 2
    for flag in combinations(range(n), length) if length else ():
        correct = flags.best_at_flag(problem.integers, problem.costs, list(flag))
        if correct is None:
            continue
        errors = int(problem.costs @ ~correct)
        for incumbent in (errors + 1, errors)[: 1 if problem.rounding else 2]:
            moved, levels = np.array(flag), levels_for(problem.columns, problem.rounding)
            arguments = problem.costs, problem.rounding, incumbent, 10**9, levels, line_for(2 * n)
            hopeful = next_hopeful_flag(moved, flag[0] + 1, *arguments)[1]
            assert (hopeful and tuple(moved) == flag) == (incumbent > errors)


def test_the_cheapest_gap_equals_brute_force():
    rng = np.random.default_rng(0)
    for n in list(range(40)) * 5:
        places, gains = rng.integers(12, size=n), rng.choice([-3, -1, 1, 2], n)
        cost = {t: abs(gains) @ ((t > places) != (gains > 0)) for t in np.arange(-0.5, 12)}
        for limit in (min(cost.values()), 1000):
            line = line_for(n)
            line.places[0], line.gains[0] = places, gains
            errors, low, high, _ = cheapest_gap(line, n, int(limit))
            assert errors == min(cost.values())
        assert {c for t, c in cost.items() if low < t < high} == {errors}


@pytest.mark.parametrize("lift", [0.0, 1e-300, 1e-17, 1e-12, 1e-6])
def test_a_conflict_is_claimed_only_when_it_is_exact(lift):
    X = np.array([[-1.0, 0.0], [1.0, 0.0], [0.0, lift], [0.0, -1.0]])
    rows = SignedRows(X, np.array([1, 1, -1, 1]), np.ones(4, np.int64))
    verdict = rows.examine(np.arange(4), np.ones(4))
    assert (verdict.conflict is not None) == (lift == 0)
    assert lift < 1e-12 or rows.errors(rows.halfspaces(verdict.normal)) == 0


def test_equal_rows_are_grouped():
    X = np.random.default_rng(0).choice([-0.0, 0.0, 1.0, 2.0], size=(60, 4))
    assert (group_repeats(X, Budget()) == (X[:, None] == X).all(axis=2).argmax(axis=1)).all()


def test_dependent_columns_do_not_hide_conflicts():
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(4)[rng.integers(4, size=300)] for _ in range(8)])
    rows, constant, _ = distinct_rows(X, rng.integers(2, size=300), np.ones(2, np.int64))
    assert rows.rank == 25
    assert conflicts.pack_conflicts(rows, constant, Budget()).lower_bound >= 8
