"""Stopping, threads, replay and memory."""

import signal
from functools import cache

import numpy as np
import pytest

from provefit._base import limits
from provefit._base.budget import Budget, Trace, stopping_on_interrupt
from provefit._base.workers import Pace, Threads
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.spheres import cover, scene, search_list, search_radii, search_union
from tests.search.spheres import brute

ROWS, LABELS = brute.noisy_blobs(90, 3, n_classes=3)
COSTS = np.array([1, 2, 1])
PACE = Pace(window=4, slice_work=20_000)
KINDS = ["own", "shared", "given", "own list", "shared list"]


def search(kind, budget):
    """Checked results on one problem, which takes a few hundred calls of `spend`."""
    radii = np.full(30, 1.5) if kind == "given" else kind.split()[0]
    if kind.endswith("list"):
        entries = search_list(Euclidean(), ROWS, LABELS, COSTS, radii, 2, budget, centres=ROWS[:6])
        brute.check_lists(entries, Euclidean(), ROWS[:6], ROWS, LABELS, COSTS, radii)
        return entries
    case = Euclidean(), ROWS[:30], ROWS, LABELS == 1, (2, 1), radii
    entries = search_union(*case, 4, budget, every_size=True)
    brute.check_unions(entries, *case)
    return entries


@cache
def optima(kind):
    entries = search(kind, Budget())
    assert all(found.errors == found.lower_bound for found in entries)
    return [found.errors for found in entries]


def assert_brackets(kind, entries):
    for found, optimum in zip(entries, optima(kind), strict=True):
        assert found.lower_bound <= optimum <= found.errors


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(scene, "SLICE_WORK", 10_000)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.usefixtures("small_steps")
def test_any_amount_of_work_gives_valid_results(kind):
    for work in [0, *np.geomspace(1e4, 1e8, 25)]:
        assert_brackets(kind, search(kind, Budget(work, workers=Threads(1, PACE))))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.usefixtures("small_steps")
def test_a_stop_at_any_check_gives_valid_results_soon(kind):
    for checks in np.unique(np.geomspace(1, 3000, 30).astype(int)).tolist():
        budget = Budget(workers=Threads(1, PACE), replayed=Trace(0, checks, (), PACE))
        assert_brackets(kind, search(kind, budget))
        assert budget.trace().checks < checks + 40


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("work", [2e7, np.inf])
@pytest.mark.usefixtures("small_steps")
def test_threads_change_nothing(kind, work):
    budgets = [Budget(work, workers=Threads(count, PACE)) for count in (1, 2)]
    assert search(kind, budgets[0]) == search(kind, budgets[1])
    assert budgets[0].trace() == budgets[1].trace()


@pytest.mark.parametrize("kind", KINDS)
def test_a_timed_search_replays(kind):
    timed = Budget(seconds=0.003)
    assert search(kind, timed) == search(kind, Budget(replayed=timed.trace()))


@pytest.mark.parametrize("kind", KINDS)
def test_ctrl_c_during_set_up_still_gives_a_ball(kind):
    with stopping_on_interrupt():
        signal.raise_signal(signal.SIGINT)
        entries = search(kind, Budget())
    assert entries[-1].errors < entries[0].errors


@pytest.mark.parametrize("kind", KINDS)
def test_chains_that_do_not_fit_leave_one_ball_exact(kind, monkeypatch):
    best = optima(kind)
    monkeypatch.setattr(limits, "SEARCH_BYTES", 8000)
    entries = search(kind, Budget())
    assert_brackets(kind, entries)
    assert entries[1].errors == entries[1].lower_bound == best[1]


@pytest.mark.parametrize("kind", KINDS[:3])
def test_candidates_that_do_not_fit_end_the_search(kind, monkeypatch):
    optima(kind)
    monkeypatch.setattr(cover, "_MAX_WORDS", 20)
    entries = search(kind, Budget())
    assert_brackets(kind, entries)
    assert entries[-1].lower_bound < entries[-1].errors


@pytest.mark.parametrize("radii", ["own", "shared"])
def test_many_rows_and_sizes_keep_to_a_small_budget(radii):
    rows, labels = brute.noisy_blobs(9000, 12)
    case, budget = (Euclidean(), rows[labels == 1], rows, labels == 1, (1, 1), radii), Budget(2e8)
    entries = search_union(*case, 64, budget, every_size=True)
    brute.check_unions(entries[:9], *case)
    assert budget.trace().work < 2.5e8
    assert entries[8].errors < entries[0].errors / 2


def test_polynomial_searches_ignore_the_work_budget():
    shared = search_radii(Euclidean(), ROWS[:5], ROWS, LABELS == 1, (3, 1), "shared", Budget(0))
    assert shared.errors == shared.lower_bound
    one = search_list(Euclidean(), ROWS, LABELS, COSTS, "own", 1, Budget(0))[1]
    assert one.errors == one.lower_bound
