import datetime as dt
import decimal
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import estimator_checks

from provefit._base.errors import DataWarning, InputError
from provefit._tables import Column, as_labels, as_table, conform, drop_unusable
from tests.tables.reading import kinds

MIXED = {
    "size": [1.5, None, -2.0],
    "colour": ["red", "blue", None],
    "sold": [True, None, False],
    "day": [dt.date(1970, 1, 2), dt.date(2024, 1, 31), None],
}
MIXED_VALUES = [[1.5, 1, 1, 1], [np.nan, 0, np.nan, 19753], [-2, np.nan, 0, np.nan]]


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda data: pd.DataFrame(data).convert_dtypes(),
        lambda data: pd.DataFrame(data).astype({"colour": "category", "day": "datetime64[ns]"}),
        lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame,
        lambda data: pl.DataFrame(data).cast({"colour": pl.Categorical}),
        pa.table,
        pa.record_batch,
        lambda data: list(zip(*data.values(), strict=True)),
        lambda data: np.array(list(data.values()), dtype=object).T,
    ],
)
def test_every_container_gives_the_same_table(make):
    table = as_table(make(MIXED))
    assert kinds(table) == ["number", "category", "boolean", "date"]
    assert table.levels == {1: ("blue", "red")}
    assert_array_equal(table.values, MIXED_VALUES)


@pytest.mark.parametrize(
    "change",
    [
        np.asfortranarray,
        lambda X: np.repeat(X[:, ::-1], 2, axis=0)[::2, ::-1],
        lambda X: X.astype(np.float32),
        lambda X: X.astype(">i2"),
        lambda X: X.astype(object),
        np.ndarray.tolist,
        np.ma.masked_array,
        sparse.csr_matrix,
        sparse.coo_array,
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
        estimator_checks._NotAnArray,
    ],
)
def test_layout_and_dtype_change_nothing(change):
    X = np.arange(12.0).reshape(4, 3)
    table = as_table(change(X))
    assert_array_equal(table.values, X, strict=True)
    assert table.values.flags.c_contiguous
    assert (table.columns, table.named) == ((Column("x0"), Column("x1"), Column("x2")), False)


def test_a_clean_array_is_not_copied():
    X = np.ones((3, 2))
    X.flags.writeable = False
    table = as_table(X)
    assert table.values is X
    assert conform(X, table.columns, named=False).values is X


def test_masked_cells_are_missing():
    X = np.ma.masked_equal([[1, -9]], -9)
    assert_array_equal(as_table(X).values, [[1, np.nan]])


def test_less_common_types():
    frame = pd.DataFrame(
        {
            "price": [decimal.Decimal("0.1"), None],
            "wait": pd.to_timedelta(["90s", None]),
            "at": pd.to_datetime(["1970-01-01 13:00+01:00", None]),
            "band": pd.cut([1, 9], [0, 5, 10]),
        }
    )
    table = as_table(frame)
    assert_array_equal(table.values, [[0.1, 90, 0.5, 1], [np.nan, np.nan, np.nan, 2]])
    assert table.columns[3].order == (("(0, 5]", 1), ("(5, 10]", 2))


