"""Files as other programs write them."""

import datetime as dt
import decimal
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet

ROWS = [(20 + i % 23, (i * 47 % 100) / 10, ("no", "yes")[i * i % 5 % 2]) for i in range(40)]
BODY = "".join(f"{age},{dose},{y}\n" for age, dose, y in ROWS)
CLEAN = "age,dose,y\n" + BODY
SHEET = [("age", "dose", "y"), *ROWS]


def xlsx(change=lambda book: None, **sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(stream)
    return stream.getvalue()


def parquet(columns, **options):
    stream = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), stream, **options)
    return stream.getvalue()


def merged_sites():
    def merge(book):
        for cells in ("A1:C1", "A3:A4", "A5:A6", "A7:C7"):
            book["data"].merge_cells(cells)

    rows = [("east", 1.5, "a"), (None, 2.5, "b"), ("west", 3.5, "a"), (None, 4.5, "b")]
    return xlsx(merge, data=[("Trial 7",), ("site", "z", "y"), *rows, ("From the registry",)])


def durations():
    waits = [dt.timedelta(minutes=90), dt.timedelta(days=2, seconds=1)]
    return xlsx(data=[("wait", "y"), *zip(waits, "ab", strict=True)])


def long_group_numbers():
    numbers = pa.array([decimal.Decimal(10**20 + i // 2) for i in range(6)], pa.decimal128(38, 0))
    return parquet({"g": numbers, "x": [0.5] * 6, "y": list("ababab")})


def distant_dates():
    days = [dt.datetime(9999, 12, 31), dt.datetime(1970, 1, 2)]
    return parquet({"end": days, "y": ["a", "b"]}, use_deprecated_int96_timestamps=True)


def small_sheet_first():
    return xlsx(pilot=[("x", "y"), (0.5, "a"), (1.5, "b")], main=[("x", "z", "y"), *ROWS])


ARFF = """% A comment, with a comma
@RELATION trial
@attribute dose real
@attribute 'home town' {'Köln','New York'}
@attribute grade {1,2,3}
@attribute seen date "yyyy-MM-dd"
@attribute class {no,yes}
@data
1.5,'Köln',1,1970-01-02,no
?,'New York',3,1970-01-03,yes
2.5,?,3,?,yes
"""
