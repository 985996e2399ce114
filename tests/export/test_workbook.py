"""The workbook, filled in as its user would."""

import datetime as dt
import io

import numpy as np
import openpyxl

from provefit._export import export, formulas, running
from provefit._export.outcomes import outcomes
from provefit._tables import Table
from tests.export.zoo import FORMULA, TABLE, marked_missing, zoo

HEADINGS = ["colour", "note", "SEEN ", "length"]
DAY = dt.datetime(2022, 3, 1)


def pasted(model, rows):
    book = openpyxl.load_workbook(io.BytesIO(export(model, "xlsx")))
    sheet = book["Rows"]
    sheet.delete_rows(len(rows) + 3, sheet.max_row)
    corner = next(cell.column for cell in sheet[1] if str(cell.value).startswith("Your table"))
    for i, row in enumerate(rows, 2):
        for j in range(len(TABLE.columns)):
            sheet.cell(i, corner + j).value = row[j] if j < len(row) else None
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_a_pasted_table_is_read_by_its_headings(libreoffice):
    model, nan = marked_missing(), np.nan
    readable = {
        (" red\u00a0", "", DAY, 1): (1, 19052, 0),
        ("RED", "", "2022-01-01", "-1"): (-1, 18993, 1),
        ("unknown", "", "NA", -999): (nan, nan, nan),
        (None, "only a note", None, None): (nan, nan, nan),
        ("#N/A", "", DAY, "#N/A"): (nan, 19052, nan),
    }
    unreadable = [("red", "", DAY, "12 kg"), ("red", "", "soon", 1), ("red", "", DAY, "1/2")]
    books = [
        pasted(model, [HEADINGS, *readable, *unreadable]),
        pasted(model, [HEADINGS[:3], ("red", "", DAY)]),
    ]
    said, lacking = running.run_workbooks(books)
    values = np.array([[length, 0, seen, 0, colour] for length, seen, colour in readable.values()])
    expected = outcomes(model, Table(TABLE.columns, values, {4: ("red", "RED")}))
    assert said["risk_band"] == [*expected["risk_band"], "", "", "", ""]
    assert [text.startswith("Leave to") for text in said["remark"][:5]] == expected["referred"]
    assert [text.removeprefix("Leave to a person. ") for text in said["remark"]] == [
        *("", "", "3 missing", "3 missing", "2 missing"),
        *("Cannot read length", "Cannot read seen", "Cannot read length", ""),
    ]
    assert (lacking["prediction"][0], lacking["remark"][0]) == ("", "No column length")


def test_users_text_is_never_a_formula():
    book = openpyxl.load_workbook(io.BytesIO(export(zoo()["hostile list"][0], "xlsx")))
    cells = [cell for sheet in book for row in sheet.iter_rows(max_row=60) for cell in row]
    assert {cell.data_type for cell in cells if cell.value == FORMULA} == {"s"}
    assert not any(cell.data_type == "f" for row in book["Card"] for cell in row)


def test_a_number_in_a_formula_keeps_every_bit_in_fifteen_digits():
    rng = np.random.default_rng(0)
    for value in (rng.normal(size=2000) * 10.0 ** rng.integers(-40, 40, 2000)).tolist():
        assert eval(formulas.number(value)) == value
    assert formulas.number(1200.5) == "1200.5"
