import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.spheres import search_list
from provefit._search.spheres.labelled import ListEditor
from tests.search.spheres import brute


@pytest.mark.parametrize("radii", ["own", "shared", 1.0])
def test_lists_equal_brute_force(radii):
    for seed in range(24):
        size = 1 + seed % 3
        rows, labels, costs = brute.small_case(seed, 10 if size < 3 else 7, 3 + seed % 2)
        given = rows[:3] + 0.5 if seed % 4 == 0 or size == 3 else None
        centres = rows if given is None else given
        entries = search_list(
            Euclidean(), rows, labels, costs, radii, size, Budget(), centres=given
        )
        brute.check_lists(entries, Euclidean(), centres, rows, labels, costs, radii)
        optima = brute.list_optima(Euclidean().distances(centres, rows), labels, costs, radii, size)
        assert [found.errors for found in entries] == optima
        assert [found.lower_bound for found in entries] == optima


@pytest.mark.parametrize("radii", ["own", "shared", 1.0])
def test_enumeration_without_local_search_finds_the_optimum(radii, monkeypatch):
    monkeypatch.setattr(ListEditor, "_descend", lambda *_: None)
    for seed in range(20):
        rows, labels, costs = brute.small_case(seed, 9, 3 + seed % 2)
        centres, size = rows[:4], 3 if radii != "own" or seed < 2 else 2
        distances = Euclidean().distances(centres, rows)
        optima = brute.list_optima(distances, labels, costs, radii, size)
        found = search_list(
            Euclidean(), rows, labels, costs, radii, size, Budget(), centres=centres
        )
        assert found[-1].errors == found[-1].lower_bound == optima[-1]


def test_every_metric():
    points, labels, costs = brute.small_case(5, 7, 3)
    for metric, rows in brute.every_metric(points - 1):
        entries = search_list(metric, rows, labels, costs, "shared", 2, Budget())
        brute.check_lists(entries, metric, rows, rows, labels, costs, "shared")
        optima = brute.list_optima(metric.distances(rows, rows), labels, costs, "shared", 2)
        assert [found.errors for found in entries] == optima


@pytest.mark.parametrize("radii", ["own", "shared", 3.0])
def test_long_lists_keep_to_a_small_budget(radii):
    rows, labels = brute.noisy_blobs(1500, 12, n_classes=4)
    costs, budget = np.ones(4, int), Budget(2e8)
    entries = search_list(Euclidean(), rows, labels, costs, radii, 32, budget)
    brute.check_lists(entries, Euclidean(), rows, rows, labels, costs, radii)
    assert budget.trace().work < 2.5e8
    assert entries[-1].errors < 0.8 * entries[0].errors
