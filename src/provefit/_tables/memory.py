"""Tables from data in memory."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from provefit._errors import DataWarning, InputError
from provefit._tables.frames import Frame, as_frame
from provefit._tables.names import check_distinct, positions, suggestion
from provefit._tables.place import Place
from provefit._tables.sparse import held
from provefit._tables.spelling import listed, quoted
from provefit._tables.table import Column, Kind, Table


def as_table(X: Any, kinds: Mapping[str, Kind] | None = None) -> Table:
    """Every column of `X`, with the kinds that are not given taken from its types.

    `X` is never changed. The table shares its memory if it is a C-ordered float64 array.
    """
    if isinstance(X, Table) and not kinds:
        return X
    frame, kinds = as_frame(X), kinds or {}
    check_distinct(frame.names, "X")
    for name, kind in kinds.items():
        if name not in frame.names:
            raise InputError(f"X has no column {quoted(name)}{suggestion(str(name), frame.names)}")
        if kind not in get_args(Kind):
            raise InputError(f"{quoted(kind)} is not one of the kinds {listed(get_args(Kind))}")
    declared = [kinds.get(name) for name in frame.names]
    return _build(frame, list(range(len(declared))), frame.names, declared, frame.named)


def conform(X: Any, columns: tuple[Column, ...], *, named: bool, owner: str = "the model") -> Table:
    """`X` as exactly these columns: by name if both sides have names, or else by position."""
    frame = as_frame(X)
    names = [column.name for column in columns]
    if named and frame.named:
        needed = set(names)
        check_distinct([name for name in frame.names if name in needed], "X")
        chosen = positions(names, frame.names, "X", owner)
    elif len(frame.names) == len(columns):
        chosen = list(range(len(columns)))
    else:
        raise InputError(
            f"X has {len(frame.names)} features, but {owner} is expecting {len(columns)} "
            "features as input"
        )
    return _build(frame, chosen, names, [column.kind for column in columns], named)


def _build(
    frame: Frame, chosen: list[int], names: list[str], kinds: list[Kind | None], named: bool
) -> Table:
    if frame.ready(chosen, kinds):
        if isinstance(frame.data, Table):
            table = frame.data.select(chosen)
        else:
            table = _from_matrix(frame.matrix(chosen), names)
        columns = tuple(Column(n, old.kind) for n, old in zip(names, table.columns, strict=True))
        return Table(columns, table.values, table.levels, named, frame.identifiers())

    from provefit._tables.parser import Parser, Raw  # Arrow is loaded only for data that needs it.

    parser = Parser(in_memory=True)
    places = [Place("X", name) for name in names]
    wanted = zip(chosen, places, kinds, strict=True)
    table = parser.table((Raw(frame.cells(j, at), at, kind) for j, at, kind in wanted), named=named)
    if None in kinds:
        for notice in filter(None, (parser.marker_notice(), *parser.doubts.values())):
            warnings.warn(notice, DataWarning, stacklevel=3)
    return replace(table, identifiers=frame.identifiers())


def _from_matrix(matrix: Any, names: list[str]) -> Table:
    with np.errstate(over="ignore"):
        dense = isinstance(matrix, np.ndarray)
        cells = np.require(matrix, float, ["C", "A"]) if dense else matrix.by_row.astype(float)
    values = cells if dense else held(cells)
    if np.isinf(cells if dense else cells.data).any():
        row, j = (int(places[0]) for places in (abs(cells) == np.inf).nonzero())
        raise InputError(
            f"{Place('X', names[j]).cell(row)}: '{values[row, j]}' is infinite or too large for "
            "a float64; use NaN for a missing value"
        )
    kind: Kind = "boolean" if matrix.dtype.kind == "b" else "number"
    return Table(tuple(Column(name, kind) for name in names), values, named=False)
