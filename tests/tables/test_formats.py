import gzip
import io
import sys

import msgspec
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from provefit._base.errors import InputError
from provefit._tables import ReadOptions, read_training, readers, spelling
from tests.tables.reading import fingerprint, kinds, names, rescored

CSV = """größe,city,ok,day,y
1.5,Köln,True,2024-01-31,bénin
1234.25,Zürich,False,2024-02-01,malin
,Köln,True,,malin
-4,Zürich,False,2023-12-25,bénin
"""
HEADER, BODY = CSV.split("\n", 1)
GERMAN = CSV.replace(",", ";").replace(".", ",").replace("1234", "1.234").replace("True", "WAHR")


def frame():
    return pd.read_csv(io.StringIO(CSV), parse_dates=["day"])


def dumped(write, *args, **options):
    stream = io.BytesIO()
    write(stream, *args, **options)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return dumped(book.save)


SAVED_AGAIN = {
    **{f"separator {char!r}": CSV.replace(",", char) for char in (";", "\t", "|", ", ")},
    **{f"line end {end!r}": CSV.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n")},
    **{name: CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "decimal commas": GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "title": "Study 7, final\n\n" + CSV,
    "padded title": "Study,,,,\nRows,4,,,\n,,,,\n" + CSV,
    "offset": "".join(f",{line}\n" for line in CSV.splitlines()),
    "empty rows": CSV.replace("malin\n", "malin\n,,,,\n  \n") + "\x1a",
    "totals": CSV + "Total,,,,4\n",
    "quoted": frame().to_csv(index=False, quoting=1),
    "gzip": gzip.compress(CSV.encode(), mtime=0),
    "xlsx": dumped(frame().to_excel, index=False, startrow=2, startcol=1),
    "pandas parquet": dumped(frame().astype({"city": "category"}).to_parquet),
    "polars parquet": dumped(pl.from_pandas(frame()).write_parquet),
}


@pytest.mark.parametrize("form", SAVED_AGAIN)
def test_a_table_saved_again_is_the_same(read, save, form):
    original = read(CSV, separator=",", decimal=".", encoding="utf-8", date_order="mdy")
    assert kinds(original.table) == ["number", "category", "boolean", "date"]
    data = read(SAVED_AGAIN[form])
    assert (data.table.columns, data.classes) == (original.table.columns, ("bénin", "malin"))
    assert fingerprint(data) == fingerprint(original)
    assert fingerprint(rescored(save(SAVED_AGAIN[form]), original)) == fingerprint(original)


@pytest.mark.parametrize("form", ["decimal commas", "xlsx", "pandas parquet", "gzip"])
def test_standard_input(read, save, monkeypatch, form):
    with save(SAVED_AGAIN[form]).open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert fingerprint(read_training("-", ReadOptions(target="y"))) == fingerprint(read(CSV))


@pytest.mark.parametrize("target", ["5", "-1", "last", "column_5"])
@pytest.mark.parametrize("text", [BODY, "A title\n\n" + BODY, BODY.replace("\n", ",\n")])
def test_no_header(read, text, target):
    data = read(text, target)
    assert (data.options.target, data.table.named) == ("column_5", False)
    assert fingerprint(data) == fingerprint(read(CSV))


@pytest.mark.parametrize(
    ("text", "target", "columns", "rows"),
    [
        ("400,410,y\n1,2,a\n3,4,b\n", "y", ["400", "410"], 2),
        ("0,1,2\n0.5,2,1\n3,4,0\n", "last", ["0", "1"], 2),
        (",x,y\n7,1,y\n7,2,n\n7,3,y\n7,4,n\n", "y", ["Unnamed: 0", "x"], 4),
        ("cap,y\nflat,y\nbell,n\nbell,y\n", "y", ["cap"], 3),
        ("cap,y\nflat,a\nbell,b\nflat,a\n", "2", ["cap"], 3),
        ("flat,a\nbell,b\nflat,a\n", "2", ["column_1"], 3),
        (" 1.5  2 a\n 3.5  4 b\n", "3", ["column_1", "column_2"], 2),
        ('x\tsaid\ty\n1\t"Hi" he\ta\n2\tno\tb\n', "y", ["x", "said"], 2),
        ('<script>,"a\nb",=1+1,Y\n1,2,3,a\n', "y", ["<script>", "a\nb", "=1+1"], 1),
    ],
)
def test_headers(read, text, target, columns, rows):
    table = read(text, target).table
    assert (names(table), len(table)) == (columns, rows)


def test_a_doubtful_header_is_settled_by_the_user(read):
    text = "n,2019,2020,kind\n1,2,3,a\n4,5,6,b\n"
    with pytest.raises(InputError, match="--header or --no-header"):
        read(text, "last")
    assert len(read(text, "last", header=True).table) == 2
    assert len(read(text, "last", header=False, missing=("n",)).table) == 3


def test_legacy_encodings(read):
    text = "x,y\n1,доброкачественная\n2,злокачественная опухоль\n"
    data = read(text.encode("cp1251"))
    assert "--encoding" in data.notices[0]
    assert read(text.encode("koi8-r"), encoding="koi8-r").classes == read(text).classes


def test_an_encoding_is_used_as_given(read, save):
    assert read("x,y\n1,é\n", encoding="cp1252").classes == ("Ã©",)
    with pytest.raises(InputError, match="nor valid utf-8 text"):
        read(CSV.encode("cp1252"), encoding="utf-8")
    # A later file may be in the code page of training, however short it is, or in Unicode.
    data = read("c,y\né,a\n".encode("cp1252"), encoding="cp1252")
    for encoding in ("cp1252", "utf-8"):
        assert rescored(save("c,y\né,a\n".encode(encoding)), data).table.levels == {0: ("é",)}


def test_sheets(read):
    content = workbook(
        notes=[["About"]], a=[["x", "y"], [1.234, 1]], b=[["x", "y"], ["#DIV/0!", 0]]
    )
    assert read(content, decimal=",").table.values == 1.234
    data = read(content, sheet="b")
    assert np.isnan(data.table.values)
    assert "#DIV/0!" in data.notices[0]
    with pytest.raises(InputError, match=r"no sheet 'note' \(did you mean 'notes'"):
        read(content, sheet="note")


def test_numpy_files(read, save):
    X, y = np.arange(6, dtype=np.float32).reshape(3, 2) / 4, np.array([1, 0, 1])
    data = read(dumped(np.savez, X=X, y=y, who=np.array(["p", "q", "p"])), None)
    assert_array_equal(data.table.values, X)
    assert (names(data.table), data.table.named, data.options.target) == (["x0", "x1"], False, "y")
    assert "'who'" in data.notices[0]
    joined = dumped(np.save, np.asfortranarray(np.c_[X, y]))
    assert fingerprint(read(joined, "last")) == fingerprint(data)
    assert fingerprint(rescored(save(joined), data)) == fingerprint(data)
    assert fingerprint(read(dumped(np.savez, a=X[:, 0], b=X[:, 1], y=y))) == fingerprint(data)


OBJECTS = np.array([[{}, 1]], dtype=object)


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [
        ("", "y", "data.csv is empty"),
        ("x,y\n", "y", "no rows of data"),
        (CSV, None, "--target; its columns are 'größe', 'city'"),
        (CSV, "citty", "did you mean 'city'"),
        (BODY, "6", "numbered 1 to 5"),
        ("x,x,y\n1,2,a\n", "y", "more than one column named 'x'"),
        ("y\na\nb\n", "y", "no column to learn from"),
        ("x,y\n1,\n", "y", "holds no labels"),
        ("x,z,y\n1,2,a\n\n3,b\n4,5,a\n", "y", "row 4 has 2 cells"),
        (CSV + CSV, "y", "row 6: the header is repeated"),
        ("x,y\n1,5,a\n2,5,b\n", "y", "row 2 has 3 cells"),
        ('x,y\n1,a\n2,"b\n3,a\n', "y", "row 3: a quoted cell is not closed"),
        (bytes(range(32)) * 9, "y", "not a table|no column"),
        (SAVED_AGAIN["xlsx"][:999], "y", "cannot be read as a workbook"),
        (SAVED_AGAIN["pandas parquet"][:-9], "y", "cannot be read as Parquet"),
        (dumped(np.save, OBJECTS), "last", "numbers or strings"),
        (dumped(np.savez, X=OBJECTS, y=[1]), "y", "numbers or strings"),
        (dumped(np.savez, X=np.eye(2), y=[1]), "y", "'y' has shape"),
        (dumped(np.save, np.array([[1, 0], [np.inf, 1]])), "2", "row 2, column 'x0'.*infinite"),
        ("x," * 50_000 + "y\n", "y", "limit is 50,000"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else str(value)[:20],
)
def test_refusals(read, content, target, message):
    with pytest.raises(InputError, match=message):
        read(content, target)


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "none.csv", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_training(path, ReadOptions(target="y"))


@pytest.mark.parametrize("form", ["title", "gzip", "xlsx", "pandas parquet"])
@pytest.mark.parametrize(
    ("module", "limit"), [(readers, "MAX_TABLE_BYTES"), (spelling, "MAX_CELLS")]
)
def test_limits(read, monkeypatch, form, module, limit):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(InputError, match="limit of 10"):
        read(SAVED_AGAIN[form])


def test_options_are_checked_and_survive_json(read):
    options = read(CSV, "5", kinds=(("1", "category"),), separator="tab").options
    assert (options.target, options.kinds) == ("y", (("größe", "category"),))
    assert msgspec.json.decode(msgspec.json.encode(options), type=ReadOptions) == options
    for bad in ({"separator": "ab"}, {"encoding": "hex"}, {"kinds": (("x", "text"),)}):
        with pytest.raises(InputError, match="--"):
            ReadOptions(**bad)
