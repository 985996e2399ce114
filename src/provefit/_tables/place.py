"""Where a cell came from, for messages."""

import shlex
from dataclasses import dataclass

from provefit._base.arrays import Ints
from provefit._base.errors import InputError
from provefit._base.limits import MAX_CELLS, MAX_COLUMNS, require_memory
from provefit._tables.spelling import quoted


class CellTypeError(InputError, TypeError):
    """A cell holds an object that is no kind of value. scikit-learn expects a TypeError."""


@dataclass(frozen=True)
class Place:
    """A column of a file, with the file's number for each row, or of data in memory."""

    source: str
    column: str
    rows: Ints | None = None

    def __str__(self) -> str:
        return f"{self.source}, column {quoted(self.column)}"

    def row(self, index: int) -> int:
        return index if self.rows is None else int(self.rows[index])

    def cell(self, index: int) -> str:
        return f"{self.source}, row {self.row(index)}, column {quoted(self.column)}"

    def advice(self, for_file: str, for_memory: str = "") -> str:
        """The end of a message. Flags are of use only to someone who is reading a file."""
        text = for_memory if self.rows is None else for_file
        return f"; {text}" if text else ""

    def refusal(self, index: int, problem: str) -> InputError:
        return InputError(f"{self.cell(index)}: {problem}")

    def infinite(self, index: int, text: str) -> InputError:
        advice = self.advice("correct it, or use --missing", "use NaN for a missing value")
        return self.refusal(index, f"{quoted(text)} is infinite or too large for a float64{advice}")

    def type_flag(self, kind: str) -> str:
        return flag("--type", f"{self.column}={kind}")


def flag(name: str, value: str) -> str:
    """A flag with its value, ready to paste into a shell."""
    return f"{name} {shlex.quote(value) if value.isprintable() else quoted(value)}"


def check_size(source: str, rows: int, columns: int, *, dense: bool = True) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    # The zeros of a sparse table take no memory, but each is hashed.
    limit, size = MAX_CELLS * (1 if dense else 16), f"{rows:,} rows of {columns:,} columns"
    if rows * columns > limit:
        raise InputError(f"{source} has {size}, a dense table past the limit of {limit:,} cells")
    require_memory(16 * rows * columns * dense, f"reading {source}, with {size},")
