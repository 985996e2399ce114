"""Every target, in its real program, against predict: on rows, at borders, and with gaps."""

import json
import os
import re
import sqlite3
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import provefit
from provefit._estimators.storage import model_of
from provefit._export import as_bytes, check, export, running, xlsx
from provefit._export.outcomes import RISKS, outcomes
from provefit._store.document import as_document, read_model
from provefit._tables import ReadOptions, read_batches
from tests.export.zoo import zoo

RELEASED = Path(__file__).parents[1] / "modelfile" / "format-1"
# Beside letting a page print, these keep the browser from calling its maker.
FIREFOX_SETTINGS = """
user_pref("browser.dom.window.dump.enabled", true);
user_pref("network.dns.disabled", true);
"""
POSTGRES_TYPES = {"number": "float8", "boolean": "bool", "date": "timestamp", "category": "text"}


def disagreements(found):
    """For each model of the zoo that has any, the first rows that differ."""
    differing = {
        name: check.differences(check.answers(*zoo()[name]), said)[:3]
        for name, said in found.items()
    }
    return {name: rows for name, rows in differing.items() if rows}


def assert_same_risks(found):
    for name, said in found.items():
        expected = outcomes(*zoo()[name])
        for figure in RISKS:
            given = np.array(said[figure], float)
            np.testing.assert_allclose(
                given, np.array(expected[figure], float), 1e-14, err_msg=name
            )


@pytest.mark.parametrize("where", ["python", "onnx", "sqlite", "duckdb"])
def test_in_this_process(where):
    to = "sql" if where in ("sqlite", "duckdb") else where
    found = {name: check.run(model, to, rows, where) for name, (model, rows) in zoo().items()}
    assert not disagreements(found)
    assert_same_risks(found)


def test_in_postgresql(psql):
    found = {name: in_postgresql(psql, model, rows) for name, (model, rows) in zoo().items()}
    assert not disagreements(found)
    assert_same_risks(found)


def in_postgresql(psql, model, rows):
    fields = check.fields_of(model)
    columns = [f"{running.identifier(f.heading)} {POSTGRES_TYPES[f.kind]}" for f in fields]
    cells = [
        ["NULL" if x is None else "'" + str(x).replace("'", "''") + "'" for x in (i, *row)]
        for i, row in enumerate(running.rows_of(rows, fields))
    ]
    query = export(model, "sql", dialect="postgresql", table="pg_temp.select", keep="key")
    said = psql(
        f"""CREATE TEMP TABLE "select" ({", ".join(["key int", *columns])});
        INSERT INTO "select" VALUES {", ".join(f"({', '.join(row)})" for row in cells)};
        SELECT json_agg(q ORDER BY key) FROM ({query}) q;"""
    )
    return running.by_column(json.loads(said))


def test_in_firefox(firefox, tmp_path):
    """Playwright cannot drive Debian's build, so the page prints what it finds."""
    cases, frames = list(few_rows()), []
    for i, (_, model, rows) in enumerate(cases):
        entered = json.dumps(running.rows_of(rows, check.fields_of(model))).replace("<", r"\u003c")
        said = f"encodeURIComponent(JSON.stringify(({running.driver()})({entered})))"
        script = f'<script>dump("\\nsaid {i} " + {said} + "\\n");</script>'
        (tmp_path / f"{i}.html").write_bytes(as_bytes(export(model, "html") + script))
        frames.append(f'<iframe src="{i}.html"></iframe>')
    (tmp_path / "all.html").write_text("".join(frames))
    (tmp_path / "user.js").write_text(FIREFOX_SETTINGS)
    command = [firefox, "--headless", "--profile", tmp_path, "--screenshot", tmp_path / "all.png"]
    done = subprocess.run(
        [*command, (tmp_path / "all.html").as_uri()],
        capture_output=True,
        text=True,
        env=os.environ | {"HOME": str(tmp_path)},
        timeout=240,
    )
    found = dict(re.findall(r"^said (\d+) (.*)$", done.stdout, re.MULTILINE))
    for i, (name, model, rows) in enumerate(cases):
        said = running.by_column(json.loads(unquote(found[str(i)])))
        assert not check.differences(check.answers(model, rows), said), name


