"""Columns from any library as Arrow arrays of a few plain types.

A plain array holds integers, doubles, booleans, microsecond timestamps or text.
"""

import datetime as dt
import decimal
import numbers
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.sparse import SparseCells
from provefit._tables.identifiers import is_score_called_index, names_identifiers
from provefit._tables.labels import is_missing
from provefit._tables.spelling import MISSING, PADDING, CellTypeError, Place, cell_text
from provefit._tables.table import Identifier, Table

Cells: TypeAlias = pa.Array
TEXT = pa.large_string()
STRINGS = (TEXT, pa.string(), pa.string_view())
MOMENT = pa.timestamp("us")
MICROSECONDS_A_DAY = 86_400_000_000

_NUMBER = (numbers.Real, decimal.Decimal)
_BOOLEAN = (bool, np.bool_)
_DATE = (dt.date, np.datetime64)
_WORD = (str, bytes, dt.time, dt.timedelta, uuid.UUID)


def is_text(cells: Cells) -> bool:
    return bool(cells.type == TEXT)


def first(flags: Cells) -> int | None:
    """The index of the first true flag."""
    index = int(pc.index(flags, True).as_py())
    return None if index < 0 else index


def doubles(cells: Cells) -> Floats:
    return np.asarray(pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def among(cells: Cells, texts: Sequence[str]) -> Cells:
    return pc.is_in(cells, pa.array(texts, TEXT))


def blank_out(cells: Cells, flags: Cells) -> Cells:
    return pc.if_else(flags, pa.scalar(None, cells.type), cells) if flags.true_count else cells


def trimmed(cells: Cells) -> Cells:
    return pc.utf8_trim(cells, PADDING)


def as_text(cells: Cells) -> Cells:
    if is_text(cells):
        return cells
    coded = cells.dictionary_encode()
    texts = [cell_text(value) for value in coded.dictionary.to_pylist()]
    return pa.array(texts, TEXT).take(coded.indices)


def large_text(cells: Cells) -> Cells:
    # Arrow 17 cannot cast a view.
    return pa.array(cells.to_pylist(), TEXT) if cells.type == pa.string_view() else cells.cast(TEXT)


def identifier_codes(
    names: list[str], column: Callable[[int, Place], Cells], but: int | None = None
) -> dict[str, Identifier]:
    """The columns that are headed like an identifier."""
    found = {}
    for j in (j for j, name in enumerate(names) if j != but and names_identifiers(name)):
        with suppress(InputError):  # A column that no model reads may hold anything.
            if is_text(cells := plain(column(j, place := Place("", names[j])), place)):
                cells = blank_out(cells := trimmed(cells), among(cells, ["", *MISSING]))
            coded = cells.dictionary_encode()
            if not is_score_called_index(names[j], values := coded.dictionary.to_pylist()):
                found[names[j]] = Identifier(doubles(coded.indices), values)
    return found


def shortest(singles: Cells) -> Floats:
    """For each single-precision number, the shortest decimal that gives it: 1.3 is 1.3."""
    return doubles(singles.cast(pa.string()))


def plain(cells: Cells, place: Place, literal: bool = False) -> Cells:
    """Any Arrow array as a plain one."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if pa.types.is_dictionary(kind := cells.type):
        return plain(cells.dictionary, place, literal).take(cells.indices)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return cells
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        single = pa.types.is_float32(kind) and not literal
        return pa.array(shortest(cells) if single else doubles(cells), from_pandas=True)
    if kind in STRINGS:
        return large_text(cells)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(MOMENT, safe=False)
    if pa.types.is_duration(kind):
        ticks = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pa.array(doubles(cells.cast(pa.int64())) / ticks, from_pandas=True)
    return from_objects(cells.to_pylist(), place)


def from_numpy(values: np.ndarray, place: Place) -> Cells:
    if (code := values.dtype.kind) == "c":
        raise InputError(f"{place}: Complex data not supported")
    if code == "f":
        return pa.array(values.astype("f4" if values.itemsize == 4 else "f8"), from_pandas=True)
    if code in "iub":
        return pa.array(values.astype(values.dtype.newbyteorder("=")))
    if code in "mM":
        return plain(pa.array(values.astype(f"{code}8[us]"), from_pandas=True), place)
    return from_objects(values.tolist(), place)


def from_objects(values: Sequence[Any], place: Place) -> Cells:
    """Python values as the one type that they share, or else as text."""
    values = [None if is_missing(value) else value for value in values]
    types = set(map(type, values)) - {type(None)}

    def all_are(*allowed: type) -> bool:
        return all(issubclass(found, allowed) for found in types)

    if not all_are(*(usable := (*_NUMBER, *_BOOLEAN, *_DATE, *_WORD, type(None)))):
        index = next(i for i, value in enumerate(values) if not isinstance(value, usable))
        if isinstance(values[index], numbers.Complex):
            raise InputError(f"{place.cell(index)}: Complex data not supported")
        raise CellTypeError(
            f"{place.cell(index)}: argument must be a string or a real number, "
            f"not {type(values[index]).__name__!r}{place.advice('leave it out with --ignore')}"
        )
    if types and all_are(*_BOOLEAN):
        return pa.array(values, pa.bool_())
    if all_are(*_NUMBER, *_BOOLEAN) and _fit_doubles(values):
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    if all_are(*_DATE):
        return pa.array(np.array([_utc(value) for value in values], "M8[us]"), from_pandas=True)
    return pa.array([None if value is None else cell_text(value) for value in values], TEXT)


def _fit_doubles(values: Sequence[Any]) -> bool:
    """Whether no category would lose digits. Longer integers go by way of text."""
    exact = not any(isinstance(value, int) and abs(value) > 1 << 53 for value in values)
    return exact or any(isinstance(value, float) for value in values)


def _utc(value: Any) -> Any:
    zoned = getattr(value, "tzinfo", None) is not None
    return value.astimezone(dt.UTC).replace(tzinfo=None) if zoned else value


def from_pandas(series: Any, place: Place) -> Cells:
    if series.dtype.name == "category":
        codes = series.cat.codes.to_numpy()
        levels = from_pandas(series.cat.categories.to_series(), place)
        return pa.DictionaryArray.from_arrays(
            pa.array(codes, mask=codes < 0), levels, ordered=series.cat.ordered
        )
    if series.dtype.name.startswith(("interval", "period")):
        return from_objects([None if is_missing(value) else str(value) for value in series], place)
    if isinstance(series.dtype, np.dtype) or series.dtype.name.startswith("Sparse"):
        return from_numpy(np.asarray(series), place)
    return pa.array(series, from_pandas=True)


def column_of(X: Any, j: int, place: Place) -> Cells:
    """A column of a Table, a matrix, or a pandas, Polars or Arrow frame."""
    if isinstance(X, Table):
        return _from_table(X, j)
    if isinstance(X, np.ndarray | SparseCells):
        return from_numpy(X[:, j], place)
    if hasattr(X, "iloc"):
        return from_pandas(X.iloc[:, j], place)
    if isinstance(X, pa.Table | pa.RecordBatch):
        return X.column(j)
    foreign = str((series := X.to_series(j)).dtype) in ("Object", "Int128", "UInt128")
    return from_objects(series.to_list(), place) if foreign else series.to_arrow()


def _from_table(table: Table, j: int) -> Cells:
    values, kind = table.values[:, j], table.columns[j].kind
    absent = np.isnan(values)
    known = np.where(absent, 0.0, values)
    if kind == "category":
        codes = pa.array(known.astype(np.int64), mask=absent)
        return pa.DictionaryArray.from_arrays(codes, pa.array(table.levels[j], TEXT))
    if table.columns[j].ordered:
        names = {number: level for level, number in table.columns[j].order}
        return pa.array([names.get(x, f"{x:g}+") for x in known.tolist()], TEXT, mask=absent)
    if kind == "date":
        return pa.array(np.rint(known * MICROSECONDS_A_DAY).astype(np.int64), MOMENT, mask=absent)
    return pa.array(known != 0 if kind == "boolean" else known, mask=absent)
