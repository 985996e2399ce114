"""SQL, Python and ONNX as their users call them, and what no target can do."""

import ast
import datetime as dt
import io
import sqlite3
import sys
import zipfile
from decimal import Decimal

import duckdb
import numpy as np
import onnx
import pandas as pd
import pytest
import sqlglot
from msgspec.structs import replace

from provefit import InputError
from provefit._base.record import Opaque
from provefit._export import SUFFIXES, check, export
from provefit._export.expression import Program
from provefit._rules.branches import Clause, RuleList
from provefit._rules.features import Features
from provefit._rules.geometry.metrics import CallableDistance, PrecomputedDistance
from provefit._rules.inputs import Cell, Levels
from provefit._rules.rule import Rule
from provefit._rules.steps import Mapped
from provefit._store.document import as_document
from provefit._tables import Column, Table
from tests.export.zoo import FORMULA, QUOTES, TABLE, C, marked_missing, zoo
from tests.report import models

ROW = {"length": 0.0, "serial": 1e9, "seen": "2022-03-01", "smoker": False, "colour": "red"}


def function_of(model):
    module = {}
    exec(export(model, "python").encode(), module)
    return module["predict"]


def text_of(model, to):
    content = export(model, to)
    if to == "xlsx":
        content = zipfile.ZipFile(io.BytesIO(content)).read("xl/sharedStrings.xml").decode()
    elif to == "onnx":
        content = onnx.load_from_string(content).doc_string
    return " ".join(word for word in content.split() if word not in ("--", "#"))


@pytest.mark.parametrize("to", SUFFIXES)
def test_every_export_carries_the_guarantee_with_its_conditions_and_the_seal(to):
    model, _ = zoo()["rule list"]
    certificate = replace(model.certificate, groups=30, assumptions=("the groups are independent",))
    model = replace(model, certificate=certificate, warnings=("some rows are copies",))
    text = text_of(model, to)
    assert "at most 10.0% on the rows it decides for a random row of a new group" in text
    assert "(in doubt: see the warning)" in text
    assert "Warning: Some rows are copies." in text
    assert "only if every referred row is left to a person" in text
    assert "The groups are independent." in text
    assert as_document(model)["seal"] in text


@pytest.mark.parametrize("to", SUFFIXES)
def test_a_model_always_gives_the_same_export(to, tmp_path):
    model, _ = zoo()["constant"]
    content = export(model, to, path := tmp_path / f"model{SUFFIXES[to]}")
    assert content == export(model, to)
    assert path.read_bytes() == (content.encode() if isinstance(content, str) else content)


def test_python_imports_only_the_standard_library_and_has_one_public_name():
    for name in ("hostile scorecard", "prototypes"):
        module = ast.parse(export(zoo()[name][0], "python"))
        imports = [n.names[0].name for n in module.body if isinstance(n, ast.Import)]
        imports += [n.module for n in module.body if isinstance(n, ast.ImportFrom)]
        assert set(imports) <= sys.stdlib_module_names
        functions = [n.name for n in module.body if isinstance(n, ast.FunctionDef)]
        assert [name for name in functions if name[0] != "_"] == ["predict"]


def test_python_reads_cells_as_they_come_from_files_frames_and_databases():
    predict = function_of(zoo()["scorecard"][0])
    for column, spellings in {
        "length": (0.25, " 0.25", Decimal("0.25"), np.float32(0.25)),
        "serial": (None, "", "NA", "-", np.nan, pd.NA),
        "seen": ("2022-02-28", dt.date(2022, 2, 28), pd.Timestamp("2022-02-28 01:00+01:00")),
        "smoker": (True, 1, "TRUE", "yes", np.True_),
        "colour": (None, np.nan, "?", pd.NA),
    }.items():
        said = [predict(ROW | {column: cell}, details=True) for cell in spellings]
        assert all(each == said[0] for each in said), column
    assert predict(pd.Series(ROW)) == predict(ROW)


@pytest.mark.parametrize(
    "wrong", [{"length": "1,5"}, {"length": "inf"}, {"smoker": "maybe"}, {"seen": "1/2/2022"}]
)
def test_python_refuses_a_cell_that_it_cannot_read(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong.values()))):
        function_of(zoo()["scorecard"][0])(ROW | wrong)


def test_a_name_cannot_set_the_encoding_of_the_python_file():
    model, _ = zoo()["hostile list"]
    model = replace(model, schema=replace(model.schema, target="coding: latin-1"))
    row = dict.fromkeys(column.name for column in model.schema.columns)
    assert function_of(model)(row) == FORMULA


@pytest.mark.parametrize("where", ["python", "onnx", "sqlite", "duckdb"])
def test_declared_markers_are_missing_cells(where):
    model, row = marked_missing(), [[-999.0, 1e9, 19000.0, 0.0, 1.0], [0.0, 1e9, 19e3, 0.0, 0.0]]
    marked = Table(TABLE.columns, np.array(row), {4: ("unknown", "other")})
    blank = np.array(row)
    blank[0, 0] = blank[1, 4] = np.nan
    said = check.run(model, "sql" if where in ("sqlite", "duckdb") else where, marked, where)
    assert not check.differences(
        check.answers(model, Table(TABLE.columns, blank, marked.levels)), said
    )
    assert check.differences(check.answers(model, marked), said)


