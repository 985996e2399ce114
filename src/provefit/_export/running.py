"""Running exports in the programs that they are for."""

import datetime as dt
import glob
import json
import math
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module, resources
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from provefit._export import as_bytes
from provefit._export.cells import MICROSECONDS_A_DAY, ordered_level
from provefit._export.expression import Field
from provefit._export.outcomes import Outcomes, withheld
from provefit._tables import Table

_SECONDS = 1800
_EPOCH = dt.datetime(1970, 1, 1)
_DUCKDB_TYPES = {"number": "DOUBLE", "boolean": "BOOLEAN", "date": "TIMESTAMP", "category": "TEXT"}
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_DUCKDB_READERS = {".csv": "read_csv", ".tsv": "read_csv", ".parquet": "read_parquet"}
_OFFLINE = {"autoinstall_known_extensions": False}

Rows = Sequence[Sequence[Any]]


class Stopped(Exception):
    """The export stops with an error on the rows that it was given."""


class CannotRun(Exception):
    """The program that an export is for is not at hand."""


def cells_of(table: Table, field: Field) -> list[Any]:
    """A column as Python's own values, with None where it is missing."""
    levels = table.levels.get(field.column, ())
    typed: Any = {
        "number": float,
        "boolean": bool,
        "date": lambda days: _EPOCH + dt.timedelta(microseconds=round(days * MICROSECONDS_A_DAY)),
        "category": lambda code: levels[int(code)],
    }[field.kind]
    typed = partial(ordered_level, field) if field.meaning.ordered else typed
    return [None if math.isnan(x) else typed(x) for x in table.values[:, field.column].tolist()]


def rows_of(table: Table, fields: Sequence[Field]) -> list[list[Any]]:
    """With dates as ISO text."""
    columns = [cells_of(table, field) for field in fields]
    return [
        [x.isoformat(timespec=_finest(x)) if isinstance(x, dt.datetime) else x for x in row]
        for _, *row in zip(range(len(table)), *columns, strict=True)
    ]


def run_python(source: str, table: Table, fields: Sequence[Field]) -> Outcomes:
    headings = [field.heading for field in fields]
    return call_python(
        source, [dict(zip(headings, x, strict=True)) for x in rows_of(table, fields)]
    )


def call_python(source: str, rows: Sequence[dict[str, Any]]) -> Outcomes:
    module: dict[str, Any] = {}
    exec(compile(source, "the export", "exec"), module)
    with _failing_on(ValueError, KeyError):
        return by_column([module["predict"](row, details=True) for row in rows])


def run_on_file(
    query: str, dialect: str, name: str, key: str, path: Path, names: Sequence[str], rows: Rows
) -> Outcomes:
    """DuckDB reads the file itself if it can. Otherwise every cell is text, as in .import."""
    if dialect != "duckdb" or (reader := _DUCKDB_READERS.get(path.suffix.lower())) is None:
        numbered = [(i, *row) for i, row in enumerate(rows)]
        return _run_on_rows(query, dialect, name, [key, *names], ["TEXT"] * len(names), numbered)
    duckdb = _module("duckdb")
    with closing(duckdb.connect(config=_OFFLINE)) as database, _failing_on(duckdb.Error):
        loaded = f"SELECT row_number() OVER () AS {key}, * FROM {reader}(?)"
        database.execute(f"CREATE TABLE {name} AS {loaded}", [glob.escape(str(path.resolve()))])
        return _fetched(database.execute(query))


def run_sql(query: str, dialect: str, name: str, table: Table, fields: Sequence[Field]) -> Outcomes:
    """`query` must keep the column `key_for(fields)`, by which its rows are put in order."""
    headings = [key_for(fields), *(field.heading for field in fields)]
    types = ["TEXT" if field.meaning.ordered else _DUCKDB_TYPES[field.kind] for field in fields]
    rows = [(i, *row) for i, row in enumerate(rows_of(table, fields))]
    return _run_on_rows(query, dialect, name, headings, types, rows)


def _run_on_rows(
    query: str, dialect: str, name: str, headings: list[str], types: list[str], rows: Rows
) -> Outcomes:
    """`types` are DuckDB's, for all but the key."""
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as database, _failing_on(sqlite3.Error):
            database.execute(f"CREATE TABLE {name} ({', '.join(map(identifier, headings))})")
            marks = ",".join("?" * len(headings))
            database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
            return _fetched(database.execute(query))
    if dialect != "duckdb":
        raise CannotRun(f"{dialect} needs a server; --check runs sqlite and duckdb")
    import pyarrow as pa

    duckdb, columns = _module("duckdb"), list(zip(*rows, strict=True))
    with closing(duckdb.connect(config=_OFFLINE)) as database, _failing_on(duckdb.Error):
        database.register("given", pa.table(columns, [f"c{j}" for j in range(len(columns))]))
        pairs = zip(headings, ["BIGINT", *types], strict=True)
        typed = ", ".join(f"{identifier(heading)} {kind}" for heading, kind in pairs)
        database.execute(f"CREATE TABLE {name} ({typed}); INSERT INTO {name} FROM given")
        return _fetched(database.execute(query))


