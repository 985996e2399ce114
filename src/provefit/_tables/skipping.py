"""Rows that are no data: those that the user names, and those that a model's own file had."""

import zlib
from collections.abc import Sequence

from provefit._tables.options import ReadOptions
from provefit._tables.spelling import clean, listed, quoted


def marks(row: Sequence[str]) -> tuple[int, ...]:
    return tuple(sorted({zlib.crc32(text.encode()) for text in map(clean, row) if text}))


class Skipping:
    """Called with a row and its number, it says whether to skip it, and remembers those it did."""

    def __init__(self, options: ReadOptions) -> None:
        self._asked, self._known = set(options.skip_rows), dict(options.skipped)
        self.numbers = {*self._asked, *self._known}
        self.met: dict[int, Sequence[str]] = {}

    def __call__(self, number: int, row: Sequence[str]) -> bool:
        # A later file may have data in that row, or the same row with fewer or more columns.
        then, now = set(self._known.get(number, ())), set(marks(row))
        if number in self._asked or (then and now and (then <= now or now <= then)):
            self.met[number] = row
        return number in self.met

    def notice(self, name: str) -> str | None:
        rows = sorted(self.met)
        text = quoted(next((cell for i in rows for cell in self.met[i] if cell), ""))
        which = f"row{'s' * (len(rows) > 1)} {listed(rows)}"
        return f"skipped {which} of {name}, starting {text}" if rows else None
