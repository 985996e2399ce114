import json
import pickle

import numpy as np
import pytest

from benchmarks.harness import load
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._base.record import Opaque
from provefit._base.workers import Pace, Threads
from provefit._rules.geometry import kernels
from provefit._search.hyperplanes import pair_filter, pair_scan, pairs, search_pairs
from provefit._search.hyperplanes.thresholds import best_threshold
from tests.search.hyperplanes.brute import awkward_rows, fewest_pair_errors

LINEAR = kernels.LinearKernel()
ONES = np.ones(2, np.int64)
KERNELS = [
    LINEAR,
    kernels.RbfKernel(0.7),
    kernels.RbfKernel(300.0),
    kernels.PolynomialKernel(3, 0.5, 1.0),
    kernels.PrecomputedKernel(),
    kernels.CallableKernel(Opaque(lambda a, b: np.minimum(a, b).sum(), "kernel"), False),
    kernels.CallableKernel(Opaque(lambda a, b: a @ b.T, "kernel"), True),
]


def recount(kernel, rows, labels, costs, planes, default):
    predicted = np.full(len(rows), default)
    for head, tail, border, threshold, label in reversed(planes):
        scores = (kernel.gram(rows[[head]], rows) - kernel.gram(rows[[tail]], rows))[0]
        assert head != tail
        assert threshold == scores[border]
        predicted[scores >= threshold] = label
    return costs[labels] @ (predicted != labels)


def noisy(n, classes=2):
    rng = np.random.default_rng(n)
    labels = rng.integers(classes, size=n)
    return rng.normal(size=(n, 3)) + 2 * rng.normal(size=(classes, 3))[labels], labels


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: type(kernel).__name__)
def test_two_classes_equal_brute_force(kernel):
    for seed in range(30):
        rows, labels, costs = awkward_rows(seed, 2 + seed, 1 + seed % 4)
        if isinstance(kernel, kernels.PrecomputedKernel):
            rows = np.column_stack([rows @ rows.T, (rows**2).sum(axis=1), np.arange(len(rows))])
        constant, found = search_pairs(kernel, rows, labels, costs, Budget())
        optimum = fewest_pair_errors(kernel.gram(rows, rows), labels, costs)
        assert found.errors == found.lower_bound == optimum
        assert found.errors == recount(kernel, rows, labels, costs, *found.solution)
        assert constant.errors == constant.lower_bound
        if found.errors == constant.errors:
            assert found.solution == constant.solution
        else:
            assert (found.solution.planes[0].label, found.solution.default) == (1, 0)


@pytest.mark.parametrize("spacing", [1.0, 2.0**-40])
def test_the_filter_keeps_every_pair_that_is_better(spacing):
    """The fine spacing gives different scores the same key."""
    rng = np.random.default_rng(0)
    for _ in range(300):
        positives, negatives, *costs = rng.integers(1, [70, 70, 4, 4]).tolist()
        scores = rng.integers(-2, 3, positives + negatives) * 64.0
        scores += spacing * rng.integers(rng.integers(1, 40), size=len(scores))
        gains = np.repeat([costs[0], -costs[1]], [positives, negatives])
        sides = np.r_[scores >= scores[:, None], scores <= scores[:, None]]
        optimum = int(((sides != (gains > 0)) @ abs(gains)).min())
        assert best_threshold(scores, gains).errors == optimum
        optimum = min(optimum, positives * costs[0])
        layout = pair_filter.lay_out(positives, negatives, *costs)
        scratch, gram = pair_filter.scratch_for(layout), (scores[None], 0 * scores[None])
        assert pair_filter.next_hopeful(*gram, 1, 0, layout, optimum + 1, 1, scratch)[2]
        if spacing == 1:
            assert not pair_filter.next_hopeful(*gram, 1, 0, layout, optimum, 1, scratch)[2]


def test_blocks_tiles_and_samples_do_not_change_the_optimum(monkeypatch):
    monkeypatch.setattr(pair_scan, "_BLOCK_BYTES", 8 * 40 * 7)
    monkeypatch.setattr(pair_scan, "_KEPT_BYTES", 8 * 40 * 15)
    monkeypatch.setattr(pair_scan, "_CACHE_BYTES", 8 * 40 * 3)
    monkeypatch.setattr(pairs, "_SAMPLED_FROM", 30)
    for seed in range(15):
        X, labels, costs = awkward_rows(seed, 40, 4)
        budget = Budget(workers=Threads(1, Pace(3, 21_000)))
        found = search_pairs(LINEAR, X, labels, costs, budget)[1]
        optimum = fewest_pair_errors(LINEAR.gram(X, X), labels, costs)
        assert found.errors == found.lower_bound == optimum


