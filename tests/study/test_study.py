"""From drafts to a certificate, and on to validations."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import provefit
from provefit import InputError
from provefit._store.document import seal
from provefit._workflows import drafting
from tests.study.wards import SCORE, by_score, patients, saved, written, xy

RELEASED = Path(__file__).parents[1] / "modelfile/format-1"


@pytest.fixture
def study(run):
    run(f"split {saved(patients(400, 0), 'all.csv')} --target state")
    written('made_from = "study/design.csv"\n' + SCORE)


def test_a_draft_claims_nothing_until_it_is_certified(run, study):
    said = run("draft study/design.csv --family rules -o draft.json -o out.toml").stdout
    assert "nothing is certified" in said
    assert "From 200 locked rows, expect" in said
    assert "confidence" not in said
    assert '"certificate"' not in Path("draft.json").read_text()
    for command in ("verify", "predict", "report"):
        assert "is a draft" in run(f"{command} draft.json study/design.csv", 2).stderr
    for source in ("draft.json", "out.toml"):
        assert "among the rows" in run(f"certify {source} all.csv", 2).stderr

    first = run("certify draft.json study/locked.csv -o model.json --json")
    second = run("certify out.toml study/locked.csv --json")
    found, locked = json.loads(first.stdout), pd.read_csv("study/locked.csv")
    errors = (provefit.load_draft("draft.json").predict(locked) != locked.state).sum()
    assert (found["route"], found["errors"], found["scored"]) == ("fresh", errors, 200)
    assert found["bound"] == pytest.approx(
        provefit.bounds.binomial_upper(errors, 200, np.log(0.05))
    )
    assert found["risks"] == json.loads(second.stdout)["risks"]
    assert "second try" not in second.stderr
    verdict = provefit.verify("model.json", *xy(locked[::-1]))
    assert verdict.ok
    assert not verdict.conditional
    run("verify model.json study/design.csv", 1)
    run("report model.json study/locked.csv")


def test_a_draft_learns_from_every_row_and_holds_out_whole_groups(monkeypatch):
    seen, rank = [], drafting._Learner._ranked

    def spy(self, sample, stage):
        seen.append(set(sample.table.values[:, 0]))
        assert len(sample.labels) == 3 * len(seen[-1])
        return rank(self, sample, stage)

    monkeypatch.setattr(drafting._Learner, "_ranked", spy)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2)).repeat(3, axis=0), rng.integers(2, size=100).repeat(3)
    draft = provefit.draft(provefit.TreeClassifier(4, effort=0.01), X, y, np.arange(300) // 3)
    assert [len(groups) for groups in seen] == [100, 80, 80, 80, 80, 80]
    assert sum(draft.estimate.rows) == 100
    assert draft.estimate.error > 0.38 > np.mean(draft.predict(X) != y)


def test_a_draft_does_not_depend_on_the_order_of_the_rows():
    rows, model = patients(80, 0), provefit.TreeClassifier(3)
    one, other = (provefit.draft(model, *xy(order)) for order in (rows, rows[::-1]))
    assert (one.rule, one.layout, one.estimate) == (other.rule, other.layout, other.estimate)
    assert not hasattr(model, "classes_")


def test_a_sensitivity_target_is_met_on_the_locked_rows(run):
    draft = provefit.draft(
        written(f"min_sensitivity = 0.9\n{SCORE}bands = [1]"), *xy(patients(500, 0, 0.03))
    )
    fresh = patients(900, 1, 0.03)
    model = provefit.certified(draft, *xy(fresh))
    assert model.certificate_.sensitivity("ill") >= 0.9
    assert len(model.risk_table_) <= 3
    assert provefit.verify(model, *xy(fresh)).ok
    elsewhere = patients(300, 2, 0.3)
    twice = provefit.certified(model, *xy(elsewhere))
    assert (twice.predict(fresh) == model.predict(fresh)).all()
    assert provefit.verify(twice, *xy(elsewhere)).ok


def test_subgroups_are_cut_on_the_design_rows_or_as_given(run, study):
    run("draft study/design.csv --rule rule.toml --by pulse -o draft.json")
    assert "for --by" in run("certify draft.json study/locked.csv --by sex", 2).stderr
    run("certify draft.json study/locked.csv --by age=50 -o model.json")
    table = provefit.load("model.json").subgroup_table_
    assert table.groupby("column").rows.agg(["size", "sum"]).to_numpy().tolist() == [
        [2, 200],
        [3, 200],
    ]
    assert "risk bands, subgroups" in run("verify model.json study/locked.csv").stdout


def test_a_rule_written_out_still_needs_its_groups():
    X, y = xy(patients(90, 0))
    provefit.draft(written(), X, y, np.arange(90) // 3).save("out.toml")
    with pytest.raises(InputError, match="need theirs too"):
        provefit.certify("out.toml", *xy(patients(90, 1)))


def test_a_published_score_needs_only_its_own_columns(run):
    rows = patients(150, 0)
    text = SCORE.replace('target = "state"', "")
    run(f"certify {written(text)} {saved(rows, 'local.csv')} --target state -o model.json")
    run("verify model.json local.csv")
    assert (
        provefit.load("model.json").predict(rows[["ward", "age", "marker"]]) == by_score(rows)
    ).all()


def test_validations_are_named_and_each_is_verified_by_its_own_rows(run, study):
    run("certify rule.toml study/locked.csv -o model.json")
    run(f"certify model.json {saved(patients(90, 1, 0.3), 'leeds.csv')} -o model.json")
    saved(patients(70, 2), "b.csv")
    run("certify model.json b.csv --name Oslo --delta 0.1 -o model.json")
    validations = provefit.load("model.json").validations_
    assert {name: found.scored for name, found in validations.items()} == {
        "locked": 200,
        "leeds": 90,
        "Oslo": 70,
    }
    for data, found in zip(
        ("study/locked.csv", "leeds.csv", "b.csv"), validations.values(), strict=True
    ):
        assert json.loads(run(f"verify model.json {data} --json").stdout)["bound"] == found.bound
    assert "Oslo" in run("show model.json").stdout
    run("report model.json leeds.csv")
    assert "certificate 'leeds'" in run("certify model.json leeds.csv --name again", 2).stderr
    other = saved(patients(50, 3), "c.csv")
    assert "already" in run(f"certify model.json {other} --name Oslo", 2).stderr
    state = json.loads(run(f"monitor model.json {other} --against leeds --json").stdout)
    assert state["rates"][0]["bound"] == validations["leeds"].bound

    document = json.loads(Path("model.json").read_text())
    document["validations"][0]["certificate"]["bound"] -= 0.01
    Path("model.json").write_text(json.dumps(document))
    assert "seal" in run("verify model.json b.csv", 1).stdout
    Path("model.json").write_text(json.dumps(document | {"seal": seal(document)}))
    run("verify model.json leeds.csv", 1)


def test_a_fitted_model_gives_up_its_certificate_unless_the_new_one_is_named(run):
    run(f"fit {saved(patients(99, 0), 'a.csv')} --target state --family tree --size 3 -o fit.json")
    fresh = saved(patients(80, 1), "b.csv")
    assert "would overwrite" in run(f"certify fit.json {fresh} -o fit.json", 2).stderr
    run(f"certify fit.json {fresh} -o fresh.json")
    assert provefit.load("fresh.json").certificate_.route == "fresh"
    run("verify fresh.json b.csv --replay")
    assert "was fitted on" in run("certify fresh.json a.csv", 2).stderr
    run(f"certify fit.json {fresh} --name external -o fit.json")
    run("verify fit.json a.csv --replay")
    run("verify fit.json b.csv")


def test_a_released_model_is_certified_into_the_new_format(run):
    shutil.copy(RELEASED / "numbers-spheres-all.json", "old.json")
    rows = pd.read_csv(RELEASED / "numbers.csv")
    assert "fitted on" in run(f"certify old.json {saved(rows[::-1], 'same.csv')}", 2).stderr
    moved = rows.assign(**{name: rows[name] + 0.01 for name in rows.select_dtypes(float)})
    run(f"certify old.json {saved(moved, 'new.csv')} --name new -o new.json")
    run("verify new.json new.csv")


def test_rows_that_were_left_out_leave_a_table_to_verify(run, study):
    said = run("certify rule.toml all.csv --without study/design.csv -o model.json").stderr
    assert "left out 200 rows" in said
    assert "200 rows because of design.csv" in run("show model.json").stdout
    assert Path("model.rows.csv").read_bytes() == Path("study/locked.csv").read_bytes()
    run("verify model.json model.rows.csv")


def test_bad_requests(run, study):
    assert "does not apply to --rule" in run("draft all.csv --rule rule.toml --terms 3", 2).stderr
    Path("study/design.csv").unlink()
    assert "made_from: study/design.csv is not" in run("certify rule.toml all.csv", 2).stderr
    with pytest.raises(InputError, match="at least 10 rows"):
        provefit.draft(provefit.AutoClassifier(), *xy(patients(9, 0)))
    with pytest.raises(InputError, match="provefit's estimators"):
        provefit.draft("forest", *xy(patients(20, 0)))


def test_a_validation_cannot_borrow_a_verdict_or_refer_other_rows(run):
    rule = written("max_error = 0.1\n" + SCORE + "bands = [1, 3, 4]")
    run(f"certify {rule} {saved(patients(900, 0, 0.03), 'a.csv')} -o model.json")
    run(f"certify model.json {saved(patients(90, 1), 'b.csv')} -o model.json")
    run("report model.json a.csv --validation b.csv")
    honest = Path("model.json").read_text()
    for key, cause in (("digest", "about the same rows"), ("referral", "referral of its own")):
        document = json.loads(honest)
        forged = document["certificate"]["digest"] if key == "digest" else None
        document["validations"][0]["certificate"][key] = forged
        Path("model.json").write_text(json.dumps(document | {"seal": seal(document)}))
        assert cause in run("report model.json a.csv", 2).stderr


def test_a_validation_that_is_drawn_again_is_refused(run):
    for name, seed in (("a.csv", 0), ("b.csv", 1)):
        saved(patients(300, seed, 0.3).assign(patient=np.arange(300) // 3 + 100 * seed), name)
    run(f"certify {written()} a.csv --group patient -o model.json")
    run("certify model.json b.csv -o two.json")
    assert "holds a validation" in run("certify model.json b.csv --seed 1 -o two.json", 2).stderr


def test_a_draft_on_the_locked_rows_is_their_first_try(run, study):
    run("draft study/locked.csv --rule rule.toml")
    assert "for a draft already" in run("certify rule.toml study/locked.csv", 2).stderr


def test_rows_that_were_locked_by_group_are_certified_by_group(run):
    rows = patients(200, 0).assign(patient=np.arange(200) // 2)
    run(f"split {saved(rows, 'all.csv')} --target state --group patient")
    run("fit study/design.csv --target state --ignore patient --family tree --size 2 -o fit.json")
    run("certify fit.json study/locked.csv -o model.json")
    assert provefit.load("model.json").certificate_.scored == 50
    run("verify model.json study/locked.csv")


def test_a_rule_that_cannot_refuse_its_own_rows_says_so(run, study, recwarn):
    other = patients(50, 1)
    assert "remembers only" not in run("draft study/design.csv --rule rule.toml -o d.json").stderr
    said = run(f"draft {saved(other, 'other.csv')} --rule rule.toml -o d.json").stderr
    assert "cannot refuse study/design.csv" in said
    provefit.draft("rule.toml", *xy(pd.read_csv("study/design.csv")))
    assert not recwarn
    with pytest.warns(provefit.DataWarning, match="remembers only"):
        provefit.draft("rule.toml", *xy(other)).save("out.toml")
    with pytest.warns(provefit.DataWarning, match="no made_from"):
        provefit.certify("out.toml", *xy(other))
    run("certify out.toml other.csv -o model.json")
    assert "made_from" in run("show model.json").stdout


def test_a_comparison_that_is_read_as_a_category_does_not_pass_unseen(run):
    rows = saved(patients(50, 0), "a.csv")
    for typed in ("age => 60", "age is >= 60", "ward is b or age>60"):
        rule = written(SCORE.replace("age >= 60", typed))
        assert "a sign too many" in run(f"certify {rule} {rows}", 2).stderr
    run(f"certify {written(SCORE.replace('age >= 60', 'age is over 60'))} {rows} -o model.json")
    assert "no row has 'over 60'" in run("show model.json").stdout
