"""The blocks of layout.py, set in a Word document."""

import datetime as dt
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any, assert_never

import docx
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Inches, Pt, RGBColor

from provefit._base.version import __version__
from provefit._report.figures import INCHES
from provefit._report.layout import Block, Bullets, Grid, Lines, LookUp, Note, Outline, Sentences

_WIDTH = 17.0  # centimetres between the margins of A4
_MOST_CELLS, _MOST_BOXES, _ROWS_ON_A_PAGE = 6, 7, 30
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_STYLES = {"Normal": 10, "Title": 18, "Heading 1": 13, "Caption": 9.5}


class WordFile:
    def __init__(self, title: str) -> None:
        self._document = document = docx.Document()
        page = document.sections[0]
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
        for name, size in _STYLES.items():
            font = document.styles[name].font
            font.name, font.size, font.color.rgb = "Arial", Pt(size), RGBColor(0, 0, 0)
        document.styles["Normal"].paragraph_format.space_after = Pt(6)
        # By the mark and two equal times, a later run knows that nobody has edited the file.
        about, now = document.core_properties, dt.datetime.now(dt.UTC)
        about.comments, about.author = f"Written by provefit {__version__}", ""
        about.title, about.created, about.modified = _plain(title)[:255], now, now
        self.paragraph(title, "Title")

    def content(self) -> bytes:
        stream = io.BytesIO()
        self._document.save(stream)
        return stream.getvalue()

    def paragraph(self, text: str, style: str | None = None) -> Any:
        return self._document.add_paragraph(_plain(text), style)

    def heading(self, text: str) -> None:
        self.paragraph(text, "Heading 1")

    def caption(self, text: str) -> None:
        self.paragraph(text, "Caption").paragraph_format.keep_with_next = True

    def picture(self, image: io.BytesIO, caption: str) -> None:
        holder = self.paragraph("")
        holder.alignment, holder.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        holder.add_run().add_picture(image, width=Inches(INCHES))
        self.paragraph(caption, "Caption")

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            match block:
                case str():
                    self.paragraph(block)
                case Grid():
                    self._grid(block)
                case LookUp(classes=classes) if classes:
                    self._grid(_by_class(block))
                case LookUp():
                    self._look_up(block)
                case Sentences(lines) | Lines(lines):
                    self.paragraph("\n".join(lines))
                case Bullets(items):
                    for item in items:
                        self.paragraph(item, "List Bullet")
                case Note(text):
                    for run in self.paragraph(text).runs:
                        run.font.size = Pt(9)
                case Outline(twigs):
                    for depth, text, outcome, name in twigs:
                        line = self.paragraph(f"{text} \u2192 {outcome} ({name})" if name else text)
                        line.paragraph_format.left_indent = Cm(0.6 * depth)
                        line.paragraph_format.space_after = Pt(1)
                case _:
                    assert_never(block)

    def _grid(self, grid: Grid) -> None:
        for panel in grid.panels() if len(grid.header) > _MOST_CELLS else [grid]:
            headed = any(panel.header)
            rows = [panel.header, *panel.rows] if headed else list(panel.rows)
            # A heading may wrap between its words, and the cells under it should not.
            shares = [
                3 + max(0, *map(len, head.split()), *(min(len(cell), 40) for cell in cells))
                for head, *cells in zip(panel.header, *panel.rows, strict=True)
            ]
            table = self._table(rows, [_WIDTH * n / sum(shares) for n in shares], panel.left)
            if headed:
                table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
                _stress(table.rows[0].cells)

    def _look_up(self, chart: LookUp) -> None:
        """Each box is a cell with its points under its name. A long row goes on below."""
        across = min(max((len(entry.boxes) for entry in chart.entries), default=1), _MOST_BOXES)
        rows = []
        for entry in chart.entries:
            boxes = [
                f"{name}\n{points[0]:,}"
                for name, points in zip(entry.boxes, entry.points, strict=True)
            ]
            for start in range(0, len(boxes), across):
                title = "" if start else "\n".join(entry.title)
                rows.append([title, *[*boxes[start:], *[""] * across][:across]])
        table = self._table(rows, [3.2, *[(_WIDTH - 3.2) / across] * across], 1)
        for title, *boxes in (row.cells for row in table.rows):
            _stress([title])
            for box in boxes:
                box.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
                for line in box.paragraphs[1:]:
                    line.runs[0].bold = True

    def _table(self, rows: Sequence[Sequence[str]], widths: Sequence[float], left: int) -> Any:
        table = self._document.add_table(0, len(widths), "Table Grid")
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Cm(width)
        for i, texts in enumerate(rows):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            together = i < len(rows) - 1 and (len(rows) <= _ROWS_ON_A_PAGE or i < 2)
            for j, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                _fill(cell, text, centred=j >= left, keep=together)
        gap = self.paragraph("").paragraph_format
        gap.space_after, gap.line_spacing = Pt(0), Pt(7)
        return table


def _by_class(chart: LookUp) -> Grid:
    rows = [
        ["" if k else " ".join(entry.title), name, *(f"{n:,}" for n in entry.points[k])]
        for entry in chart.entries
        for k, name in enumerate(entry.boxes)
    ]
    return Grid(["", "", *chart.classes], rows, left=2, whole=True)


def _fill(cell: Any, text: str, centred: bool, keep: bool) -> None:
    for k, words in enumerate(_plain(text).split("\n")):
        line = cell.add_paragraph() if k else cell.paragraphs[0]
        line.add_run(words).font.size = Pt(9)
        line.alignment = WD_ALIGN_PARAGRAPH.CENTER if centred else WD_ALIGN_PARAGRAPH.LEFT
        form = line.paragraph_format
        form.space_before = form.space_after = Pt(1)
        form.line_spacing, form.keep_with_next = 1, keep


def _stress(cells: Iterable[Any]) -> None:
    for cell in cells:
        shade = {qn("w:val"): "clear", qn("w:fill"): "EEF2F6"}
        cell._tc.get_or_add_tcPr().append(OxmlElement("w:shd", shade))
        for line in cell.paragraphs:
            line.runs[0].bold = True


def _plain(text: str) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)
