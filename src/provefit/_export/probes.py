"""Rows on which an export is likeliest to differ: at each border, all missing, and unheard of."""

from collections.abc import Iterator

import numpy as np

from provefit._base.arrays import Bools, Floats
from provefit._export.expression import Among, Compare, Const, Field
from provefit._export.outcomes import outcomes
from provefit._export.translate import translate
from provefit._store.model import Model
from provefit._tables import Table

_NEW_LEVEL = "a category that no row has"
_SECONDS_A_DAY = 86_400
# A spreadsheet holds no number much nearer to 0.
_SMALLEST = 1e-300
_STARTS = 256
_ROWS_PER_THRESHOLD = 2
_BORDERS = 24
_BISECTIONS = 70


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
