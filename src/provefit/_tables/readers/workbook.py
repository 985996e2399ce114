"""Spreadsheet workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from provefit._base.errors import InputError
from provefit._tables.readers.source import Expected, Source, read_as
from provefit._tables.readers.text import SAMPLE_ROWS, chunk_of, find_heading
from provefit._tables.spelling import (
    cell_text,
    check_size,
    listed,
    locate,
    name_key,
    quoted,
    suggestion,
)

_BLOCK = 1 << 20
# A sheet with this many empty cells for each filled one has a stray value far from its table.
_MOSTLY_EMPTY = 1000
_STYLES = "xl/styles.xml"
_AS_WRITTEN = re.compile(r'"[^"]*"|\\.')
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><(?:\w+:)?[vfi]')
# What the library reads as an empty cell, in silence.
_LOSSES = {
    rb' t="e"': "errors such as #DIV/0! in cells; they count as empty",
    rb'<c (?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>': (
        "formulas with no saved result, which count as empty; open it in a spreadsheet and save it"
    ),
}


def read_workbook(path: Path, name: str, expected: Expected) -> Source:
    with read_as(name, "a workbook"), path.open("rb") as stream:
        notices = _inspect(path, name) if zipfile.is_zipfile(path) else []
        book = CalamineWorkbook.from_filelike(stream)
        title, chosen = _choose(book, name, expected)
        sheet = book.get_sheet_by_name(title)
        values, merged = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges or ()
    habits = expected.habits
    rows = [[_text(value, habits.durations_in_seconds) for value in row] for row in values]
    if habits.keep_meanings and zipfile.is_zipfile(path):
        with read_as(name, "a workbook"):
            for i, j in _percent_cells(path, title):
                rows[i][j] = f"{Decimal(rows[i][j]).scaleb(2):f}%"
    source, start = find_heading(rows[:SAMPLE_ROWS], name, expected)
    for (top, left), (bottom, right) in merged if habits.fill_merged_cells else ():
        # A cell across the whole table is a remark, and not a value for each column.
        if start <= top < len(rows) and right - left + 1 < max(sheet.width, 2):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    source.chunks = iter([chunk_of(start, rows[start:], source, expected)])
    source.notices[:0] = notices + chosen
    # Numbers were written out with a point above, so that no comma can be a decimal mark.
    fractions = any(isinstance(value, float) and value % 1 for row in values for value in row)
    source.mark = "." if fractions else None
    return source


def _text(value: object, seconds: bool) -> str:
    return cell_text(value.total_seconds() if seconds and isinstance(value, timedelta) else value)


def _percent_cells(path: Path, title: str) -> Iterator[tuple[int, int]]:
    """Where a number is shown as a percentage. The faster library does not tell formats."""
    with zipfile.ZipFile(path) as archive:
        styles = archive.read(_STYLES) if _STYLES in archive.namelist() else b""
    if not re.search(rb'formatCode="[^"]*%|<(\w+:)?xf [^>]*numFmtId="(9|10)"', styles):
        return
    import openpyxl

    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        sheet = openpyxl.load_workbook(stream, read_only=True, data_only=True)[title]
        sheet.reset_dimensions()
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            if type(cell.value) in (int, float) and "%" in _AS_WRITTEN.sub("", cell.number_format):
                yield cell.row - 1, cell.column - 1


def _inspect(path: Path, name: str) -> list[str]:
    """Look in an xlsx file for what the library would choke on or pass over."""
    found = set()
    with zipfile.ZipFile(path) as archive:
        for member in filter(_SHEET.fullmatch, archive.namelist()):
            block, height, width, filled = b"", 0, 0, 0
            with archive.open(member) as sheet:
                while more := sheet.read(_BLOCK):
                    block = block[-4096:] + more
                    found |= {loss for form, loss in _LOSSES.items() if re.search(form, block)}
                    cells = _FILLED_CELL.findall(block)
                    filled += len(cells)
                    height = max([height, *(int(row) for _, row in cells)])
                    for word in {letters for letters, _ in cells}:
                        width = max(width, sum((c - 64) * 26**i for i, c in enumerate(word[::-1])))
            # A sheet is loaded as a dense grid, so one value far away would exhaust memory.
            check_size(f"a sheet of {name}", height, width)
            if height * width > max(_MOSTLY_EMPTY * filled, 1 << 20):
                raise InputError(
                    f"a sheet of {name} reaches to row {height:,} and column {width:,}, but is "
                    "nearly empty; delete the stray cells far from the table"
                )
    return [f"{name} has {loss}" for loss in sorted(found)]


def _choose(book: Any, name: str, expected: Expected) -> tuple[str, list[str]]:
    wanted = expected.options.sheet
    sheets: list[str] = book.sheet_names
    if wanted is not None:
        if (found := locate([wanted], sheets)[0]) is not None:
            return sheets[found], []
        if wanted in map(str, range(1, len(sheets) + 1)):
            return sheets[int(wanted) - 1], []
        if len(sheets) > 1:
            lack = f"{name} has no sheet {quoted(wanted)}{suggestion(wanted, sheets)}"
            raise InputError(f"{lack}; its sheets are {listed(sheets)}")
        return sheets[0], [f"{name} has no sheet {quoted(wanted)}; read its only sheet"]
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(visible) == 1:
        return visible[0], []
    keys = {name_key(column) for column in expected.names}

    def promise(title: str) -> tuple[tuple[int, int], set[str]]:
        """How well it fits, and its likely header. A codebook has the names too, in a column."""
        sheet = book.get_sheet_by_name(title)
        top = sheet.to_python(nrows=SAMPLE_ROWS)
        rows = [{name_key(cell_text(value)) for value in row} for row in top]
        if not expected.habits.prefer_largest_sheet:
            return (len(keys & set().union(*rows)), len(top) > 1 and len(top[0]) > 1), {title}
        header = max(rows, key=lambda row: len(keys & row), default=set())
        return (len(keys & header), sheet.height * (sheet.width - 1)), header

    promises = {title: promise(title) for title in visible or sheets}
    header = max(promises.values(), key=lambda found: found[0])[1]
    best = next(title for title in promises if promises[title][1] == header)
    return best, [f"read sheet {quoted(best)} of {listed(sheets)}; to choose, use --sheet"]
