"""Paragraphs and tables, apart from how they are set. The terminal and the page share them."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple, TypeAlias, assert_never

from rich.cells import cell_len

_PARAGRAPH_WIDTH = 88
_GRID_WIDTH = 100
_CHART_WIDTH, _TITLE_WIDTH, _PAIR_WIDTH = 96, 28, 64
_GUTTER = "  "
_BOX_GAP = "   "
_JOINTS = re.compile(" (?=and )")


class Grid(NamedTuple):
    """A table. The first `left` columns are set flush left, and `noun` says what a row is.

    A header of empty cells is not shown. A `whole` table stays in one piece, however wide, and
    so does a `card`, whose long lines are folded. A table of `totals` has a column for each band
    of a chart.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    noun: str = "row"
    left: int = 1
    card: bool = False
    whole: bool = False
    totals: bool = False

    def widths(self) -> list[int]:
        return [max(map(cell_len, cells)) for cells in zip(self.header, *self.rows, strict=True)]

    def panels(self) -> list["Grid"]:
        """The table in pieces that fit a page. Each repeats the first column."""
        if self.card or self.whole:
            return [self]
        widths, groups = self.widths(), [[0]]
        for j in range(1, len(widths)):
            needed = sum(widths[k] + len(_GUTTER) for k in [*groups[-1], j])
            if needed > _GRID_WIDTH and len(groups[-1]) > 1:
                groups.append([0])
            groups[-1].append(j)
        while self.totals and len(groups) > 1 and len(groups[-1]) + 1 < len(groups[-2]):
            groups[-1].insert(1, groups[-2].pop())  # a band should not stand alone
        return [self._only(group) for group in groups]

    def without_blanks(self) -> "Grid":
        """The table without the columns that hold nothing."""
        return self._only([j for j in range(len(self.header)) if any(row[j] for row in self.rows)])

    def _only(self, columns: Sequence[int]) -> "Grid":
        header, *rows = ([row[j] for j in columns] for row in [self.header, *self.rows])
        return Grid(header, rows, self.noun, sum(j < self.left for j in columns))


class Lines(NamedTuple):
    """Lines that are never wrapped."""

    lines: Sequence[str]


class Sentences(NamedTuple):
    """Statements that belong together, each starting a line."""

    sentences: Sequence[str]


class Bullets(NamedTuple):
    items: Sequence[str]


class Note(NamedTuple):
    """A paragraph of small print."""

    note: str


class Twig(NamedTuple):
    """A line of an outline. One that ends a path has an `outcome` and a `name`."""

    depth: int
    text: str
    outcome: str = ""
    name: str = ""


class Outline(NamedTuple):
    """A tree, in preorder."""

    twigs: Sequence[Twig]


class Entry(NamedTuple):
    """A block of a look-up chart: the lines of its title, and each box's name and points."""

    title: Sequence[str]
    boxes: Sequence[str]
    points: Sequence[Sequence[int]]


class LookUp(NamedTuple):
    """A look-up chart. A box has one number, or one for each of `classes`."""

    entries: Sequence[Entry]
    classes: Sequence[str] = ()

    def rows(self, entry: Entry) -> list[list[str]]:
        """An entry as rows of cells: the names of its boxes, and then their points."""
        rows = [
            list(entry.boxes),
            *([f"{n:,}" for n in row] for row in zip(*entry.points, strict=True)),
        ]
        if not self.classes:
            return rows
        return [[name, *row] for name, row in zip(["", *self.classes], rows, strict=True)]


Block: TypeAlias = str | Grid | LookUp | Lines | Sentences | Bullets | Note | Outline


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(_lines(block)) for block in blocks)


def _lines(block: Block) -> Iterable[str]:
    match block:
        case Grid():
            return _grid_lines(block)
        case LookUp():
            return _chart_lines(block)
        case Lines(lines):
            return lines
        case Sentences(sentences):
            return [line for text in sentences for line in _wrap(text, "", _GUTTER)]
        case Bullets(items):
            return [line for item in items for line in _wrap(item, "- ", _GUTTER)]
        case Outline(twigs):
            return [
                f"{_GUTTER}{'|   ' * depth}{text}" + (f"  ->  {outcome}  ({name})" if name else "")
                for depth, text, outcome, name in twigs
            ]
        case Note(text):
            return _wrap(text)
        case str():
            return _wrap(block)
        case _:
            assert_never(block)


def _wrap(
    text: str, bullet: str = "", indent: str = "", width: int = _PARAGRAPH_WIDTH
) -> list[str]:
    return textwrap.wrap(
        text,
        width,
        initial_indent=bullet,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _grid_lines(grid: Grid) -> Iterator[str]:
    for i, panel in enumerate(_folded(grid).panels()):
        if i:
            yield ""
        widths = panel.widths()
        for row in [panel.header, *panel.rows] if any(panel.header) else panel.rows:
            cells = (
                _padded(cell, width, flush_left=j < panel.left)
                for j, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            yield "".join(_GUTTER + cell for cell in cells).rstrip()


def _chart_lines(chart: LookUp) -> Iterator[str]:
    # Pairs have long titles and two short boxes, so they line up among themselves.
    for _, group in groupby(chart.entries, key=lambda entry: len(entry.title)):
        entries = list(group)
        titles = [_title_lines(entry.title) for entry in entries]
        width = max(cell_len(line) for title in titles for line in title)
        room = _CHART_WIDTH - len(_GUTTER) - width
        for title, entry in zip(titles, entries, strict=True):
            boxes = _box_lines(chart.rows(entry), room, headed=bool(chart.classes))
            for left, right in zip_longest(title, boxes, fillvalue=""):
                yield f"{_GUTTER}{_padded(left, width, flush_left=True)}{right}".rstrip()


def _title_lines(title: Sequence[str]) -> list[str]:
    first, *others = title
    width = _PAIR_WIDTH if others else _TITLE_WIDTH
    lines = _wrap(first, "", _GUTTER, width) or [""]
    return lines + [line for text in others for line in _wrap(text, _GUTTER, _GUTTER, width)]


def _box_lines(rows: Sequence[Sequence[str]], room: int, headed: bool) -> Iterator[str]:
    """Points stand centred under their box. Boxes that do not fit in `room` go on below."""
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    head = [0] if headed else []
    groups = [head.copy()]
    for j in range(len(head), len(widths)):
        needed = sum(widths[k] + len(_BOX_GAP) for k in [*groups[-1], j])
        if needed > room and groups[-1] != head:
            groups.append(head.copy())
        groups[-1].append(j)
    for group in groups:
        for row in rows:
            indents = [0 if j in head else (widths[j] - cell_len(row[j])) // 2 for j in group]
            yield "".join(
                _BOX_GAP + _padded(" " * indent + row[j], widths[j], flush_left=True)
                for j, indent in zip(group, indents, strict=True)
            )


def _folded(grid: Grid) -> Grid:
    """A card whose long lines go on below, each piece from a word that joins two tests."""
    if not grid.card:
        return grid
    room = _PARAGRAPH_WIDTH - sum(width + len(_GUTTER) for width in grid.widths()[1:])
    rows: list[Sequence[str]] = []
    for words, *cells in grid.rows:
        line, *pieces = _JOINTS.split(words)
        for piece in pieces:
            if cell_len(f"{line} {piece}") > room:
                rows.append([line, *[""] * len(cells)])
                line = _GUTTER * 3 + piece
            else:
                line += f" {piece}"
        rows.append([line, *cells])
    return grid._replace(rows=rows)


def _padded(cell: str, width: int, flush_left: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return cell + padding if flush_left else padding + cell
