import tracemalloc

import msgspec
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from provefit._base.errors import InputError
from provefit._tables import Column, ReadOptions, read_batches, read_scored
from provefit._tables.readers import text as delimited
from provefit._tables.readers import typed
from tests.tables.reading import batches, fingerprint, predicted_on, rescored

NAMED = "id,a,y,b\nP1,1,u,2\nP2,3,v,4\nP3,5,u,6\n"
HEADERLESS = NAMED.split("\n", 1)[1]
FROM_PYTHON = (Column("x0"), Column("x1"))


@pytest.mark.parametrize("new", ["b,extra,a\n8,z,7\n", "A ,B\n7,8\n", "id,a,y,b\n,7,,8\n", "7,8\n"])
def test_columns_match_by_name(read, save, new):
    assert predicted_on(save(new), read(NAMED)).tolist() == [[7, 8]]


@pytest.mark.parametrize("new", ["P9,7,u,8\n", "P9,7,8\n", "7,8\n", "p,q\n7,8\n", "P9,7,,8,\n"])
def test_without_names_the_target_and_ignored_columns_are_optional(read, save, new):
    assert predicted_on(save(new), read(HEADERLESS, "3", ignore=("1",))).tolist() == [[7, 8]]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("a,bb\n7,8\n", r"'b' \(did you mean 'bb'\?\)"),
        ("a,a,b\n7,7,8\n", "more than one column named 'a'"),
        ("1,2,3,4,5\n", "has 5 columns, but the model expects 2 or 3 or 4"),
        ("P9,7,8,\n", "last column.*is empty"),
        ("a,b\n7,8\n7,x\n", "row 3, column 'b': 'x' is not a number"),
        ("a,b\n", "no rows"),
    ],
)
def test_refusals(read, save, new, message):
    data = read(NAMED)
    with pytest.raises(InputError, match=message):
        batches(save(new), data)


def test_a_model_fitted_in_python_reads_files(save, tmp_path):
    np.savez(tmp_path / "d.npz", X=[[7, 8]], y=[1])
    for path, target in [
        (tmp_path / "d.npz", None),
        (save("p,label,q\n7,1,8\n", "a.csv"), None),
        (save("1,7,8\n", "b.csv"), "1"),
    ]:
        options = ReadOptions(target=target)
        data = read_scored(path, options, FROM_PYTHON, False, (0.0, 1.0))
        (batch,) = read_batches(path, options, FROM_PYTHON, False)
        assert data.table.values.tolist() == batch.table.values.tolist() == [[7, 8]]
        assert (data.classes, data.labels.tolist()) == ((0.0, 1.0), [1])
    with pytest.raises(InputError, match="--target"):
        read_scored(save("1,7,8\n"), ReadOptions(), FROM_PYTHON, False, (0, 1))


def test_scoring_keeps_groups_and_refuses_new_labels(read, save):
    data = read(HEADERLESS, "3", group="1")
    assert fingerprint(rescored(save(NAMED.replace("y", "other")), data)) == fingerprint(data)
    with pytest.raises(InputError, match="row 2, column 'column_3': the label 'w'"):
        rescored(save(HEADERLESS.replace("v", "w")), data)


def test_the_flags_of_training_can_be_repeated(read, save):
    data = read(HEADERLESS, "3", ignore=("1",))
    options = msgspec.structs.replace(data.options, target="3", ignore=("1",))
    again = read_scored(save(HEADERLESS), options, data.table.columns, False, data.classes)
    assert fingerprint(again) == fingerprint(data)


def test_after_decimal_commas_a_lone_point_is_not_guessed(read, save):
    data = read("a\tb\ty\n1,5\t1.234\tu\n")
    assert predicted_on(save("a,b\n1.5,1.234\n"), data).tolist() == [[1.5, 1.234]]
    with pytest.raises(InputError, match="--decimal"):
        batches(save("a\tb\n2\t1.234\n"), data)


def test_kept_columns_are_verbatim(read, save):
    (batch,) = batches(save("id,a,b\n007,1,2\nNA,1.50,4\n,5,6\n"), read(NAMED), keep=["id", "a"])
    assert batch.kept == {"id": ["007", "NA", ""], "a": ["1", "1.50", "5"]}
    (batch,) = read_batches(save("007,1,2\n"), ReadOptions(), FROM_PYTHON, False, keep=["1"])
    assert (batch.kept, batch.table.values.tolist()) == ({"column_1": ["007"]}, [[1, 2]])


def test_blank_lines_are_not_rows_but_empty_cells_are(read, save):
    values = predicted_on(save("a,b\n1,2\n\n,\n3,4\n\n"), read(NAMED))
    assert_array_equal(values, [[1, 2], [np.nan, np.nan], [3, 4]])
    values = predicted_on(save("a\n1\n\n3\n\n"), read(NAMED, ignore=("b",)))
    assert_array_equal(values, [[1], [np.nan], [3]])


def test_categories_that_look_numeric_or_are_absent(read, save):
    data = read("c,y\nx,u\n1,v\nz,u\n")
    assert batches(save("c\n1.0\n"), data)[0].table.levels == {0: ("1",)}
    assert np.isnan(predicted_on(save("c,y\n,u\n"), data)).all()


def test_later_batches_follow_the_first(read, save, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 64)
    data = read("n,day,y\n1,2024-01-01,u\n")
    text = "n;day\n1,5;31/01/1970\n" + "1.234;01/02/1970\n" * 300
    assert predicted_on(save(text), data).tolist() == [[1.5, 30]] + [[1234, 31]] * 300
    with pytest.raises(InputError, match="row 303, column 'n'"):
        predicted_on(save(text + "1.5;01/02/1970\n"), data)


@pytest.mark.parametrize("form", ["csv", "parquet", "npy"])
def test_files_are_streamed(tmp_path, monkeypatch, form):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1 << 14)
    monkeypatch.setattr(typed, "CHUNK_CELLS", 1 << 12)
    X = np.arange(100_000.0).reshape(-1, 2)
    path = tmp_path / f"big.{form}"
    if form == "npy":
        np.save(path, X)
    else:
        getattr(pd.DataFrame(X, columns=["x0", "x1"]), f"to_{form}")(path, index=False)
    done = peak = 0
    tracemalloc.start()
    for batch in read_batches(path, ReadOptions(), FROM_PYTHON, True):
        assert np.array_equal(batch.table.values, X[done : done + len(batch.table)])
        done += len(batch.table)
        peak = max(peak, tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert done == len(X)
    assert peak < X.nbytes
