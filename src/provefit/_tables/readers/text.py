"""CSV and its relatives: splitting text into a grid, and finding the table and its header there."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from operator import length_hint
from statistics import median, multimode
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from provefit._base.errors import InputError
from provefit._tables.cells import TEXT, Cells
from provefit._tables.kinds import is_value
from provefit._tables.options import ReadOptions
from provefit._tables.readers.source import Chunk, Expected, Source, numbered
from provefit._tables.spelling import (
    MISSING,
    MISSING_VALUE,
    PADDING,
    check_size,
    clean,
    counted,
    name_key,
    quoted,
)

Row = list[str]
SAMPLE_ROWS = 200
_EDGE_COLUMNS = 50
_BLANK_NAME = "Unnamed: "  # As pandas calls it, so that a frame of the same file matches.


def has_blank_name(name: str) -> bool:
    return name.startswith(_BLANK_NAME)


def common_width(rows: Sequence[Row]) -> int:
    return max(multimode(len(row) for row in rows if len(row) > 1), default=1)


def find_heading(sample: Sequence[Row], name: str, expected: Expected) -> tuple[Source, int]:
    """From a file's first rows: its source, with no chunks yet, and the rows above its data."""
    check_size(name, 0, max(map(len, sample), default=0))
    rows = [[] if expected.skips(i, x) else list(map(clean, x)) for i, x in enumerate(sample, 1)]
    if not any(map(any, rows)):
        raise InputError(f"{name} is empty")
    grid = _Grid(rows, expected.options.missing)
    notices, at = [], None
    if expected.options.header is not False:
        at = grid.header_by_name(expected.names)
        if at is None:
            at = grid.header_by_form(name, expected)
            if at is None and not expected.headerless:
                notices.append(f"{name} seems to have no header; if it has one, use --header")
            elif at is not None and not expected.options.header and len(grid.words(rows[at])) < 2:
                notices.append(f"took row {at + 1} of {name} as a header; if not, use --no-header")
    top = grid.first_row() if at is None else at
    if titles := [row for row in rows[:top] if any(row)]:
        text = quoted(next(filter(None, titles[0])))
        notices.append(f"skipped {counted(len(titles), 'row')} above the table, starting {text}")
    if at is None:
        names = [f"column_{j + 1}" for j in range(grid.width)]
        return Source(name, names, False, iter(()), notices), top
    if _has_row_names(rows[at], [row for row in rows[at + 1 :] if any(row)], expected.options):
        rows[at].insert(0, "")
        notices.append(f"the header of {name} is one cell short, so its rows start with row names")
    used = max(map(_extent, rows[at:]))
    names = [cell or f"{_BLANK_NAME}{j}" for j, cell in enumerate(rows[at][:used])]
    return Source(name, names, True, iter(()), notices), at + 1


def _has_row_names(header: Row, body: list[Row], options: ReadOptions) -> bool:
    """As R writes them. Two rows prove little, unless the model's own file had them too."""
    longer = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    enough = len(body) > 2 or any(map(has_blank_name, options.layout[:1]))
    return longer and enough and len({row[0] for row in body}) == len(body)


def _extent(row: Row) -> int:
    return next((j + 1 for j in reversed(range(len(row))) if row[j]), 0)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


