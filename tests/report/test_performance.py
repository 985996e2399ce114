"""The page's estimates, against SciPy and scikit-learn."""

import math

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.stats import binomtest
from sklearn.metrics import class_likelihood_ratios, confusion_matrix, roc_auc_score

import provefit
from provefit._estimators.storage import model_of
from provefit._report import charts, wording
from provefit._report.performance import Confusion, Rate
from tests.report import models

TABLE = models.mixed_table()
MODEL = models.model_of(TABLE, models.tree(TABLE, models.plain(TABLE)))
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(0, 2, 300)
SCORES = (TRUTH + RNG.normal(size=300)).round(1)
PREDICTED = (SCORES > 0.7).astype(int)


def rates(model, truth=TRUTH, predicted=PREDICTED):
    return {name: cells for name, *cells in Confusion(model, truth, predicted).rates().rows}


def ends(interval):
    return [float(end) for end in interval.removesuffix("%").split(" to ")]


@pytest.mark.parametrize(("events", "rows"), [(0, 20), (7, 20), (20, 20), (300, 4000)])
def test_an_interval_is_clopper_and_pearsons(events, rows):
    expected = binomtest(events, rows).proportion_ci(0.95)
    assert Rate(events, rows).interval(math.log(0.05)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("positive", [0, 1])
def test_the_rates_follow_the_positive_class(positive):
    found = rates(replace(MODEL, goal=replace(MODEL.goal, positive=positive)))
    truth, predicted = positive == TRUTH, positive == PREDICTED
    (cleared, alarms), (missed, hits) = confusion_matrix(truth, predicted)
    assert found["Sensitivity"][0] == f"{hits} of {hits + missed}"
    assert found["Specificity"][0] == f"{cleared} of {cleared + alarms}"
    assert found["Positive predictive value"][0] == f"{hits} of {hits + alarms}"
    assert found["Negative predictive value"][0] == f"{cleared} of {cleared + missed}"
    for side, ratio in zip(
        ("Positive", "Negative"), class_likelihood_ratios(truth, predicted), strict=True
    ):
        _, observed, interval, _ = found[f"{side} likelihood ratio"]
        assert float(observed) == pytest.approx(ratio, rel=0.005)
        assert ends(interval)[0] < ratio < ends(interval)[1]


def test_intervals_pay_for_the_ledger():
    unpaid = replace(MODEL, certificate=replace(MODEL.certificate, ledger=()))
    (low, high), (inner_low, inner_high) = (ends(rates(m)["Error"][2]) for m in (MODEL, unpaid))
    assert low < inner_low < inner_high < high


def test_a_class_that_is_never_predicted_has_no_predictive_value():
    found = rates(MODEL, predicted=np.zeros_like(TRUTH))
    assert found["Positive predictive value"][:3] == ["0 of 0", "-", "0.0 to 100.0%"]
    assert found["Positive likelihood ratio"][1] == "-"


def test_limits_on_ratios_are_rounded_to_their_safe_side():
    assert [wording.ratio(2, 3, side) for side in ("down", "up")] == ["0.666", "0.667"]
    assert (wording.ratio(12345, 1, "down"), wording.ratio(1, 0)) == ("12,300", "infinity")


def test_the_roc_curve_counts_ties_as_half():
    series = charts.roc_series("yes", 1, SCORES, TRUTH == 1, PREDICTED == 1, PREDICTED)
    assert series.name == f"yes: area {roc_auc_score(TRUTH, SCORES):.3f}"
    assert (series.line[0], series.line[-1]) == ((0, 0), (1, 1))
    assert series.dots[0][:2] in series.line


def test_a_class_that_is_predicted_for_a_few_rows_shares_a_column():
    model = model_of(provefit.TreeClassifier(3).fit(SCORES[:, None], np.arange(300) % 3))
    predicted = np.append(2, PREDICTED[1:])
    *_, totals = Confusion(model, TRUTH, predicted).table().rows
    assert sorted(map(int, totals[1:])) == [np.sum(predicted > 0), np.sum(predicted == 0), 300]
    assert rates(model, TRUTH, predicted)['Predictive value of "2"'][0] == "withheld"
