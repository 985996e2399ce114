"""The user's transformer sees what the user passed."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    OneHotEncoder,
    PolynomialFeatures,
    StandardScaler,
)

import provefit
from provefit._tables import as_table
from tests.samples import QUICK, blobs, clinic


def tree(preprocess):
    return provefit.TreeClassifier(2, preprocess=preprocess, **QUICK)


@pytest.mark.parametrize("step", ["passthrough", StandardScaler()])
def test_positions_count_the_columns_as_passed(step):
    X, y = blobs(100, apart=1)
    frame = pd.DataFrame({"id": np.arange(100), "a": X[:, 0], "b": X[:, 1], "leak": y})
    model = tree(make_column_transformer((step, [1, 2]))).fit(frame, y)
    assert model.n_features_in_ == 4
    assert (model.predict(frame.assign(leak=1 - y)) == model.predict(frame)).all()
    assert (model.predict(frame.assign(a=frame.a + 9)) == 1).all()
    assert (model.predict(frame.to_numpy()) == model.predict(frame)).all()


def test_columns_are_selected_by_their_own_dtype():
    X, y = clinic(200)
    X = X.astype({"ward": "category"})
    by_dtype = (OneHotEncoder(), make_column_selector(dtype_include="category"))
    model = tree(make_column_transformer(by_dtype)).fit(X, y)
    assert (model.predict(X) == np.where(X.ward == "north", "ill", "well")).all()
    assert (model.predict(X[X.columns[::-1]]) == model.predict(X)).all()


def month(frame):
    return frame["seen"].dt.month.to_frame()


def test_dates_stay_dates_also_in_a_pickle():
    X, _ = clinic(200)
    y = X.seen.dt.month > 6
    model = pickle.loads(pickle.dumps(tree(FunctionTransformer(month)).fit(X, y)))
    assert (model.predict(X) == y).all()


def test_the_constant_term_reaches_a_later_step():
    X, y = blobs(80)
    steps = make_pipeline(PolynomialFeatures(), Normalizer())
    model = tree(steps).fit(X, y)
    assert np.allclose(model._model.rule.features(as_table(X)), steps.fit_transform(X))
    assert provefit.verify(model, X, y).ok


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("wrap", [lambda search: search, make_pipeline])
def test_groups_reach_an_inner_search(wrap, routing):
    (X, y), groups = blobs(120), np.arange(120) // 3
    search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=GroupKFold(3))
    with config_context(enable_metadata_routing=routing):
        model = provefit.CertifiedClassifier(wrap(search)).fit(X, y, groups)
    assert model.certificate_.groups == 40
