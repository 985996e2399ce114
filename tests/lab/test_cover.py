from itertools import combinations, product

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from provefit import InputError, lab


def errors(distances, y, centres, radii):
    covered = (distances[list(centres)] <= np.reshape(radii, (-1, 1))).any(axis=0)
    return np.count_nonzero(covered != y)


def fewest(distances, y, pool, q, choices):
    subsets = (s for size in range(q + 1) for s in combinations(pool, size))
    return min(errors(distances, y, s, radii) for s in subsets for radii in choices(s))


@pytest.mark.parametrize("seed", range(12))
def test_the_four_problems_equal_brute_force_on_any_matrix(seed):
    rng, q, values = np.random.default_rng(seed), 1 + seed % 3, range(5)
    distances, y = rng.integers(0, 5, (8, 8)), rng.random(8) < 0.5
    positives, given, fixed = np.flatnonzero(y), rng.integers(0, 4, 8), [5, 1, 2][:q]

    def own(centres):
        return product(values, repeat=len(centres))

    cases = [
        (lab.prize_collecting_cover(distances, y, q), positives, own),
        (lab.single_radius_cover(distances, y, q), positives, lambda _: values),
        (lab.fixed_radius_cover(distances, y, q, given), positives, lambda s: [given[list(s)]]),
        (lab.fixed_center_cover(distances, y, fixed), fixed, own),
    ]
    for cover, pool, choices in cases:
        assert cover.optimal
        assert len(cover.centers) <= q
        assert set(cover.centers) <= set(pool)
        assert cover.errors == errors(distances, y, cover.centers, cover.radii)
        assert cover.errors == fewest(distances, y, pool, q, choices)


def test_nothing_to_cover():
    assert lab.prize_collecting_cover(np.ones((3, 3)), [0, 0, 0], 2) == lab.Cover((), (), 0, 0)


@pytest.mark.parametrize("via", ["pc-cc", "srcc", "frcc"])
@pytest.mark.parametrize("k", [1, 2, 3, 9])
def test_k_center_equals_brute_force_on_graphs_with_ties(k, via):
    distances = shortest_path(np.random.default_rng(k).integers(1, 12, (9, 9)), directed=False)
    centres, radius = lab.k_center(distances, k, via=via)
    assert len(centres) <= k
    assert radius == distances[list(centres)].min(axis=0).max()
    assert radius == min(distances[list(s)].min(axis=0).max() for s in combinations(range(9), k))


def test_k_center_on_a_metric_that_no_euclidean_space_holds():
    square = [[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]]
    assert [lab.k_center(square, k)[1] for k in (1, 2, 4)] == [2, 1, 0]


def test_the_reduction_agrees_with_brute_force():
    assert [row["agree"] for row in lab.reduction(8, 3)["radii"]] == [True] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lab.prize_collecting_cover(np.ones((2, 3)), [0, 1], 1), "square"),
        (lambda: lab.prize_collecting_cover(-np.ones((2, 2)), [0, 1], 1), "negative"),
        (lambda: lab.single_radius_cover(np.ones((2, 2)), ["a", "b"], 1), "only 0 and 1"),
        (lambda: lab.fixed_radius_cover(np.ones((2, 2)), [0, 1], 1, [1, 2, 3]), "radii"),
        (lambda: lab.fixed_center_cover(np.ones((2, 2)), [0, 1], [2]), "centers"),
        (lambda: lab.k_center(np.ones((2, 2)), 1), "diagonal"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
