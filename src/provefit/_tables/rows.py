"""Rows of a file that are no data: empty ones, totals, descriptions, and those the user names."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from provefit._base.arrays import Bools
from provefit._base.errors import InputError
from provefit._tables.cells import among, is_text
from provefit._tables.kinds import is_value
from provefit._tables.options import ReadOptions
from provefit._tables.source import Chunk, is_empty
from provefit._tables.spelling import clean, fold, listed, quoted

_TOTALS = ("total", "totals", "sum", "grandtotal", "gesamt", "summe")
_MOST_DESCRIPTIONS = 4


def marks(row: Sequence[str]) -> tuple[int, ...]:
    return tuple(sorted({zlib.crc32(text.encode()) for text in map(clean, row) if text}))


class Skipping:
    """Called with a row and its number, it says whether to skip it, and remembers those it did."""

    def __init__(self, options: ReadOptions) -> None:
        self._asked, self._known = set(options.skip_rows), dict(options.skipped)
        self.met: dict[int, Sequence[str]] = {}

    def __call__(self, number: int, row: Sequence[str]) -> bool:
        # A later file may have data in that row, or the same row with fewer or more columns.
        then = set(self._known.get(number, ()))
        now = then and set(marks(row))
        if number in self._asked or (now and (then <= now or now <= then)):
            self.met[number] = row
        return number in self.met

    def among(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            gone = np.isin(chunk.rows, [*self._asked, *self._known])
            for i in np.flatnonzero(gone).tolist():
                gone[i] = self(int(chunk.rows[i]), chunk.texts(i))
            if not gone.all():
                yield chunk.where(~gone)

    def notices(self, name: str) -> list[str]:
        rows = sorted(self.met)
        text = quoted(next((cell for i in rows for cell in self.met[i] if cell), ""))
        return [f"skipped {_named(rows)} of {name}, starting {text}"] if rows else []


def _named(rows: list[int]) -> str:
    return f"row{'s' * (len(rows) > 1)} {listed(rows)}"


def data_rows(chunk: Chunk, name: str) -> tuple[Bools, list[str]]:
    """The rows that are neither empty nor a closing row of totals."""
    chosen = np.zeros(len(chunk.rows), dtype=bool)
    for cells in chunk.columns:
        chosen |= chosen.all() or ~is_empty(cells)
    if not chosen.any():
        raise InputError(f"{name} has no rows of data")
    last = int(np.flatnonzero(chosen)[-1])
    cells = next(cells for cells in chunk.columns if not is_empty(cells[last : last + 1])[0])
    text = cells[last].as_py() if is_text(cells) else ""
    if fold(text).rstrip(":") not in _TOTALS or among(cells, [text]).true_count > 1:
        return chosen, []
    chosen[last] = False
    return chosen, [f"left out row {chunk.rows[last]} of {name}, which is headed {quoted(text)}"]


def check_no_descriptions(chunk: Chunk, name: str) -> None:
    """Refuse first rows of words that occur nowhere else, as the questions of a survey do."""

    def describes(index: int) -> bool:
        pairs = ((cells, text) for cells in chunk.columns if (text := cells[index].as_py()))
        return not any(is_value(clean(x)) or among(cells, [x]).true_count > 1 for cells, x in pairs)

    if len(chunk.rows) >= 4 * _MOST_DESCRIPTIONS and all(map(is_text, chunk.columns)):
        rows = chunk.rows[list(takewhile(describes, range(_MOST_DESCRIPTIONS + 1)))].tolist()
        if 0 < len(rows) <= _MOST_DESCRIPTIONS:
            raise InputError(
                f"{name}, {_named(rows)}: cells such as {listed(chunk.texts(0), 2)} describe the "
                f"columns and are no data; use --skip-rows {','.join(map(str, rows))}"
            )
