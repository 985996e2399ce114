"""What every file format is read into, before any cell is given a meaning."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from provefit._base.arrays import Bools, Ints
from provefit._base.errors import InputError
from provefit._base.text import printable
from provefit._tables.cells import Cells, is_text, trimmed
from provefit._tables.spelling import cell_text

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
