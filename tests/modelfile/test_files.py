"""Saving and loading: whole or not at all, exact, and never running code."""

import errno
import json
import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import provefit
from provefit import InputError
from provefit._store import document
from provefit._tables import as_table
from tests.samples import FIXED, MAKERS, blobs, clinic, each


class Texts(list):
    __repr__ = object.__repr__  # keeps a failure's report short


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture(scope="module")
def texts():
    models = [make().fit(*clinic())._model for make in MAKERS.values()]
    return Texts(json.dumps(document.as_document(model)) for model in models)


@each(MAKERS)
def test_a_loaded_model_is_the_saved_one(make, path):
    X, y = clinic()
    model = make(class_weight={"ill": 2}).fit(X, y)
    provefit.save(model, path)
    loaded = provefit.load(path)
    assert loaded._model == model._model
    assert loaded.get_params() == model.get_params() | {"n_jobs": -1}
    assert loaded.describe() == model.describe()
    assert json.loads(path.read_text())["certificate"]["bound"] == model.certificate_.bound
    assert provefit.verify(path, X, y, replay=True).ok


@pytest.mark.parametrize(
    "transformer",
    [
        preprocessing.StandardScaler(with_mean=False),
        preprocessing.MinMaxScaler((-1, 2)),
        preprocessing.RobustScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.Normalizer(),
        preprocessing.PolynomialFeatures(include_bias=False),
        TruncatedSVD(2, random_state=0),
        make_pipeline(preprocessing.StandardScaler(), SelectKBest(k=3), PCA(2, whiten=True)),
        ColumnTransformer([("keep", "passthrough", [2, 0])]),
    ],
    ids=lambda transformer: type(transformer).__name__,
)
def test_usual_transformers_are_stored_as_arrays(transformer, path):
    X, y = blobs(80, d=4)
    provefit.save(FIXED["spheres"](preprocess=transformer).fit(X, y), path)
    model = provefit.load(path)
    design = list(model.certificate_.design_rows)
    expected = transformer.fit(X[design], y[design]).transform(X)
    assert model._model.rule.features(as_table(X)) == pytest.approx(expected)
    assert provefit.verify(path, X, y, replay=True).ok


def taxicab(a, b):
    return np.abs(a - b).sum()


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (FIXED["spheres"](metric=taxicab), "metric taxicab"),
        (FIXED["pairs"](kernel=np.dot), "kernel dot"),
        (FIXED["linear"](feature_map=np.tanh), "feature map tanh"),
        (FIXED["tree"](preprocess=SimpleImputer()), "preprocess SimpleImputer"),
    ],
    ids=["metric", "kernel", "feature_map", "preprocess"],
)
def test_python_code_predicts_but_is_refused_by_name(model, name, path):
    X, y = blobs(30)
    assert model.fit(X, y).score(X, y) > 0.8
    with pytest.raises(InputError, match=name):
        provefit.save(model, path)
    assert not list(path.parent.iterdir())


def test_any_transformer_sees_the_design_rows_as_the_user_gave_them():
    X, y = clinic()
    parts = [("ward", preprocessing.OneHotEncoder(), ["ward"]), ("age", SimpleImputer(), ["age"])]
    model = FIXED["tree"](preprocess=ColumnTransformer(parts)).fit(X, y)
    imputer = model._model.rule.features.inputs[0].transformer.value["age"]
    assert imputer.statistics_ == pytest.approx(X.age[list(model.certificate_.design_rows)].mean())
    assert "age__age" in model.describe()


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model\."):
        provefit.save(FIXED["tree"]().fit(*blobs()), path, force=True)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-50], "damaged"),
        (lambda text: "", "not a provefit model"),
        (lambda text: "[1]", "not a provefit model"),
        (lambda text: text.replace('"format": 3', '"format": 4'), "newer.*upgrade"),
        (lambda text: text.replace('"delta": 0.05', '"delta": NaN'), "not a finite number"),
        (lambda text: text.replace('"delta": 0.05', '"delta": 0.01'), "seal is broken"),
        (lambda text: text.replace('"rule"', '"rules"'), "damaged"),
        (lambda text: "[" * 100_000, "nested"),
        (lambda text: text.replace("{", '{"x": ' + "[" * 40 + "]" * 40 + ",", 1), "nested"),
    ],
)
def test_a_damaged_file_gets_a_clear_message(texts, path, damage, message):
    path.write_text(damage(texts[0]))
    with pytest.raises(InputError, match=message):
        provefit.load(path)


def test_an_oversized_file_is_refused(texts, path, monkeypatch):
    monkeypatch.setattr(document, "MAX_MODEL_BYTES", 100)
    path.write_text(texts[0])
    with pytest.raises(InputError, match="larger than the limit"):
        provefit.load(path)


def places(node):
    for key, item in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(item, dict | list) and key not in ("design_rows", "frontier"):
            yield from places(item)


ODD_VALUES = [None, True, -1, 0, 3, 10**30, 0.5, -1e308, "", "x", [], [[]], {}, {"type": "leaf"}]


@given(seed=st.integers(0, 10**6))
def test_a_resealed_mutant_is_refused_or_works(texts, tmp_path_factory, seed):
    path, X = tmp_path_factory.getbasetemp() / "mutant.json", clinic(8)[0]
    text, rng = texts[seed % len(texts)], np.random.default_rng(seed)
    for _ in range(10):
        content = json.loads(text)
        spots = list(places(content))
        node, key = spots[rng.integers(len(spots))]
        node[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
        path.write_text(json.dumps(content | {"seal": document.seal(content)}))
        with suppress(InputError):
            model = provefit.load(path)
            assert model.describe()
            assert set(model.explain(X).prediction) <= set(model.classes_)
