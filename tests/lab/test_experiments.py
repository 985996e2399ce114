import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

from provefit import InputError, lab
from provefit.lab._distributions import Reference
from tests.lab.own import Boxes

# Two unit Gaussians, 2 apart.
GAUSSIANS = lab.Distribution(
    "$two_{ gaussians",
    lambda rng, n: rng.normal(size=(n, 1)) + rng.choice([-1, 1], (n, 1)),
    lambda X: expit(2 * X[:, 0]),
)


def test_reference_errors_match_the_closed_form():
    reference = Reference(GAUSSIANS, np.random.default_rng(0))
    assert reference.bayes_error == pytest.approx(norm.cdf(-1), abs=0.005)
    exact = (norm.cdf(0) + norm.cdf(-2)) / 2
    assert reference.error(lambda X: X[:, 0] >= 1) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize(
    ("family", "distribution", "holds_bayes_rule"),
    [("spheres", "ball", True), ("pairs", GAUSSIANS, True), (Boxes(), "bowl", False)],
)
def test_the_identities_of_the_decomposition(family, distribution, holds_bayes_rule, tmp_path):
    result = lab.decompose(family, distribution, rows=(6, 14), trials=3)
    for terms, totals in zip(result["terms"], result["totals"], strict=True):
        A, E, A_D, E_D, E_DD = (terms[name] for name in ("A", "E", "A_D", "E_D", "E_DD"))
        assert min(A, E, A_D, E_D, E_DD) >= 0
        assert pytest.approx(A_D) == A + E_DD
        assert E - E_DD + totals["difference"] == pytest.approx(E_D, abs=1e-12)
        assert pytest.approx((totals["unrestricted"], totals["dependent"])) == (A + E, A_D + E_D)
        assert totals["lemma4"] >= E_D
        assert holds_bayes_rule == (A == 0)
    assert ("infimum is exact" in result.notes[-1]) == holds_bayes_rule
    result.save_plot(tmp_path / "plot.png")  # a name with a dollar sign stays text


def test_selection_nears_the_bayes_error_and_only_searched_centres_settle():
    result = lab.consistency(distribution="ball", max_size=1, rows=(10, 600), trials=4)
    small, large = result["srm"]
    for criterion in ("classical", "tight"):
        assert 0.1 <= large[criterion] < 0.14 < small[criterion]
    assert large["tight"] < large["bound"]
    spread = {(row["family"], row["n"]): row["deviation"] for row in result["best_in_class"]}
    assert 3 * spread["spheres", 600] < min(spread["spheres", 10], spread["fixed", 600])


def test_consistency_takes_a_users_class():
    result = lab.consistency(Boxes(), "ball", max_size=1, rows=(4, 24), trials=2)
    small, large = result["best_in_class"]
    assert 0.1 < large["mean"] < small["mean"]


def test_tradeoff_on_a_table_with_text_and_gaps(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=90), "b": rng.choice(["x", "y"], 90)})
    y = np.where(X["a"].abs() < 0.7, "$_{[red]", rng.choice(["left", "right"], 90))
    X.loc[::15, "a"] = np.nan
    with pytest.raises(InputError, match="name the one to cover"):
        lab.tradeoff(X, y)
    result = lab.tradeoff(X, y, size=2, inside="$_{[red]")
    rows = {(r["kernel"], r["centers"], r["radii"]): r for r in result["variants"]}
    assert len(rows) == 12
    for (kernel, centres, _), row in rows.items():
        assert row["gap"] == 0
        assert row["training_error"] < row["bound"] <= row["theorem3"]
        if centres == "search":
            assert rows[kernel, "search", "own"]["training_error"] <= row["training_error"]
    assert "$_{[red]" in str(result)
    result.save_plot(tmp_path / "plot.svg")


def test_compare():
    result = lab.compare()
    low, high = result["dimension"][0], result["dimension"][-1]
    assert {name for name in low if low[name] < high[name]} == {"d", "vc", "hypergeometric"}
    for name, values in pd.DataFrame(result["rows"]).drop(columns="n").items():
        assert values.is_monotonic_decreasing, name
    (best,) = (row for row in result["ghost"] if row["best"])
    assert best["against_2n"] < 0.85
    line, conic = result["feature_map"]
    assert (conic["features"], conic["training_error"] < line["training_error"] / 3) == (5, True)
    assert all(row["shatters_dimension"] > row["shatters_one_more"] for row in result["theorem1"])
    assert [(row["shattered"], row["holds"]) for row in result["trees"]] == [
        (1, False),
        (2, True),
        (3, True),
        (4, True),
    ]
    assert json.loads(result.to_json())["tables"] == result.tables


def test_a_distribution_is_checked():
    with pytest.raises(InputError, match="probability"):
        lab.decompose(distribution=lab.Distribution("odd", GAUSSIANS.draw, lambda X: X[:, 0]))
    with pytest.raises(InputError, match="noise"):
        lab.Distribution.named("ball", noise=0.5)
