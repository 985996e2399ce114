"""Rows that are made up to be hard for an export: at its borders, with gaps, with new levels."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from provefit._base.arrays import Bools, Floats
from provefit._export.expression import Among, Compare, Const, Expr, Field
from provefit._export.outcomes import outcomes
from provefit._export.running import cells_of
from provefit._export.translate import translate
from provefit._store.model import Model
from provefit._tables import Label, Table

_NEW_LEVEL = "a category that no row has"
_SECONDS_A_DAY = 86_400
# A spreadsheet holds no number much nearer to 0.
_SMALLEST = 1e-300
_STARTS = 256
_ROWS_PER_THRESHOLD = 2
_BORDERS = 24
_BISECTIONS = 70
_KNOWN_ANSWERS = 40


def with_probes(model: Model, table: Table) -> Table:
    more = probes(model, table)  # whose levels continue those of the table
    return Table(table.columns, np.vstack([table.values, more.values]), more.levels, table.named)


def probes(model: Model, table: Table) -> Table:
    """Rows of `table`, each with one cell changed, and a row with every cell missing."""
    program = translate(model)
    fields, levels = program.fields(), {j: list(texts) for j, texts in table.levels.items()}
    for node in program.nodes():
        if isinstance(node, Among):
            levels[node.field.column] += node.levels
    known = {j: tuple(dict.fromkeys([*texts, _NEW_LEVEL])) for j, texts in levels.items()}
    rng = np.random.default_rng(0)
    starts = np.asarray(table.take(rng.integers(len(table), size=_STARTS)).values)
    prober = _Prober(model, Table(table.columns, starts, known, table.named))
    rows = [np.full((1, len(table.columns)), np.nan)]
    for i, field in enumerate(fields):
        unheard = range(len(table.levels.get(field.column, ())), len(known.get(field.column, ())))
        rows.append(_with(starts[[i % _STARTS]], field.column, [np.nan, *unheard]))
    rows += [prober.around(field, value) for field, value in _thresholds(program.nodes())]
    rows += prober.borders([field.column for field in fields if _is_continuous(field)], rng)
    return prober.table(np.vstack(rows))


class _Prober:
    def __init__(self, model: Model, starts: Table) -> None:
        self._model = model
        self._starts = starts

    def table(self, values: Floats) -> Table:
        return Table(self._starts.columns, values, self._starts.levels, self._starts.named)

    def around(self, field: Field, value: float) -> Floats:
        """The threshold and its neighbours, in the rows where it matters most."""
        near, starts = _beside(field, value), self._starts.values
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


def known_answers(model: Model) -> tuple[list[list[Any]], list[Label]]:
    """Rows of the fields at and beside the thresholds, with their labels. It takes no data."""
    program, columns = translate(model), model.schema.columns
    fields, nodes, rng = program.fields(), list(program.nodes()), np.random.default_rng(0)
    values, levels = np.zeros((_KNOWN_ANSWERS, len(columns))), {}
    for field in fields:
        profile, choices = field.meaning.profile, [0.0, 1.0]
        if field.kind == "category":
            named = [
                x for n in nodes if isinstance(n, Among) and n.field == field for x in n.levels
            ]
            # Another case shows whether the database tells capitals apart.
            levels[field.column] = tuple(
                dict.fromkeys([*named, *map(str.upper, named), _NEW_LEVEL])
            )
            choices = list(range(len(levels[field.column])))
        elif field.kind != "boolean":
            cuts = [value for own, value in _thresholds(nodes) if own == field]
            cuts = cuts or list(profile.cuts if profile else ()) or choices
            choices = [x for cut in cuts for x in _beside(field, cut, coarse=True)]
        values[:, field.column] = rng.permutation(np.resize(choices, _KNOWN_ANSWERS))
    table = Table(columns, values, levels)
    rows = [
        list(row) for _, *row in zip(values, *(cells_of(table, x) for x in fields), strict=True)
    ]
    return rows, outcomes(model, table, risk=False)["prediction"]


def _thresholds(nodes: Iterable[Expr]) -> list[tuple[Field, float]]:
    found: dict[tuple[Field, float], None] = {}
    for node in nodes:
        match node:
            case Compare(Field() as field, _, Const(value)) if field.kind != "boolean":
                found[field, value] = None
    return list(found)


def _is_continuous(field: Field) -> bool:
    """Whether every double can be entered for it."""
    column = field.meaning
    return field.kind == "number" and not (column.ordered or column.binary or column.unit)


def _beside(field: Field, value: float, coarse: bool = False) -> list[float]:
    """The nearest cells that the field can have around a value."""
    if field.meaning.binary:
        return [0.0, 1.0]
    if numbers := [number for _, number in field.meaning.order]:
        return sorted(sorted(numbers, key=lambda number: abs(number - value))[:3])
    if field.kind == "date":
        return ((round(value * _SECONDS_A_DAY) + np.arange(-1, 2)) / _SECONDS_A_DAY).tolist()
    if coarse or not _is_continuous(field):
        step = 1e-5 * abs(value) or 1e-5
        return [float(f"{x:.9g}") for x in (value - step, value, value + step)]
    if not value:
        return [-_SMALLEST, 0.0, _SMALLEST]
    return [math.nextafter(value, -math.inf), value, math.nextafter(value, math.inf)]