class _Grid:
    """The last rows of a sample show the form of the data; the header is what departs from it."""

    def __init__(self, rows: list[Row], missing: Sequence[str]) -> None:
        self.rows = rows
        self.absent = {"", *MISSING, *MISSING_VALUE, *missing}
        used = [row for row in rows if any(row)]
        body = used[len(used) // 2 :][-30:]
        self.width = common_width(body)
        self.typical = median(map(_filled, body))
        edges = (j for j in range(self.width) if min(j, self.width - 1 - j) < _EDGE_COLUMNS)
        self.typed = [j for j in edges if self._holds_values(body, j)]

    def _holds_values(self, body: list[Row], j: int) -> bool:
        cells = [row[j] for row in body if j < len(row) and row[j] not in self.absent]
        return 2 * sum(map(is_value, cells)) > len(cells)

    def _forms(self, row: Row) -> list[bool]:
        """For each filled cell in a column of values, whether it is one."""
        return [is_value(row[j]) for j in self.typed if j < len(row) and row[j] not in self.absent]

    def words(self, row: Row) -> list[str]:
        """The cells of a row that are out of place in columns of values."""
        cells = (row[j] for j in self.typed if j < len(row))
        return [cell for cell in cells if cell not in self.absent and not is_value(cell)]

    def _is_full(self, row: Row) -> bool:
        return 2 * _filled(row) > self.typical

    def _recurs(self, i: int, j: int) -> bool:
        return any(row[j : j + 1] == [self.rows[i][j]] for row in self.rows[i + 1 :])

    def header_by_name(self, names: Sequence[str]) -> int | None:
        """The row with the most of these names. Data can hold them too, as labels y and n do."""
        keys = {name_key(name) for name in names} - {""}
        best, found, below_data = (0, 0), None, False
        for i, row in enumerate(self.rows[: SAMPLE_ROWS // 2] if keys else []):
            if min(len(row), 2 * _filled(row)) + 1 < self.typical:
                continue
            words = self.words(row)
            hits = [j for j, cell in enumerate(row) if name_key(cell) in keys]
            score = (len({row[j] for j in hits}), len(words))
            if hits and score > best and (words or not below_data):
                plain = [j for j in hits if not is_value(row[j])]
                if self.typed and not words:
                    plain = [j for j in plain if not self._recurs(i, j)]
                if plain or score[0] > max(1, len(keys) / 2):
                    best, found = score, i
            if not words and self._is_full(row) and len(row) >= self.width:
                below_data = below_data or bool(self.typed) or found is not None
            if below_data and found is not None:
                break
        return found

    def header_by_form(self, name: str, expected: Expected) -> int | None:
        full = [i for i, row in enumerate(self.rows) if self._is_full(row)]
        if not self.typed:
            top = next((i for i in full if len(self.rows[i]) >= self.typical), full[0])
            filled = (j for j, cell in enumerate(self.rows[top][:_EDGE_COLUMNS]) if cell)
            is_data = expected.headerless or any(self._recurs(top, j) for j in filled)
            return None if is_data and not expected.options.header else top
        data = next((i for i in full if self._is_data(self.rows[i])), len(self.rows))
        above = [i for i in full if i < data and len(self.rows[i]) + 1 >= self.typical]
        if not above:
            top = data if data < len(self.rows) else full[0]
            return top if expected.options.header or self._counts_columns(top) else None
        # Details of the export can be as wide as a narrow table, but a gap sets them apart.
        gaps = [not any(row) for row in self.rows]
        at = max(above, key=lambda i: (_filled(self.rows[i]), sum(gaps[:i])))
        forms = self._forms(self.rows[at])
        if not expected.options.header and 2 * sum(forms) >= len(forms) > sum(forms):
            word = self.words(self.rows[at])[0]
            raise InputError(
                f"{name}, row {at + 1}: this could be a header, or data with {quoted(word)} "
                "among its numbers; use --header or --no-header"
            )
        return at

    def _is_data(self, row: Row) -> bool:
        forms = self._forms(row)
        return all(forms) if forms else any(cell in self.absent for cell in filter(None, row))

    def _counts_columns(self, i: int) -> bool:
        """Whether a row is 0, 1, 2 and so on, which is how pandas heads unnamed columns."""
        cells = [cell for cell in self.rows[i] if cell]
        # Among a few columns of whole numbers, such a row can be chance.
        unlike_data = len(cells) > 5 or any("." in cell for row in self.rows for cell in row)
        return len(cells) > 2 and cells == [str(j) for j in range(len(cells))] and unlike_data

    def first_row(self) -> int:
        """Where data without a header starts: below the rows that can only be titles."""
        start = 0
        for i, row in enumerate(self.rows):
            if not any(row):
                continue
            forms = self._forms(row)
            sparse_data = all(forms) and (bool(forms) or set(row) <= self.absent)
            if len(row) + 1 >= self.typical and (self._is_full(row) or sparse_data):
                return i if start else 0
            start = i + 1
        return 0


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
    source.chunks = _chunks(list(remaining), stream, dialect, start, source, expected)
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


def _chunks(
    lines: list[str],
    stream: TextIO,
    dialect: _Dialect,
    done: int,
    source: Source,
    expected: Expected,
) -> Iterator[Chunk]:
    while lines := lines + stream.readlines(BLOCK_CHARACTERS):
        # End on a line with text, so that only the blank lines that end the file end a block.
        while lines[-1].isspace() and (line := stream.readline()):
            lines.append(line)
        if columns := _plain_columns(lines, dialect, len(source.names)):
            yield Chunk(columns, numbered(done, len(lines)))
            done += len(lines)
        else:
            rows = _rows(lines, stream, dialect, source.name, done)
            yield chunk_of(done, rows, source, expected)
            done += len(rows)
        lines = []


def _plain_columns(lines: list[str], dialect: _Dialect, width: int) -> list[Cells] | None:
    """By pyarrow's far faster reader, if each line is a full row that both readers split alike."""
    text, separator = "".join(lines), dialect.separator
    if width < 2 or separator not in _SEPARATORS or len(text) > MAX_LINE:
        return None
    if text.startswith("\ufeff") or "\0" in text:
        return None
    if '"' in text or " " in text:
        # No cell starts with a space, and quotes close at the end of their cell and on their line.
        cell = rf'(?:"(?:[^"\r\n]|"")*"|[^ "{separator}\r\n][^{separator}\r\n]*|)'
        if not dialect.quotes:
            cell = rf"(?:[^ {separator}\r\n][^{separator}\r\n]*|)"
        pattern = rf"\A{cell}(?:[{separator}\r\n]{cell})*\z"
        if not pc.match_substring_regex(pa.array([text], TEXT), pattern).true_count:
            return None
    names, data = [str(j) for j in range(width)], text.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=dialect.quotes and '"'),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:  # a row of another width
        return None
    return [cells.combine_chunks() for cells in table.columns] if len(table) == len(lines) else None


def _rows(lines: list[str], stream: TextIO, dialect: _Dialect, name: str, done: int) -> list[Row]:
    rows: list[Row] = []
    unread = iter(lines)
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
    return rows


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
