"""Copying some of a file's rows to a new file, with their cells as they were written."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._tables.cells import Cells, as_text, plain
from provefit._tables.options import ReadOptions
from provefit._tables.readers import open_source
from provefit._tables.readers.source import Expected, data_rows
from provefit._tables.reading import _whole
from provefit._tables.roles import names_in
from provefit._tables.spelling import Place


@dataclass(frozen=True)
class Verbatim:
    """A file's rows of data as text. `numbers` are those of `Sample.row_numbers`."""

    header: list[str] | None
    separator: str
    columns: list[Cells]
    numbers: Ints

    def csv(self, numbers: Ints) -> bytes:
        """The rows with these numbers, in the file's order, as UTF-8."""
        chosen = np.isin(self.numbers, numbers)
        text = io.StringIO()
        # The separator stays, since it is part of how a reader tells 1.234 from 1,234.
        writer = csv.writer(text, delimiter=self.separator)
        writer.writerows([self.header] if self.header else [])
        writer.writerows(zip(*(c.filter(chosen).to_pylist() for c in self.columns), strict=True))
        return text.getvalue().encode(errors="backslashreplace")


def read_verbatim(path: PathLike, options: ReadOptions, *, every_row: bool = False) -> Verbatim:
    """`options` are those that reading the labelled rows returned.

    Empty rows and totals are left out, unless `every_row` is wanted.
    """
    with open_source(path, Expected(options, names_in(options)), whole=True) as source:
        chunk = _whole(source)
    chunk = chunk if every_row else chunk.where(data_rows(chunk, source.name)[0])
    columns = [
        as_text(plain(cells, Place(source.name, name, chunk.rows)))
        for name, cells in zip(source.names, chunk.columns, strict=True)
    ]
    header = source.names if source.named or source.aside else None
    return Verbatim(header, source.separator, columns, chunk.rows)


def column_names(path: PathLike, options: ReadOptions, expected: list[str]) -> list[str]:
    require_file(path)
    with open_source(path, Expected(options, names_in(options) + expected), whole=False) as source:
        return list(source.names)


def require_file(path: PathLike) -> None:
    if str(path) == "-" or Path(path).is_fifo():
        raise InputError("this table has to be read twice, so give it as a file and not a pipe")
