"""The AUC, a comparison, net benefit, calibration and censored outcomes, as users meet them."""

import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import provefit
from provefit._fit.leaks import follow_up_column
from provefit._store.document import seal
from provefit._tables import ReadOptions, read_training

pytestmark = pytest.mark.filterwarnings("ignore::provefit.DataWarning")
FEATURES = ["a", "b", "ward"]


def cohort(n=900, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"a": rng.normal(size=n).round(1), "b": rng.integers(5, size=n)})
    rows["ward"], logit = rng.choice(["x", "y"], n), 1.5 * rows.a + 0.5 * rows.b - 2 + shift
    rows["old"] = (rows.a + 2 * rng.normal(size=n)).round(1)
    return rows.assign(y=(rng.random(n) < 1 / (1 + np.exp(-logit))).astype(int))


def followed(n=1500, seed=0):
    rng, rows = np.random.default_rng(seed), cohort(n, seed).drop(columns="y")
    event_at, lost_at = rng.exponential(2000 * np.exp(-rows.a)), rng.uniform(0, 2500, n)
    rows["futime"], rows["status"] = (
        np.minimum(event_at, lost_at).round(),
        1 * (event_at <= lost_at),
    )
    return rows, event_at


def scored_rows(model, n):
    certificate = model.certificate_
    return np.setdiff1d(np.arange(n), certificate.design_rows + certificate.anchor_rows)


MAKERS = {
    "scorecard": provefit.ScorecardClassifier,
    "rules": provefit.RuleListClassifier,
    "stump": lambda **more: provefit.TreeClassifier(3, **more),
    "spheres": lambda **more: provefit.SphereClassifier(1, effort=0.01, **more),
    "linear": lambda **more: provefit.LinearClassifier(effort=0.01, **more),
    "screening": lambda **more: provefit.AutoClassifier(min_sensitivity=0.8, **more),
    "referral": lambda **more: provefit.ScorecardClassifier(max_error=0.12, **more),
    "prevalence": lambda **more: provefit.ScorecardClassifier(prevalence=0.1, **more),
}


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("name", MAKERS)
def test_the_auc_is_that_of_the_decision_function_and_verifies(name, positive):
    rows = cohort()
    X, more = rows[["a", "b"]], {} if name == "linear" else {"versus": rows.old}
    model = MAKERS[name](pos_label=positive).fit(X, rows.y, **more)
    scored, auc = scored_rows(model, len(X)), model.certificate_.auc
    exact = roc_auc_score(rows.y[scored], model.decision_function(X)[scored])
    risks = model.certificate_.risks
    pooled = len(risks.planned) > len(risks.bands)  # the exact AUC could give such a band back
    assert auc.estimate == pytest.approx(exact) or (pooled and auc.estimate == round(exact, 2))
    assert auc.lower < auc.estimate < auc.upper
    rows = rows.sample(frac=1, random_state=0)
    more = dict.fromkeys(more, rows.old)
    assert provefit.verify(model, rows[["a", "b"]], rows.y, **more).problems == ()


