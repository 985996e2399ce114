"""An order of the rows that follows from their content alone. The model format fixes it."""

from hashlib import sha256
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._tables.table import Table

_BLOCK_CELLS = 1 << 17


class Content(NamedTuple):
    """`order` lists the rows' positions, and `groups` ranks the group of each in turn."""

    digest: str
    order: Ints
    groups: Ints | None


def row_keys(table: Table, labels: Ints | None = None) -> np.ndarray:
    """SHA-256 of each row's cells and class code, as an array of type S32."""
    texts = {
        j: np.array([int.from_bytes(sha256(s.encode()).digest()[:8]) for s in levels], np.uint64)
        for j, levels in table.levels.items()
    }
    keys, step = bytearray(), max(_BLOCK_CELLS // max(len(table.columns), 1), 1)
    for start in range(0, len(table), step):
        cells = table.take(slice(start, start + step)).values
        bits, missing = (cells + 0.0).view(np.uint64), np.isnan(cells)
        for j, text in texts.items():
            bits[~missing[:, j], j] = text[cells[~missing[:, j], j].astype(np.int64)]
        bits[missing] = 0x7FF8 << 48
        if labels is not None:
            bits = np.column_stack([bits, labels[start : start + step].astype(np.uint64)])
        keys += b"".join([sha256(row).digest() for row in bits.astype("<u8", order="C")])
    return np.frombuffer(keys, "S32")


def joined_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """SHA-256 of two keys for each row."""
    pairs = np.column_stack([part.view("V32") for part in (first, second)])
    return np.frombuffer(b"".join([sha256(pair).digest() for pair in pairs.view("u1")]), "S32")


def tie_keys(subgroups: Table | None, versus: Table | None) -> np.ndarray | None:
    """Keys that order equal rows: by their subgroups, and then by the score to compare with."""
    keys = [row_keys(table).view("V32") for table in (subgroups, versus) if table is not None]
    return np.column_stack(keys).view(f"S{32 * len(keys)}").ravel() if keys else None


def matrix_keys(table: Table, labels: Ints) -> np.ndarray:
    """The same for a precomputed matrix, whose columns follow the order of its rows."""
    columns, matrix = table.columns[:-2], table.values[:, :-2]
    rough = row_keys(Table(columns, np.sort(matrix, axis=1)), labels)
    # Different rows may have the same few values, and differ in which rows those belong to.
    order = np.argsort(rough)
    values = matrix.take(order, axis=1)
    for tied in np.split(values, np.unique(rough[order], return_index=True)[1][1:], axis=1):
        tied.sort(axis=1)
    return row_keys(Table(columns, values), labels)


def in_step(table: Table, positions: Ints) -> Table:
    """A precomputed matrix whose rows were taken at `positions`, with its columns taken so too."""
    matrix, diagonal = table.values[:, positions], table.values[:, -2]
    values = np.column_stack([matrix, diagonal, np.arange(len(positions))])
    return Table(table.columns, values, named=False)


def content_of(keys: np.ndarray, groups: Ints | None, ties: np.ndarray | None = None) -> Content:
    """Sort the units by their keys. The keys `ties` order equal units, and change nothing else."""
    order = _sorted(keys, ties)
    if groups is None:
        digest = sha256(b"rows" + keys[order].tobytes()).hexdigest()
        return Content(digest, order, None)
    order = order[np.argsort(groups[order], kind="stable")]
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    keys, ties = _of_groups(keys, members), None if ties is None else _of_groups(ties, members)
    ranked = _sorted(keys, ties)
    units = np.repeat(np.arange(len(keys)), [len(members[group]) for group in ranked])
    digest = sha256(b"groups" + keys[ranked].tobytes()).hexdigest()
    return Content(digest, np.concatenate([members[group] for group in ranked]), units)


def _sorted(keys: np.ndarray, ties: np.ndarray | None) -> Ints:
    return np.lexsort((keys,) if ties is None else (ties, keys))


def _of_groups(keys: np.ndarray, members: list[Ints]) -> np.ndarray:
    return np.array([sha256(keys[rows].tobytes()).digest() for rows in members], "S32")
