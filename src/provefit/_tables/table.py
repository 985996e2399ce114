"""Parsed data, in the one form that fitting, prediction and verification share."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.record import Chance, Count, Record, require
from provefit._base.sparse import held
from provefit._tables.spelling import BELOW, beyond

Kind: TypeAlias = Literal["number", "boolean", "date", "category"]
Label: TypeAlias = str | int | float | bool


class Profile(Record, frozen=True, omit_defaults=True):
    """What a column held in training. `typical` is the median size of its nonzero numbers.

    `shares` are those of the filled cells at or below each of `cuts`, or in each of `levels`.
    A column's own profile may be handed over: its `extent` is the usual range, which leaves out
    a few rows at each end, and `pooled` says that there were rare levels beside `levels`.
    Its numbers may all be `whole`, or even `binary`: 0 or 1.
    """

    rows: Count
    missing: Chance
    shares: tuple[Chance, ...] = ()
    cuts: tuple[float, ...] = ()
    extent: tuple[float, float] | None = None
    typical: float | None = None
    levels: tuple[str, ...] | None = None
    pooled: bool = False
    whole: bool = False
    binary: bool = False

    @property
    def filled(self) -> int:
        return self.rows - round(self.missing * self.rows)

    @property
    def level_counts(self) -> dict[str, int]:
        pairs = zip(self.levels or (), self.shares, strict=False)
        return {level: round(share * self.filled) for level, share in pairs}


class Column(Record, frozen=True, omit_defaults=True):
    """What a column means. The reader, the learners, the card and the exports all go by this.

    Attributes
    ----------
    profile : what training held. Only a schema has it, so that no learner can read one.
    label : its name in words.
    unit : "%" or a currency, if its cells were written with one. The number of "85%" is 85.
    order : ordered levels, lowest first, each with the number that stands for it. Such a column's
        kind is "number", so it gets thresholds as any other does.
    banded : its levels are ranges such as "660-664", whose number is their lower end.
    codes : other texts for its levels, each with the level: a file's codes, or 1 for "yes".
    missing : its own markers and special codes for a missing cell.
    limits : texts such as "<5", each with its limit; None if no cell lay beyond a limit.
    last_year : the latest year that two digits can stand for.
    serials : whether a bare number is a spreadsheet's number of a day.
    literal : it is read as formats 1 and 2 read it. "85%" is 0.85, a single-precision 1.3 is
        1.29999995, and a row with a gap is always decided.
    """

    name: str
    # A default from a factory is written to the file, as this one has to be.
    kind: Kind = msgspec.field(default_factory=lambda: "number")
    profile: Profile | None = None
    label: str = ""
    unit: str = ""
    order: tuple[tuple[str, float], ...] = ()
    banded: bool = False
    codes: tuple[tuple[str, str], ...] = ()
    missing: tuple[str, ...] = ()
    limits: tuple[tuple[str, float], ...] | None = None
    last_year: int = 2068
    serials: bool = False
    literal: bool = False

    def __post_init__(self) -> None:
        numbers = [number for _, number in self.order]
        require(numbers == sorted(set(numbers)), "a column's levels are not in order")
        require(self.kind == "number" or not self.ordered, "ordered levels must be numbers")
        require(100 <= self.last_year <= 9999, "a column's last year is no year")

    @property
    def ordered(self) -> bool:
        return bool(self.order) or self.banded

    @property
    def complete(self) -> bool:
        """Whether training had no gap in it, so that nothing is known of a row with one."""
        return self.profile is not None and not self.profile.missing and not self.literal

    @property
    def binary(self) -> bool:
        """Whether it is a column of numbers that were all 0 or 1."""
        return self.profile is not None and self.profile.binary

    @property
    def span(self) -> tuple[float, float]:
        """Where its limits leave its values known."""
        limits = self.limits or ()
        lows = [beyond(text, limit) for text, limit in limits if text.startswith(BELOW)]
        highs = [limit for text, limit in limits if not text.startswith(BELOW)]
        return max(lows, default=-math.inf), min(highs, default=math.inf)

    @property
    def words(self) -> dict[str, float]:
        """The texts that stand for a number: ordered levels, their codes, limits, no and yes."""
        if levels := dict(self.order):
            return {code: levels[level] for code, level in self.codes if level in levels} | levels
        if self.binary:
            return {"no": 0.0, "False": 0.0, "yes": 1.0, "True": 1.0}
        return {text: beyond(text, limit) for text, limit in self.limits or ()}

    @property
    def missing_numbers(self) -> list[float]:
        """Markers such as -999 as numbers, since a file may also write them as -999.0."""
        numbers = []
        for marker in self.missing:
            with suppress(ValueError):
                numbers.append(float(marker.replace(",", ".")))
        return list(filter(math.isfinite, numbers))

    def levels_within(self, low: float, high: float) -> list[str]:
        """The ordered levels from `low` to before `high`, in one spelling each."""
        return [level for level, number in self.order if low <= number < high]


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
