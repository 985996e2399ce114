import math

import numpy as np
import pytest
from scipy.stats import beta, binom

import provefit
from provefit import InputError, lab
from provefit.lab._plan import Planned


def answers(*arguments, key="even_chance", **settings):
    return {row["route"]: row[key] for row in lab.plan(*arguments, **settings)["routes"]}


def test_no_errors_need_the_textbook_number_of_rows():
    rows = answers(0.0, target=0.01)
    assert rows["test a finished model"] == math.ceil(math.log(0.05) / math.log(0.99)) == 299
    assert rows["design on 50%"] == 2 * 299


def test_a_hold_out_gets_the_clopper_pearson_limit():
    errors = binom.ppf(0.9, 300, 0.1)
    bound = answers(0.1, rows=1000, key="nine_in_ten")["hold out 30%"]
    assert bound == pytest.approx(beta.ppf(0.95, errors + 1, 300 - errors))


@pytest.mark.parametrize("family", ["spheres", "linear"])
def test_the_rows_needed_are_the_first_from_which_the_target_stays_met(family):
    for route, n in answers(0.05, target=0.12, family=family).items():
        before, *after = (answers(0.05, rows=m, family=family)[route] for m in range(n - 1, n + 25))
        assert before > 0.12 >= max(after)


@pytest.mark.parametrize(
    ("family", "size", "estimator", "settings"),
    [
        ("spheres", 2, "SphereClassifier", {"n_spheres": 2, "scale": None}),
        ("pairs", 1, "PairHyperplaneClassifier", {"scale": None}),
        ("linear", 2, "LinearClassifier", {"degree": 2}),
        ("tree", 3, "TreeClassifier", {"max_leaves": 3}),
        ("dyadic", 3, "DyadicTreeClassifier", {"max_leaves": 3, "box": (-1, 1), "axes": "cyclic"}),
    ],
)
def test_the_price_is_that_of_a_real_fit(family, size, estimator, settings):
    X = np.random.default_rng(0).uniform(-1, 1, (80, 2))
    y = (X > 0).all(axis=1)
    certificate = getattr(provefit, estimator)(design_size=0, **settings).fit(X, y).certificate_
    delta = 0.045 if family == "tree" else 0.05  # a tenth is kept for tables with missing cells
    planned = Planned(family, size, columns=2).bound(certificate.errors, 80, delta)
    assert planned == pytest.approx(certificate.bound, rel=0.03)
    assert planned >= certificate.bound * (1 - 1e-9)  # anchors may coincide


def test_an_unreachable_target_has_no_answer(tmp_path):
    result = lab.plan(0.3, target=0.300001)
    assert {row["even_chance"] for row in result["routes"]} == {None}
    result.save_plot(tmp_path / "plot.pdf")


def test_too_few_rows_certify_nothing():
    assert answers(0.1, rows=2)["search all rows"] == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"error": 0.1}, "either a target"),
        ({"error": 0.1, "target": 0.2, "rows": 5}, "either a target"),
        ({"error": 0.1, "target": 0.1}, "must be above"),
        ({"error": 5, "rows": 100}, "write 5% as 0.05"),
        ({"error": 0.1, "rows": 100, "family": "linear", "size": 50}, "terms"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        lab.plan(**settings)
