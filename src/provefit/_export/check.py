"""Running an export and comparing it with `predict`, also on rows made up to be hard for it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from provefit._export import DIALECT, TABLE, cells, running
from provefit._export.expression import Field
from provefit._export.outcomes import Outcomes, gap_remarks, outcomes, withheld
from provefit._export.probes import with_probes
from provefit._export.translate import translate
from provefit._report.lending import REASONS
from provefit._report.wording import bare
from provefit._store.model import Model
from provefit._store.private import published
from provefit._tables import Table
from provefit._tables.spelling import clean, locate, quoted
from provefit._tables.verbatim import Verbatim

COMPARED = ("prediction", "referred", "risk_band", "score", *REASONS)
PROGRAMS = {
    **{"sqlite": "SQLite", "duckdb": "DuckDB", "xlsx": "LibreOffice"},
    **{"html": "Chromium", "python": "Python", "onnx": "onnxruntime"},
}
_FORMS = {
    "number": r"[-+]?({unit})? ?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? ?({unit})?",
    "date": r"\d{{4}}-\d\d-\d\d.*",
}


class Difference(NamedTuple):
    """`row` counts from 0."""

    row: int
    name: str
    expected: Any
    found: Any


class Comparison(NamedTuple):
    """The rows that were given come first, and then those that were made up at the borders."""

    given: int
    made_up: int
    differences: list[Difference]


def check(
    model: Model,
    to: str,
    table: Table,
    dialect: str | None = None,
    borders: bool = True,
    decide_gaps: bool = False,
) -> Comparison:
    """Raises CannotRun if the target's program is not at hand."""
    model = published(model)
    rows = with_probes(model, table) if borders else table
    found = run(model, to, rows, dialect or DIALECT, decide_gaps)
    return Comparison(
        len(table), len(rows) - len(table), differences(answers(model, rows, decide_gaps), found)
    )


def run(model: Model, to: str, rows: Table, dialect: str, decide_gaps: bool = False) -> Outcomes:
    from provefit._export import export

    fields = fields_of(model)
    if to == "sql":
        from provefit._export.sql import dialect_named

        dialect = dialect_named(dialect)
        query = export(
            model, to, dialect=dialect, keep=[running.key_for(fields)], decide_gaps=decide_gaps
        )
        return running.run_sql(str(query), dialect, TABLE, rows, fields)
    if to == "xlsx":
        from provefit._export import xlsx

        return running.run_workbooks([xlsx.write(model, decide_gaps, rows)])[0]
    content = export(model, to, decide_gaps=decide_gaps)
    if isinstance(content, bytes):
        from provefit._export.onnx import inputs_of

        return running.run_onnx(content, rows, inputs_of(model, fields))
    return (running.run_python if to == "python" else running.run_calculator)(content, rows, fields)


def fields_of(model: Model) -> Sequence[Field]:
    return translate(model).fields()


def answers(model: Model, rows: Table, decide_gaps: bool = False) -> Outcomes:
    """What an export is held to."""
    found = {name: values for name, values in outcomes(model, rows).items() if name in COMPARED}
    return withheld(found, np.full(len(rows), None) if decide_gaps else gap_remarks(model, rows))


def differences(expected: Outcomes, found: Outcomes) -> list[Difference]:
    """The first difference in each row that has one."""
    listed: dict[int, Difference] = {}
    for name in (name for name in COMPARED if name in expected):
        pairs = zip(expected[name], found.get(name, [None] * len(expected[name])), strict=True)
        for i, (ours, theirs) in enumerate(pairs):
            # A page shows a label as text, and a sheet has nothing but a remark for a gap.
            same = ("", None) if ours is None else (ours, bare(ours))
            if theirs not in same and not (name == "referred" and expected["remark"][i]):
                listed.setdefault(i, Difference(i, name, ours, theirs))
    return sorted(listed.values(), key=lambda difference: difference.row)


def run_as_loaded(
    model: Model, to: str, dialect: str, path: Path, raw: Verbatim, decide_gaps: bool
) -> Outcomes:
    """The SQL or the Python on a file as that program loads it, which cleans nothing."""
    from provefit._export import export
    from provefit._export.sql import dialect_named

    names = raw.header or []
    rows = list(zip(*(cells.to_pylist() for cells in raw.columns), strict=True))
    if to == "python":
        source = str(export(model, to, decide_gaps=decide_gaps))
        return running.call_python(source, [dict(zip(names, row, strict=True)) for row in rows])
    key, dialect = "row" + "_" * max(map(len, names)), dialect_named(dialect)
    query = str(export(model, to, dialect=dialect, keep=[key], decide_gaps=decide_gaps))
    return running.run_on_file(query, dialect, TABLE, key, path, names, rows)


def unreadable_columns(model: Model, raw: Verbatim) -> list[str]:
    """The columns whose cells are written in a way that provefit reads, and no export does."""
    fields, found = fields_of(model), []
    places = locate([field.heading for field in fields], raw.header or [])
    for field, j in zip(fields, places, strict=True):
        known = {
            *cells.markers(field),
            *(x for texts in cells.words(field).values() for x in texts),
        }
        written = [] if j is None else raw.columns[j].drop_null().unique().to_pylist()
        texts = [text for text in map(clean, written) if text not in known]
        form = _FORMS.get(field.kind, "(?s).*").format(unit=re.escape(field.meaning.unit))
        if strays := [text for text in texts if not re.fullmatch(form, text)]:
            found.append(f"{quoted(field.heading)}, as in {quoted(strays[0])}")
    return found
