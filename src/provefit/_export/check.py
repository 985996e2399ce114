"""Running an export and comparing it with `predict`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from provefit._export import DIALECT, TABLE, running
from provefit._export.expression import Field
from provefit._export.outcomes import Outcomes, outcomes
from provefit._export.probes import probes
from provefit._export.translate import translate
from provefit._report.wording import bare
from provefit._store.model import Model
from provefit._tables import Table

COMPARED = ("prediction", "referred", "risk_band")
PROGRAMS = {
    **{"sqlite": "SQLite", "duckdb": "DuckDB", "xlsx": "LibreOffice"},
    **{"html": "Chromium", "python": "Python", "onnx": "onnxruntime"},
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
    model: Model, to: str, table: Table, dialect: str | None = None, borders: bool = True
) -> Comparison:
    """Raises CannotRun if the target's program is not at hand."""
    rows = with_probes(model, table) if borders else table
    found = run(model, to, rows, dialect or DIALECT)
    return Comparison(len(table), len(rows) - len(table), differences(model, rows, found))


def with_probes(model: Model, table: Table) -> Table:
    more = probes(model, table)  # whose levels continue those of the table
    return Table(table.columns, np.vstack([table.values, more.values]), more.levels, table.named)


def run(model: Model, to: str, rows: Table, dialect: str) -> Outcomes:
    from provefit._export import export

    fields = fields_of(model)
    if to == "sql":
        from provefit._export.sql import dialect_named

        dialect = dialect_named(dialect)
        query = export(model, to, dialect=dialect, keep=[running.key_for(fields)])
        return running.run_sql(str(query), dialect, TABLE, rows, fields)
    if to == "xlsx":
        from provefit._export import xlsx

        return running.run_workbooks([xlsx.write(model, rows)])[0]
    content = export(model, to)
    if isinstance(content, bytes):
        from provefit._export.onnx import inputs_of

        return running.run_onnx(content, rows, inputs_of(model, fields))
    return (running.run_python if to == "python" else running.run_calculator)(content, rows, fields)


def fields_of(model: Model) -> Sequence[Field]:
    return translate(model).fields()


def differences(model: Model, rows: Table, found: Outcomes) -> list[Difference]:
    """The first difference in each row that has one."""
    expected = {name: x for name, x in outcomes(model, rows).items() if name in COMPARED}
    listed: dict[int, Difference] = {}
    for name, values in expected.items():
        pairs = zip(values, found.get(name, [None] * len(rows)), strict=True)
        for i, (ours, theirs) in enumerate(pairs):
            # A page shows a label as text.
            if theirs != ours and theirs != bare(ours):
                listed.setdefault(i, Difference(i, name, ours, theirs))
    return sorted(listed.values(), key=lambda difference: difference.row)
