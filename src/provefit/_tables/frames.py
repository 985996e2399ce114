"""One view of the many containers that hold a table in memory."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from provefit._arrays import Floats
from provefit._errors import InputError
from provefit._tables.identifiers import names_identifiers
from provefit._tables.names import made_up_names
from provefit._tables.place import Place, check_size
from provefit._tables.sparse import SparseCells, held
from provefit._tables.table import Kind, Table

if TYPE_CHECKING:
    from provefit._tables.cells import Cells


@dataclass(frozen=True)
class Frame:
    """`data` is a Table, a 2-D array, or a pandas, Polars or Arrow table."""

    data: Any
    names: list[str]
    named: bool

    def ready(self, chosen: list[int], kinds: list[Kind | None]) -> bool:
        """Whether the chosen columns already are numbers of the right kinds."""
        if isinstance(self.data, Table):
            have: list[Kind] = [self.data.columns[j].kind for j in chosen]
        elif self._dtype_codes(chosen) <= set("fiu"):
            have = ["number"] * len(chosen)
        elif self._dtype_codes(chosen) == {"b"}:
            have = ["boolean"] * len(chosen)
        else:
            return False
        return all(kind in (None, found) for kind, found in zip(kinds, have, strict=True))

    def _dtype_codes(self, chosen: list[int]) -> set[str]:
        if isinstance(self.data, np.ndarray | SparseCells):
            return {self.data.dtype.kind}
        if not _is(self.data, "pandas", "DataFrame"):
            return {"O"}
        dtypes = set(self.data.dtypes.to_numpy()[chosen])
        return {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in dtypes}

    def matrix(self, chosen: list[int]) -> Any:
        """Chosen columns that are `ready`. An array has no names, so it is chosen whole."""
        if isinstance(self.data, np.ndarray | SparseCells):
            return self.data
        return np.asarray(self.data.iloc[:, chosen].to_numpy())

    def cells(self, j: int, place: Place) -> "Cells":
        from provefit._tables import cells  # Arrow is loaded only for data that needs it.

        if isinstance(self.data, Table):
            return cells.from_table(self.data, j)
        if isinstance(self.data, np.ndarray | SparseCells):
            return cells.from_numpy(self.data[:, j], place)
        if _is(self.data, "pandas", "DataFrame"):
            return cells.from_pandas(self.data.iloc[:, j], place)
        if _is(self.data, "polars", "DataFrame"):
            return cells.from_polars(self.data.to_series(j), place)
        return self.data.column(j)

    def identifiers(self) -> Mapping[str, Floats]:
        if isinstance(self.data, Table):
            return self.data.identifiers
        if not (self.named and any(map(names_identifiers, self.names))):
            return {}
        from provefit._tables.cells import identifier_codes

        return identifier_codes(self.names, self.cells)


def _is(value: object, module: str, *types: str) -> bool:
    """An isinstance test that imports nothing: a library that is not loaded made no object."""
    library = sys.modules.get(module)
    return library is not None and any(isinstance(value, getattr(library, t)) for t in types)


def as_frame(X: Any) -> Frame:
    if _is(X, "scipy.sparse", "sparray", "spmatrix"):
        _check_shape(X.shape, dense=False)
        by_row = sys.modules["scipy.sparse"].csr_array(X, copy=True)
        by_row.sum_duplicates()
        return Frame(held(by_row), made_up_names(X.shape[1]), named=False)
    if isinstance(X, Table):
        _check_shape(X.values.shape, dense=False)
        return Frame(X, [column.name for column in X.columns], X.named)
    if _is(X, "polars", "LazyFrame"):
        raise InputError("X is a Polars LazyFrame; call .collect() on it first")
    if _is(X, "pyarrow", "Table", "RecordBatch"):
        headings = X.schema.names
    elif _is(X, "pandas", "DataFrame") or _is(X, "polars", "DataFrame"):
        headings = list(X.columns)
    else:
        X, headings = _as_array(X), []
    _check_shape(X.shape)
    # pandas numbers the columns of a frame that was given no names.
    if any(isinstance(heading, str | tuple) for heading in headings):
        return Frame(X, [str(heading) for heading in headings], named=True)
    return Frame(X, made_up_names(X.shape[1]), named=False)


def _as_array(X: Any) -> np.ndarray:
    if _is(X, "numpy.ma", "MaskedArray") and X.dtype.names is None:
        numeric = X.dtype.kind in "fiu"
        return np.where(np.ma.getmaskarray(X), np.nan if numeric else np.array(None), X.data)
    if _is(X, "pandas", "Series") or not isinstance(X, list | tuple):
        return np.asarray(X)
    try:
        array = np.asarray(X)
    except ValueError:
        array = np.asarray(X, dtype=object)
        if array.ndim == 1:
            raise InputError("the rows of X differ in length") from None
    # NumPy would turn the numbers of a row into text if the row also holds text.
    return np.asarray(X, dtype=object) if array.dtype.kind in "US" else array


def _check_shape(shape: tuple[int, ...], dense: bool = True) -> None:
    if len(shape) == 1:
        raise InputError(
            "X must have rows and columns, but it is one-dimensional. Reshape your data with "
            "reshape(-1, 1) if it is one feature, or reshape(1, -1) if it is one row"
        )
    if len(shape) != 2:
        raise InputError(f"X must be a table of rows and columns, but its shape is {shape}")
    for size, noun in zip(shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(f"X has 0 {noun}(s) (shape={shape}) while a minimum of 1 is required.")
    check_size("X", *shape, dense=dense)
