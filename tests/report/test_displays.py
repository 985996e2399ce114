import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError

from provefit._base.errors import InputError
from provefit._report.displays import DecisionRegionDisplay, FrontierDisplay
from provefit._rules.steps import Prototypes
from provefit._tables import Table
from tests.report import models

FLAT, MIXED = models.numeric_table(["a", "b"]), models.mixed_table()


class Fitted(BaseEstimator):
    def fit(self, table, rule, classes=("no", "yes")):
        self._model, self.classes_ = models.model_of(table, rule, classes), classes
        return self


def regions(table, rule, y=None, classes=("no", "yes"), **options):
    estimator, ax = Fitted().fit(table, rule, classes), Figure().subplots()
    return DecisionRegionDisplay.from_estimator(
        estimator, table, y, grid_resolution=20, ax=ax, **options
    )


def test_the_frontier_has_a_line_for_each_family_and_route():
    estimator, ax = (
        Fitted().fit(FLAT, models.spheres(FLAT, models.plain(FLAT))),
        Figure().subplots(),
    )
    display = FrontierDisplay.from_estimator(estimator, ax=ax)
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    assert {key: line.get_xydata().tolist() for key, line in display.lines_.items()} == {
        ("tree", "design"): [[2, 0.5]],
        ("spheres", "all"): [[3, estimator._model.certificate.bound]],
    }


def test_regions_are_the_predictions_and_centres_are_marked():
    rule = models.spheres(FLAT, models.scaled(FLAT))
    display = regions(FLAT, rule)
    for y, codes in zip(display.ys, display.regions, strict=True):
        rows = Table(FLAT.columns, np.column_stack([display.xs, np.full(20, y)]))
        assert (rule.decide(rows).labels == codes).all()
    assert (display.marks["centre"] == FLAT.values[:3]).all()
    assert display.ax_.get_title() == ""


def test_prototypes_are_marked_in_the_users_units():
    features = models.scaled(FLAT)
    bump = Prototypes((tuple(features(FLAT)[7]),), (1.0, 1.0), (1.0,))
    display = regions(FLAT, models.linear(FLAT, features.then(bump)))
    assert display.marks["prototype"] == pytest.approx(FLAT.values[[7]])


def test_wider_data_is_cut_along_two_columns_and_says_so():
    display = regions(MIXED, models.spheres(MIXED, models.scaled(MIXED)), columns=["seen", 0])
    assert (display.ax_.get_xlabel(), display.ax_.get_ylabel()) == ("seen", "length")
    assert "3 other columns held at the median" in display.ax_.get_title()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["lenght", "seen"], "length"),
        (["length", 9], "no column 9"),
        (["length", "colour"], "category"),
        (["length", 0], "two different"),
        ("length", "two different"),
    ],
)
def test_bad_columns_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        regions(MIXED, models.tree(MIXED, models.plain(MIXED)), columns=columns)


def test_other_estimators_are_refused():
    with pytest.raises(NotFittedError):
        FrontierDisplay.from_estimator(Fitted())
    with pytest.raises(InputError, match="DummyClassifier"):
        FrontierDisplay.from_estimator(DummyClassifier().fit([[0]], [0]))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_is_drawn_as_it_is():
    table = models.numeric_table(["$\\nope{$", "体重"])
    classes = ("_hidden", "$\\nope{$", "<script>")
    rule = models.tree(table, models.plain(table), n_classes=3)
    display = regions(table, rule, np.resize(classes, len(table)), classes)
    display.figure_.savefig(io.BytesIO(), format="png")  # fails if a name is read as mathematics
    assert [text.get_text() for text in display.ax_.get_legend().get_texts()] == list(classes)
    assert display.ax_.get_ylabel() == "体重"
