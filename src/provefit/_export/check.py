"""Running an export and comparing it with `predict`, also on rows made up to be hard for it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats
from provefit._export import DIALECT, TABLE, running
from provefit._export.expression import Among, Compare, Const, Field
from provefit._export.outcomes import Outcomes, outcomes
from provefit._export.translate import translate
from provefit._report.wording import bare
from provefit._store.model import Model
from provefit._store.private import published
from provefit._tables import Table

COMPARED = ("prediction", "referred", "risk_band")
PROGRAMS = {
    **{"sqlite": "SQLite", "duckdb": "DuckDB", "xlsx": "LibreOffice"},
    **{"html": "Chromium", "python": "Python", "onnx": "onnxruntime"},
}
_NEW_LEVEL = "a category that no row has"
_SECONDS_A_DAY = 86_400
# A spreadsheet holds no number much nearer to 0.
_SMALLEST = 1e-300
_STARTS = 256
_ROWS_PER_THRESHOLD = 2
_BORDERS = 24
_BISECTIONS = 70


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
    model = published(model)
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


def probes(model: Model, table: Table) -> Table:
    """Rows of `table`, each with one cell changed, and a row with every cell missing."""
    program = translate(model)
    fields, levels = program.fields(), {j: list(texts) for j, texts in table.levels.items()}
    thresholds: dict[tuple[Field, float], None] = {}
    for node in program.nodes():
        match node:
            case Among(field, texts):
                levels[field.column] += [text for text in texts if text not in levels[field.column]]
            case Compare(Field() as field, _, Const(value)) if field.kind != "boolean":
                thresholds[field, value] = None
    known = {j: tuple(dict.fromkeys([*texts, _NEW_LEVEL])) for j, texts in levels.items()}
    rng = np.random.default_rng(0)
    starts = np.asarray(table.take(rng.integers(len(table), size=_STARTS)).values)
    prober = _Prober(model, Table(table.columns, starts, known, table.named))
    rows = [np.full((1, len(table.columns)), np.nan)]
    for i, field in enumerate(fields):
        unheard = range(len(table.levels.get(field.column, ())), len(known.get(field.column, ())))
        rows.append(_with(starts[[i % _STARTS]], field.column, [np.nan, *unheard]))
    rows += [prober.around(field, value) for field, value in thresholds]
    rows += prober.borders([field.column for field in fields if field.kind == "number"], rng)
    return prober.table(np.vstack(rows))


class _Prober:
    def __init__(self, model: Model, starts: Table) -> None:
        self._model = model
        self._starts = starts

    def table(self, values: Floats) -> Table:
        return Table(self._starts.columns, values, self._starts.levels, self._starts.named)

    def around(self, field: Field, value: float) -> Floats:
        """The threshold and its neighbours, in the rows where it matters most."""
        near = [np.nextafter(value, -np.inf), value, np.nextafter(value, np.inf)]
        if not value:
            near = [-_SMALLEST, 0.0, _SMALLEST]
        if field.kind == "date":
            near = list((round(value * _SECONDS_A_DAY) + np.arange(-1, 2)) / _SECONDS_A_DAY)
        starts = self._starts.values
        below, above = (_with(starts, field.column, [x]) for x in (near[0], near[-1]))
        telling = np.argsort(~self._differ(below, above), kind="stable")[:_ROWS_PER_THRESHOLD]
        return _with(starts[telling], field.column, near)

    def borders(self, columns: list[int], rng: np.random.Generator) -> Iterator[Floats]:
        """Pairs of rows that are one float apart in one cell, and yet are treated differently."""
        if not columns:
            return
        low = np.tile(self._starts.values, (4, 1))
        high, cells = low.copy(), (np.arange(len(low)), rng.choice(columns, len(low)))
        high[cells] = low[rng.permutation(len(low)), cells[1]]
        crossing = self._differ(low, high) & ~np.isnan(low[cells]) & ~np.isnan(high[cells])
        low, high = low[crossing][:_BORDERS], high[crossing][:_BORDERS]
        for _ in range(_BISECTIONS if len(low) else 0):
            middle = np.where(low == high, low, low / 2 + high / 2)
            past = self._differ(low, middle)[:, None]
            low, high = np.where(past, low, middle), np.where(past, middle, high)
        yield from (low, high)

    def _differ(self, some: Floats, others: Floats) -> Bools:
        said = list(
            zip(*outcomes(self._model, self.table(np.vstack([some, others]))).values(), strict=True)
        )
        return np.array([a != b for a, b in zip(said, said[len(some) :], strict=False)], dtype=bool)


def _with(rows: Floats, column: int, cells: list[float]) -> Floats:
    """Each row with each of `cells` in turn."""
    changed = np.repeat(rows, len(cells), axis=0)
    changed[:, column] = np.tile(cells, len(rows))
    return changed
