"""Workbooks, Parquet, and the files of statistical packages."""

import datetime as dt
import decimal

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from numpy.testing import assert_array_equal
from openpyxl.styles import Font

from provefit._base.errors import InputError
from provefit._tables import ReadOptions, as_groups, as_table, read_training
from tests.tables import files
from tests.tables.files import CLEAN, SHEET, parquet, xlsx
from tests.tables.reading import batches, fingerprint, kinds, names, predicted_on, rescored


def r_table(rows, separator=" "):
    lines = [['"age"', '"dose"', '"y"']]
    lines += [[f'"{i}"', str(age), str(dose), f'"{y}"'] for i, (age, dose, y) in enumerate(rows, 1)]
    return "".join(separator.join(line) + "\n" for line in lines)


@pytest.mark.parametrize("separator", " \t,;")
def test_row_names_are_left_out(read, save, separator):
    data = read(r_table(files.ROWS, separator))
    assert fingerprint(data) == fingerprint(read(CLEAN))
    assert predicted_on(save(r_table([(30, 1.5, "no")], separator)), data).tolist() == [[30, 1.5]]


def test_a_table_of_words_from_r(read):
    text = '"c" "y"\n"1" "p, q" "a"\n"2" "r" "b"\n"3" "r" "b"\n'
    assert read(text).table.levels == {0: ("p, q", "r")}


@pytest.mark.parametrize("extra", [0, 300])
def test_a_codebook_is_not_the_data(read, save, extra):
    codebook = [("y", "outcome"), ("age", "years"), ("dose", "mg"), *[("v", "other")] * extra]
    wide = [(*row, *[f"v{j}" if row is SHEET[0] else 0 for j in range(extra)]) for row in SHEET]
    content = xlsx(Codebook=codebook, Data=wide)
    data = read(content)
    assert (names(data.table)[:2], len(data.table)) == (["age", "dose"], 40)
    assert "read sheet 'Data' of 'Codebook', 'Data'" in data.notices[0]
    assert fingerprint(rescored(save(content), data)) == fingerprint(data)


def test_the_first_of_sheets_with_one_header_is_read(read):
    assert len(read(xlsx(train=SHEET[:11], test=SHEET)).table) == 10


@pytest.mark.parametrize("sheet", ["data", "other"])
def test_a_far_cell_counts_only_if_it_is_filled(read, sheet):
    def corner(key, value):
        return xlsx(lambda book: setattr(book[sheet]["XFD99999"], key, value), data=SHEET, other=[])

    assert fingerprint(read(corner("font", Font(bold=True)))) == fingerprint(read(CLEAN))
    with pytest.raises(InputError, match="99,999 rows of 16,384 columns"):
        read(corner("value", 1))


def test_merged_cells_are_filled_but_for_titles_and_remarks(read):
    data = read(files.merged_sites())
    assert data.table.levels == {0: ("east", "west")}
    assert data.table.values.tolist() == [[0, 1.5], [0, 2.5], [1, 3.5], [1, 4.5]]


def test_formulas_without_a_result_get_a_notice(read):
    data = read(xlsx(data=[("x", "twice", "y"), (1, "=A2*2", "a"), (2, 4, "b")]))
    assert "formulas with no saved result" in data.notices[0]
    assert read(xlsx(data=SHEET)).notices == ()


def test_durations_are_seconds(read):
    assert read(files.durations()).table.values.tolist() == [[5400], [172801]]


def test_long_decimals_and_distant_dates_are_exact(read):
    assert read(files.long_group_numbers(), group="g").groups.tolist() == [0, 0, 1, 1, 2, 2]
    last = (dt.date(9999, 12, 31) - dt.date(1970, 1, 1)).days
    assert read(files.distant_dates()).table.values.tolist() == [[last], [1]]
    prices = pa.array([decimal.Decimal(x) for x in ("0", "1.234", "-1e-9")], pa.decimal128(38, 10))
    assert read(parquet({"x": prices, "y": [0, 1, 0]})).table.values.T.tolist() == [
        [0, 1.234, -1e-9]
    ]
    assert as_groups([decimal.Decimal(10**20 + i) for i in range(2)], 2).tolist() == [0, 1]


def test_views_of_strings():
    table = as_table(pa.table({"c": pa.array(["b", None, "a"], pa.string_view())}))
    assert_array_equal(table.values[:, 0], [1, np.nan, 0])


def test_a_folder_of_parts(tmp_path):
    (tmp_path / "_SUCCESS").touch()
    for site, columns in {"a": {"x": [1, 2]}, "b": {"x": [2.5, 3.5], "z": [7, 8]}}.items():
        (tmp_path / f"site={site}").mkdir()
        (tmp_path / f"site={site}" / "part-0.parquet").write_bytes(parquet(columns | {"y": [0, 1]}))
    data = read_training(tmp_path, ReadOptions(target="y"))
    assert names(data.table) == ["x", "site", "z"]
    expected = [[1, 0, np.nan], [2, 0, np.nan], [2.5, 1, 7], [3.5, 1, 8]]
    assert_array_equal(data.table.values, expected)
    assert len(predicted_on(tmp_path, data)) == 4
    (tmp_path / "notes.txt").write_text("not a part")
    with pytest.raises(InputError, match=r"cannot be read as Parquet.*notes\.txt"):
        rescored(tmp_path, data)