def test_net_benefit_is_that_of_acting_on_the_printed_risks():
    rows = cohort(2000)
    model = provefit.ScorecardClassifier().fit(rows[FEATURES], rows.y)
    rows = rows.iloc[scored_rows(model, 2000)]
    risks = model.risk_table_.rate.to_numpy()[model.risk_band(rows[FEATURES])]
    for point in model.decision_curve_.itertuples():
        gains = (risks > point.threshold) * (rows.y - point.threshold) / (1 - point.threshold)
        assert point.net_benefit == pytest.approx(gains.mean())
        assert point.net_benefit - 0.1 < point.lower <= point.net_benefit
    low, high = model.certificate_.benefit.useful
    assert low < 0.15 < 0.6 < high
    right = rows.y[model.predict(rows[FEATURES]) == 1].mean()
    assert right - 0.1 < model.certificate_.precision(1) < right


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("ranking/auc/lower", 1e-4),
        ("ranking/auc/estimate", 1e-4),
        ("ranking/auc/upper", -1e-4),
        ("comparison/auc_gain/lower", 1e-4),
        ("comparison/errors_saved/lower", 1e-4),
        ("precisions/1", 1e-4),
        ("benefit/curve/8/lower", 1e-4),
        ("benefit/cuts/0/high", 1e-4),
    ],
)
def test_a_bolder_limit_fails_verification(run, path, change):
    cohort().to_csv("t.csv", index=False)
    screen = run("fit t.csv --target y --family scorecard --versus old=0.5 -o m.json").stdout
    assert 'Against "old", whose AUC is' in screen
    assert "better by at least" in screen
    run("verify m.json t.csv")
    part = document = json.loads(Path("m.json").read_text())
    *keys, last = (int(key) if key.isdigit() else key for key in f"certificate/{path}".split("/"))
    for key in keys:
        part = part[key]
    part[last] += change
    Path("m.json").write_text(json.dumps(document | {"seal": seal(document)}))
    assert "FAILED statements" in run("verify m.json t.csv", 1).stdout


def test_a_score_in_use_may_run_either_way():
    rows = cohort()
    model = provefit.ScorecardClassifier().fit(rows.drop(columns="y"), rows.y, versus="old")
    turned = provefit.ScorecardClassifier().fit(rows[FEATURES], rows.y, versus=-rows.old)
    assert "old" not in model.feature_names_in_
    assert model.certificate_.auc_gain.estimate == pytest.approx(
        turned.certificate_.auc_gain.estimate, abs=0.02
    )


@pytest.mark.parametrize(("shift", "low", "high"), [(0.0, 0, 0.08), (1.5, 0.2, 0.3)])
def test_a_validation_limits_the_error_of_the_models_own_risks(shift, low, high):
    rows, later = cohort(3000), cohort(2000, 1, shift)
    model = provefit.ScorecardClassifier().fit(rows[FEATURES], rows.y)
    with pytest.warns(provefit.CertificateWarning) if shift else nullcontext():
        model = provefit.certified(model, later[FEATURES], later.y, name="later")
    found = model.validations_["later"].calibration
    assert low < found.error < found.upper < high
    assert found.intercept == pytest.approx(shift, abs=0.3)
    assert found.slope == pytest.approx(1, abs=0.25)
    assert provefit.verify(model, later[FEATURES], later.y).ok


def test_all_rows_of_a_group_tighten_the_bound():
    rows, groups = cohort(2000), np.arange(2000) // 10
    model = provefit.ScorecardClassifier().fit(rows[FEATURES], rows.y, groups)
    certificate = model.certificate_
    assert certificate.group_error < certificate.bound < certificate.group_error + 0.06
    assert provefit.verify(model, rows[FEATURES], rows.y, groups, replay=True).ok


def test_censored_rows_give_the_risk_by_a_horizon():
    (rows, _), (world, event_at) = followed(), followed(40_000, 1)
    model = provefit.AutoClassifier(horizon=1500).fit(rows[FEATURES], rows.status, time=rows.futime)
    truth, table = pd.Series(event_at <= 1500), model.risk_table_
    true_risks = truth.groupby(model.risk_band(world[FEATURES])).mean()
    assert ((table.lower <= true_risks) & (true_risks <= table.upper)).all()
    assert model.predict_proba(world[FEATURES])[:, 1].mean() == pytest.approx(
        truth.mean(), abs=0.05
    )
    assert (model.predict(world[FEATURES]) != truth).mean() < model.certificate_.bound
    assert provefit.verify(model, rows[FEATURES], rows.status, time=rows.futime, replay=True).ok
    assert not provefit.verify(model, rows[FEATURES], rows.status, time=rows.futime + 1).ok


