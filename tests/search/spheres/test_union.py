import numpy as np
import pytest

from provefit._geometry.metrics import Euclidean
from provefit._search.budget import Budget
from provefit._search.spheres import search_radii, search_union
from tests.search.spheres import brute


def _radii(kind, seed, rows, count):
    if kind != "given":
        return kind
    return np.random.default_rng(seed).choice(Euclidean().distances(rows, rows).ravel(), count) / 2


@pytest.mark.parametrize("kind", ["own", "shared", "given"])
@pytest.mark.parametrize("every_size", [False, True])
def test_unions_equal_brute_force(kind, every_size):
    for seed in range(40):
        rows, labels, costs = brute.small_case(seed, 14)
        inside, size = labels == 1, 1 + seed % 5
        centres = rows[inside] if seed % 3 else rows[:6] + 0.5
        radii = _radii(kind, seed, rows, len(centres))
        case = Euclidean(), centres, rows, inside, tuple(costs), radii
        entries = search_union(*case, size, Budget(), every_size=every_size)
        optima = brute.union_optima(Euclidean().distances(centres, rows), *case[3:], size)
        brute.check_unions(entries, *case)
        assert all(f.lower_bound <= best for f, best in zip(entries, optima, strict=True))
        for q in range(size + 1) if every_size else [size]:
            assert entries[q].errors == entries[q].lower_bound == optima[q]


@pytest.mark.parametrize("radii", ["own", "shared"])
def test_fixed_centres_equal_brute_force(radii):
    for seed in range(40):
        rows, labels, costs = brute.small_case(seed, 14)
        inside, centres = labels == 1, brute.small_case(seed, 20)[0][-1 - seed % 6 :]
        found = search_radii(Euclidean(), centres, rows, inside, tuple(costs), radii, Budget())
        distances = Euclidean().distances(centres, rows)
        if radii == "shared":
            assert len(found.solution) in (0, len(centres))
            distances = distances.min(axis=0, keepdims=True)
        best = brute.union_optima(distances, inside, costs, "own", len(centres))[-1]
        held = brute.memberships(Euclidean(), centres, rows, found.solution, radii)
        assert brute.union_errors(held.any(axis=0), inside, costs) == best
        assert found.errors == found.lower_bound == best
