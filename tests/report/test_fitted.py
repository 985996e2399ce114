"""The views of models that the estimators really produce."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances

import provefit
from provefit._report.findings import CertifiedRows
from provefit._report.page import render_page
from provefit._report.report import Report
from provefit._report.rule_text import describe_rule
from provefit._report.screen import screen
from provefit._store.rows import new_rows
from provefit._tables import as_table
from tests.report import by_hand, card_reader, models
from tests.samples import clinic

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 3)).round(2)
Y = np.where(X[:, 0] + X[:, 1] ** 2 > 0.7, "high", "low")
NEW_ROWS = RNG.normal(size=(50, 3))


@pytest.mark.parametrize(
    ("estimator", "reader"),
    [
        (provefit.SphereClassifier(n_spheres=2), by_hand.spheres),
        (provefit.PairHyperplaneClassifier(), by_hand.plane),
        (provefit.LinearClassifier(degree=1, effort=0.01), by_hand.linear),
        (provefit.TreeClassifier(max_leaves=4), lambda *args: by_hand.tree(*args)[0]),
        (provefit.DyadicTreeClassifier(max_leaves=6), lambda *args: by_hand.tree(*args)[0]),
    ],
    ids=["spheres", "pairs", "linear", "tree", "dyadic"],
)
def test_a_fitted_rule_applied_by_hand_is_what_predict_says(estimator, reader):
    text, table = describe_rule(estimator.fit(X, Y)._model), as_table(NEW_ROWS)
    found = [reader(text, by_hand.cells_of(table, row)) for row in range(len(table))]
    assert found == estimator.predict(NEW_ROWS).tolist()
    assert "true error at most" in estimator._repr_html_()
    ax = Figure().subplots()
    display = provefit.DecisionRegionDisplay.from_estimator(
        estimator, X, Y, grid_resolution=9, ax=ax
    )
    anchors = display.marks.get("anchor row", np.empty((0, 2)))
    assert len(anchors) == len(estimator.certificate_.anchor_rows)


@pytest.mark.parametrize(
    ("settings", "rows", "expected"),
    [
        ({"metric": "precomputed"}, pairwise_distances(X), "the entry of your matrix"),
        ({"metric": "cosine"}, X, "one minus the cosine"),
        ({"preprocess": PCA(2)}, X, "component 2"),
    ],
)
def test_other_distances_have_a_page(settings, rows, expected):
    model = provefit.SphereClassifier(n_spheres=1, **settings).fit(rows, Y)._model
    table, labels = new_rows(rows, model, "test"), np.unique(Y, return_inverse=True)[1]
    names = {"model_name": "m.json", "data_name": "d.csv"}
    assert expected in render_page(
        Report(model, CertifiedRows(table, labels), models.VERDICT, **names)
    )


@pytest.mark.parametrize(
    "estimator",
    [
        provefit.ScorecardClassifier(),
        provefit.ScorecardClassifier(min_sensitivity=0.6, pos_label="ill"),
        provefit.RuleListClassifier(),
        provefit.TreeClassifier(max_terms=10),
        provefit.LinearClassifier(max_terms=10),
    ],
    ids=["scorecard", "screening", "rules", "tree", "linear"],
)
def test_a_fitted_card_worked_by_hand_labels_every_row_as_predict_does(estimator):
    rows, labels = clinic(300)
    model = estimator.fit(rows, labels)._model
    assert model.rule.is_card
    assert not model.rule.constant
    work, table = card_reader.read(screen(model)), new_rows(rows, model, "test")
    found = [work(by_hand.cells_of(table, row)) for row in range(len(table))]
    assert found == estimator.predict(rows).tolist()
