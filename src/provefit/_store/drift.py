"""Profiles of a table's columns, and notices for new rows that do not look like them."""

import datetime as dt
import decimal
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats
from provefit._base.limits import FEWEST_ROWS
from provefit._rules.rule import Rule
from provefit._tables.spelling import counted, quoted, suggestion
from provefit._tables.table import Column, Profile, Table

_MOST_LEVELS = 1000
# A date is a cut only to the week, and rounding may cost a usual range a twentieth of its width.
_DAYS, _RANGE_KEPT = 7, 0.95
_SHOWN_LEVELS, _SHOWN_NOTICES = 3, 10
# In widths of the training range. A long tail puts a few honest rows past the first.
_FAR, _WILD = 2, 30
_NOTABLE_SHARE = 0.1
# Sizes that differ by this factor, in at least so many cells, look like another unit.
_OTHER_UNIT, _ENOUGH = 30, 10


class _Columns(Protocol):
    @property
    def columns(self) -> tuple[Column, ...]: ...

    @property
    def profiles(self) -> tuple[Profile | None, ...]: ...


class _Fitted(Protocol):
    @property
    def rule(self) -> Rule: ...

    @property
    def schema(self) -> _Columns: ...


def profiled(table: Table) -> tuple[tuple[Column, ...], tuple[Profile, ...]]:
    """The table's columns, each with a profile that may be handed over; and the full profiles."""
    if table.sparse is not None:
        return table.columns, ()
    columns, profiles = [], []
    for j, column in enumerate(table.columns):
        cells = table.values[:, j]
        filled = np.sort(cells[~np.isnan(cells)])
        profiles.append(full := _profile(table, j, filled))
        usual = _usual_range(filled) if full.extent else None
        public = replace(public_profile(full, column.kind), extent=usual)
        if column.kind == "number" and not column.ordered and len(filled):
            whole = not (filled % 1).any()
            binary = whole and (filled[0], filled[-1]) == (0, 1) and not column.unit
            public = replace(public, whole=whole, binary=bool(binary))
        named = public.levels if column.kind == "category" else dict(column.order)
        codes = tuple(pair for pair in column.codes if pair[1] in (named or ()))
        columns.append(replace(column, profile=public, codes=codes))
    return tuple(columns), tuple(profiles)


def public_profile(full: Profile, kind: str) -> Profile:
    """Without the extent, and so that no level, band or remainder has fewer than `FEWEST_ROWS`."""
    rows, gaps = full.rows, full.rows - full.filled
    stated_gaps = gaps
    if 0 < gaps < rows:
        stated_gaps = min(max(gaps, FEWEST_ROWS), max(rows - FEWEST_ROWS, 1))
    blank = Profile(rows, _rounded(stated_gaps / rows, decimal.ROUND_CEILING), typical=full.typical)
    # A few gaps join the commonest level or band, or the shares would give their number away.
    hidden = gaps if gaps < FEWEST_ROWS else 0
    if kind == "category":
        common = _common_levels(full)
        shares = _shares(list(common.values()), full.filled, hidden)
        pooled = full.levels is None or len(common) < len(full.levels)
        return replace(blank, levels=tuple(common), shares=shares, pooled=pooled)
    bands = _wide_bands(full)
    above = full.filled - sum(bands.values())
    shares = _shares([*bands.values(), above], full.filled, hidden, cumulative=True)[:-1]
    return replace(blank, cuts=tuple(bands), shares=shares)


def _common_levels(full: Profile) -> dict[str, int]:
    counts = full.level_counts
    ranked, rest = sorted(counts, key=counts.__getitem__, reverse=True), 0
    # Where the rare levels together are still too few, the next rarest is pooled with them.
    while ranked and (counts[ranked[-1]] < FEWEST_ROWS or 0 < rest < FEWEST_ROWS):
        rest += max(counts[ranked.pop()], 1)
    return {level: counts[level] for level in sorted(ranked)}


def _wide_bands(full: Profile) -> dict[float, int]:
    """The cuts that have enough rows on each side, with the rows since the cut before."""
    bands, below = {}, 0
    for cut, share in zip(full.cuts, full.shares, strict=False):
        reached = round(share * full.filled)
        above = full.filled - reached
        # A quartile with no row above it is the largest value, and a quarter of the rows have it.
        shared_top = not above and full.filled >= 4 * FEWEST_ROWS
        if reached - below >= FEWEST_ROWS and (above >= FEWEST_ROWS or shared_top):
            bands[cut], below = reached - below, reached
    return bands


def _shares(
    counts: list[int], filled: int, hidden: int, cumulative: bool = False
) -> tuple[float, ...]:
    if not counts or not filled:
        return ()
    joined = np.array(counts)
    joined[joined.argmax()] += hidden
    found = joined.cumsum() if cumulative else joined
    return tuple(min(_share(count, filled + hidden), 1.0) for count in found.tolist())