@pytest.mark.parametrize("classes", [2, 4])
def test_stopped_searches_are_valid_and_repeat_on_two_threads(classes):
    (X, labels), costs = noisy(300, classes), np.arange(1, classes + 1)
    full = search_pairs(LINEAR, X, labels, costs, Budget())
    for work in (0, 1e6, 5e6, 3e7, np.inf):
        one, two = (
            search_pairs(LINEAR, X, labels, costs, Budget(work, workers=Threads(count, pace)))
            for count, pace in ((1, Pace(4, 200_000)), (2, Pace(4, 200_000)))
        )
        assert one == two == pickle.loads(pickle.dumps(one))
        for found, best in zip(one, full, strict=True):
            assert found.lower_bound <= best.errors
            assert found.errors == recount(LINEAR, X, labels, costs, *found.solution)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_large_table_stays_within_its_budget(classes):
    (X, labels), costs, budget = noisy(100_000, classes), np.ones(classes, np.int64), Budget(1e8)
    constant, *_, found = search_pairs(LINEAR, X, labels, costs, budget)
    assert budget.trace().work < 1.5e8
    assert found.errors == recount(LINEAR, X, labels, costs, *found.solution) < constant.errors / 2


@pytest.mark.parametrize("seed", range(20))
def test_lists_for_many_classes_have_no_idle_plane(seed):
    X, labels, costs = awkward_rows(seed, 3 + seed, 2, classes=3 + seed % 3)
    entries = search_pairs(LINEAR, X, labels, costs, Budget())
    assert len(entries) == len(costs)
    assert [f.errors for f in entries] == sorted((f.errors for f in entries), reverse=True)
    for size, found in enumerate(entries):
        planes, default = found.solution
        assert len(planes) <= size
        assert (
            found.lower_bound <= found.errors == recount(LINEAR, X, labels, costs, planes, default)
        )
        for i in range(len(planes)):
            fewer = planes[:i] + planes[i + 1 :]
            assert recount(LINEAR, X, labels, costs, fewer, default) > found.errors


def test_classes_in_a_row_are_peeled_off_and_proved():
    labels = np.repeat([4, 0, 5, 2, 1], 6)
    X = np.arange(30.0)[:, None]
    entries = search_pairs(LINEAR, X, labels, np.ones(6, np.int64), Budget())
    assert [(f.errors, f.lower_bound) for f in entries] == [(e, e) for e in (24, 18, 12, 6, 0, 0)]


@pytest.mark.parametrize("classes", [1, 2])
def test_one_row(classes):
    entries = search_pairs(
        LINEAR, np.ones((1, 2)), np.array([classes - 1]), ONES[:classes], Budget()
    )
    assert [(f.solution, f.errors) for f in entries] == [(((), classes - 1), 0)] * 2


def test_scale_and_shift_change_nothing():
    X, labels, costs = awkward_rows(5, 40, 5)
    versions = (X, X * 2.0**30, X * 2.0**-30, X * 2.0**-400, X + 1e9, np.asfortranarray(X))
    found = [search_pairs(LINEAR, rows, labels, costs, Budget())[1] for rows in versions]
    assert len({(f.errors, f.lower_bound, f.solution.planes[0][:3]) for f in found}) == 1


@pytest.mark.parametrize("values", [(1.7e9, 1.7e9 + 1), (0, 1e-9)])
def test_close_values_are_separated(values):
    X = np.array(values)[:, None]
    assert search_pairs(LINEAR, X, np.array([1, 0]), ONES, Budget())[1].errors == 0


def test_an_overflow_is_refused():
    with pytest.raises(InputError, match="not finite"):
        search_pairs(LINEAR, np.array([[1e308], [1.7e308]]), np.array([1, 0]), ONES, Budget())


def test_known_optima_are_reached_and_proved(shared):
    optima = json.loads((shared / "reference" / "optima.json").read_text())["pair_hyperplanes"]
    for name, optimum in optima.items():
        X, y = load(shared / "data", name)
        labels = np.unique(y, return_inverse=True)[1]
        found = search_pairs(LINEAR, X, labels, ONES, Budget(5e9))[1]
        assert (found.errors, found.lower_bound) == (optimum, optimum), name


@pytest.mark.parametrize("kernel", KERNELS[:4], ids=lambda kernel: type(kernel).__name__)
@pytest.mark.parametrize("slice_work", [1, 300, 10**8])
def test_squares_for_distant_workers_cover_every_pair(kernel, slice_work):
    for seed in range(12):
        rows, labels, costs = awkward_rows(seed, 2 + 2 * seed, 1 + seed % 4)
        optimum = fewest_pair_errors(kernel.gram(rows, rows), labels, costs)
        workers = Threads(1, Pace(4, slice_work, remote=True))
        found = search_pairs(kernel, rows, labels, costs, Budget(workers=workers))[1]
        assert found.errors == found.lower_bound == optimum
        assert found.errors == recount(kernel, rows, labels, costs, *found.solution)
        stopped = search_pairs(kernel, rows, labels, costs, Budget(3e5, workers=workers))[1]
        assert stopped.lower_bound <= optimum <= stopped.errors
