"""Inputs that have broken other classifiers."""

import warnings

import numpy as np
import pandas as pd
import pytest

import provefit
from provefit._base import budget
from tests.samples import FIXED, MAKERS, QUICK, blobs, clinic, each

UNSCALED = {name: make for name, make in FIXED.items() if name != "dyadic"}


def saved(model, tmp_path):
    provefit.save(model, tmp_path / "model.json")
    return tmp_path / "model.json"


@each(MAKERS)
@pytest.mark.parametrize("names", [(-1, 1), (1, 2), ("a", "c"), (False, True), (1.0, 2.0)], ids=str)
def test_own_labels_come_back(make, names, tmp_path):
    X, codes = blobs(40, apart=20)
    y = np.array(names)[codes]
    for model in (fitted := make().fit(X, y), provefit.load(saved(fitted, tmp_path))):
        assert model.predict(X).dtype == y.dtype
        assert np.mean(model.predict(X) == y) > 0.9
        assert list(model.certificate_.class_bounds) == list(names)


@each(MAKERS)
def test_one_column_frame_of_labels_and_shuffled_index(make):
    X, y = blobs(40, apart=20)
    index = np.random.default_rng(0).permutation(40)
    with pytest.warns(UserWarning, match="column-vector"):
        model = make().fit(pd.DataFrame(X, index), pd.DataFrame({"y": y}, index))
    assert (model.predict(X) == make().fit(X, y).predict(X)).all()


@each(MAKERS)
@pytest.mark.parametrize("n", [1, 5])
def test_one_row_or_one_class_is_refused_by_name(make, n):
    with pytest.raises(provefit.InputError, match="one class only, 'a'"):
        make().fit(np.arange(n)[:, None], ["a"] * n)


@each(MAKERS)
@pytest.mark.parametrize("n", [2, 30])
def test_constant_columns_give_a_constant_model(make, n, tmp_path):
    X, y = np.ones((n, 2)), np.arange(n) % 3 == 0
    model = make().fit(X, y)
    assert len(set(model.predict(X))) == 1
    assert "true error at most" in model.describe()
    assert provefit.verify(saved(model, tmp_path), X, y).ok


@pytest.mark.parametrize(
    "model",
    [
        provefit.SphereClassifier(10, scale=None),
        provefit.TreeClassifier(10),
        provefit.DyadicTreeClassifier(10, box=(0, 1)),
    ],
    ids=repr,
)
def test_no_idle_part_under_a_generous_cap(model):
    model.fit([[0], [0], [1]], [0, 1, 1])
    assert (model.search_.errors, model.search_.optimal) == (1, True)
    assert model._model.rule.constant


@each(MAKERS)
@pytest.mark.parametrize("values", [(1e8, 1e8 + 1), (1.7e9, 1.7e9 + 1), (0, 1e-9)], ids=str)
def test_close_values_are_separated(make, values):
    y = np.arange(60) % 2
    X = np.array(values)[y, None]
    assert make().fit(X, y).score(X, y) == 1


@each(MAKERS)
def test_huge_values_are_separated_or_refused_by_name(make, tmp_path):
    y = np.arange(30) % 2
    X = np.array([1e308, 1.7e308])[y, None]
    try:
        outcome = provefit.load(saved(make().fit(X, y), tmp_path)).score(X, y)
    except provefit.InputError as error:
        outcome = "too large" in str(error)
    assert outcome == 1


@each(UNSCALED)
def test_units_and_offsets_change_no_optimum(make):
    rng = np.random.default_rng(3)
    X, y = rng.integers(0, 6, (24, 2)).astype(float), rng.integers(0, 2, 24)
    searches = [make(effort=1).fit(Z, y).search_ for Z in (X, X * 2.0**-30, X * 2.0**30, X + 1e9)]
    assert {(search.errors, search.optimal) for search in searches} == {(searches[0].errors, True)}


