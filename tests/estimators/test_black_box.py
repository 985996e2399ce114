import math

import numpy as np
import pytest
from scipy.stats import beta
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, scale

import provefit
from tests.samples import FIXED, blobs


def clopper_pearson(errors, n):
    return beta.ppf(0.95, errors + 1, n - errors)


def test_a_black_box_gets_the_hold_out_bound_of_the_rows_it_never_saw():
    X, y = blobs(200, apart=2)
    model = provefit.CertifiedClassifier(LogisticRegression(), design_size=0.7).fit(X, y)
    design = np.isin(np.arange(200), model.certificate_.design_rows)
    by_hand = LogisticRegression().fit(X[design], y[design])
    errors = np.sum(by_hand.predict(X[~design]) != y[~design])
    assert model.certificate_.bound == pytest.approx(clopper_pearson(errors, 60))
    assert model.predict_proba(X) == pytest.approx(by_hand.predict_proba(X))
    assert "true error at most" in model.describe().lower()


def test_a_black_box_may_read_texts_but_has_no_file(tmp_path):
    texts, y = ["good fine", "bad poor"] * 30, ["up", "down"] * 30
    model = provefit.CertifiedClassifier(make_pipeline(CountVectorizer(), LogisticRegression()))
    assert model.fit(texts, y).certificate_.bound == pytest.approx(1 - 0.05 ** (1 / 30))
    with pytest.raises(provefit.InputError, match="CertifiedClassifier has no model file"):
        provefit.save(model, tmp_path / "model.json")


@pytest.mark.parametrize("model", [LogisticRegression(), FIXED["tree"]()], ids=repr)
def test_certify_on_fresh_rows(model):
    X, y = blobs(300, seed=1)
    model.fit(*blobs())
    certificate = provefit.certify(model, X, y)
    assert certificate.bound == pytest.approx(clopper_pearson(np.sum(model.predict(X) != y), 300))
    assert provefit.certify(model, X, y, np.arange(300) // 7).scored == math.ceil(300 / 7)


def test_certify_notices_training_rows():
    X, y = blobs(d=4)
    model = FIXED["spheres"]().fit(X, y)
    with pytest.raises(provefit.InputError, match="needs fresh rows"):
        provefit.certify(model, X, y)


@pytest.mark.parametrize(
    "model", [FIXED["tree"](), provefit.CertifiedClassifier(LogisticRegression())], ids=repr
)
def test_certify_knows_the_training_rows_in_any_order(model):
    X, y = blobs()
    with pytest.raises(provefit.InputError, match="needs fresh rows"):
        provefit.certify(model.fit(X, y), X[::-1], y[::-1])


def test_a_frozen_estimator_is_refused():
    frozen = FrozenEstimator(LogisticRegression().fit(*blobs()))
    for estimator in (frozen, make_pipeline(frozen)):
        with pytest.raises(provefit.InputError, match=r"provefit\.certify"):
            provefit.CertifiedClassifier(estimator).fit(*blobs())


def test_a_step_that_learns_from_the_batch_is_caught():
    batch_scaler = FunctionTransformer(scale)
    with pytest.raises(provefit.InputError, match="learns from scored rows"):
        FIXED["tree"](preprocess=batch_scaler).fit(*blobs())
    beside_a_timestamp = FunctionTransformer(lambda X: np.c_[scale(X), np.full(len(X), 1.7e9)])
    with pytest.raises(provefit.InputError, match="learns from scored rows"):
        FIXED["tree"](preprocess=beside_a_timestamp).fit(*blobs())
    model = provefit.CertifiedClassifier(make_pipeline(batch_scaler, LogisticRegression()))
    with pytest.warns(provefit.CertificateWarning, match="another label alone"):
        model.fit(*blobs())


def test_rows_that_may_equal_the_training_rows_by_chance_are_warned_of_but_not_refused():
    X, y = np.arange(100)[:, None] % 2, np.arange(100) % 2
    model = FIXED["tree"]().fit(X, y)
    with pytest.warns(provefit.CertificateWarning, match="that can be chance"):
        assert provefit.certify(model, X[::-1], y[::-1]).errors == 0
