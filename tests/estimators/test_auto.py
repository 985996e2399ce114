"""Choosing among models: the frontier, rare classes, goals and warnings."""

import warnings

import numpy as np
import pytest

import provefit
from provefit import CertificateWarning, InputError
from tests.samples import AUTOMATIC, FIXED, blobs

auto = AUTOMATIC["auto"]


@pytest.fixture(scope="module")
def fitted():
    return auto(effort=0.2, max_terms=None).fit(*blobs(200, d=3))


def rare(n=1500, share=0.05, apart=1.5):
    rng = np.random.default_rng(0)
    y = rng.random(n) < share
    return rng.normal(size=(n, 2)) + apart * y[:, None] * [1, 0], np.where(y, "sick", "fine")


def test_the_winner_has_the_lowest_bound_of_all_families_and_routes(fitted):
    frontier = fitted.frontier_
    assert set(frontier.family) == {"scorecard", "rules", "linear", "tree"}
    assert set(frontier.route) == {"design"}
    assert frontier.bound[frontier.chosen].item() == frontier.bound.min()
    assert fitted.certificate_.bound == frontier.bound.min()


def test_any_row_of_the_frontier_can_be_saved_and_verified(fitted, tmp_path):
    X, y = blobs(200, d=3)
    for row in fitted.frontier_.drop_duplicates(["family", "route"], keep="last").itertuples():
        provefit.save(fitted.select(row.Index), tmp_path / "model.json")
        model = provefit.load(tmp_path / "model.json")
        assert (model.family_, model.size_) == (row.family, row.size)
        assert model.certificate_.bound == row.bound
        assert provefit.verify(tmp_path / "model.json", X, y).ok
    with pytest.raises(InputError, match="one row of the frontier"):
        model.select(0)


def test_families_and_max_size_limit_what_is_offered():
    frontier = auto(families=["linear", "tree"], max_size=3).fit(*blobs(150, d=8)).frontier_
    assert set(frontier.family) == {"linear", "tree"}
    assert frontier["size"].max() <= 3


def test_a_constant_winner_points_to_class_weight():
    X, y = rare(apart=1.0, share=0.03)
    with pytest.warns(UserWarning, match="constant classifier.*class_weight"):
        model = auto(families=["tree"]).fit(X, y)
    assert "constant classifier" in " ".join(model.describe().split())
    certificate = auto(class_weight="balanced").fit(X, y).certificate_
    assert certificate.sensitivity() > 0.3
    assert certificate.specificity() > 0.3


def test_class_weights_steer_a_fixed_search():
    X, y = rare(300)
    plain, weighted = (FIXED["tree"](class_weight=w).fit(X, y) for w in (None, {"sick": 20}))
    found = [np.sum(model.predict(X[y == "sick"]) == "sick") for model in (plain, weighted)]
    assert found[0] < found[1]
    assert weighted.search_.weighted.costs == (1, 20)
    assert weighted.search_.lower_bound <= plain.search_.errors <= weighted.search_.errors


def test_a_sensitivity_is_certified_with_the_fewest_false_alarms():
    model = auto(min_sensitivity=0.9, pos_label="sick", effort=0.2).fit(*rare(2000, 0.3, 3))
    frontier = model.frontier_
    assert model.certificate_.sensitivity("sick") >= 0.9
    fewest = frontier["bound[fine]"][frontier["bound[sick]"] <= 0.1].min()
    assert model.certificate_.class_bounds["fine"] == fewest < 0.3


def test_a_sensitivity_out_of_reach_is_said_to_be():
    with pytest.warns(CertificateWarning, match=r"takes at least [3-6]\d\d scored rows"):
        auto(min_sensitivity=0.99, pos_label="sick").fit(*rare(200, 0.3, 3))


def test_guarantees_at_a_prevalence(fitted):
    certificate = fitted.certificate_
    alarm, miss = certificate.class_bounds.values()
    at = certificate.at_prevalence(0.1)
    assert at.error == pytest.approx(certificate.error_at({0: 9, 1: 1}))
    assert at.error == pytest.approx(0.1 * miss + 0.9 * alarm)
    assert at.positive_predictive_value == pytest.approx((1 - miss) / (1 - miss + 9 * alarm))
    assert at.negative_predictive_value == pytest.approx(9 * (1 - alarm) / (9 - 9 * alarm + miss))


def test_a_fresh_seed_is_recorded_and_replays():
    X, y = blobs()
    models = [auto(random_state=None).fit(X, y) for _ in range(2)]
    assert models[0].certificate_.seed != models[1].certificate_.seed
    assert provefit.verify(models[0], X, y, replay=True).ok


def test_oversampled_rows_are_refused():
    X, y = blobs(80)
    again = np.r_[np.arange(80), np.flatnonzero(y == 1)]
    with pytest.raises(provefit.InputError, match=r"groups.*class_weight"):
        FIXED["tree"]().fit(X[again], y[again])


@pytest.mark.parametrize(
    "X",
    [
        np.random.default_rng(0).integers(0, 3, (400, 3)),
        np.random.default_rng(0).integers(0, 15, (400, 2)),
        np.round(np.random.default_rng(0).normal(size=(400, 2)), 1),
        np.tile([[-1.0, 1.0], [1.0, -1.0]], (200, 1)),
        np.random.default_rng(0).normal(size=(400, 5)),
    ],
    ids=["few-values", "counts", "rounded", "signs", "normal"],
)
def test_ordinary_data_stay_quiet(X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        FIXED["pairs"]().fit(X, X[:, 0] > 0)
    assert not caught


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (auto(delta=1), "delta must be a number between 0 and 1"),
        (auto(families=["forest"]), "'linear', 'tree'"),
        (auto(design_size=60), "leaves none"),
        (auto(class_weight={7: 1}), "not one of the classes"),
        (auto(preprocess="scale"), "transformer"),
        (auto(time_limit=-1), "time_limit"),
        (provefit.SphereClassifier(2.5), "n_spheres must be a whole number"),
        (provefit.SphereClassifier(inside="x"), "inside"),
        (provefit.SphereClassifier(radii=[1, 2]), "one for each row"),
        (provefit.SphereClassifier(1, centers=[[0, 0], [1, 1]]), "2 centers are given"),
        (provefit.SphereClassifier(metric="precomputed"), "must be square"),
        (provefit.SphereClassifier(scale="standard", design_size=0), "design_size=0"),
        (provefit.DyadicTreeClassifier(box=(1, 0)), "two corners"),
        (provefit.LinearClassifier(500), "terms; the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_settings_are_refused_by_name(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*blobs())


@pytest.mark.parametrize("row", range(4))
def test_an_outlier_that_overflows_some_models_leaves_the_others(row):
    X, y = blobs(80)
    X[row, 1] = 3.4e38
    model = auto(effort=0.2).fit(X, y)
    assert model.score(X, y) > 0.8
    assert provefit.verify(model, X, y).ok