def test_a_point_on_the_border_is_inside(tmp_path):
    model = provefit.SphereClassifier(centers=[[0, 0]], radii=5, inside=1)
    model.fit([[1, 0], [9, 9]], [1, 0])
    for twin in (model, provefit.load(saved(model, tmp_path))):
        assert twin.predict([[3, 4], [3, 4.000001]]).tolist() == [1, 0]
        assert twin.decision_function([[3, 4]]) > 0


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_border_rows_are_inside_alone_and_in_a_batch(seed, metric, tmp_path):
    X, y = blobs(70, d=33, seed=seed)
    fitted = provefit.SphereClassifier(2, inside=1, metric=metric, **QUICK).fit(X, y)
    borders = [sphere.border for sphere in fitted._model.rule.hypothesis.spheres]
    for model in (fitted, provefit.load(saved(fitted, tmp_path))):
        assert model.predict(X)[borders].all()
        assert all(model.decision_function(X[[row]]) > 0 for row in borders)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@each(MAKERS)
def test_layouts_and_types_are_as_a_clean_copy(make):
    X, y = blobs(40)
    X = np.round(X * 4)
    strided = np.repeat(X[:, ::-1], 2, axis=0)[::2, ::-1]
    forms = [strided, read_only(X), np.asfortranarray(X), X.astype(np.float32), X.astype(int)]
    clean = make().fit(X, y)
    for form in forms:
        model = make().fit(form, y)
        assert model.certificate_ == clean.certificate_
        assert (model.predict(form) == clean.predict(X)).all()


@each(MAKERS)
def test_columns_are_matched_by_name(make):
    X, y = clinic()
    model = make().fit(X, y)
    assert (model.predict(X[X.columns[::-1]]) == model.predict(X)).all()
    with pytest.raises(provefit.InputError, match="age"):
        model.predict(X.rename(columns={"age": "Age (years)"}))


@each(MAKERS)
def test_new_categories_and_missing_cells_take_the_documented_route(make):
    X, y = clinic()
    X = X.fillna({"age": 60.0})
    model = make().fit(X, y)
    age = next(item for item in model._model.rule.features.inputs if item.column == 0)
    with pytest.warns(provefit.DataWarning, match="'age' is empty"):
        unknown = model.predict(X.assign(age=np.nan))
    # Arithmetic fills a missing cell in. A condition sends it to one side, as some age would go.
    ages = [age.fill] if hasattr(age, "fill") else [-1e3, *X.age.unique(), 1e3]
    with warnings.catch_warnings(action="ignore", category=provefit.DataWarning):
        alike = [model.predict(X.assign(age=each)) == unknown for each in ages]
        assert np.any(alike, axis=0).all()
        new, missing = (model.predict(X.assign(ward=ward)) for ward in ("annex", None))
    assert (new == missing).all() or not hasattr(age, "fill")


@each(UNSCALED)
def test_a_model_without_design_rows_reads_a_missing_cell_as_zero(make):
    model = make().fit(*blobs())
    with pytest.warns(provefit.DataWarning, match="count as 0"):
        assert model.predict([[np.nan, 1]]) == model.predict([[0, 1]])


@each(MAKERS)
def test_infinity_is_refused_naming_row_and_column(make):
    X, y = blobs()
    X[7, 1] = np.inf
    with pytest.raises(provefit.InputError, match=r"row 7.*'b'|'b'.*row 7"):
        make().fit(pd.DataFrame(X, columns=["a", "b"]), y)


@each(MAKERS)
def test_sample_weight_is_not_accepted(make):
    with pytest.raises(TypeError, match="sample_weight"):
        make().fit(*blobs(), sample_weight=np.ones(60))


@pytest.mark.parametrize(
    "model",
    [
        provefit.SphereClassifier(6, scale=None),
        provefit.PairHyperplaneClassifier(scale=None),
        provefit.LinearClassifier(),
        provefit.TreeClassifier(12),
        provefit.AutoClassifier(),
    ],
    ids=repr,
)
def test_a_time_limit_ends_a_hopeless_search_with_a_model_that_replays(model, monkeypatch):
    """On a clock that ticks once per look, so that nothing here is timed."""
    looks = iter(range(10**9))
    monkeypatch.setattr(budget, "clock", lambda: next(looks) / 100)
    X, y = blobs(3000, d=8, apart=1)
    model.set_params(time_limit=1).fit(X, y)
    assert next(looks) < 1500
    assert model.search_.lower_bound < model.search_.errors < 0.4 * model.search_.rows
    assert provefit.verify(model, X, y, replay=True).ok
