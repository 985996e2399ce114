"""Spreadsheet workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from provefit._errors import InputError
from provefit._tables.delimited import chunk_of_rows
from provefit._tables.header import SAMPLE_ROWS, Expected, find_heading
from provefit._tables.names import locate, suggestion
from provefit._tables.place import check_size
from provefit._tables.source import Source, read_as
from provefit._tables.spelling import cell_text, listed, quoted

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(path: Path, name: str, expected: Expected) -> Source:
    with read_as(name, "a workbook"), path.open("rb") as stream:
        _check_extent(path, name)
        book = CalamineWorkbook.from_filelike(stream)
        sheet, notices = _choose(book, name, expected.options.sheet)
        values = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    rows = [[cell_text(value) for value in row] for row in values]
    heading = find_heading(rows[:SAMPLE_ROWS], name, expected)
    chunk = chunk_of_rows(rows[heading.start :], heading.start, len(heading.names), name)
    chunks = iter([chunk] if len(chunk.rows) else [])
    # Numbers were written out with a point above, so that no comma can be a decimal mark.
    fractions = any(isinstance(value, float) and value % 1 for row in values for value in row)
    notices += heading.notices
    mark = "." if fractions else None
    return Source(name, heading.names, heading.named, chunks, notices, mark=mark)


def _check_extent(path: Path, name: str) -> None:
    """A sheet is loaded as a dense grid, so one stray cell far away would exhaust memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                with archive.open(member) as sheet:
                    if extent := _DIMENSION.search(sheet.read(4096)):
                        width = sum((c - 64) * 26**i for i, c in enumerate(reversed(extent[1])))
                        check_size(f"a sheet of {name}", int(extent[2]), width)


def _choose(book: Any, name: str, wanted: str | None) -> tuple[str, list[str]]:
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
    for sheet in visible:
        if book.get_sheet_by_name(sheet).height:
            return sheet, [
                f"read sheet {quoted(sheet)} of {listed(visible)}; to choose, use --sheet"
            ]
    raise InputError(f"{name} is empty")
