"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from operator import length_hint
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa

from provefit._base.errors import InputError
from provefit._tables.cells import TEXT
from provefit._tables.header import SAMPLE_ROWS, Expected, Row, common_width, find_heading
from provefit._tables.source import Chunk, Source
from provefit._tables.spelling import PADDING, counted, quoted

BLOCK_CHARACTERS = 1 << 23
MAX_LINE = 1 << 24
# In order of preference: a file with semicolons and decimal commas splits evenly at either.
_SEPARATORS = "\t;|,"
_END_OF_FILE = "\x1a"  # As DOS programs write it.
_QUOTED_WORDS = re.compile(r'"[^"]*" [^\s,;|][^\t]*$')  # As R writes a table.
_DECLARATION = re.compile(r'"?sep=([^"\r\n\0])"?[,;\s]*')


class _Dialect(NamedTuple):
    separator: str
    quotes: bool = True

    def split(self, lines: Iterable[str], *, strict: bool) -> Iterator[Row]:
        quote = '"' if self.quotes else None
        read = partial(csv.reader, delimiter=self.separator, quotechar=quote, skipinitialspace=True)
        return read(lines, strict=strict)


def read_delimited(stream: TextIO, name: str, expected: Expected) -> Source:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE))
    lines = _first_lines(stream, name)
    given = expected.options.separator_character
    if declared := _DECLARATION.fullmatch("".join(lines[:1])):
        lines[0], dialect = "\n", _Dialect(declared[1])
    else:
        dialect = _sniff(lines, given)
    source, start = find_heading(list(dialect.split(lines, strict=False)), name, expected)
    if given not in (None, dialect.separator):
        source.notices.append(f"{name} is separated by {dialect.separator!r}, not {given!r}")
    remaining = iter(lines)
    list(islice(dialect.split(remaining, strict=False), start))
    blocks = _blocks(list(remaining), stream, dialect, name, start)
    source.chunks = (chunk_of(*block, source, expected) for block in blocks)
    # Semicolons go with decimal commas, so there 1.234 may well be a thousand and more.
    source.usual_decimal = None if dialect.separator == ";" else "."
    source.separator = dialect.separator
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
    if shares[best] < 1 and 2 * sum(bool(_QUOTED_WORDS.match(x)) for x in lines) > len(lines):
        best = " "
    elif given and not shares[given] and shares[best] < 1:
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


def _blocks(
    lines: list[str], stream: TextIO, dialect: _Dialect, name: str, done: int
) -> Iterator[tuple[int, list[Row]]]:
    while lines := lines + stream.readlines(BLOCK_CHARACTERS):
        # End on a line with text, so that only the blank lines that end the file end a block.
        while lines[-1].isspace() and (line := stream.readline()):
            lines.append(line)
        rows, unread = [], iter(lines)
        # A quoted cell can run on past the last of these lines.
        split = dialect.split(chain(unread, stream), strict=True)
        try:
            while length_hint(unread):
                rows.append(next(split))
        except csv.Error:
            raise InputError(
                f"{name}, row {done + len(rows) + 1}: a quoted cell is not closed, "
                'or has more text after its closing quote; write a quote inside a cell as ""'
            ) from None
        yield done, rows
        lines, done = [], done + len(rows)


def chunk_of(start: int, rows: list[Row], source: Source, expected: Expected) -> Chunk:
    """Rows of text, which follow `start` others, as columns.

    A blank line is no row, except between the cells of a single column, where it is an empty one.
    """
    last = next((i for i in reversed(range(len(rows))) if rows[i]), 0) + start + 1
    kept, numbers, name, width = [], [], source.name, len(source.names)
    for number, row in enumerate(rows, start + 1):
        if len(row) != width:
            blank = len(row) <= 1 and not "".join(row).strip(PADDING + _END_OF_FILE)
            if (blank and (width > 1 or number >= last)) or expected.skips(number, row):
                continue
            if "".join(row[width:] if len(row) > width else row).strip(PADDING):
                raise InputError(
                    f"{name}, row {number} has {counted(len(row), 'cell')} (starting "
                    f"{quoted(row[0])}), but the table has {counted(width, 'column')}; correct "
                    f"the row, or use --skip-rows {number} or --separator"
                )
            row = (row + [""] * width)[:width]
        kept += row
        numbers.append(number)
    cells = pa.array(kept, TEXT)
    columns = [cells.take(np.arange(j, len(cells), width)) for j in range(width)]
    return Chunk(columns, np.array(numbers, dtype=np.int64))
