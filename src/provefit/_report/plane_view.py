"""A model's predictions on a plane through two of its columns."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.errors import InputError
from provefit._report.families import view_of
from provefit._rules.inputs import Cell, Number
from provefit._store.model import Model
from provefit._tables import Table
from provefit._tables.names import suggestion
from provefit._tables.spelling import quoted

_MARGIN = 0.08
_CELLS_PER_BATCH = 1 << 20


def choose_columns(model: Model, columns: Sequence[str | int] | None) -> list[int]:
    """The positions of the two columns: those asked for, or else two that the rule reads."""
    schema = model.schema
    if schema.precomputed:
        raise InputError("a model on a precomputed matrix has no columns to draw")
    drawable = [j for j, column in enumerate(schema.columns) if column.kind != "category"]
    if columns is None:
        if len(drawable) < 2:
            raise InputError("decision regions need two columns that are not categories")
        sources = (axis.source for axis in view_of(model).features(None).read)
        read = [source.column for source in sources if isinstance(source, Number | Cell)]
        return sorted(list(dict.fromkeys(read + drawable))[:2])
    chosen = [] if isinstance(columns, str) else [_position(model, name) for name in columns]
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(f"columns must name two different columns, not {columns!r}")
    for j in set(chosen) - set(drawable):
        raise InputError(f"the column {quoted(schema.columns[j].name)} is a category")
    return chosen


def _position(model: Model, column: str | int) -> int:
    names = [column.name for column in model.schema.columns]
    if isinstance(column, Integral) and 0 <= column < len(names):
        return int(column)
    if column not in names:
        near = suggestion(str(column), names)
        raise InputError(f"the model has no column {quoted(column)}{near}")
    return names.index(str(column))


def span(values: Floats, resolution: int) -> Floats:
    """Evenly spaced points that reach a little past the values."""
    values = values[~np.isnan(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    margin = _MARGIN * ((high - low) or abs(high) or 1.0)
    return np.linspace(low - margin, high + margin, resolution)


def predict_plane(model: Model, table: Table, chosen: list[int], xs: Floats, ys: Floats) -> Ints:
    """Class codes of shape (ys, xs), with the other columns at their typical values."""
    typical = np.array([_typical(table, j) for j in range(len(table.columns))])
    points = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    codes = []
    for batch in np.array_split(points, 1 + len(points) * len(typical) // _CELLS_PER_BATCH):
        values = np.tile(typical, (len(batch), 1))
        values[:, chosen] = batch
        rows = Table(table.columns, values, table.levels, table.named)
        codes.append(model.rule.decide(rows).labels)
    return np.concatenate(codes).reshape(len(ys), len(xs))


def _typical(table: Table, j: int) -> float:
    cells = table.values[:, j]
    cells = cells[~np.isnan(cells)]
    if not len(cells):
        return np.nan
    if table.columns[j].kind in ("category", "boolean"):
        return float(np.bincount(cells.astype(int)).argmax())
    return float(np.median(cells))


def landmarks(model: Model, chosen: list[int]) -> dict[str, Floats]:
    """The points that the rule is built on, by name, as seen in the two columns."""
    if (found := view_of(model).landmarks()) is None:
        return {}
    name, points, axes = found
    place = {a.source.column: i for i, a in enumerate(axes) if isinstance(a.source, Number)}
    if not place.keys() >= set(chosen):
        return {}
    wanted = [place[j] for j in chosen]
    return {name: np.array([[axes[i].unscaled(point[i]) for i in wanted] for point in points])}
