import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from provefit._base.errors import DataWarning, InputError
from provefit._tables import as_groups, as_labels, code_labels


@pytest.mark.parametrize("classes", [(-1, 1), (1, 2), ("a", "c"), (False, True), (0.0, 1.0)])
@pytest.mark.parametrize(
    "make",
    [
        list,
        np.array,
        lambda y: np.array(y, dtype=object),
        lambda y: pd.Series(y, index=[2, 0, 1]),
        lambda y: pd.Series(y, dtype="category"),
        lambda y: pd.DataFrame({"y": y}),
        pl.Series,
    ],
)
def test_the_users_own_labels_come_back(classes, make):
    y = [classes[1], classes[0], classes[1]]
    labels = as_labels(make(y))
    assert repr(labels.classes) == repr(classes)
    assert_array_equal(labels.codes, np.array([1, 0, 1]), strict=True)
    assert repr(labels.array[labels.codes].tolist()) == repr(y)


def test_the_dtype_is_kept():
    assert as_labels(np.array([3, 1], np.uint8)).array.dtype == np.uint8


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1.0], "Unknown label type: continuous"),
        ([1, np.nan], "missing.*row 1"),
        (["a", np.nan], "missing.*row 1"),
        (pd.Series(["a", None], dtype="string"), "missing.*row 1"),
        (np.ma.masked_equal([1, 2], 2), "missing.*row 1"),
        (["a", 1], "mixes text and numbers"),
        ([[0, 1], [1, 0]], "1d array"),
        ([{}, {}], "Unknown label type"),
        (range(1001), "limit is 1,000 classes"),
    ],
)
def test_refusals(y, message):
    with pytest.raises(InputError, match=message):
        as_labels(y)


def test_lookalike_labels_stay_apart_with_a_warning():
    with pytest.warns(DataWarning, match="differ only in case"):
        assert as_labels(["yes", "Yes "]).classes == ("Yes ", "yes")


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["1", "-1.0"], (-1, 1)),
        ([1.0, 0.0], ("0", "1")),
        (["+1", "0.000e+00"], (0.0, 1.0)),
        (["TRUE", "False"], (False, True)),
        ([True, False], ("False", "True")),
        (["a ", "a"], ("a", "a ")),
    ],
)
def test_labels_are_coded_by_meaning(y, classes):
    assert code_labels(y, classes).tolist() == [1, 0]


def test_an_unknown_label_is_named():
    with pytest.raises(InputError, match=r"row 1: the label 'Cat'.*did you mean 'cat'"):
        code_labels(["dog", "Cat"], ("cat", "dog"))


def test_groups():
    assert as_groups(None, 3) is None
    assert as_groups(["z", "a", "z", "m"], 4).tolist() == [0, 1, 0, 2]
    with pytest.raises(InputError, match="missing"):
        as_groups([1, np.nan], 2)
    with pytest.raises(InputError, match="2 entries, but there are 3 rows"):
        as_groups([1, 2], 3)


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ("+1 -1", (-1, 1)),
        ("10 9.0", (9, 10)),
        ("1.000000e+00 0.000000e+00", (0, 1)),
        ("TRUE FALSE", (False, True)),
        ("WAHR FALSCH", (False, True)),
        ("010 007", ("007", "010")),
        ("- +", ("+", "-")),
        ("None Mild", ("Mild", "None")),
    ],
)
def test_labels_in_a_file(read, cells, classes):
    sample = read("x,y\n1,{}\n2,{}\n".format(*cells.split()))
    assert repr(sample.classes) == repr(classes)
    assert sample.labels.tolist() == [1, 0]


def test_rows_without_a_label_are_counted(read):
    text = "x,y\n1,EU\n,\nword,\n\n3,NA\n4,EU\n"
    data = read(text)
    assert (data.table.values.ravel().tolist(), data.unlabelled) == ([1, 4], 2)
    assert "2 rows without a label" in data.notices[0]
    assert read(text, kinds=(("y", "category"),)).classes == ("EU", "NA")


def test_labels_never_merge_or_split_silently(read):
    with pytest.raises(InputError, match=r"row 3, column 'y'.*'ill' and 'Ill'.*--type y=category"):
        read("x,y\n1,ill\n2,Ill\n")
    assert read("x,y\n1,a\n2,A\n", kinds=(("y", "category"),)).classes == ("A", "a")
    assert "as the same label" in read("x,y\n1,yes\n2,yes \n").notices[0]
    assert "'unsure' is read as a class" in read("x,y\n1,0\n2,1\n3,unsure\n").notices[0]
    with pytest.raises(InputError, match=r"row 3, column 'y': '0\.5' is a continuous"):
        read("x,y\n1,1\n2,0.5\n")


def test_groups_in_a_file(read):
    data = read("who,x,y\n9,1,a\n2,2,b\n9.0,3,a\n", group="who")
    assert (data.groups.tolist(), len(data.table.columns)) == ([0, 1, 0], 1)
    with pytest.raises(InputError, match="row 3, column 'who': the group is missing"):
        read("who,x,y\n9,1,a\n,2,b\n", group="who")


@pytest.mark.parametrize(("values", "dtype"), [([3, 1], "int64"), (["b", "a"], "object")])
def test_a_categorical_y_gives_an_array_of_its_categories(values, dtype):
    labels = as_labels(pd.Series(values, dtype="category"))
    assert (labels.array[labels.codes].tolist(), labels.array.dtype) == (values, dtype)
