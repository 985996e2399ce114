"""Tables from the many containers that hold data in memory."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from provefit._base.errors import DataWarning, InputError
from provefit._base.sparse import SparseCells, held, is_sparse
from provefit._tables.identifiers import names_identifiers
from provefit._tables.spelling import Place, check_distinct, check_size, made_up_names, positions
from provefit._tables.table import Column, Kind, Table

_READY: dict[str, Kind] = {"f": "number", "i": "number", "u": "number", "b": "boolean"}


class Frame(NamedTuple):
    """A Table, a matrix or a data frame; its columns' names; and whether those are its own."""

    data: Any
    names: list[str]
    named: bool


def as_table(X: Any, kinds: Mapping[str, Kind] | None = None, *, literal: bool = False) -> Table:
    """Every column of `X`, which is never changed. A C-ordered float64 array is not copied."""
    if isinstance(X, Table) and not kinds:
        return X
    X, names, named = as_frame(X)
    check_distinct(names, "X")
    declared = [(kinds or {}).get(name) for name in names]
    columns = X.columns if isinstance(X, Table) else [Column(x, literal=literal) for x in names]
    chosen = list(range(len(names)))
    return replace(_build(X, names, chosen, columns, declared, training=True), named=named)


def conform(X: Any, columns: tuple[Column, ...], *, named: bool, owner: str = "the model") -> Table:
    """`X` as exactly these columns: by name if both sides have names, or else by position."""
    X, given, has_names = as_frame(X)
    names, chosen = [column.name for column in columns], list(range(len(columns)))
    if named and has_names:
        chosen = positions(names, given, "X", owner)
    elif len(given) != len(columns):
        raise InputError(
            f"X has {len(given)} features, but {owner} is expecting {len(names)} features as input"
        )
    kinds: list[Kind | None] = [column.kind for column in columns]
    return replace(_build(X, given, chosen, columns, kinds, training=False), named=named)


def _is(value: object, module: str, *types: str) -> bool:
    """An isinstance test that imports nothing: a library that is not loaded made no object."""
    library = sys.modules.get(module)
    return library is not None and any(isinstance(value, getattr(library, t)) for t in types)


def as_frame(X: Any) -> Frame:
    if isinstance(X, Table):
        _check_shape(X.values.shape, dense=False)
        return Frame(X, [column.name for column in X.columns], X.named)
    if _is(X, "polars", "LazyFrame"):
        raise InputError("X is a Polars LazyFrame; call .collect() on it first")
    headings, sparse = [], is_sparse(X)
    if _is(X, "pyarrow", "Table", "RecordBatch"):
        headings = X.schema.names
    elif _is(X, "pandas", "DataFrame") or _is(X, "polars", "DataFrame"):
        headings = list(X.columns)
    elif not sparse:
        X = _as_array(X)
    _check_shape(X.shape, dense=not sparse)
    # pandas numbers the columns of a frame that was given no names.
    named = any(isinstance(heading, str | tuple) for heading in headings)
    names = list(map(str, headings)) if named else made_up_names(X.shape[1])
    return Frame(SparseCells.of(X) if sparse else X, names, named)


def _as_array(X: Any) -> np.ndarray:
    if _is(X, "numpy.ma", "MaskedArray") and X.dtype.names is None:
        numeric = X.dtype.kind in "fiu"
        return np.where(np.ma.getmaskarray(X), np.nan if numeric else np.array(None), X.data)
    if not isinstance(X, list | tuple):
        return np.asarray(X)
    try:
        array = np.asarray(X)
    except ValueError:
        if (array := np.asarray(X, dtype=object)).ndim == 1:
            raise InputError("the rows of X differ in length") from None
    # NumPy would turn the numbers of a row into text if the row also holds text.
    return np.asarray(X, dtype=object) if array.dtype.kind in "US" else array


def _check_shape(shape: tuple[int, ...], dense: bool) -> None:
    if len(shape) != 2:
        advice = ". Reshape your data: reshape(-1, 1) for one feature, reshape(1, -1) for one row"
        problem = f"X must be a table of rows and columns, but its shape is {shape}"
        raise InputError(problem + advice * (len(shape) == 1))
    for size, noun in zip(shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(f"X has 0 {noun}(s) (shape={shape}) while a minimum of 1 is required.")
    check_size("X", *shape, dense=dense)


def _build(
    X: Any,
    given: list[str],
    chosen: list[int],
    columns: Sequence[Column],
    kinds: list[Kind | None],
    training: bool,
) -> Table:
    table = X.select(chosen) if isinstance(X, Table) else _numbers(X, chosen, columns)
    found = [] if table is None else [column.kind for column in table.columns]
    fits = all(kind in (None, have) for kind, have in zip(kinds, found, strict=False))
    coded = not isinstance(X, Table | SparseCells) and any(map(names_identifiers, given))
    if table and fits and not coded:
        pairs = zip(columns, found, strict=True)
        return replace(
            table, columns=(*(structs.replace(c, kind=k, profile=None) for c, k in pairs),)
        )
    from provefit._tables.cells import column_of, identifier_codes  # Arrow is slow to load.
    from provefit._tables.parser import Parser, Raw

    parser = Parser(in_memory=True)
    places = [Place("X", column.name, training=training) for column in columns]
    wanted = zip(chosen, places, columns, kinds, strict=True)
    table = parser.table(Raw(column_of(X, j, at), at, c, kind) for j, at, c, kind in wanted)
    for notice in parser.notices() if None in kinds else ():
        warnings.warn(notice, DataWarning, stacklevel=3)
    return replace(table, identifiers=identifier_codes(given, lambda j, at: column_of(X, j, at)))


def _numbers(X: Any, chosen: list[int], columns: Sequence[Column]) -> Table | None:
    """The chosen columns, if all are plain numbers or all booleans. An array is chosen whole."""
    framed = _is(X, "pandas", "DataFrame")
    dtypes = set(X.dtypes.to_numpy()[chosen]) if framed else {getattr(X, "dtype", None)}
    kinds = {_READY.get(dtype.kind) if isinstance(dtype, np.dtype) else None for dtype in dtypes}
    if len(kinds) > 1 or (kind := kinds.pop()) is None:
        return None
    single = np.dtype("f4") in dtypes and not columns[0].literal
    if (single and len(dtypes) > 1) or any(
        c.missing or c.ordered or c.unit == "%" for c in columns
    ):
        return None
    widened = _shortest if single else partial(np.require, dtype=float, requirements=["C", "A"])
    with np.errstate(over="ignore"):
        if sparse := isinstance(X, SparseCells):
            cells = X.by_row[:, chosen]
            cells.data = widened(cells.data)
        else:
            cells = widened(X.iloc[:, chosen].to_numpy() if framed else X)
    if np.isinf(cells.data if sparse else cells).any():
        row, j = (int(places[0]) for places in (abs(cells) == np.inf).nonzero())
        raise Place("X", columns[j].name).infinite(row, str(cells[row, j]))
    values = held(cells, whole=True) if sparse else cells
    return Table(tuple(Column(column.name, kind) for column in columns), values)


def _shortest(singles: np.ndarray) -> np.ndarray:
    import pyarrow as pa

    from provefit._tables.cells import shortest

    blocks = np.array_split(singles.ravel(), 1 + singles.size // (1 << 20))
    return np.concatenate([shortest(pa.array(block)) for block in blocks]).reshape(singles.shape)
