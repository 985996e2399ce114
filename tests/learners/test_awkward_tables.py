import numpy as np
import pytest

from provefit._base.budget import Budget
from tests.learners.bench import ALL, blobs, learn, noisy_plane

pytestmark = pytest.mark.filterwarnings("error")
FAMILIES = [ALL, ("spheres",), ("linear",), ("tree",)]


@pytest.mark.parametrize("families", FAMILIES)
@pytest.mark.parametrize("size", [1, 2, 3, 5])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_tiny_designs(families, size, n_classes):
    result = learn(*blobs(40, n_classes), families=families, design_size=size)
    assert result.taken == size
    assert any(rule.constant for rule, *_ in result.proposals)


@pytest.mark.parametrize("families", FAMILIES)
def test_constant_columns_leave_the_commonest_class(families):
    result = learn(np.ones((60, 3)), np.arange(60) % 10 > 0, families=families)
    [(rule, *_)] = result.proposals
    assert rule.decide(result.table).labels.all()


@pytest.mark.parametrize("families", FAMILIES)
def test_values_that_float32_cannot_tell_apart(families):
    y = np.arange(80) % 2
    result = learn(np.column_stack([1e8 + y, np.zeros(80)]), y, families=families)
    assert result.error(result.favourite) == 0


@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1e149])
def test_extreme_scales(scale):
    X, y = noisy_plane(100, 3)
    result = learn(X * scale, y)
    assert result.error(result.favourite) < 0.25
    assert max(result.error(rule) for rule, *_ in result.proposals) < 0.7


def test_random_tables_of_ties_outliers_and_conflicts():
    rng = np.random.default_rng(0)
    values = np.array([0, 1, 1, -3, 1e8, 1e8 + 1, 5e-324, 1e-160, 1e150, -1e150, np.nan])
    for seed in range(40):
        n_rows, n_classes = rng.integers(2, 30), int(rng.integers(2, 5))
        X = rng.choice(rng.choice(values, 3), size=(n_rows, rng.integers(1, 4)))
        y = rng.integers(n_classes, size=n_rows)
        assert learn(X, y, n_classes=n_classes, seed=seed, max_size=1 + seed % 5).proposals


def test_classes_absent_from_the_design_are_never_predicted():
    X, y = blobs(100, 2)
    result = learn(X, 1 + 2 * y, n_classes=5)
    for rule, *_ in result.proposals:
        assert set(rule.decide(result.table).labels) <= {1, 3}
    assert result.error(result.favourite) < 0.1


def test_more_classes_than_newtons_method_affords():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 30
    X = 2 * rng.normal(size=(30, 40))[y] + rng.normal(size=(300, 40))
    result = learn(X, y, families=("linear",), prototypes=False, max_size=4, design_size=200)
    assert result.error(result.favourite) < 0.05


def test_hundreds_of_useless_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 502))
    y = X[:, 7] ** 2 + X[:, 400] ** 2 < 1.4
    result = learn(X, y, design_size=300, budget=Budget(2e9))
    assert result.error(result.favourite) < 0.1


def test_far_more_columns_than_rows():
    result = learn(*noisy_plane(200, 2500), families=("linear",), prototypes=False, max_size=2)
    assert result.error(result.favourite) < 0.2


@pytest.mark.parametrize("families", FAMILIES)
def test_no_budget_still_gives_a_sensible_rule(families):
    result = learn(*noisy_plane(400, 2), families=families, budget=Budget(0))
    assert result.error(result.favourite) < 0.4


@pytest.mark.parametrize("n_groups", [2, 3, 12])
def test_groups_of_very_different_sizes(n_groups):
    X, y = noisy_plane(400, 2)
    groups = np.minimum(np.arange(400) // 7, n_groups - 1)
    result = learn(X, y, groups, budget=Budget(1e8))
    assert len(result.scored) == n_groups - result.taken
