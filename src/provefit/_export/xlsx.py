"""A workbook: the card and its guarantee, and a sheet of live formulas to paste rows into."""

import datetime as dt
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from functools import partial
from typing import Any

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from provefit._base.errors import InputError
from provefit._export import expression as tree
from provefit._export import formulas, lowering
from provefit._export.account import Account, account_of, gap_usage, lowered_limits
from provefit._export.cells import ordered_level
from provefit._export.expression import Definition, Field, Program
from provefit._export.outcomes import RISKS
from provefit._export.translate import translate
from provefit._report.layout import Block, Bullets, Grid, LookUp, Note, Sentences, as_text
from provefit._store.model import Model
from provefit._tables import Label, Table

HEADER_ROW = 1

# Excel's limits are 64 nested functions, 8,192 characters in a formula, and 16,384 columns.
_MOST_OPERANDS, _LONGEST_FORMULA, _MOST_COLUMNS = 30, 8192, 16384
_MOST_NODES = 240
_MOST_ROWS, _LEAST_ROWS, _FORMULA_CHARACTERS = 1000, 20, 8_000_000
_SPARE_COLUMNS = 200
_CARD_WIDTHS = (30, *[12] * 8)
_RESULTS = "Results. The sheet Card has their guarantee."
_TOO_FEW = "Your table is longer than the formulas. Copy the last row of formulas down."
_ROW = "\0"  # stands for a formula's own row
_SHOWN_SHARE = Decimal("0.0001")
_ROUNDINGS = dict(zip(RISKS, (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING), strict=True))
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14, "text_wrap": True, "valign": "top"},
    "strong": {"bold": True, "text_wrap": True, "valign": "top"},
    "warning": {"bold": True, "font_color": "#B3261E", "text_wrap": True, "valign": "top"},
    "text": {"text_wrap": True, "valign": "top"},
    "right": {"align": "right", "valign": "top"},
    "aside": {"font_color": "#566270", "text_wrap": True, "valign": "top"},
    "heading": {"bold": True, "bottom": 1, "text_wrap": True},
    "right heading": {"bold": True, "bottom": 1, "align": "right", "text_wrap": True},
    "result heading": {"bold": True, "bottom": 1, "bg_color": "#DCE8F2", "align": "center"},
    "paste heading": {"bold": True, "bottom": 1, "bg_color": "#FFF2CC"},
    "result": {"bg_color": "#F4F6F9", "align": "center"},
    "share": {"bg_color": "#F4F6F9", "align": "center", "num_format": "0.00%"},
    "referred": {"bg_color": "#F4F6F9", "align": "center", "num_format": '"TRUE";"TRUE";"FALSE"'},
    "percent": {"num_format": "0.0#%"},
    "for a person": {"bg_color": "#FFD98A", "italic": True},
    "remark": {"bg_color": "#F4F6F9", "font_color": "#B3261E", "shrink": True},
}


def write(model: Model, decide_gaps: bool = False, rows: Table | None = None) -> bytes:
    """With `rows`, the workbook as it is once they are pasted in."""
    whole, account = translate(model, (), decide_gaps), account_of(model)
    whole.outputs = [name for name in whole.outputs if name != "remark"]  # it has its own
    whole.definitions = list(map(_rounded_outward, whole.definitions))
    program = whole.rewritten(lowering.spell_out_exp).rewritten(
        partial(lowering.spell_out_highest, snapping=True)
    )
    program = program.rewritten(lowering.in_pieces(_MOST_OPERANDS, _MOST_NODES))
    program.prune()
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        # A fixed date, so that one model always gives the same file.
        created = dt.datetime(2000, 1, 1)
        book.set_properties(
            {"title": account.title, "comments": account.origin, "created": created}
        )
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        card, pasted, lists = map(book.add_worksheet, ("Card", "Rows", "Lists"))
        sheet = _Rows(pasted, lists, styles, model, program)
        sheet.write(rows)
        _Card(card, styles).write(account, [*sheet.usage(), *_limits(whole)])
    return stream.getvalue()


def _rounded_outward(definition: Definition) -> Definition:
    """A cell's format would round a limit to the nearest, which may be its unsafe side."""
    if definition.name not in _ROUNDINGS or not isinstance(table := definition.value, tree.Lookup):
        return definition
    way = _ROUNDINGS[definition.name]
    values = tuple(x and float(Decimal(repr(x)).quantize(_SHOWN_SHARE, way)) for x in table.values)
    return definition._replace(value=replace(table, values=values))


