"""Spreadsheet workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from provefit._errors import InputError
from provefit._tables.delimited import chunk_of_rows
from provefit._tables.header import SAMPLE_ROWS, Expected, find_heading
from provefit._tables.names import locate, name_key, suggestion
from provefit._tables.place import check_size
from provefit._tables.source import Source, read_as
from provefit._tables.spelling import cell_text, listed, quoted

_BLOCK = 1 << 20
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(path: Path, name: str, expected: Expected) -> Source:
    with read_as(name, "a workbook"), path.open("rb") as stream:
        notices = _inspect(path, name) if zipfile.is_zipfile(path) else []
        book = CalamineWorkbook.from_filelike(stream)
        sheet, chosen = _choose(book, name, expected)
        values = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    rows = [[cell_text(value) for value in row] for row in values]
    heading = find_heading(rows[:SAMPLE_ROWS], name, expected)
    chunk = chunk_of_rows(rows[heading.start :], heading.start, len(heading.names), name)
    chunks = iter([chunk] if len(chunk.rows) else [])
    # Numbers were written out with a point above, so that no comma can be a decimal mark.
    fractions = any(isinstance(value, float) and value % 1 for row in values for value in row)
    notices += chosen + heading.notices
    mark = "." if fractions else None
    return Source(name, heading.names, heading.named, chunks, notices, mark=mark)


def _inspect(path: Path, name: str) -> list[str]:
    """Look in an xlsx file for what the library would choke on or pass over in silence."""
    errors = False
    with zipfile.ZipFile(path) as archive:
        for member in filter(_SHEET.fullmatch, archive.namelist()):
            with archive.open(member) as sheet:
                block = sheet.read(_BLOCK)
                # A sheet is loaded as a dense grid, so one cell far away would exhaust memory.
                if extent := _DIMENSION.search(block):
                    width = sum((c - 64) * 26**i for i, c in enumerate(reversed(extent[1])))
                    check_size(f"a sheet of {name}", int(extent[2]), width)
                while block and not (errors := errors or b' t="e"' in block):
                    more = sheet.read(_BLOCK)
                    block = more and block[-5:] + more
    return [f"{name} has errors such as #DIV/0! in cells; they count as empty"] if errors else []


def _choose(book: Any, name: str, expected: Expected) -> tuple[str, list[str]]:
    wanted = expected.options.sheet
    sheets: list[str] = book.sheet_names
    if wanted is not None:
        if (found := locate([wanted], sheets)[0]) is not None:
            return sheets[found], []
        if wanted in map(str, range(1, len(sheets) + 1)):
            return sheets[int(wanted) - 1], []
        if len(sheets) > 1:
            raise InputError(
                f"{name} has no sheet {quoted(wanted)}{suggestion(wanted, sheets)}; "
                f"its sheets are {listed(sheets)}"
            )
        return sheets[0], [f"{name} has no sheet {quoted(wanted)}; read its only sheet"]
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(visible) == 1:
        return visible[0], []
    keys = {name_key(column) for column in expected.names}

    def promise(sheet: str) -> tuple[int, bool]:
        top = book.get_sheet_by_name(sheet).to_python(nrows=SAMPLE_ROWS)
        cells = {name_key(cell_text(value)) for row in top for value in row}
        return len(keys & cells), len(top) > 1 and len(top[0]) > 1

    best = max(visible or sheets, key=promise)
    return best, [f"read sheet {quoted(best)} of {listed(sheets)}; to choose, use --sheet"]