SURVEY = pd.DataFrame(
    {
        "sex": [1, 2, 2, 1],
        "age": [31.5, 99, np.nan, 40],
        "town": ["Ulm", "Bonn", "", "Ulm"],
        "seen": [dt.date(1970, 1, day) for day in (2, 3, 4, 5)],
        "y": [0, 1, 1, 0],
    }
)
LABELS = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}, "y": {0: "well", 1: "ill"}}
VALUES = [[1, 31.5, 1, 1], [0, 99, 0, 2], [0, np.nan, np.nan, 3], [1, 40, 1, 4]]


@pytest.fixture(
    params=[
        ("sav", {}),
        ("sav", {"compress": True}),
        ("dta", {"version": 14}),
        ("dta", {"version": 10}),
    ],
    ids=str,
)
def labelled(request, tmp_path):
    def write(frame, name="survey"):
        form, options = request.param
        path = tmp_path / name
        getattr(pyreadstat, f"write_{form}")(frame, path, variable_value_labels=LABELS, **options)
        return path

    return write


def test_value_labels_name_categories_and_classes(labelled):
    data = read_training(labelled(SURVEY), ReadOptions(target="y"))
    assert kinds(data.table) == ["category", "number", "category", "date"]
    assert (data.table.levels[0], data.classes) == (("female", "male"), ("ill", "well"))
    assert_array_equal(data.table.values, np.where(np.equal(VALUES, 99), np.nan, VALUES))
    assert "'99=refused'" in data.notices[0]
    assert fingerprint(rescored(labelled(SURVEY), data)) == fingerprint(data)


def test_a_model_decides_between_codes_and_labels(labelled):
    data = read_training(labelled(SURVEY), ReadOptions(target="y"))
    (batch,) = batches(labelled(SURVEY.iloc[:2].assign(sex=[1, 3], age=99), "new"), data)
    assert batch.table.levels[0] == ("3", "male")
    assert np.isnan(batch.table.values[:, 1]).all()
    options = ReadOptions(target="y", kinds=(("sex", "number"),), missing=("99",))
    values = read_training(labelled(SURVEY), options).table.values
    assert_array_equal(values[:, :2], [[1, 31.5], [2, np.nan], [2, np.nan], [1, 40]])


def test_a_cut_file_is_refused(labelled, read):
    with pytest.raises(InputError, match=r"cannot be read as (SPSS|Stata)"):
        read(labelled(SURVEY).read_bytes()[:300])


@pytest.mark.parametrize("form", ["xport", "por"])
def test_transport_files(tmp_path, form):
    getattr(pyreadstat, f"write_{form}")(SURVEY, tmp_path / "survey")
    data = read_training(tmp_path / "survey", ReadOptions(target="y"))
    assert_array_equal(data.table.values[:, 1:], np.array(VALUES)[:, 1:])
    assert data.classes == (0, 1)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_arff(read, end):
    data = read(files.ARFF.replace("\n", end), "class")
    assert names(data.table) == ["dose", "home town", "grade", "seen"]
    assert data.table.levels == {1: ("Köln", "New York"), 2: ("1", "3")}
    assert_array_equal(
        data.table.values, [[1.5, 0, 0, 1], [np.nan, 1, 1, 2], [2.5, np.nan, 1, np.nan]]
    )
    with pytest.raises(InputError, match=r"cannot be read as ARFF.*maybe.*line 12"):
        read(files.ARFF + "1,?,1,?,maybe\n", "class")


def test_sparse_arff(read):
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute y {n,p}\n@data\n"
    data = read(head + "{0 1.5}\n{1 2, 2 p}\n")
    assert (data.table.values.tolist(), data.labels.tolist()) == ([[1.5, 0], [0, 2]], [0, 1])


def first_edition(path, data):
    """A file as a model of format 1 reads it, whose options name no edition."""
    options = msgspec.structs.replace(data.options, edition=1)
    return rescored(path, type(data)(**vars(data) | {"options": options}))


def test_format_1_finds_the_data_that_it_was_fitted_on(read, save):
    def both(content, **options):
        return first_edition(save(content), read(content, **options))

    assert_array_equal(both(files.merged_sites()).table.values[:, 0], [0, np.nan, 1, np.nan])
    assert both(files.long_group_numbers(), group="g").groups.tolist() == [0] * 6
    assert both(files.distant_dates()).table.values[0, 0] < 0
    waits = both(files.durations(), kinds=(("wait", "category"),)).table.levels[0]
    assert waits == ("1:30:00", "2 days, 0:00:01")
    pilot = read("x,y\n0.5,a\n1.5,b\n")
    assert fingerprint(first_edition(save(files.small_sheet_first()), pilot)) == fingerprint(pilot)