def _limits(program: Program) -> Iterator[str]:
    levels = (x for node in program.nodes() if isinstance(node, tree.Among) for x in node.levels)
    if code := next((x for x in levels if re.fullmatch(r"0\d+|\d+[-/]\d+|[\d.]+%", x)), None):
        yield f"Paste categories such as {code} as text, or the spreadsheet will change them."
    yield from lowered_limits(program, digits=19)
    if any(isinstance(node, tree.Filled) for node in program.nodes()):
        yield (
            "A spreadsheet turns a difference of numbers that agree to 14 digits into 0, as it "
            "does any number below 1e-307. A row that close to a border may get another label."
        )


class _Rows:
    """Results on the left, then the working in a folded group, then the place for the table."""

    def __init__(
        self, sheet: Any, lists: Any, styles: dict[str, Any], model: Model, program: Program
    ) -> None:
        self._sheet, self._lists, self._styles = sheet, lists, styles
        self._program, self._fields = program, program.fields()
        schema = model.schema
        self._headings = [*(schema.reading.layout if schema.reading else ())]
        if not {column.name for column in schema.columns} <= set(self._headings):
            self._headings = [column.name for column in schema.columns]
        self._results = [*program.outputs, "remark"]
        working = [each.name for each in program.definitions if each.name not in self._results]
        names = [*self._results, "(filled)", "(unread)", "(ready)"]
        names += [*(field.name for field in self._fields), *working]
        self._columns = {name: j for j, name in enumerate(names)}
        self._at = {name: f"${xl_col_to_name(j)}{_ROW}" for name, j in self._columns.items()}
        self._first = len(names) + 1
        self._last = self._first + len(self._headings) + _SPARE_COLUMNS
        if self._last >= _MOST_COLUMNS:
            raise _too_large(f"{self._last:,} columns, and a sheet has {_MOST_COLUMNS:,}")
        self._listed: list[Label] = []
        self._places: dict[tuple[Label, ...], str] = {}
        self._formulas = self._all_formulas()
        if (longest := max(map(len, self._formulas.values()))) > _LONGEST_FORMULA * 0.9:
            raise _too_large(f"a formula of {longest:,} characters, near the limit of a cell")
        fitting = _FORMULA_CHARACTERS // sum(map(len, self._formulas.values()))
        self._count = min(max(fitting // 10 * 10, _LEAST_ROWS), _MOST_ROWS)

    def usage(self) -> Iterator[str]:
        end = xl_col_to_name(self._first - 1)
        corner = xl_rowcol_to_cell(HEADER_ROW, self._first)
        yield (
            "On the sheet Rows, type under the yellow headings, or paste a table with its "
            f"headings at {corner}. Its columns may come in any order, among others."
        )
        yield f"{self._count:,} rows have formulas. For more, fill columns A to {end} down."
        yield "An empty cell or NA is missing. A row with nothing at all in it gets no prediction."
        yield from gap_usage(self._program)
        if any(map(formulas.is_percent, self._fields)):
            yield "Write a percentage with its sign, as in 85%."
        yield "The folded columns between the results and your table show the working."

    def write(self, rows: Table | None) -> None:
        sheet, styles = self._sheet, self._styles
        notes = {each.name: each.note for each in self._program.definitions if each.note}
        given, served = (xl_col_to_name(j) for j in (self._first, self._columns["(filled)"]))
        short = f"COUNTA({given}:{given})-1>COUNTA({served}:{served})"
        sheet.write_formula(0, 0, f'IF({short},"{_TOO_FEW}","{_RESULTS}")', None, _RESULTS)
        sheet.write_string(
            0, self._first, "Your table. Paste it with its headings in the cell below."
        )
        count = self._count if rows is None else len(rows)
        for name, j in self._columns.items():
            result = name in self._results
            style = (
                "share" if name in RISKS else name if name in ("remark", "referred") else "result"
            )
            heading = name if result else notes.get(name, name)
            sheet.write_string(HEADER_ROW, j, heading, styles["result heading"])
            if result and name in notes:
                sheet.write_comment(HEADER_ROW, j, notes[name], {"x_scale": 2})
            folded = {} if result else {"level": 1, "hidden": True}
            sheet.set_column(
                j, j, 27 if name == "remark" else min(len(heading), 40) + 3, None, folded
            )
            for i in range(HEADER_ROW + 1, HEADER_ROW + 1 + count):
                formula = self._formulas[name].replace(_ROW, str(i + 1))
                sheet.write_formula(i, j, formula, styles[style] if result else None, "")
        sheet.set_column(self._first - 1, self._first - 1, 2, None, {"collapsed": True})
        needed = {field.heading for field in self._fields}
        for j, heading in enumerate(self._headings, self._first):
            style = "paste heading" if heading in needed else "heading"
            sheet.write_string(HEADER_ROW, j, heading, styles[style])
            percent = any(formulas.is_percent(x) for x in self._fields if x.heading == heading)
            form = styles["percent"] if percent else None
            sheet.set_column(j, j, min(max(cell_len(heading) + 2, 11), 40), form)
        if "referred" in self._at:
            referred = self._at["referred"].replace(_ROW, str(HEADER_ROW + 2))
            marking = {"type": "formula", "criteria": f"N({referred})=1"}
            marking["format"] = styles["for a person"]
            sheet.conditional_format(HEADER_ROW + 1, 0, HEADER_ROW + count, 1, marking)
        sheet.freeze_panes(HEADER_ROW + 1, 1)
        sheet.set_selection(HEADER_ROW, self._first, HEADER_ROW, self._first)
        self._write_lists()
        if rows is not None:
            self._paste(rows)

    def _all_formulas(self) -> dict[str, str]:
        at, printer = self._at, formulas.Formulas(self._at, self._stored)
        first, last = map(xl_col_to_name, (self._first, self._last))
        area = f"${first}{_ROW}:${last}{_ROW}"
        found = {
            "(filled)": f"COUNTA({area})>0",
            "(ready)": f"AND({at['(filled)']},{at['(unread)']}=0)",
        }
        for i, field in enumerate(self._fields, 1):
            cell = f"INDEX({area},1,Lists!{xl_rowcol_to_cell(i, 1, True, True)})"
            content = printer.read(field, cell, field in self._program.needed)
            content = f"IF(ISNUMBER(Lists!{xl_rowcol_to_cell(i, 1, True, True)}),{content},NA())"
            found[field.name] = f'IF({at["(filled)"]},{content},"")'
        for name, value, *_ in self._program.definitions:
            # The brackets keep Excel from rounding a last small difference to 0.
            found[name] = f'IF({at["(ready)"]},({printer.of(value)}),"")'
        found["(unread)"], remark, read = "0", '""', at["(ready)"]
        if self._fields:
            read = f"{at[self._fields[0].name]}:{at[self._fields[-1].name]}"
            position = f"COLUMN({read})-COLUMN({at['(ready)']})"
            found["(unread)"] = f"SUMPRODUCT(MAX(ISERROR({read})*({position})))"
            missing = f"SUMPRODUCT(--(LEN({read})=0))"
            remark = f'IF({missing}=0,"",{missing}&" missing")'
        if "referred" in at:
            remark = f'IF({at["referred"]},"Leave to a person. ","")&{remark}'
        name, position = (f"INDEX(Lists!${x}:${x},{at['(unread)']}+1)" for x in "AB")
        gap = f"ERROR.TYPE(INDEX({read},1,{at['(unread)']}))=2"
        cause = f'IF({gap},"No decision without ","Cannot read ")'
        trouble = f'IF(ISNUMBER({position}),{cause},"No column ")&{name}'
        found["remark"] = f'IF({at["(ready)"]},{remark},IF({at["(filled)"]},{trouble},""))'
        return found

    def _stored(self, values: tuple[Label, ...]) -> str:
        if values not in self._places:
            start = len(self._listed) + 1
            self._listed += values
            self._places[values] = f"Lists!{xl_range_abs(start, 3, len(self._listed), 3)}"
        return self._places[values]

    def _write_lists(self) -> None:
        lists = self._lists
        headings = f"Rows!{xl_range_abs(HEADER_ROW, self._first, HEADER_ROW, self._last)}"
        columns: dict[int, tuple[str, Sequence[Label]]] = {
            0: ("Columns that the model reads", [field.heading for field in self._fields]),
            1: ("Place in your table", []),
            3: ("What the formulas look up", self._listed),
        }
        for j, (heading, texts) in columns.items():
            lists.set_column(j, j, 30)
            lists.write_string(0, j, heading, self._styles["heading"])
            for i, text in enumerate(texts, 1):
                (lists.write_string if isinstance(text, str) else lists.write_number)(i, j, text)
        for i in range(1, len(self._fields) + 1):
            same, alike = (
                f"MATCH(TRUE,EXACT({case}(TRIM({headings})),{case}(TRIM(A{i + 1}))),0)"
                for case in ("", "LOWER")
            )
            found = f'{{=IFERROR({same},IFERROR({alike},"not found"))}}'
            lists.write_array_formula(i, 1, i, 1, found, None, "")

    def _paste(self, rows: Table) -> None:
        for i in range(len(rows)):  # so that a row of missing cells is not an empty one
            self._sheet.write_number(HEADER_ROW + 1 + i, self._last, i + 1)
        for field in self._fields:
            j = self._first + self._headings.index(field.heading)
            for i, value in enumerate(rows.values[:, field.column].tolist(), HEADER_ROW + 1):
                if not math.isnan(value):
                    self._enter(i, j, field, value, rows.levels.get(field.column, ()))

    def _enter(self, i: int, j: int, field: Field, value: float, levels: Sequence[str]) -> None:
        if field.kind == "category":
            self._sheet.write_string(i, j, levels[int(value)])
        elif field.meaning.ordered:
            self._sheet.write_string(i, j, ordered_level(field, value))
        elif formulas.is_percent(field):
            self._sheet.write_number(i, j, value / 100)
        elif field.kind == "boolean":
            self._sheet.write_boolean(i, j, bool(value))
        elif field.kind == "date":
            self._sheet.write_number(i, j, formulas.serial(value))
        elif float(f"{value:.15g}") == value:
            self._sheet.write_number(i, j, value)
        else:
            self._sheet.write_formula(i, j, formulas.number(value), None, "")


class _Card:
    def __init__(self, sheet: Any, styles: dict[str, Any]) -> None:
        self._sheet, self._styles, self._row = sheet, styles, 0

    def write(self, account: Account, usage: Sequence[str]) -> None:
        self._sheet.hide_gridlines(2)
        self._sheet.fit_to_pages(1, 0)
        for j, width in enumerate(_CARD_WIDTHS):
            self._sheet.set_column(j, j, width)
        self._paragraph(account.title, "title")
        for style, texts in (("strong", account.promises), ("warning", account.warnings)):
            for text in texts:
                self._paragraph(text, style)
        blocks = [*account.rule, *account.tables, "To use it:", Bullets(usage)]
        for block in [*blocks, *account.small_print, Note(account.origin)]:
            self._row += not isinstance(block, Bullets)
            self._block(block)

    def _block(self, block: Block) -> None:
        match block:
            case str():
                self._paragraph(block, "text")
            case Note(text):
                self._paragraph(text, "aside")
            case Bullets(texts) | Sentences(texts):
                for text in texts:
                    self._paragraph("\N{BULLET} " * isinstance(block, Bullets) + text, "text")
            case LookUp(entries):
                for entry in entries:
                    names, *points = block.rows(entry)
                    for start in range(0, len(names), step := len(_CARD_WIDTHS) - 1):
                        title, part = (
                            "" if start else " ".join(entry.title),
                            slice(start, start + step),
                        )
                        self._cells([title, *names[part]], 1, "heading", "right heading")
                        for numbers in points:
                            self._cells(["", *numbers[part]], 1, "text", "right")
            case Grid():
                if any(block.header):
                    self._cells(block.header, block.left, "heading", "right heading")
                for row in block.rows:
                    self._cells(row, block.left, "text", "right")
            case _:
                for line in as_text([block]).split("\n"):
                    self._paragraph(line, "text")

    def _cells(self, texts: Sequence[str], left: int, style: str, right: str) -> None:
        for j, text in enumerate(texts):
            self._sheet.write_string(self._row, j, text, self._styles[style if j < left else right])
        self._row += 1

    def _paragraph(self, text: str, style: str) -> None:
        row, form = self._row, self._styles[style]
        self._sheet.merge_range(row, 0, row, len(_CARD_WIDTHS) - 1, "", form)
        self._sheet.write_string(row, 0, text, form)
        # A merged cell does not grow to fit its text.
        scale = _STYLES[style].get("font_size", 11) / 11
        lines = math.ceil(scale * cell_len(text) / sum(_CARD_WIDTHS))
        self._sheet.set_row(row, 15.5 * scale * max(lines, 1))
        self._row += 1


def _too_large(need: str) -> InputError:
    return InputError(f"this model needs {need}; export it to sql, python or onnx")
