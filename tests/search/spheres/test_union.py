import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._rules.geometry.metrics import Euclidean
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


@pytest.mark.parametrize("kind", ["own", "shared", "given"])
@pytest.mark.parametrize("size", [1, 3])
def test_every_metric(kind, size):
    points, labels, costs = brute.small_case(5, 14)
    for metric, rows in brute.every_metric(points - 1):
        distances = metric.distances(rows, rows)
        radii = distances[:, 3].copy() if kind == "given" else kind
        case = metric, rows, rows, labels == 1, tuple(costs), radii
        entries = search_union(*case, size, Budget(), every_size=True)
        brute.check_unions(entries, *case)
        optima = brute.union_optima(distances, *case[3:], size)
        assert [(found.errors, found.lower_bound) for found in entries] == [(e, e) for e in optima]


@pytest.mark.parametrize("radii", ["own", "shared"])
def test_scaling_by_a_power_of_two_changes_only_the_radii(radii):
    rows, labels = brute.noisy_blobs(80, 3)
    results = []
    for scale in (1, 2.0**30, 2.0**-30):
        case = Euclidean(), scale * rows, scale * rows, labels == 1, (1, 1), radii
        balls = search_union(*case, 3, Budget(), every_size=False)[-1].solution
        results.append([ball._replace(radius=ball.radius / scale) for ball in balls])
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("radii", ["own", "shared"])
@pytest.mark.parametrize("size", [0, 1, 5])
@pytest.mark.parametrize(("n_centres", "n_inside"), [(0, 2), (2, 0), (1, 4), (2, 4)])
def test_no_centres_or_one_class(radii, size, n_centres, n_inside):
    rows, inside = np.arange(4.0)[:, None], np.arange(4) < n_inside
    case = Euclidean(), rows[:n_centres], rows, inside, (1, 1), radii
    entries = search_union(*case, size, Budget(), every_size=False)
    assert len(entries) == size + 1
    assert entries[-1].errors == entries[-1].lower_bound == (0 if n_centres and size else n_inside)


@pytest.mark.parametrize(
    ("name", "label", "optima"),
    [
        ("wdbc", "benign", [50, 36, 28, 25]),
        ("wdbc", "malignant", [49, 30, 28, 26, 24]),
        ("wisconsin", "benign", [16, 15, 14, 13, 12]),
        ("ionosphere", "g", [82, 40, 12, 10, 6]),
        ("sonar", "M", [65, 51, 38, 32]),
        ("haberman", "2", [68, 64, 62, 60, 57]),
        ("pima", "1", [233, 208]),
        ("banknote", "1", [304, 152, 95]),
    ],
)
def test_known_optima(shared, name, label, optima):
    table = np.loadtxt(shared / "data" / f"{name}.csv", str, delimiter=",", skiprows=1)
    rows, inside = table[:, :-1].astype(float), table[:, -1] == label
    case = Euclidean(), rows[inside], rows, inside, (1, 1), "own"
    entries = search_union(*case, len(optima), Budget(), every_size=True)
    brute.check_unions(entries, *case)
    assert [(found.errors, found.lower_bound) for found in entries[1:]] == [(e, e) for e in optima]
