import pickle

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import provefit
from tests.samples import FIXED, MAKERS, blobs, clinic, each

CHECKED = [
    provefit.AutoClassifier(effort=0.003),
    provefit.SphereClassifier(effort=0.003),
    provefit.SphereClassifier(3, effort=0.001),
    provefit.PairHyperplaneClassifier(),
    provefit.LinearClassifier(effort=0.003),
    provefit.TreeClassifier(),
    provefit.DyadicTreeClassifier(effort=0.02),
    provefit.CertifiedClassifier(LogisticRegression()),
]


@pytest.mark.parametrize("estimator", CHECKED, ids=repr)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@each(MAKERS)
def test_frames_of_mixed_columns_survive_pickle_and_clone(make):
    X, y = clinic()
    model = make().fit(X, y)
    assert model.score(X, y) > 0.7
    assert list(model.feature_names_in_) == list(X.columns)
    for twin in (pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        assert twin.certificate_ == model.certificate_
        assert (twin.predict(X) == model.predict(X)).all()


def test_pipelines_and_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(np.tanh), FIXED["tree"]())
    assert cross_val_score(pipeline, *blobs(90), cv=3).min() > 0.7


@pytest.mark.parametrize("convert", [pl.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_other_containers_give_the_same_certificate(convert):
    X, y = blobs()
    assert FIXED["tree"]().fit(convert(X), y).certificate_ == FIXED["tree"]().fit(X, y).certificate_


def test_notebook_view_shows_the_guarantee_once_fitted():
    model = FIXED["tree"]()
    assert "true error" not in model._repr_html_()
    model.fit(*blobs())
    assert "true error" in model._repr_html_().lower()
    assert model._repr_mimebundle_()["text/html"] == model._repr_html_()
