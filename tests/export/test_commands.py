"""provefit export, and the columns that provefit predict adds."""

import io
import os
import pty
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import provefit
from provefit._cli import main
from provefit._export import running
from provefit._export.outcomes import RISKS
from tests.samples import QUICK, clinic

RELEASED = Path(__file__).parents[1] / "modelfile" / "format-1"
CLEAR = "\x1b[2J"


@pytest.fixture(scope="module")
def fitted():
    X, y = clinic(600)
    y = y.where(X.index % 9 > 0, "ill").replace("ill", f"ill{CLEAR}")
    return provefit.ScorecardClassifier(max_error=0.12, **QUICK).fit(X, y), X


@pytest.fixture
def run(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    provefit.save(fitted[0], "m.json")
    fitted[1].to_csv("rows.csv", index=False)

    def invoke(line, status=0):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def test_the_command_writes_what_the_function_returns(run, fitted):
    query = provefit.export(fitted[0], "sql", dialect="duckdb", table="visits", keep="age")
    assert run("export m.json --to sql --dialect duckdb --table visits --id age").stdout == query
    run("export m.json -o m.py")
    assert Path("m.py").read_text() == provefit.export(provefit.load("m.json"), "python")


def test_check_counts_the_rows_that_agree(run):
    said = run("export m.json -o m.sql --check rows.csv").stderr
    assert "In SQLite" in said
    assert "600 of 600 rows of rows.csv" in said


def test_check_runs_the_calculator(run, chromium):
    assert "600 of 600 rows" in run("export m.json -o m.html --check rows.csv").stderr


def test_check_names_a_row_that_differs(run, monkeypatch):
    honest = running.call_python

    def faulty(*arguments):
        said = honest(*arguments)
        said["prediction"][4] = "other"
        return said

    monkeypatch.setattr(running, "call_python", faulty)
    said = run("export m.json -o m.py --check rows.csv", status=1).stderr
    assert "599 of 600 rows" in said
    assert "Row 5 of the data: prediction is 'other'" in said


def test_check_says_what_it_cannot_run(run, monkeypatch):
    said = run("export m.json -o m.sql --dialect postgres --check rows.csv", status=3).stderr
    assert "not checked: postgres needs a server" in said
    monkeypatch.setenv("PATH", "")
    assert "needs Chromium" in run("export m.json -o m.html --check rows.csv", status=3).stderr
    assert Path("m.html").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "--to"),
        ("--to sql -o m.json", "would overwrite"),
        ("--to sql -o rows.csv --check rows.csv", "would overwrite"),
        ("-o m.sql --check absent.csv", "absent.csv"),
    ],
)
def test_bad_flags_write_nothing(run, flags, cause):
    assert cause in run(f"export m.json {flags}", status=2).stderr
    assert not Path("m.sql").exists()


def test_predict_adds_referral_risk_and_reasons(run, fitted):
    model, X = fitted
    result = run("predict m.json rows.csv --risk --explain")
    said = pd.read_csv(io.BytesIO(result.stdout_bytes), dtype=dict.fromkeys(RISKS, str))
    assert list(said.prediction) == list(model.predict(X))
    assert list(said.referred) == list(model.refers(X))
    assert f"{said.referred.sum()} of 600 rows are referred" in result.stderr
    bands = model.risk_table_.iloc[model.risk_band(X)]
    for ours, theirs in zip(RISKS, ("rate", "lower", "upper"), strict=True):
        assert list(map(float, said[ours])) == list(bands[theirs])
    assert list(said.reasons) == list(model.explain(X).reasons)
    assert run("predict m.json rows.csv").stdout.startswith("prediction,referred\n")


def test_predict_warns_of_rows_unlike_the_training_rows(run, fitted):
    assert "Warning" not in run("predict m.json rows.csv").stderr
    fitted[1].assign(age=fitted[1].age * 365).to_csv("days.csv", index=False)
    assert "'age'" in run("predict m.json days.csv").stderr


def test_a_model_of_the_first_release_has_no_risks(run):
    line = f"predict {RELEASED / 'numbers-dyadic.json'} {RELEASED / 'numbers.csv'} --risk"
    assert "holds no risks" in run(line, status=2).stderr


def test_a_terminal_is_shown_escape_codes_as_text(run, fitted):
    fitted[1][:20].to_csv("few.csv", index=False)
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "provefit", "predict", "m.json", "few.csv"]
    subprocess.run(command, stdout=terminal, check=True)
    shown = os.read(screen, 4096).decode()
    for descriptor in (screen, terminal):
        os.close(descriptor)
    assert "ill\\x1b[2J" in shown
    assert CLEAR not in shown