def test_sql_reads_typed_categories_and_nan():
    table = Table((Column("grade", "category"), Column("x")), np.zeros((30, 2)), {0: ("1",)})
    clauses = (Clause((C(0, ">", 0),), 1), Clause((C(1, ">", 5),), 2))
    rule = Rule(Features((Levels(0, ("1", "True")), Cell(1))), RuleList(clauses, 0))
    query = export(models.model_of(table, rule, (0, 1, 2)), "sql", dialect="duckdb")
    for cells, label in {
        "1, 9": 1,
        "1.0::DOUBLE, 9": 1,
        "TRUE, 9": 1,
        "2, 'NaN'::DOUBLE": 0,
    }.items():
        with duckdb.connect() as database:
            database.execute(f"CREATE TABLE data AS FROM (VALUES ({cells})) v(grade, x)")
            assert database.execute(query).fetchone()[0] == label, cells


def test_sqlite_stops_at_a_column_that_is_absent():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (length, seen)")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        database.execute(export(zoo()["scorecard"][0], "sql"))
    database.close()


def test_sql_copies_columns_whatever_their_names():
    database = sqlite3.connect(":memory:")
    kept = {"Prediction": "theirs", "line_1": 77, QUOTES: "quoted"}
    pd.DataFrame([ROW | kept]).to_sql("step_1", database)
    model, _ = zoo()["scorecard"]
    said = pd.read_sql(export(model, "sql", table="step_1", keep=[*kept, "length"]), database)
    database.close()
    assert list(said.iloc[0, :4]) == [*kept.values(), 0.0]
    assert said.columns[0] == "Prediction (input)"
    assert said.points[0] == function_of(model)(ROW, details=True)["points"]


@pytest.mark.parametrize("dialect", ["tsql", "oracle", "bigquery", "snowflake", "spark"])
def test_other_dialects_say_that_they_are_untested(dialect):
    query = export(zoo()["hostile scorecard"][0], "sql", dialect=dialect)
    select, _ = sqlglot.parse(query, dialect=dialect)
    assert select.named_selects[0] == "prediction"
    assert QUOTES in {literal.this for literal in select.find_all(sqlglot.exp.Literal)}
    assert f"but not {dialect}" in " ".join(query.replace("\n--", "").split())


def test_onnx_is_in_double_precision():
    graph = onnx.load_from_string(export(zoo()["prototypes"][0], "onnx")).graph
    kinds = {x.data_type for x in graph.initializer} | {
        x.type.tensor_type.elem_type for x in graph.input
    }
    assert onnx.TensorProto.DOUBLE in kinds
    assert onnx.TensorProto.FLOAT not in kinds
    assert [x.name for x in graph.input] == [column.name for column in TABLE.columns]


def test_names_are_distinct_identifiers():
    program = Program(["points"])
    hints = [
        "a b",
        "A-B",
        "class",
        "points",
        "1st",
        "",
        "%",
        "体重" * 40,
        "体重" * 41,
        "ﬁ",
        "fi",
        "İ",
    ]
    names = [program.name(hint) for hint in hints]
    assert len({ast.parse(name).body[0].value.id for name in names}) == len(hints)
    assert "points" not in names
    assert max(len(name.encode()) for name in names) < 63


def test_what_cannot_be_reproduced_is_refused_by_name():
    model, _ = zoo()["spheres"]
    features, spheres = model.rule.features, model.rule.hypothesis
    mapped = features.then(Mapped(Opaque(np.tanh, "feature map"), len(features.inputs)))
    own = CallableDistance(Opaque(np.dot, "metric"))
    for rule, cause in (
        (Rule(mapped, spheres), "feature map tanh is Python code"),
        (Rule(features, replace(spheres, metric=own)), "metric dot is Python code"),
        (Rule(features, replace(spheres, metric=PrecomputedDistance())), "precomputed matrix"),
    ):
        with pytest.raises(InputError, match=cause):
            export(replace(model, rule=rule), "python")


def test_a_model_too_wide_for_a_database_is_refused():
    table = models.numeric_table([f"x{j}" for j in range(600)], 30)
    model = models.model_of(table, models.linear(table, models.plain(table)))
    with pytest.raises(InputError, match="postgres allows 1,664"):
        export(model, "sql", dialect="postgres")


@pytest.mark.parametrize(
    ("to", "settings", "cause"),
    [
        ("pdf", {}, "one of sql, xlsx"),
        ("sql", {"dialect": "postgress"}, "did you mean 'postgres'"),
        ("sql", {"table": "a..b"}, "not the name of a table"),
        ("sql", {"keep": ["id", "ID"]}, "more than one column"),
        ("html", {"table": "t"}, "are for sql"),
        ("html", {"path": "model.xlsx"}, "ending .html"),
    ],
)
def test_bad_settings(to, settings, cause):
    with pytest.raises(InputError, match=cause):
        export(zoo()["constant"][0], to, **settings)
