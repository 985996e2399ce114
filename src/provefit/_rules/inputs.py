"""From a table's columns to numbers: values, filled in or not, and 0/1 flags."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.limits import FEWEST_ROWS
from provefit._base.record import Opaque, Record, require
from provefit._tables.table import Column, Table

MAX_LEVELS = 32
# One term lists this many levels, or cuts a column in this many places.
PER_TERM = 5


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


class Cell(Record, frozen=True, tag="cell"):
    """A column's value, or NaN where it is missing."""

    column: int

    def values(self, table: Table) -> Floats:
        return table.values[:, self.column]

    def names(self, columns: Sequence[Column]) -> list[str]:
        return Number(self.column, 0.0).names(columns)


class Levels(Record, frozen=True, tag="levels"):
    """1 where a category column holds one of `levels`, 0 for any other, and NaN for none."""

    column: int
    levels: tuple[str, ...]

    def __post_init__(self) -> None:
        require(self.levels, "a set of levels is empty")

    def values(self, table: Table) -> Floats:
        cells, wanted = table.values[:, self.column], set(self.levels)
        codes = [i for i, level in enumerate(table.levels.get(self.column, ())) if level in wanted]
        return np.where(np.isnan(cells), np.nan, np.isin(cells, codes))

    def names(self, columns: Sequence[Column]) -> list[str]:
        return Level(self.column, " or ".join(self.levels)).names(columns)


class Transformed(Record, frozen=True, tag="transformed"):
    """The output of a fitted transformer that has no form as plain arrays.

    With `sees_frame` it was fitted on the user's own frame, and otherwise on parsed cells.
    """

    transformer: Opaque
    outputs: tuple[str, ...]
    named: bool
    sees_frame: bool = False

    def values(self, table: Table) -> Floats:
        output = self.transformer.value.transform(as_given(table, self.named, self.sees_frame))
        return as_features(output, len(table), self.transformer)

    def names(self, columns: Sequence[Column]) -> list[str]:
        return list(self.outputs)


Input: TypeAlias = Number | Missing | Level | Cell | Levels | Transformed


class InputList:
    """Collects the inputs of a card while it is built."""

    def __init__(self) -> None:
        self._positions: dict[Input, int] = {}

    def feature(self, item: Input) -> int:
        """The feature that reads `item`."""
        return self._positions.setdefault(item, len(self._positions))

    @property
    def inputs(self) -> tuple[Input, ...]:
        """Never empty, since even a constant rule needs a feature."""
        return tuple(self._positions) or (Missing(0),)


def terms_of(item: Input) -> int:
    """What one mention of the input counts as."""
    return math.ceil(len(item.levels) / PER_TERM) if isinstance(item, Levels) else 1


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


def as_given(table: Table, named: bool, own_frame: bool = True) -> Any:
    """The table as a transformer expects it: an array, or a frame if it has names or text."""
    if own_frame and table.frame is not None:
        # An index would tell the transformer where a row stood.
        pandas = hasattr(table.frame, "reset_index")
        return table.frame.reset_index(drop=True) if pandas else table.frame
    if not named and not table.levels:
        return table.values if table.sparse is None else table.sparse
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
        values = np.asarray(output.toarray() if hasattr(output, "toarray") else output, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{described} must return numbers: {error}") from error
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise InputError(f"{described} returned shape {values.shape} for {n_rows} rows")
    if not np.isfinite(values).all():
        raise InputError(f"{described} returned missing or infinite values; add an imputer to it")
    return values.reshape(n_rows, -1)


def _common_levels(present: Floats, levels: Sequence[str]) -> list[str]:
    # A rarer level must not be handed over. Ties go by text: the codes follow the order of all
    # rows, scored ones included.
    codes, counts = np.unique(present.astype(int), return_counts=True)
    ranked = sorted((-count, levels[code]) for code, count in zip(codes, counts, strict=True))
    return [level for count, level in ranked[:MAX_LEVELS] if -count >= FEWEST_ROWS]


def _column(columns: Sequence[Column], index: int) -> Column:
    require(0 <= index < len(columns), "an input names a column that does not exist")
    return columns[index]
