"""From columns of cells to a table."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from provefit._base.arrays import Floats
from provefit._tables import cells as arrays
from provefit._tables import spelling
from provefit._tables.cells import Cells
from provefit._tables.dates import ORDERS, days, parse_dates
from provefit._tables.kinds import infer_kind, is_plainly
from provefit._tables.numerals import decimal_mark, parse_numbers
from provefit._tables.spelling import Place, counted, level_text, listed, lookalikes, quoted
from provefit._tables.table import Column, Kind, Table

_DECLARED_TRUTH = {
    **spelling.TRUTH,
    **dict.fromkeys(("1", "1.0", "yes", "y", "t"), True),
    **dict.fromkeys(("0", "0.0", "no", "n", "f"), False),
}
# A column to be parsed. Its kind is inferred unless it is given.
Raw = tuple[Cells, Place, Kind | None]


@dataclass
class Parser:
    """Parses the batches of one source, holding later ones to the conventions of earlier ones."""

    missing: Sequence[str] = ()
    decimal: str | None = None
    usual_decimal: str | None = "."
    date_order: str | None = None
    mark: str | None = None
    in_memory: bool = False
    doubts: dict[str, str] = field(default_factory=dict)
    _markers: Counter[str] = field(default_factory=Counter)
    _orders: dict[str, list[str]] = field(default_factory=dict)

    def table(self, raws: Iterable[Raw]) -> Table:
        typed = [self._typed(*raw) for raw in raws]
        if self.mark is None:
            numerals = [(c, at) for c, at, kind in typed if kind == "number" and arrays.is_text(c)]
            self.mark = decimal_mark(numerals, self.decimal, self.usual_decimal)
        values = np.empty((len(typed[0][0]), len(typed)))
        levels = {}
        for j, (cells, place, kind) in enumerate(typed):
            if kind == "category":
                values[:, j], levels[j] = self._categories(cells, place)
            else:
                values[:, j] = self._values(cells, place, kind)
        return Table(tuple(Column(place.column, kind) for _, place, kind in typed), values, levels)

    def notices(self, markers: bool = True) -> list[str]:
        found = self._markers
        read = f"read {listed(found)} as missing in {counted(found.total(), 'cell')}"
        return [read] * bool(markers and found) + list(self.doubts.values())

    def _typed(self, cells: Cells, place: Place, kind: Kind | None) -> tuple[Cells, Place, Kind]:
        kind = kind or ("category" if pa.types.is_dictionary(cells.type) else None)
        cells = arrays.plain(cells, place)
        marked = self._markers.total()
        if arrays.is_text(cells):
            cells = self._without(arrays.trimmed(cells), ["", *spelling.MISSING, *self.missing])
        elif self.missing and not pa.types.is_timestamp(cells.type):
            coded = np.isin(arrays.doubles(cells), self._numeric_markers())
            cells = arrays.blank_out(cells, pa.array(coded))
        if kind is None:
            kind, doubt = infer_kind(cells, place)
            if doubt:
                self.doubts[place.column] = doubt
            if self.in_memory and arrays.is_text(cells) and not is_plainly(kind, cells):
                # A marker explains why a column of whole numbers was left as text.
                explained = kind == "number" and self._markers.total() > marked
                kind = kind if explained else "category"
        if kind != "category" and arrays.is_text(cells):
            cells = self._without(cells, spelling.MISSING_VALUE)
        return cells, place, kind

    def _without(self, cells: Cells, markers: Sequence[str]) -> Cells:
        flags = arrays.among(cells, markers)
        if flags.true_count:
            found = cells.filter(flags).value_counts().to_pylist()
            self._markers.update({x["values"]: x["counts"] for x in found if x["values"]})
        return arrays.blank_out(cells, flags)

    def _categories(self, cells: Cells, place: Place) -> tuple[Floats, tuple[str, ...]]:
        coded = cells.dictionary_encode()
        mark = self.mark if self.mark and arrays.is_text(cells) else "."
        texts = [level_text(value, mark) for value in coded.dictionary.to_pylist()]
        levels = tuple(sorted(set(texts)))
        if pair := lookalikes(levels):
            alike = f"{listed(pair)} differ only in case, spaces or a full stop"
            self.doubts[place.column] = f"{place}: {alike}, and are read as different categories"
        rank = {level: i for i, level in enumerate(levels)}
        ranks = pa.array([rank[text] for text in texts], pa.int64())
        return arrays.doubles(ranks.take(coded.indices)), levels

    def _values(self, cells: Cells, place: Place, kind: Kind) -> Floats:
        if kind == "boolean":
            return _booleans(cells, place)
        if kind == "date":
            if pa.types.is_timestamp(cells.type):
                return days(cells)
            orders = self._orders.setdefault(place.column, list(ORDERS))
            return parse_dates(arrays.as_text(cells), orders, self.date_order, place)
        if arrays.is_text(cells) or pa.types.is_timestamp(cells.type):
            values = parse_numbers(arrays.as_text(cells), self.mark or ".", place)
            values = np.where(np.isin(values, self._numeric_markers()), np.nan, values)
        else:
            values = arrays.doubles(cells)
        if (infinite := np.isinf(values)).any():
            raise place.infinite(index := int(infinite.argmax()), str(cells[index].as_py()))
        return values

    def _numeric_markers(self) -> list[float]:
        """Markers such as -999 as numbers, since a file may also write them as -999.0."""
        numbers = []
        for marker in self.missing:
            with contextlib.suppress(ValueError):
                numbers.append(float(marker.replace(",", ".")))
        return numbers


def _booleans(cells: Cells, place: Place) -> Floats:
    if pa.types.is_boolean(cells.type):
        return arrays.doubles(cells)
    texts = arrays.as_text(cells)
    found = pc.index_in(pc.utf8_lower(texts), pa.array(list(_DECLARED_TRUTH), arrays.TEXT))
    if (index := arrays.first(pc.and_(found.is_null(), texts.is_valid()))) is not None:
        problem = f"{quoted(texts[index].as_py())} is neither true nor false"
        raise place.refusal(index, problem + place.advice("correct it, or use --missing"))
    return arrays.doubles(pa.array(list(_DECLARED_TRUTH.values())).take(found))