def few_rows():
    """For the slow programs: each model with some of its last rows, which are those at borders."""
    for name, (model, rows) in zoo().items():
        heavy = name in ("wide linear", "deep tree", "bushy tree")
        chosen = slice(-48, None, 6 if heavy else 2)
        if name in ("rule list", "tree on cells", "short linear"):
            chosen = slice(None)
        elif name == "scorecard":
            chosen = slice(None, None, 4)
        yield name, model, rows.take(chosen)


def test_in_libreoffice(libreoffice):
    cases = list(few_rows())
    found = running.run_workbooks([xlsx.write(model, rows=rows) for _, model, rows in cases])
    for (name, model, rows), said in zip(cases, found, strict=True):
        assert not check.differences(check.answers(model, rows), said), name
        widened = np.subtract(said["risk_upper"], outcomes(model, rows)["risk_upper"])
        assert ((widened >= 0) & (widened < 1e-4)).all(), name


def test_in_chromium(browser):
    page = browser.new_page()
    for name, model, rows in few_rows():
        page.goto("about:blank")
        page.set_content(export(model, "html"))
        entered = json.dumps(running.rows_of(rows, check.fields_of(model)))
        said = running.by_column(page.evaluate(f"({running.driver()})({entered})"))
        assert not check.differences(check.answers(model, rows), said), name


def test_the_rows_at_borders_catch_single_precision_and_rounded_sums():
    model, rows = zoo()["tree"]
    narrowed = type(rows)(rows.columns, rows.values.astype("f4").astype(float), rows.levels)
    assert check.differences(check.answers(model, rows), outcomes(model, narrowed))
    model, rows = zoo()["short linear"]
    rounded = np.array(check.run(model, "python", rows, "")["score"]) > -0.03
    assert (rounded != model.rule.decide(rows).labels).any()


def test_the_rows_at_borders_hold_each_threshold_and_its_neighbours():
    _, rows = zoo()["scorecard"]
    threshold = 0.1 + 0.2
    assert {np.nextafter(threshold, 0), threshold, np.nextafter(threshold, 1)} <= {
        *rows.values[:, 0]
    }
    assert np.isnan(rows.values).all(axis=1).any()
    assert (rows.values[:, 4] == 3).any()  # a level that the model has never seen


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.json")), ids=lambda path: path.stem)
def test_models_of_the_first_release(path):
    model = read_model(path)
    data = RELEASED / f"{path.stem.partition('-')[0]}.csv"
    how = model.schema.reading or ReadOptions()
    table = next(read_batches(data, how, model.schema.columns, model.schema.named)).table
    assert not check.check(model, "sql", table).differences
    assert as_document(model)["seal"] in export(model, "python")


def test_a_real_table_as_the_sqlite_shell_imports_it(shared):
    """Every cell is text there, and a missing one is empty."""
    frame = pd.read_csv(shared / "data" / "everyday" / "credit.csv")
    X, y = frame.drop(columns="label"), frame.label
    model = provefit.ScorecardClassifier(max_error=0.15, effort=0.1, n_jobs=1).fit(X, y)
    database = sqlite3.connect(":memory:")
    X.astype(object).fillna("").astype(str).to_sql("data", database)
    said = pd.read_sql(export(model_of(model), "sql"), database)
    database.close()
    assert list(said.prediction) == list(model.predict(X))
    assert list(said.referred) == list(model.refers(X))
    assert list(said.risk_band) == list(model.risk_band(X))
    assert list(said.risk_upper) == list(model.risk_table_.upper.to_numpy()[said.risk_band])
