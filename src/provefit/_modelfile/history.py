"""What a model file remembers of the tables that the model has met."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from provefit._arrays import Ints
from provefit._certificate.certificate import Certificate
from provefit._record import Record, require
from provefit._tables.content import row_keys
from provefit._tables.table import Table

# A row that was never met has the mark of one that was about once in this many rows.
MARKS_PER_ROW = 1024
# Of a larger table, about this many rows are marked.
_MOST_MARKED = 1 << 17
_BUCKET = 256


class Sketch(Record, frozen=True):
    """A mark of 13 bits for each row of a table: a short hash of its cells, without its label.

    The marks are sorted and stored as Elias and Fano did: `low` has the last byte of each, and
    the i-th bit that is set in `high` stands at i plus the rest of the i-th mark.
    """

    rows: Annotated[int, Meta(ge=1, le=2**40)]
    low: bytes
    high: bytes

    def __post_init__(self) -> None:
        ones = np.bitwise_count(np.frombuffer(self.high, np.uint8)).sum()
        require(ones == len(self.low) <= self.rows, "the sketch's parts do not fit together")

    def __repr__(self) -> str:
        return f"Sketch(rows={self.rows})"

    @classmethod
    def of(cls, table: Table) -> "Sketch":
        marks = marks_of(row_keys(table), len(table))
        places = marks // _BUCKET + np.arange(len(marks))
        high = np.packbits(np.bincount(places).astype(bool))
        return cls(len(table), (marks % _BUCKET).astype(np.uint8).tobytes(), high.tobytes())

    @property
    def marks(self) -> Ints:
        places = np.flatnonzero(np.unpackbits(np.frombuffer(self.high, np.uint8)))
        return (places - np.arange(len(places))) * _BUCKET + np.frombuffer(self.low, np.uint8)


def marks_of(keys: np.ndarray, sketched_rows: int) -> Ints:
    """The sorted marks that rows with these keys have in a sketch of so many rows."""
    numbers = np.ascontiguousarray(keys).view(">u8")[::4]
    marks = (numbers % np.uint64(MARKS_PER_ROW * sketched_rows)).astype(np.int64)
    return np.sort(marks[marks < MARKS_PER_ROW * _MOST_MARKED])


class Origin(Record, frozen=True):
    """How a model came to be, before fresh rows certified it.

    `sketch` is of the rows that it was made from. A written rule may name none.
    """

    made: Literal["fitted", "drafted", "written"]
    sketch: Sketch | None = None


class Validation(Record, frozen=True):
    """A further certificate of the same rule, from rows of its own, with its own delta.

    `warnings` are the signs, in those rows, that they are no independent sample.
    """

    name: str
    certificate: Certificate
    sketch: Sketch
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require(self.name.strip(), "a validation has no name")
        require(self.certificate.route == "fresh", "a validation is not from fresh rows")
