"""With the draw held fixed, scored rows change nothing that was learned on design rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

import provefit
from provefit._certify import trial
from provefit._store.rows import training_sample
from provefit._tables import as_table
from provefit._tables.sample import Draw, Sample
from tests.samples import AUTOMATIC, FIXED, QUICK, blobs, clinic, each

LEARNING = AUTOMATIC | {
    "weighted": lambda: AUTOMATIC["auto"](class_weight="balanced"),
    "sensitivity": lambda: AUTOMATIC["auto"](min_sensitivity=0.6, pos_label="ill"),
    "referral": lambda: AUTOMATIC["auto"](max_error=0.2),
    "scaled": lambda: provefit.SphereClassifier(1, **QUICK),
    "gamma": lambda: provefit.PairHyperplaneClassifier(kernel="rbf", gamma="scale", **QUICK),
    "box": FIXED["dyadic"],
    "preprocess": lambda: FIXED["tree"](preprocess=make_pipeline(SelectKBest(k=3), PCA(2))),
    "linear-on-design": lambda: FIXED["linear"](design_size=0.4),
}


def learned(estimator):
    """All that the estimator's models owe to design rows."""
    found = set()
    for model in estimator._on_offer.values():
        rule, route = model.rule, model.certificate.route
        found.add((route, model.certificate.design_rows, model.plan))
        if route == "design" and model.certificate.threshold is None:
            found.add((rule, model.claim, model.certificate.risks.planned))
        elif route != "design" and not getattr(model.plan[model.claim.option].searched, "cells", 0):
            extras = (getattr(rule.hypothesis, name, None) for name in ("kernel", "low", "high"))
            found.add((rule.features, *extras))
    return found


def with_other_scored_rows(monkeypatch, make, X, y):
    first = make().fit(X, y)
    design = max(model.certificate.design_rows for model in first._on_offer.values())
    scored = ~np.isin(np.arange(len(y)), design)
    assert 0 < len(design) < len(y)
    draw = training_sample(X, y).draw(0)
    monkeypatch.setattr(Draw, "of", lambda *_: draw)
    other_X, _ = clinic(len(y), seed=5)
    other_X = other_X.assign(age=other_X.age * 3, ward=other_X.ward.replace("south", "east"))
    X = pd.concat([X[~scored], other_X[scored]]).sort_index()
    return first, make().fit(X, y.mask(scored, np.where(other_X.smoker, "ill", "well")))


@each(LEARNING)
def test_scored_rows_change_nothing_learned(monkeypatch, make):
    layouts, honest = [], trial.lay_out

    def lay_out(rule, *about, **more):
        layouts.append((rule, honest(rule, *about, **more)))
        return layouts[-1][1]

    monkeypatch.setattr(trial, "lay_out", lay_out)
    first, second = with_other_scored_rows(monkeypatch, make, *clinic())
    assert learned(first) == learned(second)
    assert layouts[: len(layouts) // 2] == layouts[len(layouts) // 2 :]
    assert bool(layouts) == first._model.goal.has_targets
    assert first.certificate_.digest != second.certificate_.digest


def test_numeric_subgroups_are_cut_on_design_rows():
    X, y = clinic()
    make = FIXED["linear"](design_size=0.4)
    first = make.fit(X, y, subgroups=X.age).subgroup_table_.group.tolist()
    design = X.index.isin(make.certificate_.design_rows)
    other = make.fit(
        X, y, subgroups=X.age.where(design, X.age.sample(frac=1, random_state=0).to_numpy())
    )
    assert other.subgroup_table_.group.tolist() == first


def test_design_centres_are_design_rows_and_are_not_charged_as_anchors():
    model = provefit.SphereClassifier(2, centers="design", **QUICK).fit(*blobs(80))
    spheres, certificate = model._model.rule.hypothesis.spheres, model.certificate_
    assert {sphere.row for sphere in spheres} <= set(certificate.design_rows)
    assert set(certificate.anchor_rows) == {sphere.border for sphere in spheres} != set()


def test_each_row_has_one_role():
    certificate = provefit.SphereClassifier(2, **QUICK).fit(*blobs(80)).certificate_
    design, anchors = set(certificate.design_rows), set(certificate.anchor_rows)
    assert not design & anchors
    assert len(design) + len(anchors) + certificate.scored == 80


@pytest.mark.parametrize("units", [0, 3])
def test_roles_go_to_whole_groups(units):
    groups = np.array([0, 1, 0, 2, 3, 3, 1, 4, 4, 4, 5])
    draw = Sample(as_table(groups[:, None] % 3), groups % 2, (0, 1), groups).draw(0)
    design, others = draw.design_rows(units), draw.other_rows(units)
    assert sorted(design) == np.flatnonzero(np.isin(groups, groups[design])).tolist()
    assert sorted([*set(groups[design]), *groups[others]]) == list(range(6))
    assert len(others) == 6 - units


def test_with_groups_a_given_centre_may_not_be_a_row_even_after_filling():
    X, y = blobs(40)
    centre, X[5, 1] = X[[5]].copy(), np.nan
    model = provefit.SphereClassifier(centers=centre)
    with pytest.raises(provefit.InputError, match="may not equal rows"):
        model.fit(X, y, groups=np.arange(40) // 2)
    assert model.set_params(centers=centre + 1).fit(X, y, np.arange(40) // 2).size_ <= 1