def _usual_range(filled: Floats) -> tuple[float, float] | None:
    """Short numbers with at least `FEWEST_ROWS` of these sorted cells at or beyond each."""
    if len(filled) < 2 * FEWEST_ROWS:
        return None
    low, high = float(filled[FEWEST_ROWS - 1]), float(filled[-FEWEST_ROWS])
    for digits in range(2, 18):
        start = _rounded(low, decimal.ROUND_CEILING, digits)
        end = _rounded(high, decimal.ROUND_FLOOR, digits)
        if end / 2 - start / 2 >= _RANGE_KEPT * (high / 2 - low / 2):
            return start, end
    return low, high


def _profile(table: Table, j: int, filled: Floats) -> Profile:
    kind, size = table.columns[j].kind, (len(table), 1 - len(filled) / len(table))
    if kind == "category":
        codes, counts = np.unique(filled.astype(int), return_counts=True)
        found = sorted(zip((table.levels[j][code] for code in codes), counts, strict=True))
        if len(found) > _MOST_LEVELS:
            return Profile(*size)
        shares = tuple(_share(count, len(filled)) for _, count in found)
        return Profile(*size, shares, levels=tuple(level for level, _ in found))
    if not len(filled):
        return Profile(*size)
    down, up = (
        (math.floor, math.ceil)
        if kind == "date"
        else (_rounded, partial(_rounded, way=decimal.ROUND_CEILING))
    )
    quartiles = (filled[len(filled) * k // 4] for k in (1, 2, 3))
    cuts = sorted({float(x // _DAYS * _DAYS if kind == "date" else _rounded(x)) for x in quartiles})
    cuts = [0.0] if kind == "boolean" else cuts
    shares = tuple(_share(count, len(filled)) for count in np.searchsorted(filled, cuts, "right"))
    extent = None if kind == "boolean" else (float(down(filled[0])), float(up(filled[-1])))
    sizes = np.abs(filled[filled != 0])
    typical = _rounded(_middle(sizes)) if kind == "number" and len(sizes) >= _ENOUGH else None
    return Profile(*size, shares, tuple(cuts), extent, typical)


def _share(count: int, filled: int) -> float:
    """With enough digits to give the count back."""
    return round(float(count / filled), len(str(filled)) + 1)


def _rounded(value: float, way: str = decimal.ROUND_FLOOR, digits: int = 3) -> float:
    """To a few digits, so that a model file does not quote a row."""
    short = float(decimal.Context(digits, way).create_decimal(repr(float(value) + 0.0)))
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
        columns, full = model.schema.columns, model.schema.profiles
        self._tallies = {
            j: _Tally(columns[j], profile, whole=bool(full))
            for j in model.rule.used_columns(len(columns))
            if (profile := full[j] if full else columns[j].profile) is not None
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
    """What the new rows hold in one column. `whole` says that its profile is the full one."""

    def __init__(self, column: Column, profile: Profile, whole: bool) -> None:
        self.column, self.profile, self.whole = column, profile, whole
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

    def _exceeds(self, count: int, usual: float) -> bool:
        by_chance = 4 * math.sqrt(self.rows * usual * (1 - usual))
        return count - usual * self.rows > max(by_chance, _NOTABLE_SHARE * self.rows)

    def _empty(self) -> str | None:
        usual = self.profile.missing
        if not self._exceeds(self.missing, usual):
            return None
        then = f"{100 * usual:.3g}%" if usual else "none"
        return f"is empty {self._among(self.missing)}, against {then} in training"

    def _new_levels(self) -> str | None:
        rare = max(1 - sum(self.profile.shares), 0.0)
        if not self.unseen or (
            self.profile.pooled and not self._exceeds(self.unseen.total(), rare)
        ):
            return None
        ranked = sorted(self.unseen, key=lambda level: (-self.unseen[level], level))
        known, more = self.profile.levels or (), len(ranked) - _SHOWN_LEVELS
        shown = ", ".join(quoted(new) + suggestion(new, known) for new in ranked[:_SHOWN_LEVELS])
        others = f" and {more:,} more" if more > 0 else ""
        what = "rare or unknown in training" if self.profile.pooled else "unknown to the model"
        return f"has values {what} {self._among(self.unseen.total())}: {shown}{others}"

    def _far(self) -> str | None:
        widths, value = self.farthest
        if not self.far or (widths <= _WILD and self.far < _NOTABLE_SHARE * self.rows):
            return None
        low, high, example = map(self._shown, (*(self.profile.extent or ()), value))
        which = "training" if self.whole else "usual"
        return (
            f"is far outside its {which} range of {low} to {high} {self._among(self.far)}, "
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
