"""The SQL on a table as each database holds it: as text, or with booleans and single precision."""

import io
import json
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from click.testing import CliRunner

import provefit
from provefit._cli import main

EVERYDAY = "alzheimer attrition australian churn credit email flchain german hmda labour telco"
EVERYDAY += " titanic"


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def loans(n=900):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "ratio": rng.integers(5, 25, n) / 10,
            "arrears": rng.choice(["no", "yes"], n),
            "owner": rng.integers(0, 2, n),
            "job": rng.choice(["cadre\u00a0haut", " salarié", "Cadre haut"], n),
            "band": rng.choice(["600-649", "650-699", "700-749", "750-799"], n),
            "used": [f"{x}%" for x in rng.integers(0, 100, n)],
            "opened": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 999, n), "D"),
        }
    )
    risk = (frame.ratio >= 1.3) * 1.0 + (frame.arrears == "yes") + frame.owner
    risk += (frame.job == "Cadre haut") * 1.0 + (frame.band < "7") + (frame.opened > "2021-06")
    risk += frame.used.str[:-1].astype(int) > 50
    return frame.assign(label=np.where(risk > 3, "bad", "good"))


def typed(path):
    """Each column as SQL literals, with the narrowest type that holds it."""
    for name, cells in pd.read_csv(path, dtype=str).drop(columns="label").items():
        numbers, kind = pd.to_numeric(cells, errors="coerce"), "text"
        if set(cells.dropna().str.lower()) in ({"no", "yes"}, {"0", "1"}):
            cells, kind = (
                cells.str.lower().map({"no": "0", "yes": "1", "0": "0", "1": "1"}),
                "boolean",
            )
        elif numbers.isna().equals(cells.isna()):
            short = all(float(f"{x:.6g}") == x for x in numbers.dropna())
            kind = "float4" if short else "float8"
        yield name, kind, cells


def script(path, narrow, quote='"'):
    columns = list(typed(path))
    if not narrow:
        texts = pd.read_csv(path, dtype=str, keep_default_na=False)
        columns = [(name, "text", texts[name]) for name, _, _ in columns]
    heads = [
        f"{quote}{name}{quote} {'date' if name == 'opened' else kind}" for name, kind, _ in columns
    ]
    rows = (
        ", ".join("NULL" if pd.isna(x) else "'" + str(x).replace("'", "''") + "'" for x in row)
        for row in zip(range(len(columns[0][2])), *(cells for *_, cells in columns), strict=True)
    )
    values = ", ".join(f"({row})" for row in rows)
    made = f"CREATE TEMPORARY TABLE data (k int, {', '.join(heads)});"
    return f"{made} INSERT INTO data VALUES {values};"


def assert_agrees_everywhere(path, folder, psql, mariadb):
    model = folder / "m.json"
    assert run("fit", path, "--target", "label", "--terms", 10, "-o", model).exit_code == 0
    said = pd.read_csv(io.StringIO(run("predict", model, path, "--risk").stdout), dtype=str)
    expected = list(said.prediction + " " + said.risk_band)

    def query(dialect):
        text = run("export", model, "--to", "sql", "--dialect", dialect, "--id", "k").stdout
        return f"SELECT prediction, risk_band FROM ({text}) q ORDER BY k"

    for narrow in (False, True):
        for dialect, connect in (("sqlite", sqlite3.connect), ("duckdb", duckdb.connect)):
            with closing(connect(":memory:")) as database:
                getattr(database, "executescript", database.execute)(script(path, narrow))
                found = database.execute(query(dialect)).fetchall()
            assert [f"{a} {b}" for a, b in found] == expected, (dialect, narrow)
        found = psql(f"{script(path, narrow)} {query('postgres')};")
        assert found.replace("|", " ").splitlines() == expected, ("postgres", narrow)
        found = mariadb(f"{script(path, narrow, '`')} {query('mariadb')};")
        assert found.replace("\t", " ").splitlines()[1:] == expected, ("mariadb", narrow)
    return model


def test_a_table_with_every_kind_of_column(tmp_path, psql, mariadb):
    loans().to_csv(path := tmp_path / "loans.csv", index=False)
    model = assert_agrees_everywhere(path, tmp_path, psql, mariadb)
    assert all("profile" in column for column in json.loads(model.read_text())["schema"]["columns"])
    for target in (["sql", "--dialect", "duckdb"], ["sql"], ["python"], ["onnx"]):
        done = run("export", model, "--to", *target, "--pdo", 20, "--check", path)
        assert done.exit_code == 0, done.stderr


@pytest.mark.parametrize("name", EVERYDAY.split())
def test_the_everyday_tables(shared, name, tmp_path, psql, mariadb):
    assert_agrees_everywhere(shared / "data" / "everyday" / f"{name}.csv", tmp_path, psql, mariadb)


def test_the_check_names_a_column_that_the_program_cannot_read(tmp_path):
    loans().to_csv(path := tmp_path / "commas.csv", index=False, sep=";", decimal=",")
    run("fit", path, "--target", "label", "--terms", 10, "-o", tmp_path / "m.json")
    done = run("export", tmp_path / "m.json", "--to", "sql", "--check", path)
    assert done.exit_code == 1
    assert "cannot read the column 'ratio'" in done.stderr


@pytest.fixture(scope="module")
def referring():
    frame = loans()
    return provefit.ScorecardClassifier(max_error=0.1, n_jobs=1).fit(
        frame.iloc[:, :-1], frame.label
    )


@pytest.mark.parametrize("dialect", ["oracle", "tsql", "snowflake", "bigquery"])
def test_a_dialect_that_is_not_run_comes_with_a_test_of_itself(referring, dialect):
    text = provefit.export(referring, "sql", dialect=dialect)
    assert len(list(filter(None, sqlglot.parse(text, dialect)))) == 2
    for invalid in {"oracle": ["IN (''", "DATEDIFF"], "tsql": ["(1 = 1)"]}.get(dialect, []):
        assert invalid not in text


def test_the_second_query_finds_no_row_unless_a_threshold_is_off(referring):
    text = provefit.export(referring, "sql", dialect="snowflake")
    test = sqlglot.parse(text, "snowflake")[1].sql("duckdb")
    assert duckdb.sql(test).fetchall() == []
    assert duckdb.sql(
        test.replace('"ratio" >= ', '"ratio" >= 1 + ').replace('"ratio" < ', '"ratio" < 1 + ')
    ).fetchall()


def test_names_that_are_one_in_sql_are_refused():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["age", "Age"])
    with pytest.raises(provefit.InputError, match="'Age', 'age' have one name"):
        provefit.export(provefit.ScorecardClassifier(n_jobs=1).fit(X, X.age > 0), "sql")
