import datetime as dt

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from provefit._base.errors import InputError
from tests.tables.reading import kinds, names

DAY = (dt.date(2024, 1, 31) - dt.date(1970, 1, 1)).days


@pytest.fixture
def column(read):
    def column(*cells, separator=",", **options):
        rows = "".join(f'"{cell}"{separator}a\n' for cell in cells)
        return read(f"x{separator}y\n{rows}", **options)

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", "+2", ".5", "1e-3", " 7 ", "007"], [1.5, 2, 0.5, 0.001, 7, 7]),
        (["1,5", "1.234", "1.234.567,5", "1,5E3"], [1.5, 1234, 1234567.5, 1500]),
        (["1,234", "1,234.5", "12,34,567"], [1234, 1234.5, 1234567]),
        (["1\u00a0234,5", "1 234", "\u22122"], [1234.5, 1234, -2]),
        (["1'234.5", "2"], [1234.5, 2]),
        (["$1,234.50", "-$2", "($3.00)"], [1234.5, -2, -3]),
        (["7%", "12.3 %"], [7, 12.3]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1", "", "NA", "?", "-", "None", "#N/A"], [1] + [np.nan] * 6),
        (["1e150", "5e-324"], [1e150, 5e-324]),
    ],
)
def test_numbers(column, cells, values):
    table = column(*cells).table
    assert kinds(table) == ["number"]
    assert_array_equal(table.values[:, 0], values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            ["1.5", "2.5", "oops"],
            r"data\.csv, row 4, column 'x': 'oops' is not a.*--missing x=oops",
        ),
        (["1", "2"] * 5 + ["l"], "row 12, column 'x': 'l' is not a number"),
        (["1", "inf"], "row 3, column 'x': 'inf' is infinite"),
        (["1", "1e999"], "row 3, column 'x': '1e999' is infinite or too large"),
        (["1,234", "5"], "row 2, column 'x'.*--decimal"),
        (["1.5", "2,5"], "row 3.*decimal comma.*row 2.*decimal point"),
        (["5%", "5"], "row 3.*unit"),
        (["$5%"], "row 2.*unit"),
        ([f"{i} mm" for i in range(12)], "row 2.*with a unit"),
        (["01/02/2024"], "row 2.*--date-order dmy or --date-order mdy"),
        (["31/01/2024", "01/31/2024"], "row 3.*another order"),
        (["2024-01-31", "2024-01-30", "2024-02-30"], "row 4.*not a date"),
    ],
)
def test_what_could_be_misread_is_refused(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(*cells)


def test_the_remedies_work(column):
    def values(*cells, **options):
        return column(*cells, **options).table.values[:, 0]

    assert_array_equal(values("1.5", "oops", "-9.0", missing=("oops", "-9")), [1.5, np.nan, np.nan])
    assert values("1,234", decimal=",") == 1.234
    assert values("1,234", decimal=".") == 1234
    assert values("01/02/2024", date_order="dmy") == DAY + 1
    assert values("02/01/2024", date_order="mdy") == DAY + 1
    assert column("1.5", "oops", kinds=(("1", "category"),)).table.levels == {0: ("1.5", "oops")}
    assert values("no", "YES", "1", kinds=(("x", "boolean"),)).tolist() == [0, 1, 1]


def test_a_point_between_semicolons_may_mark_thousands(column):
    with pytest.raises(InputError, match="--decimal"):
        column("1.234", separator=";")


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        *((text, 0) for text in ("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "1/31/24")),
        *((text, 0) for text in ("31.01.2024", "31 Jan 2024", "31-Jan-24", "January 31, 2024")),
        ("2024-01-31T12:00:00", 0.5),
        ("2024-01-31 08:00+02:00", 0.25),
        ("1/31/2024 6:00 PM", 0.75),
    ],
)
def test_dates(column, cell, time):
    table = column(cell, "NA").table
    assert kinds(table) == ["date"]
    assert_array_equal(table.values[:, 0], [DAY + time, np.nan])


def test_categories_have_one_spelling(column):
    data = column("é", "e\u0301 ", "TRUE", "None", "NA", "1.0", "1", "007", "b", "c")
    assert data.table.levels == {0: ("007", "1", "None", "True", "b", "c", "é")}
    assert any("mixes numbers" in notice for notice in data.notices)
    assert "differ only in case" in column("red", "Red").notices[0]


def test_booleans(column):
    table = column("TRUE", "false", "").table
    assert kinds(table) == ["boolean"]
    assert_array_equal(table.values[:, 0], [1, 0, np.nan])


def test_identifiers_are_left_out_unless_kept(read):
    text = ",id,x,y\n" + "".join(f"{i},P{i},{i / 2},{i % 2}\n" for i in range(30))
    data = read(text)
    assert list(data.left_out) == ["Unnamed: 0", "id"]
    assert "--keep id" in data.notices[1]
    assert names(read(text, keep=("id",), ignore=("x",)).table) == ["id"]


def test_the_schema_does_not_depend_on_the_labels(read):
    def schema(label):
        data = read("id,x,c,y\n" + "".join(f"{i},{i},k{i % 3},{label(i)}\n" for i in range(30)))
        return data.table.columns, data.left_out

    assert schema(lambda i: i % 3) == schema(lambda i: i > 14) == schema(lambda i: "same")
