"""The same rows in any order give the same model, and verify."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import _safe_indexing

import provefit
from tests.samples import MAKERS, blobs, clinic, each
from tests.verify.files import RECIPES, fitted


def shuffled(*parts, seed=0):
    order = np.random.default_rng(seed).permutation(len(parts[1]))
    return [None if part is None else _safe_indexing(part, order) for part in parts]


@each(MAKERS)
@pytest.mark.parametrize("grouped", [False, True])
def test_a_shuffle_changes_nothing(make, grouped):
    X, y = clinic(150)
    X = X.assign(age=X.age.round(-1)).drop(columns="seen")  # so that many rows are equal
    groups = np.arange(150) % 90 if grouped else None
    first, second = make().fit(X, y, groups), make().fit(*shuffled(X, y, groups))
    assert first.frontier_.equals(second.frontier_)
    assert first.certificate_.digest == second.certificate_.digest
    assert (first.predict(X) == second.predict(X)).all()
    assert provefit.verify(first, *shuffled(X, y, groups), replay=True).outcome == "holds"


@pytest.mark.parametrize("name", RECIPES)
def test_a_re_sorted_table_verifies(name):
    recipe = RECIPES[name]
    X, y, groups = shuffled(recipe.X, recipe.y, recipe.groups)
    if fitted(name)._model.schema.precomputed:
        verdict = provefit.verify(fitted(name), shuffled(X.T, y)[0].T, y, groups)
        assert verdict.ok or "in the order of the fit" in " ".join(verdict.unchecked)
        return
    verdict = provefit.verify(fitted(name), X, y, groups)
    assert verdict.problems == ()


def test_sorted_samples_with_the_same_quotas_get_different_draws():
    def design_rows(seed):
        X, y = blobs(146, d=1, seed=seed)
        order = np.lexsort((X[:, 0], y))
        model = provefit.CertifiedClassifier(LogisticRegression()).fit(X[order], y[order])
        return model.certificate_.design_rows

    shares = np.bincount(np.concatenate([design_rows(seed) for seed in range(60)])) / 60
    assert 0.25 < shares.min() < shares.max() < 0.75


def test_a_black_box_on_texts_is_drawn_by_content():
    y = blobs(80)[1]
    texts = [f"{'ham' if label else 'spam'} word{i % 30}" for i, label in enumerate(y)]
    inner = make_pipeline(CountVectorizer(), LogisticRegression())

    def design(texts, y):
        rows = provefit.CertifiedClassifier(inner).fit(texts, y).certificate_.design_rows
        return sorted(texts[row] for row in rows)

    assert design(texts, y) == design(*shuffled(texts, y))
