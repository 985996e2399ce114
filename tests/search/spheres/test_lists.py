import pytest

from provefit._geometry.metrics import Euclidean
from provefit._search.budget import Budget
from provefit._search.spheres import search_list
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
