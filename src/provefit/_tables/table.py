"""Parsed data, in the one form that fitting, prediction and verification share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from provefit._arrays import Floats, Ints
from provefit._record import Record

Kind: TypeAlias = Literal["number", "boolean", "date", "category"]
Label: TypeAlias = str | int | float | bool


class Column(Record, frozen=True):
    name: str
    kind: Kind = "number"


@dataclass(frozen=True)
class Table:
    """Feature columns as one float64 matrix, with NaN for a missing cell and no infinities.

    A boolean is 0 or 1 and a date is days since 1970-01-01. A category is an index into
    `levels[column]`; the indices mean nothing outside this table. `named` is false when the
    input had no column names, so that they are made up and columns match by position.
    """

    columns: tuple[Column, ...]
    values: Floats
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    named: bool = True

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | slice) -> "Table":
        return Table(self.columns, self.values[rows], self.levels, self.named)

    def select(self, chosen: Sequence[int]) -> "Table":
        """The columns at these positions, in this order."""
        if list(chosen) == list(range(len(self.columns))):
            return self
        levels = {new: self.levels[old] for new, old in enumerate(chosen) if old in self.levels}
        columns = tuple(self.columns[j] for j in chosen)
        return Table(columns, self.values.take(chosen, axis=1), levels, self.named)
