"""From a table's columns to finite numbers: filled-in values and 0/1 flags."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from provefit._arrays import Floats
from provefit._errors import InputError
from provefit._record import Opaque, Record, require
from provefit._tables.table import Column, Table

_MAX_LEVELS = 32


class Number(Record, frozen=True, tag="number"):
    """A column's value, or `fill` where it is missing."""

    column: int
    fill: float

    def values(self, table: Table) -> Floats:
        cells = table.values[:, self.column]
        return np.where(np.isnan(cells), self.fill, cells)

    def names(self, columns: Sequence[Column]) -> list[str]:
        require(_column(columns, self.column).kind != "category", "a category is read as a number")
        return [columns[self.column].name]


class Missing(Record, frozen=True, tag="missing"):
    """1 where a column's cell is missing."""

    column: int

    def values(self, table: Table) -> Floats:
        return np.isnan(table.values[:, self.column]).astype(float)

    def names(self, columns: Sequence[Column]) -> list[str]:
        return [f"[{_column(columns, self.column).name} is missing]"]


class Level(Record, frozen=True, tag="level"):
    """1 where a category column holds `level`; a missing or unknown level sets no flag."""

    column: int
    level: str

    def values(self, table: Table) -> Floats:
        levels = table.levels.get(self.column, ())
        code = levels.index(self.level) if self.level in levels else -1
        return (table.values[:, self.column] == code).astype(float)

    def names(self, columns: Sequence[Column]) -> list[str]:
        require(_column(columns, self.column).kind == "category", "a number is read as a category")
        return [f"[{columns[self.column].name} is {self.level}]"]


class Transformed(Record, frozen=True, tag="transformed"):
    """The output of a fitted transformer that has no form as plain arrays."""

    transformer: Opaque
    outputs: tuple[str, ...]
    named: bool

    def values(self, table: Table) -> Floats:
        output = self.transformer.value.transform(as_given(table, self.named))
        return as_features(output, len(table), self.transformer)

    def names(self, columns: Sequence[Column]) -> list[str]:
        return list(self.outputs)


Input: TypeAlias = Number | Missing | Level | Transformed


def fixed_inputs(columns: Sequence[Column]) -> tuple[Input, ...]:
    """The inputs that need no design rows: every column but the categories, missing as 0."""
    return tuple(Number(j, 0.0) for j, column in enumerate(columns) if column.kind != "category")


def learn_inputs(design: Table) -> tuple[Input, ...]:
    """Medians for missing cells, a flag where some are missing, and the commonest levels."""
    inputs: list[Input] = []
    for j, column in enumerate(design.columns):
        cells = design.values[:, j]
        present = np.sort(cells[~np.isnan(cells)])
        if column.kind == "category":
            inputs += [Level(j, level) for level in _common_levels(present, design.levels[j])]
        else:
            inputs.append(Number(j, float(present[len(present) // 2]) if len(present) else 0.0))
        if len(present) < len(cells) or not inputs:
            inputs.append(Missing(j))
    return tuple(inputs)


def as_given(table: Table, named: bool) -> Any:
    """The table as a transformer expects it: an array, or a frame if it has names or text."""
    if not named and not table.levels:
        return table.values
    import pandas as pd

    frame = pd.DataFrame(table.values, columns=[column.name for column in table.columns])
    for j, levels in table.levels.items():
        codes = np.nan_to_num(table.values[:, j], nan=-1).astype(int)
        frame.isetitem(j, np.array([*levels, np.nan], dtype=object)[codes])
    return frame


def as_features(output: Any, n_rows: int, source: Opaque) -> Floats:
    """Check what a user's transformer or feature map returned."""
    described = f"the {source.role} {source.name}"
    try:
        values = np.asarray(output.toarray() if sparse.issparse(output) else output, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{described} must return numbers: {error}") from error
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise InputError(f"{described} returned shape {values.shape} for {n_rows} rows")
    if not np.isfinite(values).all():
        raise InputError(f"{described} returned missing or infinite values; add an imputer to it")
    return values.reshape(n_rows, -1)


def _common_levels(present: Floats, levels: Sequence[str]) -> list[str]:
    # Ties go by text: the codes follow the order of all rows, scored ones included.
    codes, counts = np.unique(present.astype(int), return_counts=True)
    ranked = sorted((-count, levels[code]) for code, count in zip(codes, counts, strict=True))
    return [level for _, level in ranked[:_MAX_LEVELS]]


def _column(columns: Sequence[Column], index: int) -> Column:
    require(0 <= index < len(columns), "an input names a column that does not exist")
    return columns[index]
