"""Notices for new rows that do not look like the rows that a model was made from."""

import datetime as dt
import decimal
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from provefit._base.arrays import Floats
from provefit._rules.rule import Rule
from provefit._tables.spelling import counted, quoted, suggestion
from provefit._tables.table import Column, Profile, Table

_MOST_LEVELS = 1000
_SHOWN_LEVELS, _SHOWN_NOTICES = 3, 10
# In widths of the training range. A long tail puts a few honest rows past the first.
_FAR, _WILD = 2, 30
_NOTABLE_SHARE = 0.1
# Sizes that differ by this factor, in at least so many cells, look like another unit.
_OTHER_UNIT, _ENOUGH = 30, 10


class _Columns(Protocol):
    @property
    def columns(self) -> tuple[Column, ...]: ...


class _Fitted(Protocol):
    @property
    def rule(self) -> Rule: ...

    @property
    def schema(self) -> _Columns: ...


def profiled(table: Table) -> tuple[Column, ...]:
    """The table's columns for a schema, each with what it holds."""
    if table.sparse is not None:
        return table.columns
    return tuple(Column(c.name, c.kind, _profile(table, j)) for j, c in enumerate(table.columns))


def _profile(table: Table, j: int) -> Profile:
    cells, kind = table.values[:, j], table.columns[j].kind
    filled = np.sort(cells[~np.isnan(cells)])
    size = len(cells), _rounded(1 - len(filled) / len(cells), decimal.ROUND_CEILING)
    if kind == "category":
        codes, counts = np.unique(filled.astype(int), return_counts=True)
        found = sorted(zip((table.levels[j][code] for code in codes), counts, strict=True))
        if len(found) > _MOST_LEVELS:
            return Profile(*size)
        shares = tuple(_share(count, filled) for _, count in found)
        return Profile(*size, shares, levels=tuple(level for level, _ in found))
    if not len(filled):
        return Profile(*size)
    down, up = (
        (math.floor, math.ceil)
        if kind == "date"
        else (_rounded, partial(_rounded, way=decimal.ROUND_CEILING))
    )
    cuts = sorted({float(down(filled[len(filled) * k // 4])) for k in (1, 2, 3)})
    cuts = [0.0] if kind == "boolean" else cuts
    shares = tuple(_share(count, filled) for count in np.searchsorted(filled, cuts, "right"))
    extent = None if kind == "boolean" else (float(down(filled[0])), float(up(filled[-1])))
    sizes = np.abs(filled[filled != 0])
    typical = _rounded(_middle(sizes)) if kind == "number" and len(sizes) >= _ENOUGH else None
    return Profile(*size, shares, tuple(cuts), extent, typical)


def _share(count: int, filled: Floats) -> float:
    return float(f"{count / len(filled):.4g}")


def _rounded(value: float, way: str = decimal.ROUND_FLOOR) -> float:
    """To three digits, so that a model file does not quote a row."""
    short = float(decimal.Context(3, way).create_decimal(repr(float(value) + 0.0)))
    return short if math.isfinite(short) else value


def _middle(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def drift_notices(model: _Fitted, table: Table) -> list[str]:
    drift = Drift(model)
    drift.add(table)
    return drift.notices()


class Drift:
    """Compares batches of new rows with the training rows, in the columns that the rule reads."""

    def __init__(self, model: _Fitted) -> None:
        columns = model.schema.columns
        self._tallies = {
            j: _Tally(columns[j], profile)
            for j in model.rule.used_columns(len(columns))
            if (profile := columns[j].profile) is not None
        }

    def add(self, table: Table) -> None:
        for j, tally in self._tallies.items():
            tally.add(table.values[:, j], table.levels.get(j, ()))

    def notices(self) -> list[str]:
        found = [notice for tally in self._tallies.values() for notice in tally.notices()]
        if len(found) > _SHOWN_NOTICES:
            found[_SHOWN_NOTICES:] = [f"and {len(found) - _SHOWN_NOTICES:,} more such notices"]
        return found


class _Tally:
    """What the new rows hold in one column."""

    def __init__(self, column: Column, profile: Profile) -> None:
        self.column, self.profile = column, profile
        self.rows = self.missing = self.far = self.nonzero = self.larger = self.smaller = 0
        self.farthest = (0.0, 0.0)  # its distance in widths of the range, and its value
        self.unseen: Counter[str] = Counter()

    def add(self, cells: Floats, levels: Sequence[str]) -> None:
        filled, profile = cells[~np.isnan(cells)], self.profile
        self.rows += len(cells)
        self.missing += len(cells) - len(filled)
        if profile.levels is not None:
            known, counts = set(profile.levels), np.bincount(filled.astype(int)).tolist()
            pairs = zip(levels, counts, strict=False)
            self.unseen.update({level: n for level, n in pairs if n and level not in known})
        if profile.extent is not None and len(filled):
            low, high = profile.extent
            with np.errstate(over="ignore", invalid="ignore"):
                widths = np.maximum(low - filled, filled - high) / (high - low or abs(high) or 1)
            self.far += int((widths > _FAR).sum())
            self.farthest = max(self.farthest, (widths.max(), filled[widths.argmax()]))
        if profile.typical is not None:
            sizes = np.abs(filled[filled != 0])
            self.nonzero += len(sizes)
            self.larger += int((sizes > profile.typical * _OTHER_UNIT).sum())
            self.smaller += int((sizes < profile.typical / _OTHER_UNIT).sum())

    def notices(self) -> Iterator[str]:
        name = f"column {quoted(self.column.name)}"
        for finding in (self._empty(), self._new_levels(), self._far() or self._other_unit()):
            if finding:
                yield f"{name} {finding}; the guarantee is for rows like the training rows"

    def _among(self, count: int) -> str:
        return f"in {count:,} of {counted(self.rows, 'row')}"

    def _empty(self) -> str | None:
        usual = self.profile.missing
        excess = self.missing - usual * self.rows
        by_chance = 4 * math.sqrt(self.rows * usual * (1 - usual))
        if excess <= max(by_chance, _NOTABLE_SHARE * self.rows):
            return None
        then = f"{100 * usual:.3g}%" if usual else "none"
        return f"is empty {self._among(self.missing)}, against {then} in training"

    def _new_levels(self) -> str | None:
        if not self.unseen:
            return None
        ranked = sorted(self.unseen, key=lambda level: (-self.unseen[level], level))
        known, more = self.profile.levels or (), len(ranked) - _SHOWN_LEVELS
        shown = ", ".join(quoted(new) + suggestion(new, known) for new in ranked[:_SHOWN_LEVELS])
        others = f" and {more:,} more" if more > 0 else ""
        return (
            f"has values unknown to the model {self._among(self.unseen.total())}: {shown}{others}"
        )

    def _far(self) -> str | None:
        widths, value = self.farthest
        if not self.far or (widths <= _WILD and self.far < _NOTABLE_SHARE * self.rows):
            return None
        low, high, example = map(self._shown, (*(self.profile.extent or ()), value))
        return (
            f"is far outside its training range of {low} to {high} {self._among(self.far)}, "
            f"as with {example}"
        )

    def _other_unit(self) -> str | None:
        count, way = max((self.larger, "larger"), (self.smaller, "smaller"))
        if count < max(_ENOUGH, 0.6 * self.nonzero):
            return None
        return (
            f"is far {way} than its usual {self._shown(self.profile.typical or 0)} "
            f"{self._among(count)}, as if in another unit"
        )

    def _shown(self, value: float) -> str:
        day = value + dt.date(1970, 1, 1).toordinal()
        if self.column.kind == "date" and 1 <= day <= dt.date.max.toordinal():
            return dt.date.fromordinal(int(day)).isoformat()
        return f"{value:,.7g}"
