"""The bounds fail no more often than delta, and the same test sees a broken ledger."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import provefit
from provefit._certify.trial import Trial
from provefit._fit import design_stage
from provefit._learners.design import Proposal
from provefit._rules.branches import Fork, Leaf, Tree
from provefit._rules.rule import Rule
from tests.guarantee.worlds import DELTA, bands, failures, noise, samples, too_often
from tests.samples import AUTOMATIC, FIXED, MAKERS, QUICK, each

HASTY = {"effort": 0.002}
SPHERE_VARIANTS = {
    f"{centers}-{radii}": partial(
        provefit.SphereClassifier, 2, centers=centers, radii=radii, **QUICK
    )
    for centers in ("search", "design")
    for radii in ("own", "shared", 0.7)
}


@each(MAKERS)
@pytest.mark.parametrize(
    ("world", "n", "sort"),
    [(noise(), 6, False), (noise(), 25, True), (bands(), 80, True), (noise(500, 200), 20, False)],
    ids=["six-rows", "sorted-noise", "sorted-signal", "useless-columns"],
)
def test_bound_holds(make, world, n, sort):
    assert not too_often(failures(partial(make, **HASTY), world, n, 25, sort))


@each(SPHERE_VARIANTS)
def test_bound_holds_for_each_sphere_variant(make):
    assert not too_often(failures(make, noise(5), 30, 40))


def test_bound_of_a_black_box_holds_and_is_nearly_exact():
    make = partial(provefit.CertifiedClassifier, KNeighborsClassifier(1))
    failed = list(failures(make, bands(), 200, 150, sort=True))
    assert not too_often(failed)
    assert np.mean(failed) > DELTA / 3


@pytest.mark.parametrize("shares", [(1, 1), (1, 1, 1)], ids=["two-classes", "three-classes"])
def test_all_rows_of_the_frontier_hold_at_once(shares):
    world = bands(shares)

    def any_row_fails(X, y):
        fitted = AUTOMATIC["auto"](delta=DELTA, **HASTY).fit(X, y)
        models = [fitted.select(row) for row in fitted.frontier_.index]
        return any(model.certificate_.bound < world.error(model) for model in models)

    assert not too_often(any_row_fails(X, y) for X, y in samples(world, 90, 25))


@each(FIXED | {"auto": AUTOMATIC["auto"]})
def test_class_bounds_hold_under_case_control_sampling(make):
    world, rng = bands((20, 1)), np.random.default_rng(0)

    def any_class_fails():
        model = make(delta=DELTA, class_weight="balanced", **HASTY).fit(
            *world.case_control(40, rng)
        )
        return any(list(model.certificate_.class_bounds.values()) < world.class_errors(model))

    assert not too_often(any_class_fails() for _ in range(25))


def twins(X, y):
    return np.repeat(X, 8, axis=0), np.repeat(y, 8), np.repeat(np.arange(len(y)), 8)


@pytest.mark.parametrize("grouped", [True, False])
def test_repeated_rows_void_the_bound_unless_they_are_grouped(grouped):
    def fails(X, y, groups):
        model = provefit.CertifiedClassifier(KNeighborsClassifier(1), delta=DELTA, independent=True)
        return model.fit(X, y, groups if grouped else None).certificate_.bound < 0.5

    assert too_often(fails(*twins(X, y)) for X, y in samples(noise(), 30, 30)) != grouped


@each({name: MAKERS[name] for name in ("spheres", "tree", "auto")})
def test_bound_holds_with_groups(make):
    fitted = (make(delta=DELTA, **HASTY).fit(*twins(X, y)) for X, y in samples(noise(), 20, 25))
    assert not too_often(model.certificate_.bound < 0.5 for model in fitted)


def drop_from_ledger(monkeypatch, name):
    honest = Trial.issue

    def issue(self, predicted, used_rows, price, *threshold):
        choices, description = (
            {key: cost for key, cost in costs.items() if key != name}
            for costs in (price.choices, price.description)
        )
        cheaper = replace(price, choices=choices, description=description)
        return honest(self, predicted, used_rows, cheaper, *threshold)

    monkeypatch.setattr(Trial, "issue", issue)


def stumps_on_useless_columns(_):
    return failures(partial(provefit.TreeClassifier, 2, **QUICK), noise(500), 40, 30)


def positives_as_given_centres(_):
    for X, y in samples(noise(), 60, 30):
        model = provefit.SphereClassifier(centers=X[y == 1], radii=0.0, inside=1, delta=DELTA)
        yield model.fit(X, y).certificate_.bound < 0.5


def many_proposals(monkeypatch):
    def propose(source, brief, budget):
        features = brief.features(source.take(2))
        trees = (Tree((Fork(j, 0.0, 2), Leaf(0), Leaf(1))) for j in range(40))
        return [Proposal(Rule(features, tree), 1) for tree in trees]

    monkeypatch.setattr(design_stage, "propose", propose)
    return failures(partial(AUTOMATIC["auto-tree"], **HASTY), noise(40), 40, 30)


@pytest.mark.parametrize(
    ("experiment", "term"),
    [
        (stumps_on_useless_columns, "columns"),
        (positives_as_given_centres, "given centres that are rows"),
        (many_proposals, "choice among proposals"),
    ],
)
def test_simulation_catches_a_dropped_ledger_term(monkeypatch, experiment, term):
    assert not too_often(experiment(monkeypatch))
    drop_from_ledger(monkeypatch, term)
    assert too_often(experiment(monkeypatch))
