"""Parsed data, in the one form that fitting, prediction and verification share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.record import Chance, Count, Record
from provefit._base.sparse import held

Kind: TypeAlias = Literal["number", "boolean", "date", "category"]
Label: TypeAlias = str | int | float | bool


class Profile(Record, frozen=True, omit_defaults=True):
    """What a column held in training. `typical` is the median size of its nonzero numbers.

    `shares` are those of the filled cells at or below each of `cuts`, or in each of `levels`.
    A column's own profile may be handed over: its `extent` is the usual range, which leaves out
    a few rows at each end, and `pooled` says that there were rare levels beside `levels`.
    """

    rows: Count
    missing: Chance
    shares: tuple[Chance, ...] = ()
    cuts: tuple[float, ...] = ()
    extent: tuple[float, float] | None = None
    typical: float | None = None
    levels: tuple[str, ...] | None = None
    pooled: bool = False

    @property
    def filled(self) -> int:
        return self.rows - round(self.missing * self.rows)

    @property
    def level_counts(self) -> dict[str, int]:
        pairs = zip(self.levels or (), self.shares, strict=False)
        return {level: round(share * self.filled) for level, share in pairs}


class Column(Record, frozen=True):
    """Only a model's schema has profiles. A table has none, so that no learner can read one."""

    name: str
    kind: Kind = "number"
    profile: Profile | None = None


class Identifier(NamedTuple):
    """A column that is headed like one. `codes` index its `values`, and are NaN for no value."""

    codes: Floats
    values: Sequence[Any]

    def cells(self) -> np.ndarray:
        """Each row's value, or None."""
        padded = np.array([*self.values, None], dtype=object)
        return padded[np.nan_to_num(self.codes, nan=-1).astype(np.int64)]


@dataclass(frozen=True)
class Table:
    """Feature columns as one float64 matrix, with NaN for a missing cell and no infinities.

    A boolean is 0 or 1 and a date is days since 1970-01-01. A category is an index into
    `levels[column]`; the indices mean nothing outside this table. `named` is false when the
    input had no column names, so that they are made up and columns match by position.
    `identifiers` has each column of the input that is headed like one, feature or not.
    `frame` is the user's own data frame of these cells, where their code is to see it.
    """

    columns: tuple[Column, ...]
    values: Floats
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    named: bool = True
    identifiers: Mapping[str, Identifier] = field(default_factory=dict)
    frame: Any = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def sparse(self) -> Any:
        """The cells as a CSR array if `values` are `SparseCells`, and otherwise None."""
        return getattr(self.values, "by_row", None)

    @property
    def incomplete(self) -> bool:
        return bool(np.isnan(self.values if self.sparse is None else self.sparse.data).any())

    def take(self, rows: Ints | slice) -> "Table":
        values = self.values[rows] if self.sparse is None else held(self.sparse[rows])
        identifiers = {k: v._replace(codes=v.codes[rows]) for k, v in self.identifiers.items()}
        frame = None if self.frame is None else getattr(self.frame, "iloc", self.frame)[rows]
        return replace(self, values=values, identifiers=identifiers, frame=frame)

    def select(self, chosen: Sequence[int]) -> "Table":
        """The columns at these positions, in this order."""
        if list(chosen) == list(range(len(self.columns))):
            return self
        levels = {new: self.levels[old] for new, old in enumerate(chosen) if old in self.levels}
        columns, stored = tuple(self.columns[j] for j in chosen), self.sparse
        values = self.values.take(chosen, axis=1) if stored is None else held(stored[:, chosen])
        return replace(self, columns=columns, values=values, levels=levels, frame=None)
