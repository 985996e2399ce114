import io
import json
from pathlib import Path

import pandas as pd
import pytest

import provefit
from provefit._rules.decision import FAMILY_NAMES
from tests.samples import FIXED, clinic

FIT = "fit clinic.csv --target state --effort 0.02 -o m.json"


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype=str)


@pytest.mark.parametrize("family", ["auto", *FAMILY_NAMES])
def test_fit_predict_verify_report(run, family):
    fitted = run(FIT, "--family", family)
    assert "true error at most" in fitted.stdout
    assert "'id'" in fitted.stderr
    assert "true error at most" in run("show m.json").stdout
    expected = provefit.load("m.json").predict(clinic()[0])
    assert table(run("predict m.json clinic.csv")).to_dict("list") == {"prediction": list(expected)}
    assert "holds" in run("verify m.json clinic.csv --replay").stdout
    run("report m.json clinic.csv -o page.html")
    assert "provefit verify m.json clinic.csv" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "target"), [("penguins", "Species"), ("horse-colic", 24), ("german-credit", "last")]
)
def test_raw_files_go_through_unedited(run, shared, name, target):
    data = shared / "data" / f"raw-{name}.csv"
    fitted = json.loads(run("fit --effort 0.05 -o m.json --json --target", target, data).stdout)
    assert fitted["bound"] < 0.45
    assert len(table(run("predict m.json", data))) == fitted["rows"]
    assert json.loads(run("verify --json m.json", data).stdout)["ok"]
    run("report m.json", data)


def test_json_and_the_frontier(run):
    first = json.loads(run(FIT, "--json", "--positive", "ill", "--prevalence", 0.1).stdout)
    assert (first["rows"], first["delta"], first["positive"]) == (120, 0.05, "ill")
    assert first["sensitivity"] == first["at_prevalence"]["sensitivity"]
    assert first["sensitivity"] == 1 - first["class_bounds"]["ill"]
    assert "Frontier" in run(FIT, "--row", 2, "--frontier").stdout
    assert provefit.load("m.json").certificate_.bound == first["frontier"][2]["bound"]
    run("verify m.json clinic.csv --replay")


def test_predictions_carry_identifiers_and_reasons_whatever_the_column_order(run):
    run(FIT, "--family", "tree", "--size", 3)
    frame = pd.read_csv("clinic.csv", dtype=str).drop(columns="state")
    frame[frame.columns[::-1]].to_csv("new.csv", index=False, sep=";")
    run("predict m.json new.csv --id id --explain -o out.csv")
    out = pd.read_csv("out.csv", dtype=str)
    assert list(out.columns) == ["id", "prediction", "decided_by", "margin", "reasons"]
    assert out.id.equals(frame.id)
    assert out.prediction.equals(table(run("predict m.json clinic.csv")).prediction)


def test_standard_input(run):
    text = Path("clinic.csv").read_text()
    run("fit - --target state --family tree --size 2 -o m.json", stdin=text)
    assert len(table(run("predict m.json -", stdin=text))) == 120


def test_groups_are_remembered(run):
    frame = pd.read_csv("clinic.csv")
    frame.assign(patient=frame.index // 3).to_csv("clinic.csv", index=False)
    assert "random row of a new group" in " ".join(run(FIT, "--group", "patient").stdout.split())
    assert provefit.load("m.json").certificate_.groups == 40
    run("verify m.json clinic.csv")


def test_verify_exits_with_one_for_a_false_file_or_other_data(run):
    run(FIT)
    pd.read_csv("clinic.csv").replace({"age": {clinic()[0].age.max(): 1}}).to_csv("other.csv")
    assert "NOT" in run("verify m.json other.csv", status=1).stdout
    content = json.loads(Path("m.json").read_text())
    content["certificate"]["bound"] /= 2
    Path("m.json").write_text(json.dumps(content))
    run("verify m.json clinic.csv", status=1)
    assert "does not hold" in run("report m.json clinic.csv", status=1).stderr


def test_a_model_from_python_is_verified_and_certified_from_files(run):
    provefit.save(FIXED["tree"]().fit(*clinic()), "m.json")
    run("report m.json clinic.csv --target state --header")
    command = "verify m.json clinic.csv --target=state --header"
    assert command in Path("report.html").read_text(encoding="utf-8")
    run(command)
    X, y = clinic(500, seed=1)
    X.assign(state=y).to_csv("fresh.csv", index=False)
    found = json.loads(run("certify m.json fresh.csv --json").stdout)
    assert found["bound"] == provefit.certify(provefit.load("m.json"), X, y).bound
    assert "fresh rows" in run("certify m.json clinic.csv --target state", status=2).stderr


def test_text_stays_text(run):
    X, y = clinic()
    labels = y.map({"ill": "=1+1", "well": "[red]\x1b[2J"})
    X.rename(columns={"age": "[bold]$x$"}).assign(state=labels).to_csv("clinic.csv", index=False)
    printed = run(FIT, "--family", "tree").stdout
    assert "[bold]$x$" in printed
    assert "[red]\\x1b[2J" in printed
    assert "'=1+1" in set(table(run("predict m.json clinic.csv")).prediction)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit clinic.csv --target stat", "'state'"),
        ("fit nowhere.csv --target state", "nowhere.csv"),
        ("fit clinic.csv --target state -o clinic.csv", "would overwrite the input"),
        ("fit clinic.csv --target state -o no/m.json", "does not exist"),
        ("fit clinic.csv --target state --family tree --metric cosine", "--metric does not apply"),
        ("fit clinic.csv --target state --family tree --size many", "whole number"),
        ("fit clinic.csv --target state --family pairs --gamma 3", "needs --kernel"),
        ("fit clinic.csv --target state --family linear --size 2 --degree 3", "one of the two"),
        ("fit clinic.csv --target state --class-weight ill", "NAME=VALUE"),
        ("fit clinic.csv --target state --positive il", "not one of the classes"),
        ("fit clinic.csv --target state --seed soon", "random_state"),
        ("verify clinic.csv clinic.csv", "not a provefit model"),
        ("predict m.json clinic.csv -o clinic.csv", "would overwrite the input"),
        ("predict m.json clinic.csv", "m.json"),
    ],
)
def test_bad_input_exits_with_two_and_one_message(run, line, message):
    before = Path("clinic.csv").read_bytes()
    result = run(line, status=2)
    assert message in result.stderr.splitlines()[-1]
    assert (result.stdout, Path("clinic.csv").read_bytes()) == ("", before)


def test_demo(run):
    printed = run("demo --keep tour").stdout
    assert "true error at most" in printed
    assert "The certificate holds" in printed
    run("verify tour/model.json tour/breast-cancer.csv")
    run("demo --keep tour", status=2)
