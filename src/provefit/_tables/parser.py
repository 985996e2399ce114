"""From columns of cells to a table."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.limits import FEWEST_ROWS
from provefit._tables import cells as arrays
from provefit._tables import meanings, spelling
from provefit._tables.cells import Cells
from provefit._tables.dates import BARE_NUMBER, ORDERS, days, last_year_for, parse_dates
from provefit._tables.kinds import infer_kind, is_plainly
from provefit._tables.numerals import (
    ANY_NUMBER,
    LIMIT_SIGN,
    decimal_mark,
    parse_numbers,
    plain_numbers,
    same_unit,
)
from provefit._tables.spelling import (
    BY_COLUMN,
    Place,
    beyond,
    counted,
    flag,
    level_text,
    listed,
    lookalikes,
    quoted,
)
from provefit._tables.table import Column, Kind, Table

_MOST_PROBLEMS = 5
# The square of a larger number may overflow.
_LARGEST = 1e150


class Raw(NamedTuple):
    """A column to be parsed. Its kind is inferred unless it is given.

    If `place` is of training rows, `column` has what is declared, and the cells tell the rest.
    """

    cells: Cells
    place: Place
    column: Column
    kind: Kind | None = None

    @property
    def learns(self) -> bool:
        return self.place.training and not self.column.literal


@dataclass
class Parser:
    """Parses the batches of one source, holding later ones to the conventions of earlier ones.

    `marked` counts, for each column, the cells that each marker made missing. No special
    codes are looked for in the columns that are taken `as_declared`.
    """

    decimal: str | None = None
    usual_decimal: str | None = "."
    date_order: str | None = None
    mark: str | None = None
    in_memory: bool = False
    as_declared: Collection[str] = ()
    doubts: dict[str, str] = field(default_factory=dict)
    marked: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _orders: dict[str, list[str]] = field(default_factory=dict)

    def table(self, raws: Iterable[Raw]) -> Table:
        typed = [self._typed(raw) for raw in raws]
        if self.mark is None:
            numbers = (x for x in typed if x.kind == "number" and not x.column.ordered)
            numerals = [(raw.cells, raw.place) for raw in numbers if arrays.is_text(raw.cells)]
            self.mark = decimal_mark(numerals, self.decimal, self.usual_decimal)
        values = np.empty((len(typed[0].cells), len(typed)))
        columns, levels, problems = [], {}, []
        for j, raw in enumerate(typed):
            try:
                if raw.kind == "category":
                    values[:, j], column, levels[j] = self._categories(raw)
                else:
                    values[:, j], column = self._values(raw)
                columns.append(replace(column, profile=None))
            except InputError as error:
                problems.append(str(error))
        if problems:
            raise InputError(". Also, ".join(problems[:_MOST_PROBLEMS]))
        return Table(tuple(columns), values, levels)

    def notices(self, markers: bool = True) -> list[str]:
        found = sum(self.marked.values(), Counter[str]())
        if not (markers and found):
            return list(self.doubts.values())
        counts = [f"{name} {own.total():,}" for name, own in self.marked.items() if own]
        read = f"read {listed(found)} as missing in {counted(found.total(), 'cell')}"
        more = f" and {len(counts) - 12} more" if len(counts) > 12 else ""
        return [f"{read}{BY_COLUMN}{', '.join(counts[:12])}{more}", *self.doubts.values()]

    def _typed(self, raw: Raw) -> Raw:
        """With plain cells whose missing markers are null, and with its kind."""
        cells, place, column, kind = raw
        order = column.order
        if raw.learns and kind in (None, "number"):
            order = order or meanings.declared_order(cells, place)
            kind = "number" if order else kind
        elif raw.learns:
            order = ()
        kind = kind or ("category" if pa.types.is_dictionary(cells.type) else None)
        cells = self._unmarked(arrays.plain(cells, place, column.literal), column, place)
        if raw.learns and not order and kind in (None, "number"):
            if (bands := meanings.band_order(cells)) is not None:
                kind, order, column = "number", bands, replace(column, banded=True)
        elif raw.learns and kind == "date" and not pa.types.is_timestamp(cells.type):
            bare = pc.match_substring_regex(arrays.as_text(cells), BARE_NUMBER)
            column = replace(column, serials=bool(bare.true_count))
        kind = kind or self._inferred(cells, place, column)
        column = replace(column, kind=kind, order=order)
        if kind != "category" and arrays.is_text(cells):
            levels = column.words
            cells = self._without(
                cells, [x for x in spelling.MISSING_VALUE if x not in levels], place
            )
        return Raw(cells, place, column, kind)

    def _inferred(self, cells: Cells, place: Place, column: Column) -> Kind:
        kind, doubt = infer_kind(cells, place, column.literal)
        if self.in_memory and arrays.is_text(cells) and not is_plainly(kind, cells):
            # A marker explains why a column of whole numbers was left as text.
            kind = kind if kind == "number" and self.marked[place.column] else "category"
        if doubt:
            self.doubts[place.column] = doubt
        return kind

    def _unmarked(self, cells: Cells, column: Column, place: Place) -> Cells:
        if arrays.is_text(cells):
            errors = () if column.literal else spelling.SHEET_ERRORS
            markers = ["", *spelling.MISSING, *errors, *column.missing]
            return self._without(arrays.trimmed(cells), markers, place)
        if not column.missing or pa.types.is_timestamp(cells.type):
            return cells
        return arrays.blank_out(cells, pa.array(self._coded(arrays.doubles(cells), column, place)))

    def _without(self, cells: Cells, markers: list[str], place: Place) -> Cells:
        flags = arrays.among(cells, markers)
        if flags.true_count:
            found = cells.filter(flags).value_counts().to_pylist()
            self.marked[place.column].update(
                {x["values"]: x["counts"] for x in found if x["values"]}
            )
        return arrays.blank_out(cells, flags)

    def _coded(self, values: Floats, column: Column, place: Place) -> np.ndarray:
        """Which of these numbers mean missing."""
        coded = np.isin(values, column.missing_numbers)
        self.marked[place.column].update(map(spelling.cell_text, values[coded].tolist()))
        return coded

    def _level_texts(self, cells: Cells) -> tuple[list[str], Cells]:
        """The different levels, and the place of each cell among them."""
        coded = cells.dictionary_encode()
        mark = self.mark if self.mark and arrays.is_text(cells) else "."
        return [level_text(value, mark) for value in coded.dictionary.to_pylist()], coded.indices

    def _categories(self, raw: Raw) -> tuple[Floats, Column, tuple[str, ...]]:
        cells, place, column, _ = raw
        (texts, indices), codes = self._level_texts(cells), dict(column.codes)
        texts = [codes.get(text, text) for text in texts]
        levels = tuple(sorted(set(texts)))
        if pair := lookalikes(levels):
            alike = f"{listed(pair)} differ only in case, spaces or a full stop"
            self.doubts[place.column] = f"{place}: {alike}, and are read as different categories"
        if raw.learns and not codes:
            column = replace(column, codes=spelling.truth_codes(levels))
        rank = {level: i for i, level in enumerate(levels)}
        ranks = pa.array([rank[text] for text in texts], pa.int64())
        return arrays.doubles(ranks.take(indices)), column, levels

    def _values(self, raw: Raw) -> tuple[Floats, Column]:
        if raw.kind == "boolean":
            return _booleans(raw.cells, raw.place), raw.column
        if raw.kind == "date":
            return self._dates(raw)
        if raw.column.ordered:
            return self._ordered(raw), raw.column
        values, column = self._numbers(raw)
        if (infinite := np.isinf(values)).any():
            index = int(infinite.argmax())
            raise raw.place.infinite(index, str(raw.cells[index].as_py()))
        if not (self.in_memory or column.literal) and (huge := np.abs(values) > _LARGEST).any():
            problem = f"this is past {_LARGEST:g} in size; correct it, or use --missing"
            if not np.isin(values[huge], column.missing_numbers).all():
                raise raw.place.refusal(int(huge.argmax()), problem)
        if raw.learns and not self.in_memory and not column.unit:
            column = self._with_special_codes(values, column, raw.place)
        if column.missing:
            values = np.where(self._coded(values, column, raw.place), np.nan, values)
        return values, column

    def _dates(self, raw: Raw) -> tuple[Floats, Column]:
        cells, place, column, _ = raw
        if raw.learns:  # Two digits stand for no year that is still to come.
            column = replace(column, last_year=dt.date.today().year)
        if pa.types.is_timestamp(cells.type):
            found = days(cells)
        else:
            orders = self._orders.setdefault(place.column, list(ORDERS))
            found = parse_dates(arrays.as_text(cells), column, orders, self.date_order, place)
        if raw.learns:
            column = replace(column, last_year=last_year_for(found, column.last_year))
        return found, column

    def _ordered(self, raw: Raw) -> Floats:
        cells, place, column, _ = raw
        (texts, indices), numbers = self._level_texts(cells), column.words
        if column.banded:
            bands = ((text, meanings.band_of(text)) for text in texts)
            # A plain number among a model's bands may lie in the middle of one.
            plain_too = place.training or any(level.isdigit() for level in numbers) or not numbers
            numbers |= {x: band[0] for x, band in bands if band and (plain_too or not x.isdigit())}
        if strays := [text for text in texts if text not in numbers]:
            markers = " ".join(flag("--missing", f"{place.column}={text}") for text in strays[:8])
            levels = listed(level for level, _ in column.order)
            problem = f"{listed(strays, 8)} is not one of its ordered levels, {levels}"
            index = indices.index(texts.index(strays[0])).as_py()
            raise place.refusal(index, problem + place.advice(f"correct it, or use {markers}"))
        return arrays.doubles(
            pa.array([numbers[text] for text in texts], pa.float64()).take(indices)
        )

    def _numbers(self, raw: Raw) -> tuple[Floats, Column]:
        cells, place, column, _ = raw
        mark, unit = self.mark or ".", ""
        if not (arrays.is_text(cells) or pa.types.is_timestamp(cells.type)):
            values = arrays.doubles(cells)
        elif mark == "." and arrays.is_text(cells) and (found := plain_numbers(cells)) is not None:
            values = found
        else:
            values, unit, column = _written_numbers(raw, mark)
        if raw.learns:
            return values, replace(column, unit=unit)
        percent = "%" in (unit, column.unit)
        differs = not same_unit(unit, column.unit) and (percent or (unit and column.unit))
        if differs and not column.literal and (index := arrays.first(cells.is_valid())) is not None:
            then = f"in {column.unit}" if column.unit else "a plain number"
            problem = f"{quoted(spelling.cell_text(cells[index].as_py()))} may be on another scale"
            raise place.refusal(index, f"{problem}: in training each cell was {then}; write it so")
        return values, column

    def _with_special_codes(self, values: Floats, column: Column, place: Place) -> Column:
        if meanings.looks_like_serials(place.column, values):
            advice = f"if they are a spreadsheet's dates, use {place.type_flag('date')}"
            self.doubts[place.column] = f"{place} is read as numbers; {advice}"
        if column.name in self.as_declared:
            return column
        if codes := tuple(x for x in meanings.special_codes(values) if x not in column.missing):
            self.doubts[place.column] = (
                f"{place}: {listed(codes)} lies far outside the other values, and is read as a "
                f"code for missing; if it is an amount, use {place.type_flag('number')}"
            )
        return replace(column, missing=(*column.missing, *codes))


def _written_numbers(raw: Raw, mark: str) -> tuple[Floats, str, Column]:
    """The numbers of cells that may have signs, marks and units; and their unit."""
    cells, place, column, _ = raw
    texts = bare = arrays.as_text(cells)
    if column.binary:
        for word, number in column.words.items():
            bare = pc.replace_substring_regex(bare, f"(?i)^{word}$", str(int(number)))
    if raw.learns or column.limits is not None:
        bare = pc.replace_substring_regex(bare, LIMIT_SIGN, "")
    try:
        values, unit = parse_numbers(bare, mark, place, column.literal)
    except InputError:
        if bare is not texts:  # so that the message quotes a cell as it is written
            unread = pc.invert(pc.match_substring_regex(bare, ANY_NUMBER))
            parse_numbers(pc.if_else(unread, texts, bare), mark, place, column.literal)
        raise
    signed = np.flatnonzero(pc.match_substring_regex(texts, LIMIT_SIGN).fill_null(False))
    limits = list(zip(texts.take(signed).to_pylist(), values[signed].tolist(), strict=True))
    if not limits:
        return values, unit, column
    values, past = values.copy(), {pair: beyond(*pair) for pair in set(limits)}
    values[signed] = [past[pair] for pair in limits]
    common = sorted(pair for pair, count in Counter(limits).items() if count >= FEWEST_ROWS)
    return values, unit, replace(column, limits=tuple(common)) if raw.learns else column


def _booleans(cells: Cells, place: Place) -> Floats:
    if pa.types.is_boolean(cells.type):
        return arrays.doubles(cells)
    texts = arrays.as_text(cells)
    found = pc.index_in(pc.utf8_lower(texts), pa.array(list(spelling.YES_NO), arrays.TEXT))
    if (index := arrays.first(pc.and_(found.is_null(), texts.is_valid()))) is not None:
        problem = f"{quoted(texts[index].as_py())} is neither true nor false"
        raise place.refusal(index, problem + place.advice("correct it, or use --missing"))
    return arrays.doubles(pa.array(list(spelling.YES_NO.values())).take(found))
