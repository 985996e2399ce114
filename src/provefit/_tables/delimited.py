"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from provefit._errors import InputError
from provefit._tables.cells import TEXT
from provefit._tables.header import SAMPLE_ROWS, Expected, Row, common_width, find_heading
from provefit._tables.source import Chunk, Source, is_empty, numbered
from provefit._tables.spelling import PADDING, counted, quoted

BLOCK_CHARACTERS = 1 << 23
MAX_LINE = 1 << 24
# In order of preference: a file with semicolons and decimal commas splits evenly at either.
_SEPARATORS = "\t;|,"
_END_OF_FILE = "\x1a"  # As DOS programs write it.
_DECLARATION = re.compile(r'"?sep=([^"\r\n\0])"?[,;\s]*')


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True

    def split(self, lines: Iterable[str], *, strict: bool) -> Iterator[Row]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )


def read_delimited(stream: TextIO, name: str, expected: Expected) -> Source:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE))
    lines = _first_lines(stream, name)
    given = expected.options.separator_character
    if declared := _DECLARATION.fullmatch("".join(lines[:1])):
        lines[0], dialect = "\n", _Dialect(declared[1])
    else:
        dialect = _sniff(lines, given)
    sample = list(dialect.split(lines, strict=False))
    heading = find_heading(sample, name, expected)
    if given not in (None, dialect.separator):
        heading.notices.append(f"{name} is separated by {dialect.separator!r}, not {given!r}")
    remaining = iter(lines)
    list(islice(dialect.split(remaining, strict=False), heading.start))
    reader = _Reader(name, dialect, len(heading.names), common_width(sample), heading.start)
    chunks = reader.chunks(list(remaining), stream)
    # Semicolons go with decimal commas, so there 1.234 may well be a thousand and more.
    usual = None if dialect.separator == ";" else "."
    source = Source(name, heading.names, heading.named, chunks, heading.notices)
    source.usual_decimal, source.separator = usual, dialect.separator
    return source


def _first_lines(stream: TextIO, name: str) -> list[str]:
    lines: list[str] = []
    size = filled = 0
    while filled < SAMPLE_ROWS and (size < 1 << 20 or filled < 8) and size < 4 * MAX_LINE:
        if not (line := stream.readline(MAX_LINE)):
            break
        if len(line) == MAX_LINE:
            raise InputError(f"{name}, line {len(lines) + 1}: past {MAX_LINE:,} characters")
        lines.append(line)
        size += len(line)
        filled += not line.isspace()
    return lines


def _sniff(lines: list[str], given: str | None) -> _Dialect:
    """The separator that gives the most rows the same number of cells."""
    shares = {char: _evenness(lines, char) for char in dict.fromkeys((given or "") + _SEPARATORS)}
    best = max(shares, key=shares.__getitem__)
    if given and not shares[given] and shares[best] < 1:
        best = given
    elif not shares[best]:
        spaced = _evenness(lines, " ") > 0.9 and re.search(r"(^| )[-.\d]+\s", "".join(lines[-3:]))
        best = " " if spaced else ","
    return _Dialect(best, quotes=best != "\t" or _quotes_are_paired(lines))


def _evenness(lines: list[str], separator: str) -> float:
    if not any(separator in line for line in lines):
        return 0.0
    rows = [row for row in _Dialect(separator).split(lines, strict=False) if row not in ([], [""])]
    width = common_width(rows)
    return sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0.0


def _quotes_are_paired(lines: list[str]) -> bool:
    """Tab-separated files are often written with no quoting, so that a quote is just text."""
    try:
        list(_Dialect("\t").split(lines, strict=True))
    except csv.Error as error:
        # The sample may end inside a quoted cell.
        return "end of data" in str(error)
    return True


@dataclass
class _Reader:
    name: str
    dialect: _Dialect
    width: int
    # Cells in a typical line, which may end in empty ones that belong to no column.
    stride: int
    rows_read: int

    def chunks(self, lines: list[str], stream: TextIO) -> Iterator[Chunk]:
        while lines := lines + stream.readlines(BLOCK_CHARACTERS):
            # End on a line with text, so that only the blank lines that end the file end a block.
            while lines[-1].isspace() and (line := stream.readline()):
                lines.append(line)
            chunk = self._unquoted(lines) or self._any(lines, stream)
            lines = []
            if len(chunk.rows):
                yield chunk

    def _unquoted(self, lines: list[str]) -> Chunk | None:
        """Let Arrow split lines that are one full row each. It is several times faster."""
        separator, text = self.dialect.separator, "".join(lines)
        simple = separator.isascii() and separator != " " and 1 < self.width <= self.stride
        # The csv module drops a space after a separator, and Arrow a leading byte-order mark.
        if not simple or '"' in text or separator + " " in text or text[0] == "\ufeff":
            return None
        data, names = text.encode(), [str(j) for j in range(self.stride)]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=separator),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
            )
        except pa.ArrowInvalid:
            return None
        columns = [column.combine_chunks() for column in table.columns]
        if len(table) != len(lines) or not all(is_empty(c).all() for c in columns[self.width :]):
            return None
        self.rows_read += len(lines)
        return Chunk(columns[: self.width], numbered(self.rows_read - len(lines), len(lines)))

    def _any(self, lines: list[str], stream: TextIO) -> Chunk:
        pending = lines[::-1]
        # A quoted cell can run on past the last of these lines.
        feed = chain((pending.pop() for _ in lines), stream)
        split = self.dialect.split(feed, strict=True)
        rows: list[Row] = []
        try:
            while pending:
                rows.append(next(split))
        except csv.Error:
            raise InputError(
                f"{self.name}, row {self.rows_read + len(rows) + 1}: a quoted cell is not closed, "
                'or has more text after its closing quote; write a quote inside a cell as ""'
            ) from None
        self.rows_read += len(rows)
        return chunk_of_rows(rows, self.rows_read - len(rows), self.width, self.name)


def chunk_of_rows(rows: Sequence[Row], start: int, width: int, name: str) -> Chunk:
    """Rows of text, which follow `start` others, as columns.

    A blank line is no row, except between the cells of a single column, where it is an empty one.
    """
    last = next((i for i in reversed(range(len(rows))) if rows[i]), 0) + start + 1
    kept, numbers = [], []
    for number, row in enumerate(rows, start + 1):
        if len(row) != width:
            blank = len(row) <= 1 and not "".join(row).strip(PADDING + _END_OF_FILE)
            if blank and (width > 1 or number >= last):
                continue
            row = _fitted(row, width, f"{name}, row {number}")
        kept.append(row)
        numbers.append(number)
    cells = pa.array(list(chain.from_iterable(kept)), TEXT)
    columns = [cells.take(np.arange(j, len(cells), width)) for j in range(width)]
    return Chunk(columns, np.array(numbers, dtype=np.int64))


def _fitted(row: Row, width: int, where: str) -> Row:
    if not "".join(row[width:] if len(row) > width else row).strip(PADDING):
        return (row + [""] * width)[:width]
    raise InputError(
        f"{where} has {counted(len(row), 'cell')} (starting {quoted(row[0])}), but the table has "
        f"{counted(width, 'column')}; correct or remove the row, or use --separator"
    )
