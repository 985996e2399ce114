"""What every file format is read into, and which of its rows are no data."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from provefit._base.arrays import Bools, Ints
from provefit._base.errors import InputError
from provefit._base.text import printable
from provefit._tables.cells import Cells, among, is_text, trimmed
from provefit._tables.kinds import is_value
from provefit._tables.old import HABITS, Habits
from provefit._tables.options import ReadOptions
from provefit._tables.spelling import cell_text, clean, fold, listed, quoted
from provefit._tables.table import Column, Kind

CHUNK_CELLS = 1 << 21


@dataclass(frozen=True)
class Chunk:
    """Some rows of every column, with the number that the file's user knows each row by."""

    columns: list[Cells]
    rows: Ints

    def where(self, chosen: Bools) -> "Chunk":
        columns = self.columns if chosen.all() else [cells.filter(chosen) for cells in self.columns]
        return Chunk(columns, self.rows[chosen])

    def texts(self, index: int) -> list[str]:
        values = (cells[index].as_py() for cells in self.columns)
        return [cell_text(value) for value in values if value is not None]


@dataclass
class Source:
    """An open file."""

    name: str
    names: list[str]
    named: bool
    chunks: Iterator[Chunk]
    notices: list[str] = field(default_factory=list)
    # The number of rows, where the format states it.
    length: int | None = None
    # The arrays that an .npz holds beside its matrix: they have names, but are not features.
    aside: tuple[str, ...] = ()
    # The decimal mark, where the format fixes it, and the one to assume in 1.234.
    mark: str | None = None
    usual_decimal: str | None = "."
    separator: str = ","
    encoding: str = "utf-8"
    # What the format says of its columns beyond their cells.
    meanings: dict[str, Column] = field(default_factory=dict)


def is_empty(cells: Cells) -> Bools:
    flags = pc.equal(trimmed(cells), "").fill_null(True) if is_text(cells) else cells.is_null()
    return np.asarray(flags)


def numbered(start: int, count: int) -> Ints:
    """The numbers, from 1, of `count` rows that follow `start` others."""
    return np.arange(start + 1, start + count + 1, dtype=np.int64)


@contextmanager
def read_as(name: str, form: str) -> Iterator[None]:
    """Blame the file for whatever a library raises while reading it."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        cause = printable(str(error).strip()[:200]) or type(error).__name__
        raise InputError(f"{name} cannot be read as {form}: {cause}") from error


_TOTALS = ("total", "totals", "sum", "grandtotal", "gesamt", "summe")
_MOST_DESCRIPTIONS = 4


def marks(row: Sequence[str]) -> tuple[int, ...]:
    return tuple(sorted({zlib.crc32(text.encode()) for text in map(clean, row) if text}))


class Skipping:
    """Called with a row and its number, it says whether to skip it, and remembers those it did."""

    def __init__(self, options: ReadOptions) -> None:
        self._asked, self._known = set(options.skip_rows), dict(options.skipped)
        self.met: dict[int, Sequence[str]] = {}

    def __call__(self, number: int, row: Sequence[str]) -> bool:
        # A later file may have data in that row, or the same row with fewer or more columns.
        then = set(self._known.get(number, ()))
        now = then and set(marks(row))
        if number in self._asked or (now and (then <= now or now <= then)):
            self.met[number] = row
        return number in self.met

    def among(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            gone = np.isin(chunk.rows, [*self._asked, *self._known])
            for i in np.flatnonzero(gone).tolist():
                gone[i] = self(int(chunk.rows[i]), chunk.texts(i))
            if not gone.all():
                yield chunk.where(~gone)

    def notices(self, name: str) -> list[str]:
        rows = sorted(self.met)
        text = quoted(next((cell for i in rows for cell in self.met[i] if cell), ""))
        return [f"skipped {_named(rows)} of {name}, starting {text}"] if rows else []


def _named(rows: list[int]) -> str:
    return f"row{'s' * (len(rows) > 1)} {listed(rows)}"


def data_rows(chunk: Chunk, name: str) -> tuple[Bools, list[str]]:
    """The rows that are neither empty nor a closing row of totals."""
    chosen = np.zeros(len(chunk.rows), dtype=bool)
    for cells in chunk.columns:
        chosen |= chosen.all() or ~is_empty(cells)
    if not chosen.any():
        raise InputError(f"{name} has no rows of data")
    last = int(np.flatnonzero(chosen)[-1])
    cells = next(cells for cells in chunk.columns if not is_empty(cells[last : last + 1])[0])
    text = cells[last].as_py() if is_text(cells) else ""
    if fold(text).rstrip(":") not in _TOTALS or among(cells, [text]).true_count > 1:
        return chosen, []
    chosen[last] = False
    return chosen, [f"left out row {chunk.rows[last]} of {name}, which is headed {quoted(text)}"]


def check_no_descriptions(chunk: Chunk, name: str) -> None:
    """Refuse first rows of words that occur nowhere else, as the questions of a survey do."""

    def describes(index: int) -> bool:
        pairs = ((cells, text) for cells in chunk.columns if (text := cells[index].as_py()))
        return not any(is_value(clean(x)) or among(cells, [x]).true_count > 1 for cells, x in pairs)

    if len(chunk.rows) >= 4 * _MOST_DESCRIPTIONS and all(map(is_text, chunk.columns)):
        rows = chunk.rows[list(takewhile(describes, range(_MOST_DESCRIPTIONS + 1)))].tolist()
        if 0 < len(rows) <= _MOST_DESCRIPTIONS:
            raise InputError(
                f"{name}, {_named(rows)}: cells such as {listed(chunk.texts(0), 2)} describe the "
                f"columns and are no data; use --skip-rows {','.join(map(str, rows))}"
            )


def check_one_header(chunk: Chunk, source: Source) -> None:
    """Files that were joined end to end have their header in the middle too."""
    repeats = np.ones(len(chunk.rows), dtype=bool)
    for cells, name in list(zip(chunk.columns, source.names, strict=True))[-3:]:
        repeats &= is_text(cells) and np.asarray(among(cells, [name]))
    if rows := chunk.rows[repeats].tolist():
        advice = f"use --skip-rows {','.join(map(str, rows[:100]))}"
        raise InputError(f"{source.name}, {_named(rows)}: the header is repeated; {advice}")


@dataclass(frozen=True)
class Expected:
    """What is known of a file before it is opened."""

    options: ReadOptions
    # Names that a header would hold.
    names: Sequence[str] = ()
    # Whether a model that was fitted without names reads it, and the columns of any model.
    headerless: bool = False
    columns: Sequence[Column] = ()

    @cached_property
    def skips(self) -> Skipping:
        return Skipping(self.options)

    def kind_of(self, name: str) -> Kind | None:
        declared = [*((c.name, c.kind) for c in self.columns), *self.options.kinds]
        return next((kind for other, kind in declared if other.lower() == name.lower()), None)

    def is_ordered(self, name: str) -> bool:
        return any(c.ordered and c.name.lower() == name.lower() for c in self.columns)

    @property
    def habits(self) -> Habits:
        return HABITS[self.options.edition]
