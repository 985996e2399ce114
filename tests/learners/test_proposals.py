import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._base.workers import Threads
from provefit._rules.branches import Fork
from provefit._rules.steps import Prototypes
from tests.learners.bench import blobs, learn, noisy_plane
from tests.samples import plain_draw

pytestmark = pytest.mark.filterwarnings("error")


def test_scored_rows_and_threads_change_nothing():
    X, y = noisy_plane(240, 3)
    draw = plain_draw(y, None)
    first = learn(X, y, draw=draw)
    X[first.scored], y[first.scored] = 1e6, 1 - y[first.scored]
    second = learn(X, y, draw=draw, budget=Budget(40e9, workers=Threads(2)))
    assert (first.proposals, first.taken) == (second.proposals, second.taken)


def test_a_stopped_run_replays():
    X, y = noisy_plane(200, 3)
    budget = Budget(seconds=0.05)
    first = learn(X, y, budget=budget)
    assert learn(X, y, budget=Budget(replayed=budget.trace())).proposals == first.proposals


def test_one_favourite_and_a_ladder_in_every_family():
    result = learn(*noisy_plane(300, 6))
    weights = [weight for _, weight, _ in result.proposals]
    assert len(weights) <= 30
    assert max(weights) > sum(weights) / 3
    assert result.error(result.favourite) < 0.12
    sizes = {(rule.family, rule.size) for rule, *_ in result.proposals}
    assert sizes >= {("tree", 1), ("tree", 2), ("linear", 1), ("linear", 2)}


def test_an_easy_problem_takes_fewer_rows_than_a_hard_one():
    X = np.random.default_rng(0).uniform(size=(700, 2))
    easy = learn(X + 2 * (X[:, :1] > 0.5), X[:, 0] > 0.5, families=("tree",))
    hard = learn(X, (5 * X).astype(int).sum(axis=1) % 2, families=("tree",))
    assert easy.taken <= 0.35 * len(X) < 0.45 * len(X) <= hard.taken


@pytest.mark.parametrize("max_size", [1, 3])
def test_max_size_holds_for_every_rule(max_size):
    result = learn(*noisy_plane(100, 6), max_size=max_size, one_weight_per_column=False)
    assert max(rule.size for rule, *_ in result.proposals) == max_size


def test_a_plain_linear_rule_is_in_the_users_units():
    X, y = noisy_plane(140, 2, noise=0.1)
    result = learn(X * [1, 1000] + [5, 0], y, families=("linear",), max_size=2)
    rule = result.favourite
    [(first, second)] = rule.hypothesis.weights
    assert not rule.features.steps
    assert first / second == pytest.approx(1000, rel=0.3)


def test_without_prototypes_a_polynomial_finds_a_product():
    X = np.random.default_rng(0).normal(size=(400, 14))
    y = X[:, 2] * X[:, 9] > 0
    result = learn(X, y, families=("linear",), prototypes=False, design_size=250)
    assert result.error(result.favourite) < 0.15
    steps = [step for rule, *_ in result.proposals for step in rule.features.steps]
    assert not any(isinstance(step, Prototypes) for step in steps)


def test_trees_keep_their_depth_and_use_short_thresholds():
    X = np.random.default_rng(0).integers(10, size=(300, 3))
    result = learn(X, (X[:, 0] > 3) & (X[:, 2] <= 6), families=("tree",), max_depth=2)
    assert max(rule.size for rule, *_ in result.proposals) <= 4
    forks = [node for node in result.favourite.hypothesis.nodes if isinstance(node, Fork)]
    assert {(fork.feature, fork.threshold, fork.row) for fork in forks} == {
        (0, 3.5, None),
        (2, 6.5, None),
    }


@pytest.mark.parametrize("inside", [0, 1])
def test_spheres_are_a_union_around_design_rows(inside):
    X, y = noisy_plane(120, 3)
    result = learn(X, y, families=("spheres",), inside=inside)
    assert result.error(result.favourite) < 0.25
    for rule, *_ in result.proposals:
        assert rule.hypothesis.default == 1 - inside
        for sphere in rule.hypothesis.spheres:
            assert sphere.label == inside
            assert sphere.row not in result.scored
            assert rule.by_hand or sphere.centre == tuple(X[sphere.row])


@pytest.mark.parametrize("family", ["spheres", "linear", "tree"])
def test_each_family_learns_five_classes(family):
    result = learn(*blobs(300, 5), families=(family,), design_size=150)
    assert result.error(result.favourite) < 0.1


def rare_positives():
    rng = np.random.default_rng(0)
    y = (rng.random(3000) < 0.1).astype(np.int64)
    return rng.normal(size=(3000, 2)) + 1.2 * y[:, None], y


def test_class_weights_move_errors_off_the_rare_class():
    settings = {"design_size": 300, "max_size": 4}
    plain = learn(*rare_positives(), **settings)
    weighted = learn(*rare_positives(), class_weights=lambda _: (1.0, 9.0), **settings)
    assert (
        weighted.class_error(weighted.favourite, 1) < 0.35 < plain.class_error(plain.favourite, 1)
    )
