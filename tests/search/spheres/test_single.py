import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._rules.geometry.metrics import Euclidean, Manhattan
from provefit._search.spheres import scene as scene_module
from provefit._search.spheres import search_union
from provefit._search.spheres.scene import Scene
from provefit._search.spheres.single import Products, leading_bits, threshold_floors
from tests.search.spheres import brute

DISTORTIONS = {
    "plain": lambda rows: rows,
    "ties": np.round,
    "near ties": lambda rows: np.round(rows) + 1e-8 * rows,
    "offset": lambda rows: rows + 1e9,
    "large": lambda rows: rows * 2.0**30,
    "huge": lambda rows: rows * 1e149,
    "small": lambda rows: rows * 2.0**-30,
    "underflowing": lambda rows: rows * 1e-162,
    "two far clusters": lambda rows: rows + 1e4 * (np.arange(len(rows)) % 2)[:, None],
    "outlier": lambda rows: np.vstack([rows[1:], rows[:1] * 1e22]),
    "all equal": np.zeros_like,
}


@pytest.mark.parametrize("distortion", DISTORTIONS)
@pytest.mark.parametrize("given", [False, True])
def test_one_ball_equals_brute_force(distortion, given, monkeypatch):
    monkeypatch.setattr(scene_module, "SLICE_WORK", 1)  # many blocks, and the matrix product
    rows, labels = brute.noisy_blobs(200, 5)
    rows, inside, costs = DISTORTIONS[distortion](rows), labels == 1, (3, 2)
    distances = Euclidean().distances(rows[inside], rows)
    radii = distances[:, 7].copy() if given else "own"
    case = Euclidean(), rows[inside], rows, inside, costs, radii
    entries = search_union(*case, 1, Budget(work=1), every_size=False)
    brute.check_unions(entries, *case)
    if given:
        each = brute.union_errors(distances <= radii[:, None], inside, costs)
    else:
        each = brute.best_single(distances, inside, costs)
    assert entries[1].errors == entries[1].lower_bound == min(each.min(), entries[0].errors)


@pytest.mark.parametrize("distortion", sorted(set(DISTORTIONS) - {"underflowing", "all equal"}))
@pytest.mark.parametrize("width", [1, 6, 300])
def test_product_errs_only_toward_fewer_errors(distortion, width):
    rows, labels = brute.noisy_blobs(120, width)
    rows, inside = DISTORTIONS[distortion](rows), labels == 1
    products = Products.of(Scene(Euclidean(), rows, rows), inside, Budget())
    scores = products.scores(rows, np.empty((120, 120), np.float32))
    distances = Euclidean().distances(rows, rows)
    squares = np.square(distances * products.scale)
    assert np.where(inside, scores < squares, scores > squares).all()
    floors = threshold_floors(scores.view(np.int32), inside, (1, 2))
    assert (floors <= brute.best_single(distances, inside, (1, 2))).all()


def test_histogram_floors_hold_for_any_distances():
    rng = np.random.default_rng(0)
    inside = rng.random(90) < 0.4
    odd = rng.choice([-3.0, -0.0, 0.0, 1e-320, 1.0, 1 + 1e-12, 1e300], (40, 90))
    for distances in (odd, rng.normal(size=(40, 90)), rng.lognormal(0, 20, (40, 90))):
        floors = threshold_floors(leading_bits(distances), inside, (2, 3))
        assert (floors <= brute.best_single(distances, inside, (2, 3))).all()


def test_histogram_floors_rule_out_most_centres():
    rows, labels = brute.noisy_blobs(400, 5)
    distances, inside = Manhattan().distances(rows, rows), labels == 1
    floors = threshold_floors(leading_bits(distances), inside, (1, 1))
    assert np.mean(floors < brute.best_single(distances, inside, (1, 1)).min()) < 0.1