@pytest.mark.parametrize("make", [np.array, pd.DataFrame, sparse.csr_array])
def test_infinity_is_refused_by_row_and_column(make):
    with pytest.raises(InputError, match=r"row 1, column 'x0': '-inf' is infinite"):
        as_table(make([[0.0, 1.0], [-np.inf, 2.0]]))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3]], "differ in length"),
        (np.zeros((2, 2, 2)), "shape"),
        (None, "shape"),
        (pd.Series([1, 2]), "Reshape your data"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column named 'a'"),
        (pd.DataFrame({"a": [1j]}), "Complex"),
        (pl.DataFrame({"a": [[1], [2]]}), "row 0, column 'a'.*not 'list'"),
        (pl.LazyFrame({"a": [1]}), "collect"),
        (sparse.coo_array((10**6, 10**4)), "dense table.*limit"),
        (pd.DataFrame({"a": ["1.5", "2.5", "oops"]}), "row 2, column 'a': 'oops' is not a number"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(InputError, match=message):
        as_table(X)


def test_text_is_categories_unless_it_plainly_is_not():
    frame = pd.DataFrame(
        {"zip": ["007", "12"], "word": ["true", "false"], "x": ["1.5", "2"], "n": ["3", "?"]}
    )
    with pytest.warns(DataWarning, match=r"'\?' as missing in 1 cell"):
        table = as_table(frame.assign(day=["2024-01-31", "2024-02-01"]))
    assert kinds(table) == ["category", "category", "number", "number", "date"]
    assert table.levels[0] == ("007", "12")


def test_a_table_conforms_to_other_kinds():
    table = conform(pd.DataFrame({"a": [2.0, 10.0, None]}), (Column("a", "category"),), named=True)
    assert table.levels == {0: ("10", "2")}
    assert_array_equal(conform(table, (Column("a"),), named=True).values[:, 0], [2, 10, np.nan])


def test_conform_matches_by_name_and_ignores_extra_columns():
    fitted = as_table(pd.DataFrame(MIXED))
    shuffled = pd.DataFrame(MIXED).iloc[:, ::-1]
    for X in (shuffled.assign(extra=[{}, {}, {}]), as_table(shuffled)):
        table = conform(X, fitted.columns, named=True)
        assert (table.columns, table.levels) == (fitted.columns, fitted.levels)
        assert_array_equal(table.values, MIXED_VALUES)
    with pytest.raises(InputError, match=r"'colour' \(did you mean 'color'\?\)"):
        conform(shuffled.rename(columns={"colour": "color"}), fitted.columns, named=True)


@pytest.mark.parametrize("cells", [[1, 2], [1.0, 2.0], ["1", " 2.0"]])
def test_conform_keeps_a_category_whose_cells_look_numeric(cells):
    table = conform(pd.DataFrame({"a": cells}), (Column("a", "category"),), named=True)
    assert table.levels == {0: ("1", "2")}


@pytest.mark.parametrize("nothing", [None, np.nan, pd.NaT, ""])
def test_conform_takes_empty_columns_as_any_kind(nothing):
    columns = as_table(pd.DataFrame(MIXED)).columns
    frame = pd.DataFrame({name: [nothing] for name in MIXED})
    for X in (frame, as_table(frame)):
        table = conform(X, columns, named=True)
        assert table.columns == columns
        assert np.isnan(table.values).all()


@pytest.mark.parametrize(("kind", "cell"), [("number", "red"), ("date", 45000), ("boolean", 2)])
def test_conform_refuses_cells_of_another_kind(kind, cell):
    with pytest.raises(InputError, match=f"row 0, column 'a': '{cell}' is n"):
        conform([[cell]], (Column("a", kind),), named=True)


def test_only_identifiers_and_free_text_are_left_out():
    rows = range(60)
    frame = pd.DataFrame(
        {
            "PatientID": [i // 2 for i in rows],
            "code": [f"K{i}" for i in rows],
            "story": [f"seen on visit number {i}" for i in rows],
            "age": [20 + i for i in rows],
            "body mass index": [i * i % 31 for i in rows],
            "acid": [i * i for i in rows],
            "site_id": [i % 4 for i in rows],
            "constant": "a long phrase that never changes",
            "empty": np.nan,
        }
    )
    table, reasons = drop_unusable(as_table(frame))
    assert reasons == {"PatientID": "an identifier", "code": "an identifier", "story": "free text"}
    assert table.levels == {4: ("a long phrase that never changes",)}
    assert "code" not in drop_unusable(as_table(frame), keep=["code"])[1]
    with pytest.raises(InputError, match="no usable column"):
        drop_unusable(as_table(frame[["code"]]))


class Constant(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.columns_ = as_table(X).columns
        self.n_features_in_ = len(self.columns_)
        self.classes_ = as_labels(y).array
        return self

    def predict(self, X):
        return self.classes_[[0] * len(conform(X, self.columns_, named=False, owner="Constant"))]


@pytest.mark.parametrize(
    "check",
    [
        "check_classifiers_regression_target",
        "check_complex_data",
        "check_dtype_object",
        "check_estimators_dtypes",
        "check_estimators_empty_data_messages",
        "check_fit1d",
        "check_fit2d_predict1d",
        "check_n_features_in_after_fitting",
        "check_requires_y_none",
        "check_supervised_y_no_nan",
    ],
)
def test_scikit_learn_finds_the_errors_it_expects(check):
    assert getattr(estimator_checks, check)("Constant", Constant()) is None


def test_arrays_load_no_heavy_library():
    code = (
        "import sys, provefit._tables as t; t.as_table([[1.0]]); t.as_labels(['a']);"
        "print([m for m in ('pyarrow', 'pandas', 'numba', 'sklearn') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
