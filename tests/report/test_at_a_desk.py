"""Real charts, worked from their text; and what lenders get beside them."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import provefit
from provefit._cli import main
from provefit._estimators.storage import model_of
from provefit._report.bands import bands_of
from provefit._report.screen import screen
from tests.export.test_as_held import EVERYDAY
from tests.report.card_reader import Chart


@pytest.mark.parametrize("name", EVERYDAY.split())
def test_the_printed_chart_gives_the_label_the_band_and_the_referral(shared, name):
    X = pd.read_csv(shared / "data" / "everyday" / f"{name}.csv")
    y = X.pop("label")
    fitted = provefit.ScorecardClassifier(max_terms=10, max_error=0.15, n_jobs=1).fit(X, y)
    model = model_of(fitted)
    chart = Chart(screen(model))
    bands = {band.position: band.name for band in bands_of(model.certificate, model)}
    rows = X.astype(object).where(X.notna(), None).to_dict("records")
    said = zip(rows, fitted.predict(X), fitted.risk_band(X), fitted.refers(X), strict=True)
    for row, label, band, referred in said:
        worked = chart.work(row)
        assert (worked.band, worked.action) == (bands[band], "refer" if referred else str(label))


def applicants(n=1500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 50, (n, 3)), columns=["debt", "late", "shoe"])
    return X, np.where(X.debt + X.late + rng.logistic(0, 8, n) > 65, "bad", "good")


def test_a_lenders_score_follows_the_odds_and_its_reasons_name_the_worst_blocks(tmp_path):
    X, y = applicants()
    data, saved = str(tmp_path / "t.csv"), str(tmp_path / "m.json")
    X.assign(y=y).to_csv(data, index=False)
    flags = ["--target", "y", "--pdo", "20", "--odds", "600=50", "-o", saved]
    assert "weights of evidence" in CliRunner().invoke(main, ["fit", data, *flags]).stdout
    assert CliRunner().invoke(main, ["verify", saved, data]).exit_code == 0
    said = pd.read_csv(io.StringIO(CliRunner().invoke(main, ["predict", saved, data]).stdout))
    model = provefit.load(saved)
    bad, good = model.predict_proba(X).T
    np.testing.assert_allclose(said.score, 600 + 20 * np.log2(good / bad / 50), atol=0.5)
    table = model.weights_of_evidence(X, y)
    debt = table[table.column == "debt"]
    assert (debt.rows.sum(), debt.events.sum()) == (len(y), (y == "bad").sum())
    assert debt.woe.iloc[0] > 0 > debt.woe.iloc[-1]
    assert set(said.reason_1[(X.debt > 45) & (X.late < 5)]) == {debt.code.iloc[0]}


def test_a_column_that_is_included_is_on_the_chart_though_it_tells_nothing():
    fitted = provefit.AutoClassifier(include=["shoe"], max_terms=3, n_jobs=1).fit(*applicants())
    assert 2 in model_of(fitted).rule.used_columns(3)


def test_coin_flips_get_the_constant_rule():
    X, _ = applicants()
    with pytest.warns(UserWarning, match="these rows show nothing"):
        fitted = provefit.AutoClassifier(n_jobs=1).fit(
            X, np.random.default_rng(2).random(len(X)) < 0.5
        )
    assert fitted.terms_ == 0


def test_columns_that_cannot_be_included_are_not_dropped_in_silence():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=list("abc"))
    with pytest.raises(provefit.InputError, match="columns to include"):
        provefit.AutoClassifier(include=["b", "c"], max_size=1).fit(X, X.a > 0)
