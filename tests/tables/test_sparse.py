"""Tables that stay sparse, and jobs that memory cannot hold."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.feature_selection import f_classif

from provefit import AutoClassifier, TreeClassifier, verify
from provefit._base import limits
from provefit._base import sparse as _sparse
from provefit._base.errors import InputError
from provefit._fit import design_stage
from provefit._fit.signs import warning_signs
from provefit._learners import sample
from provefit._learners.design import Design
from provefit._tables import as_table, conform, digest
from provefit._tables.content import row_keys
from provefit._tables.sample import Sample

RNG = np.random.default_rng(0)
DENSE = np.where(RNG.random((60, 30)) < 0.1, RNG.random((60, 30)), 0.0)
DENSE[3, 4] = np.nan
Y = np.arange(60) % 2


@pytest.fixture(autouse=True)
def small_tables_stay_sparse(monkeypatch):
    monkeypatch.setattr(_sparse, "DENSE_TABLE", 200)
    monkeypatch.setattr(_sparse, "DENSE_PART", 200)


def sparse_frame(X):
    return pd.DataFrame(X).astype(pd.SparseDtype(float, 0))


@pytest.mark.parametrize(
    "make", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse_frame]
)
def test_a_sparse_table_is_the_dense_one(make, monkeypatch):
    table, dense = as_table(make(DENSE)), as_table(DENSE)
    assert table.sparse is not None
    assert conform(make(DENSE), table.columns, named=False).sparse is not None
    assert (table.columns, table.values.shape, table.incomplete) == (dense.columns, (60, 30), True)
    for key in (np.s_[:, 4], np.s_[:, -1], np.s_[5:9], np.s_[[7, 3]], np.s_[[7, 3], 4], np.s_[3]):
        assert_array_equal(table.values[key], DENSE[key], strict=True)
    assert_array_equal(np.isnan(table.values.T + 1), np.isnan(table.values * 2).T)
    monkeypatch.undo()
    assert digest(table, Y, None) == digest(dense, Y, None)
    assert_array_equal(row_keys(table, Y), row_keys(dense, Y))


def test_parts_are_dense_once_they_are_small():
    table = as_table(sparse.csr_array(DENSE))
    assert table.take(np.arange(30)).sparse is not None
    assert_array_equal(table.take(np.array([9, 3])).values, DENSE[[9, 3]], strict=True)
    assert_array_equal(table.select([4, 2]).values, DENSE[:, [4, 2]], strict=True)


def test_entries_of_one_cell_add_up_in_a_copy():
    X = sparse.csr_matrix(([1, 2], [0, 0], [0, 2, 2]), shape=(2, 300))
    assert (as_table(X).values[:, 0].tolist(), X.nnz) == ([3, 0], 2)


def test_a_leak_is_found_in_a_sparse_table():
    table = as_table(sparse.csr_array(np.c_[DENSE, Y]))
    assert "'x30'" in warning_signs(Sample(table, Y, (0, 1), None), True)[0]


def test_what_cannot_be_held_is_refused(monkeypatch):
    with pytest.raises(InputError, match="20,000 sparse rows of 20,000 columns"):
        np.asarray(as_table(sparse.eye_array(20_000)).values)
    assert limits.memory_limit() > 0
    monkeypatch.setattr(limits, "memory_limit", lambda: 10**9)
    with pytest.raises(InputError, match=r"needs about 1\.6 GB of memory.*1\.0 GB"):
        as_table(np.broadcast_to(np.int8(1), (10**6, 100)))
    with pytest.raises(InputError, match="a fit of 1,000,000 rows of 50 columns needs"):
        TreeClassifier().fit(np.zeros((10**6, 50)), np.arange(10**6) % 2)


def test_screening_keeps_the_columns_that_tell_the_classes_apart(monkeypatch):
    monkeypatch.setattr(sample, "MOST_COLUMNS", 3)
    X, y = np.nan_to_num(DENSE) * 1e200, np.arange(60) % 3
    filled = X.any(axis=0)
    shares = np.nan_to_num(f_classif(X[:, filled] / 1e200, y)[0])
    design = Design(as_table(sparse.csr_array(X)), y, np.arange(60), None)
    kept = [item.column for item in sample.screened_inputs(design)]
    assert kept == sorted(np.flatnonzero(filled)[np.argsort(-shares)[:3]])


@pytest.mark.parametrize("model", [AutoClassifier(effort=0.1), TreeClassifier(2)], ids=repr)
def test_a_fit_never_makes_the_whole_table_dense(monkeypatch, model):
    for module in (sample, design_stage):
        monkeypatch.setattr(module, "MOST_COLUMNS", 5)
    monkeypatch.setattr(_sparse, "DENSE_PART", 1 << 17)
    monkeypatch.setattr(_sparse, "MAX_CELLS", 1 << 19)
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    X = (rng.random((400, 2000)) < 0.01) * 1.0
    X[:, 777] = np.where(rng.random(400) < 0.1, 1 - y, y)
    X = sparse.csr_array(X)
    assert model.fit(X, y).score(X, y) > 0.85
    assert model.certificate_.design_rows
    assert verify(model, X, y, replay=True).ok
