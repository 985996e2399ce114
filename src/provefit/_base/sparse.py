"""Cells that are mostly zeros, made dense only a column or a block of rows at a time."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.limits import MAX_CELLS, require_memory

# Up to these sizes, a whole table and a part of a larger one are simply held dense.
DENSE_TABLE, DENSE_PART = 1 << 25, 1 << 22


class SparseCells(NDArrayOperatorsMixin):
    """A matrix that is cheap under `shape`, `[:, column]` and `[rows]`, and dense otherwise."""

    def __init__(self, by_row: Any) -> None:
        self.by_row, self.shape, self.dtype = by_row, by_row.shape, by_row.dtype
        self.ndim, self.size = 2, self.shape[0] * self.shape[1]

    @classmethod
    def of(cls, matrix: Any) -> "SparseCells":
        from scipy.sparse import csr_array

        by_row = csr_array(matrix.sparse.to_coo() if hasattr(matrix, "iloc") else matrix, copy=True)
        by_row.sum_duplicates()
        return cls(by_row)

    @cached_property
    def _by_column(self) -> Any:
        return self.by_row.tocsc()

    def __len__(self) -> int:
        return int(self.shape[0])

    def __getitem__(self, key: Any) -> Floats:
        if np.isscalar(key):
            return self[[key]][0]
        if not (isinstance(key, tuple) and np.isscalar(key[1])):
            return np.asarray(SparseCells(self.by_row[key]))
        stored, column = self._by_column, np.zeros(len(self), self.dtype)
        part = slice(stored.indptr[:-1][key[1]], stored.indptr[1:][key[1]])
        column[stored.indices[part]] = stored.data[part]
        return column[key[0]]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        dense = (np.asarray(x) if isinstance(x, SparseCells) else x for x in inputs)
        return getattr(ufunc, method)(*dense, **options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        size = f"{self.shape[0]:,} sparse rows of {self.shape[1]:,} columns"
        if self.size > MAX_CELLS // 2:
            raise InputError(
                f"these settings need {size} as a dense table, past the limit of "
                f"{MAX_CELLS // 2:,} cells; allow design rows, or select columns first"
            )
        require_memory(16 * self.size, f"making {size} dense")
        return np.asarray(self.by_row.toarray(), dtype)


def is_sparse(X: Any) -> bool:
    """Whether `X` is a SciPy matrix, or a pandas frame that leaves out all its zeros."""
    if hasattr(X, "iloc") and hasattr(X, "columns"):
        kinds = {(getattr(dtype, "fill_value", None), dtype.kind in "fiu") for dtype in X.dtypes}
        return kinds == {(0, True)}
    return hasattr(X, "tocsr")


def held(by_row: Any, *, whole: bool = False) -> Any:
    """A CSR array as a table's values."""
    small = by_row.shape[0] * by_row.shape[1] <= (DENSE_TABLE if whole else DENSE_PART)
    return by_row.toarray() if small else SparseCells(by_row)