def run_onnx(graph: bytes, table: Table, fields: Sequence[Field]) -> Outcomes:
    runtime = _module("onnxruntime")
    session = runtime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    feed = {}
    for given, field in zip(session.get_inputs(), fields, strict=True):
        feed[given.name] = np.ascontiguousarray(table.values[:, field.column])
        if field.kind == "category":
            feed[given.name] = np.array([text or "" for text in cells_of(table, field)], object)
    names = [output.name for output in session.get_outputs()]
    found = {name: x.tolist() for name, x in zip(names, session.run(names, feed), strict=True)}
    return withheld(found, np.array(found["remark"], object)) if "remark" in found else found


def run_workbooks(books: Sequence[bytes]) -> list[Outcomes]:
    """Workbooks with rows pasted in, recalculated by one run of LibreOffice."""
    from python_calamine import CalamineWorkbook

    from provefit._export.xlsx import HEADER_ROW

    office = _program("LibreOffice", "soffice", "libreoffice")
    with tempfile.TemporaryDirectory() as scratch:
        folder, found = Path(scratch), []
        paths = [folder / f"{i}.xlsx" for i in range(len(books))]
        for path, book in zip(paths, books, strict=True):
            path.write_bytes(book)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        _run(
            office,
            profile,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            folder / "out",
            *paths,
        )
        for path in paths:
            if not (done := folder / "out" / path.name).exists():
                raise CannotRun("LibreOffice wrote no workbook; is its Calc part installed?")
            sheet = CalamineWorkbook.from_path(str(done)).get_sheet_by_name("Rows")
            header, *rows = sheet.to_python(skip_empty_area=False)[HEADER_ROW:]
            results = header[: header.index("remark") + 1]
            found.append({str(name): [row[j] for row in rows] for j, name in enumerate(results)})
    return found


def run_calculator(page: str, table: Table, fields: Sequence[Field]) -> Outcomes:
    browser = _program("Chromium", *_BROWSERS)
    rows = json.dumps(rows_of(table, fields)).replace("<", r"\u003c")
    results = f"encodeURIComponent(JSON.stringify(({driver()})({rows})))"
    script = f'<script>document.title = "results=" + {results};</script>'
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "calculator.html"
        path.write_bytes(as_bytes(page + script))
        # Chromium has no sandbox for root.
        flags = ["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0)
        flags += [
            "--headless",
            "--disable-background-networking",
            f"--user-data-dir={scratch}/profile",
        ]
        shown = _run(browser, *flags, "--dump-dom", path.as_uri())
    if (title := re.search("<title>results=([^<]*)</title>", shown)) is None:
        raise CannotRun("Chromium did not run the page")
    return by_column(json.loads(unquote(title[1])))


def driver() -> str:
    """A JavaScript function that enters rows in a calculator."""
    return (resources.files(__package__) / "templates" / "drive.js").read_text()


def by_column(rows: Sequence[dict[str, Any]]) -> Outcomes:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def key_for(fields: Sequence[Field]) -> str:
    return "row" + "_" * max(
        (len(f.heading) for f in fields if f.heading.lower().startswith("row")), default=0
    )


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def _failing_on(*errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise Stopped(str(error).partition("\n")[0]) from None


def _finest(moment: dt.datetime) -> str:
    return "microseconds" if moment.microsecond % 1000 else "milliseconds"


def _fetched(cursor: Any) -> Outcomes:
    rows = sorted(cursor.fetchall(), key=lambda row: row[0])
    return {name: [row[j] for row in rows] for j, (name, *_) in enumerate(cursor.description)}


def _module(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise CannotRun(f"it needs: pip install {name}") from None


def _program(title: str, *names: str) -> str:
    if (path := next(filter(None, map(shutil.which, names)), None)) is None:
        raise CannotRun(f"it needs {title}, and there is no {names[0]} on the PATH")
    return path


def _run(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, timeout=_SECONDS, check=True)
    except subprocess.SubprocessError as error:
        raise CannotRun(f"{command[0]} failed: {error}") from None
    return done.stdout.decode(errors="replace")
