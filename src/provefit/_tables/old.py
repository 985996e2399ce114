"""What models of earlier formats need to find their data again."""

import hashlib
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._tables.table import Table

_NAN = 0x7FF8000000000000
_BLOCK_CELLS = 1 << 17


class Habits(NamedTuple):
    """What the readers do today, and did not always."""

    fill_merged_cells: bool = True
    prefer_largest_sheet: bool = True
    durations_in_seconds: bool = True
    exact_parquet: bool = True
    keep_meanings: bool = True


# By the edition that a model's reading options name.
HABITS = {1: Habits(*[False] * 5), 2: Habits(keep_meanings=False), 3: Habits()}


def digest(table: Table, codes: Ints, groups: Ints | None) -> str:
    """Format 1's SHA-256, in hexadecimal, of the parsed cells, the label codes and the groups."""
    rows, width = table.values.shape
    categorical = [j for j, column in enumerate(table.columns) if column.kind == "category"]
    sha, ranks = hashlib.sha256(b"provefit data 1\n"), {}
    sha.update(_integers([rows, width, len(categorical), groups is not None]))
    for j in categorical:
        levels, cells = [level.encode() for level in table.levels[j]], table.values[:, j]
        used = sorted({levels[int(code)] for code in np.unique(cells[~np.isnan(cells)])})
        rank = {level: i for i, level in enumerate(used)}
        ranks[j] = np.array([rank.get(level, np.nan) for level in levels], dtype=np.float64)
        sha.update(_integers([j, len(used)]) + b"".join(_integers([len(x)]) + x for x in used))
    step = max(1, _BLOCK_CELLS // max(1, width))
    for start in range(0, rows, step):
        sha.update(_canonical(table.take(slice(start, start + step)).values, ranks))
    sha.update(_integers(codes) + _integers([] if groups is None else groups))
    return sha.hexdigest()


def _integers(values: list[int] | Ints) -> bytes:
    return np.asarray(values, dtype="<i8").tobytes()


def _canonical(values: Floats, ranks: dict[int, Floats]) -> bytes:
    block = values.astype("<f8", order="C")
    absent = np.isnan(block)
    for j, rank in ranks.items():
        block[~absent[:, j], j] = rank[block[~absent[:, j], j].astype(np.int64)]
    bits = block.view("<u8")
    bits[block == 0] = 0
    bits[absent] = _NAN
    return bits.tobytes()
