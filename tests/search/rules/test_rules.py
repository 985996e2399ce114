"""The search for rule lists, against brute force that shares nothing with it."""

from functools import cache

import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._base.workers import Threads
from provefit._search.rules import conditions, search_rules
from tests.search.trees.brute import leaf_errors, noisy_case, small_case, stopped_at


def fewest_errors(X, y, costs, max_terms):
    """For each size from 0, over every way to go on with a clause or to end it."""
    below = {frozenset(np.flatnonzero(x <= value).tolist()) for x in X.T for value in x}
    everyone = frozenset(range(len(y)))
    tests = below | {everyone - rows for rows in below}

    @cache
    def cost(rows):
        return leaf_errors(y[list(rows)], costs)

    @cache
    def best(left, met, terms):
        """`met` are the rows left that meet the conditions of the open clause."""
        errors = cost(left)
        for taken in {met & test for test in tests} if terms else ():
            ended = cost(taken) + best(left - taken, left - taken, terms - 1)
            errors = min(errors, ended, best(left, taken, terms - 1))
        return errors

    return [best(everyone, everyone, terms) for terms in range(max_terms + 1)]


def count_errors(clauses, default, X, y, costs):
    predicted = np.full(len(y), default)
    for comparisons, label in reversed(clauses):
        met = np.ones(len(y), dtype=bool)
        for column, row, above in comparisons:
            met &= (X[:, column] > X[row, column]) == above
        predicted[met] = label
    return int(costs[y][predicted != y].sum())


def check_entries(found, X, y, costs):
    """Each entry keeps its cap, makes the errors it reports, and has nothing to spare."""
    for terms, entry in enumerate(found):
        clauses, default = entry.solution
        assert sum(len(clause.comparisons) for clause in clauses) <= terms
        assert entry.lower_bound <= entry.errors == count_errors(clauses, default, X, y, costs)
        for i, (comparisons, label) in enumerate(clauses):
            fewer = [
                [(comparisons[:k] + comparisons[k + 1 :], label)] for k in range(len(comparisons))
            ]
            for changed in [[], *fewer]:
                shorter = [*clauses[:i], *changed, *clauses[i + 1 :]]
                assert count_errors(shorter, default, X, y, costs) > entry.errors


@pytest.mark.parametrize("seed", range(32))
def test_the_optimum_is_found_and_proved(seed):
    X, y, costs = small_case(seed, rows=13)
    costs, most = np.maximum(costs, 1), 6 - len(costs)
    found = search_rules(X, y, costs, most, Budget())
    check_entries(found, X, y, costs)
    truth = fewest_errors(X, y, costs, most)
    assert [entry.errors for entry in found] == [entry.lower_bound for entry in found] == truth


@pytest.mark.parametrize("seed", range(2))
def test_classes_that_fill_several_words(seed):
    X, y, costs = noisy_case(seed, 300, columns=3, classes=2 + seed % 2, values=4)
    found = search_rules(X, y, costs, 3, Budget())
    check_entries(found, X, y, costs)
    truth = fewest_errors(X, y, costs, 3)
    assert [entry.errors for entry in found] == [entry.lower_bound for entry in found] == truth


def test_a_stopped_search_keeps_a_true_floor():
    X, y, costs = noisy_case(1, 40, columns=2, values=6)
    truth = fewest_errors(X, y, costs, 3)
    for check in (0, 2, 5, 20, 60, 200, 600, 2000):
        found = search_rules(X, y, costs, 3, stopped_at(check))
        check_entries(found, X, y, costs)
        assert all(f.lower_bound <= t <= f.errors for f, t in zip(found, truth, strict=True))


def test_too_little_work_still_proves_a_floor():
    X, y, costs = noisy_case(0, 400, columns=6, values=400)
    optimum = search_rules(X, y, costs, 3, Budget(work=2e10))[-1]
    short = search_rules(X, y, costs, 3, Budget(work=8e7))[-1]
    assert 0 < short.lower_bound < optimum.lower_bound == optimum.errors <= short.errors


@pytest.mark.parametrize("seed", range(6))
def test_thresholds_left_out_for_memory_keep_a_true_floor(seed, monkeypatch):
    X, y, costs = noisy_case(seed, 60, columns=2, values=16)
    monkeypatch.setattr(conditions, "_MOST_WORDS", 2 * 2 * 2 * 6)
    found = search_rules(X, y, costs, 2, Budget())
    check_entries(found, X, y, costs)
    truth = fewest_errors(X, y, costs, 2)
    assert all(f.lower_bound <= t <= f.errors for f, t in zip(found, truth, strict=True))
    assert found[-1].lower_bound < found[-1].errors


def test_threads_change_nothing():
    X, y, costs = noisy_case(2, 300, columns=5, values=100)
    one, three = (search_rules(X, y, costs, 4, Budget(5e7, workers=Threads(n))) for n in (1, 3))
    assert one == three
