import math
from itertools import combinations, permutations, product
from math import comb

import mpmath
import numpy as np
import pytest

from provefit import bounds


def assert_log_of(value, count):
    with mpmath.workdps(40):
        assert mpmath.log(count) <= value <= mpmath.log(count) * (1 + 1e-11)


@pytest.mark.parametrize(("N", "d"), list(product([1, 2, 3, 6, 7, 200, 10**7], [0, 1, 3, 30, 150])))
def test_growth_functions_match_integer_arithmetic(N, d):
    assert_log_of(bounds.log_growth_halfspaces(N, d), 2 * sum(comb(N - 1, i) for i in range(d + 1)))
    assert_log_of(bounds.log_growth_sauer(N, d), sum(comb(N, i) for i in range(d + 1)))
    assert_log_of(bounds.log_growth_sauer(N, d, polynomial=True), N**d + 1)
    for leaves in (1, 2, 9):
        shapes = [comb(2 * s, s) // (s + 1) for s in range(leaves)]
        trees = 2 + sum(shapes[s] * (2 * d) ** s * comb(N - 1, s) for s in range(1, leaves))
        assert_log_of(bounds.log_growth_trees(N, d, leaves), trees)
    if N <= 200:
        stumps = 2 + sum(min(2 * d, comb(N, j)) for j in range(1, N))
        assert_log_of(bounds.log_growth_stumps(N, d), stumps)


@pytest.mark.parametrize(("N", "q"), [(1, 1), (5, 5), (200, 3), (10**7, 500)])
def test_sphere_counts_match_integer_arithmetic(N, q):
    table = {
        "own": (N ** (2 * q), comb(N, q) * N**q, (N + 1) ** q),
        "shared": (comb(N, q) * (N - q + 1), comb(N, q) * (N - q + 1), N + 1),
        "given": (N**q, comb(N, q), 1),
    }
    for radii, (published, sharp, fixed) in table.items():
        assert_log_of(bounds.log_shatter_spheres(N, q, radii=radii), published)
        assert_log_of(bounds.log_shatter_spheres(N, q, radii=radii, sharp=True), sharp)
        assert_log_of(bounds.log_shatter_spheres(N, q, radii=radii, centers="fixed"), fixed)


@pytest.mark.parametrize("radii", ["own", "shared", "given"])
@pytest.mark.parametrize("sharp", [False, True])
def test_no_spheres_and_more_spheres_than_points(radii, sharp):
    assert bounds.log_shatter_spheres(4, 0, radii=radii, sharp=sharp) == 0
    assert 4 * math.log(2) <= bounds.log_shatter_spheres(4, 9, radii=radii, sharp=sharp) < 99


@pytest.mark.parametrize("N", [1, 2, 3, 9])
def test_counts_cover_the_labellings_of_real_points(N):
    X = np.random.default_rng(N).normal(size=(N, 3))

    def cuts(directions):
        sides = {tuple(X @ w >= t) for w in directions for t in X @ w}
        return len(sides | {(False,) * N, (True,) * N})

    pairs = cuts([a - b for a, b in permutations(X, 2)])
    assert math.log(pairs) <= bounds.log_shatter_pairs(N, sharp=True) <= bounds.log_shatter_pairs(N)
    assert math.log(cuts([*np.eye(3), *-np.eye(3)])) <= bounds.log_growth_stumps(N, 3)
    gaps = np.linalg.norm(X[:, None] - X, axis=2)
    shared = {tuple(np.minimum(a, b) <= r) for a, b in combinations(gaps, 2) for r in gaps.flat}
    assert len(shared) <= math.exp(bounds.log_shatter_spheres(N, 2, radii="shared"))