def test_a_censored_study_by_commands(run):
    followed()[0].to_csv("t.csv", index=False)
    followed(600, 2)[0].to_csv("v.csv", index=False)
    assert "--time futime" in run("fit t.csv --target status", 2).stderr
    flags = "--target status --time futime --horizon 1500 --versus old"
    assert "by 1,500" in run(f"fit t.csv {flags} -o m.json").stdout
    assert "Against" in run("certify m.json v.csv --name v -o m.json").stdout
    run("report m.json t.csv --validation v.csv")
    run("export m.json -o m.sql --check v.csv")
    run(f"draft t.csv {flags} --family scorecard -o rule.toml")
    run("certify rule.toml v.csv -o written.json")
    assert "the comparison" in run("verify written.json v.csv").stdout


def test_no_everyday_table_is_taken_for_follow_up(shared):
    for path in sorted((shared / "data" / "everyday").glob("*.csv")):
        assert follow_up_column(read_training(path, ReadOptions(target="label"))) is None, path


def test_an_outside_model_gets_the_whole_study_through_its_scores(run):
    for name, seed in (("s.csv", 0), ("later.csv", 1)):
        rows = cohort(2000, seed)
        rows["p"] = (1 / (1 + np.exp(2 - 1.5 * rows.a - 0.5 * rows.b))).round(2)
        rows.to_csv(name, index=False)
    screen = run("certify --score p --at 0.5 s.csv --target y --by ward -o m.json").stdout
    assert 'if the score "p" is 0.5 or more' in screen
    assert "0.3 to under 0.5" in screen
    run("predict m.json later.csv -o p.csv")
    assert (pd.read_csv("p.csv").prediction == (rows.p >= 0.5)).all()
    run("report m.json s.csv")
    assert "stability index" in run("monitor m.json later.csv").stdout
    gate = "verify m.json s.csv --expect precision>=0.6 --expect auc>=80% --expect error<=0.3"
    assert "holds together" in run(gate).stdout
    assert "NOT MET sensitivity>=0.9" in run(f"{gate} --expect sensitivity>=0.9", 1).stdout
    run(f"{gate} --expect speed>=1", 2)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_fitted_classifier_gets_a_file(positive):
    rows, later = cohort(), cohort(600, 1)
    boosted = GradientBoostingClassifier(n_estimators=20).fit(rows[["a", "b"]], rows.y)
    X = later[["a", "b"]]
    model = provefit.certified(boosted, X, later.y, pos_label=positive)
    assert (model.predict(X) == boosted.predict(X)).all()
    assert provefit.verify(model, X, later.y).ok
    provefit.save(model, "m.json")
    scores = pd.DataFrame({"score": boosted.predict_proba(X)[:, positive]})
    assert provefit.verify("m.json", scores, later.y).ok
    assert str(model.certificate_).startswith("The true error is at most")


def test_a_rule_file_keeps_its_goal_and_takes_fractions(run):
    cohort(shift=-2).to_csv("t.csv", index=False)
    cohort(seed=1, shift=-2).to_csv("v.csv", index=False)
    run("draft t.csv --target y --family scorecard --class-weight balanced -o rule.toml")
    assert "sensitivity at least" in run("certify rule.toml v.csv").stdout
    Path("index.toml").write_text(
        'target = "y"\n[scorecard]\npredict = 1\nat = 1.25\n'
        'lines = [{ if = "a > 1", points = 0.85 }, { if = "b >= 3", points = 0.4 }]'
    )
    run("certify index.toml v.csv -o m.json")
    rows = pd.read_csv("v.csv")
    assert (
        provefit.load("m.json").predict(rows[["a", "b"]]) == ((rows.a > 1) & (rows.b >= 3))
    ).all()
    refitted = run("draft t.csv --rule index.toml --refit -o again.toml").stdout
    assert "85" not in Path("again.toml").read_text().partition("[scorecard]")[2].split("#")[0]
    assert "AUC" in refitted


@pytest.mark.parametrize("seed", range(4))
def test_a_card_chosen_for_its_auc_has_most_of_delta(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(800, 8))
    y = X @ 0.6 ** np.arange(8) + rng.logistic(size=800) > 0
    model = provefit.AutoClassifier(criterion="auc", families=["scorecard", "linear"]).fit(X, y)
    assert sum(entry.log_cost for entry in model.certificate_.ledger) < np.log(2)
