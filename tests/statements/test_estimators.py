"""Risks, targets, subgroups and floors as a user meets them."""

import pickle
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import provefit
from provefit import CertificateWarning, InputError
from tests.samples import MAKERS, QUICK, blobs, each
from validity.worlds import islands, slope

X, Y, _, BY, _ = slope().at_random(900, np.random.default_rng(0))
POINTS, RISKS = slope().points, slope().chances[:, 1]


@cache
def card(**settings):
    return provefit.ScorecardClassifier(**QUICK, **settings).fit(X, Y, subgroups=BY)


def scored(model, n=900):
    certificate = model.certificate_
    return ~np.isin(np.arange(n), [*certificate.design_rows, *certificate.anchor_rows])


@each(MAKERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_every_family_has_bands_and_probabilities(make, classes):
    X, y = blobs(90, classes=classes, apart=2.0)
    model = make(effort=0.002).fit(X, y)
    rows, table, chances = scored(model, 90), model.risk_table_, model.predict_proba(X)
    bands, events = model.risk_band(X)[rows], y == 1 if classes == 2 else model.predict(X) != y
    assert table.rows.tolist() == np.bincount(bands, minlength=len(table)).tolist()
    assert table.events.tolist() == np.bincount(bands, events[rows], len(table)).tolist()
    assert not ((table.rate < table.lower) | (table.rate > table.upper)).any()
    assert np.allclose(chances.sum(axis=1), 1)
    assert (chances.argmax(axis=1) == model.predict(X)).all()


@pytest.mark.parametrize("settings", [{}, {"class_weight": "balanced"}, {"min_sensitivity": 0.95}])
def test_probabilities_are_true_risks_whatever_the_goal(settings):
    chances = card(**settings).predict_proba(POINTS)[:, 1]
    assert abs(chances.mean() - RISKS.mean()) < 0.04
    bands = pd.Series(chances - RISKS).groupby(card(**settings).risk_band(POINTS))
    assert bands.transform("mean").abs().mean() < 0.05


def test_risks_can_be_restated_at_a_prevalence():
    weights = np.column_stack([0.95 * (1 - RISKS) / (1 - RISKS).sum(), 0.05 * RISKS / RISKS.sum()])
    chances = card().predict_proba(POINTS, prevalence=0.05)[:, 1]
    assert chances @ weights.sum(axis=1) == pytest.approx(0.05, abs=0.01)
    table, bands = card().risk_table(prevalence=0.05), card().risk_band(POINTS)
    truth = np.bincount(bands, weights[:, 1]) / np.bincount(bands, weights.sum(axis=1))
    assert ((table.lower <= truth) & (truth <= table.upper)).all()


@pytest.mark.parametrize("family", ["scorecard", "rules", "tree", "linear", "spheres"])
@pytest.mark.parametrize("target", ["sensitivity", "specificity"])
def test_each_learned_family_meets_a_target(family, target):
    model = provefit.AutoClassifier([family], **QUICK, **{f"min_{target}": 0.85}).fit(X, Y)
    found = {name: getattr(model.certificate_, name)() for name in ("sensitivity", "specificity")}
    assert found.pop(target) >= 0.85
    assert found.popitem()[1] > 0.3
    assert provefit.verify(model, X, Y).ok


def test_the_threshold_is_the_strictest_that_the_target_allows():
    model = card(min_sensitivity=0.95)
    margins = np.sort(model.decision_function(X)[scored(model) & (Y == 1)])
    assert (margins < 0).sum() <= model.certificate_.threshold.allowed < (margins < 1).sum()


def test_referral_decides_the_rows_that_it_counted():
    model = card(max_error=0.12)
    decided, certificate = ~model.refers(X) & scored(model), model.certificate_
    assert (model.predict(X) != Y)[decided].mean() < certificate.decided_error == 0.12
    assert 0.2 < certificate.decided_share < decided.sum() / certificate.scored < 1
    assert not card().refers(X).any()
    assert card().certificate_.decided_share is None


def test_rows_are_ruled_out_and_in_by_their_own_targets():
    model = card(min_npv=0.85, min_ppv=0.8)
    decided, predicted = ~model.refers(X) & scored(model), model.predict(X)
    assert (Y[decided & (predicted == 0)] == 0).mean() > 0.85
    assert (Y[decided & (predicted == 1)] == 1).mean() > 0.8
    only_out = card(min_npv=0.85)
    assert only_out.refers(X)[only_out.predict(X) == 1].all()


def test_a_target_beyond_the_rows_says_what_it_takes():
    X, y = blobs(80, apart=9.0)
    with pytest.warns(CertificateWarning, match=r"error of 1%.*about [\d,]+ rows"):
        model = provefit.ScorecardClassifier(max_error=0.01, **QUICK).fit(X, y)
    assert model.refers(X).all()
    assert model.certificate_.decided_share == 0
    with pytest.warns(CertificateWarning, match=r"specificity of 99%.*at least \d+ scored rows"):
        provefit.ScorecardClassifier(min_specificity=0.99, **QUICK).fit(X, y)


def test_a_group_that_is_served_worse_is_pointed_out():
    rng = np.random.default_rng(0)
    site = pd.Series(rng.choice(["main", "annex", "van", None], 900, p=[0.75, 0.2, 0.03, 0.02]))
    y = np.where(site == "annex", 1 - Y, Y)
    model = provefit.ScorecardClassifier(**QUICK).fit(X, y, subgroups=site.rename("site"))
    table = model.subgroup_table_.set_index("group")
    assert table.index[table.worse].tolist() == ["annex"]
    assert set(table.index[table.too_small]) >= {"van", "missing"}
    rows = scored(model) & (site == "annex") & (y == 1)
    assert table.sensitivity["annex"] == pytest.approx(model.predict(X)[rows].mean())
    assert "site: annex clearly worse" in " ".join(model.describe().split())


@pytest.mark.parametrize(
    ("given", "cuts", "groups"),
    [
        ("age", {"age": [65, 50]}, ["under 50", "50 to under 65", "65 or more"]),
        ("age", None, ["0 to under 50", "50 to under 100"]),
        (["old"], None, ["no", "yes"]),
        (pd.cut(BY.age, [0, 60, 200]), None, ["(0, 60]", "(60, 200]"]),
        ("seen", {"seen": ["2020-02-20"]}, ["under 2020-02-20", "2020-02-20 or more"]),
    ],
)
def test_subgroups_come_in_many_forms(given, cuts, groups):
    age = BY.age.clip(1, 99).to_numpy()
    seen = pd.Timestamp("2020-01-01") + pd.to_timedelta(age, "D")
    frame = pd.DataFrame({"marker": X[:, 1], "age": age, "old": age > 60, "seen": seen})
    model = provefit.TreeClassifier(2, subgroup_cuts=cuts, **QUICK).fit(frame, Y, subgroups=given)
    assert model.subgroup_table_.group.tolist() == groups
    assert provefit.verify(model, frame, Y, subgroups=given, replay=True).ok


@pytest.mark.parametrize(
    "values",
    [
        [0.1, 0.12, 0.15, 0.17, 0.2, 0.22, 0.3, 0.4],
        [2e6] * 60 + [1, 2, 3, 4, 5, 6],
        [-1e308, 1e308, *(1e15 + np.arange(6))],
    ],
)
def test_a_round_grid_leaves_no_row_out(values):
    model = provefit.TreeClassifier(2, **QUICK).fit(X, Y, subgroups=np.resize(values, len(Y)))
    assert model.subgroup_table_.rows.sum() == model.certificate_.scored


@pytest.mark.parametrize(
    ("settings", "subgroups", "message"),
    [
        ({"max_error": 0.1, "min_sensitivity": 0.9}, None, "cannot be asked for together"),
        ({"max_error": 2}, None, "max_error"),
        ({"min_specificity": 0.9, "design_size": 0}, None, "min_specificity needs design rows"),
        ({}, BY[:5], "subgroups has 5 rows"),
        ({}, ["sex"], "no column 'sex'"),
        ({"subgroup_cuts": {"height": [1]}}, BY, "subgroup_cuts"),
        ({"subgroup_cuts": {"sex": [1]}}, BY, "takes no cuts"),
        ({"subgroup_cuts": {"age": ["young"]}}, BY, "cuts of 'age'"),
    ],
)
def test_bad_settings_are_named(settings, subgroups, message):
    with pytest.raises(InputError, match=message):
        provefit.TreeClassifier(**QUICK, **settings).fit(X, Y, subgroups=subgroups)


def test_the_order_of_equal_rows_changes_no_statement():
    X, y, _, by, _ = islands(grid=1.0).at_random(300, np.random.default_rng(0))
    X, order = X.round(), np.random.default_rng(1).permutation(300)
    first = provefit.ScorecardClassifier(max_error=0.3, **QUICK).fit(X, y, subgroups=by)
    shuffled = X[order], y[order]
    second = provefit.ScorecardClassifier(max_error=0.3, **QUICK).fit(
        *shuffled, subgroups=by.iloc[order]
    )
    for name in ("risks", "referral", "subgroups"):
        assert getattr(first.certificate_, name) == getattr(second.certificate_, name)
    assert provefit.verify(first, *shuffled, subgroups=by.iloc[order], replay=True).ok
    without = provefit.verify(first, *shuffled, replay=True)
    assert without.ok
    assert any("subgroups, since" in line for line in without.unchecked)


def test_other_rows_of_the_frontier_do_not_see_later_changes_to_the_data():
    rows, by = X.copy(), BY[["age"]].to_numpy().copy()
    model = provefit.ScorecardClassifier(**QUICK).fit(rows, Y, subgroups=by)
    rows[:], by[:] = 0, 0
    other = model.select(1)
    assert provefit.verify(other, X, Y, subgroups=BY[["age"]].to_numpy()).ok
    assert pickle.loads(pickle.dumps(model)).select(1).certificate_ == other.certificate_


def test_the_floor_names_its_class():
    floor = card().certificate_.floor
    assert floor.among.startswith("trees of at most")
    assert floor.rows == len(Y)
    stump = provefit.TreeClassifier(2, **QUICK).fit(X, Y)
    assert stump.certificate_.floor.errors == stump.search_.errors
    assert 0 < stump.certificate_.floor.bound < stump.search_.errors / len(Y)
    assert provefit.SphereClassifier(1, **QUICK).fit(X[:99], Y[:99]).certificate_.floor.anchors == 1
    assert card(class_weight="balanced").certificate_.floor is None


@pytest.mark.parametrize(
    ("model", "kept"),
    [
        (provefit.LinearClassifier(feature_map=np.square), "feature map"),
        (provefit.PairHyperplaneClassifier(kernel="poly", scale=None), "kernel"),
        (provefit.SphereClassifier(1, metric="cosine", inside=1), "distance and inside class"),
        (provefit.DyadicTreeClassifier(3, box=(0, 100)), "box"),
    ],
)
def test_the_floor_names_the_settings_that_narrow_its_class(model, kept):
    floor = model.set_params(**QUICK).fit(X[:60], Y[:60]).certificate_.floor
    assert f"for this fit's {kept}" in floor.among


def test_centres_that_are_rows_give_no_floor():
    model = provefit.SphereClassifier(centers=X[:2], scale=None, **QUICK).fit(X[:99], Y[:99])
    assert model.search_.lower_bound > 0
    assert model.certificate_.floor is None


def test_centres_that_are_rows_give_no_floor_though_the_best_rule_uses_none():
    y = np.random.default_rng(0).random(99) < 0.2
    centres = np.eye(99)[~y][:9]
    model = provefit.SphereClassifier(centers=centres, inside=True, scale=None, **QUICK)
    assert model.fit(np.eye(99), y).size_ == 0
    assert model.certificate_.floor is None


def test_with_groups_every_figure_says_so():
    X, y, groups, by, _ = slope().in_groups(500, np.random.default_rng(0))
    text = provefit.ScorecardClassifier(**QUICK).fit(X, y, groups, subgroups=by).describe()
    claims = [
        part
        for part in " ".join(text.split()).split(". ")
        if "hold at once" in part or "none has" in part
    ]
    assert len(claims) >= 3
    assert all("random row of a new group" in claim for claim in claims)


@pytest.mark.parametrize(
    ("target", "words"),
    [({"min_specificity": 0.99}, "% for a random row"), ({"max_error": 0.01}, "groups like these")],
)
def test_with_groups_a_missed_target_speaks_of_groups(target, words):
    X, y = blobs(160, apart=9.0)
    with pytest.warns(CertificateWarning, match=words):
        provefit.ScorecardClassifier(**target, **QUICK).fit(X, y, np.arange(160) // 2)


@pytest.mark.parametrize("inner", [LogisticRegression(), LinearSVC(), RandomForestClassifier(15)])
def test_a_black_box_has_the_same_statements(inner):
    with warnings.catch_warnings(action="error", category=CertificateWarning):
        screen = provefit.CertifiedClassifier(inner, min_sensitivity=0.85).fit(X, Y, subgroups=BY)
        triage = provefit.CertifiedClassifier(inner, max_error=0.2).fit(X, Y)
    screen, rows = pickle.loads(pickle.dumps(screen)), scored(screen)
    assert screen.certificate_.sensitivity() >= 0.85
    assert (screen.predict(X) != Y)[rows].sum() == screen.certificate_.errors
    if hasattr(inner, "decision_function"):
        assert ((screen.decision_function(X) > 0) == screen.predict(X)).all()
    assert screen.subgroup_table_.rows.sum() == 2 * rows.sum()
    counts = np.bincount(triage.risk_band(X)[rows], minlength=len(triage.risk_table_))
    assert triage.risk_table_.rows.tolist() == counts.tolist()
    assert triage.refers(X)[rows].sum() == triage.certificate_.referral.referred.events
    assert "leave the row to a person" in triage.describe()
