"""What a model file remembers of the tables that the model has met."""

from collections.abc import Collection
from hashlib import blake2b, sha256
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import force_setattr, replace

from provefit._base.arrays import Ints
from provefit._base.record import Count, Record, require
from provefit._certify.certificate import Certificate
from provefit._tables import Sample
from provefit._tables.content import row_keys
from provefit._tables.identifiers import subject_names

_LOW_BITS = 12
# A row that was never met has the mark of one that was about once in this many rows.
MARKS_PER_ROW = 1 << _LOW_BITS
# Of a larger table, about this many rows are marked.
_MOST_MARKED = 1 << 17
_PLACE_VALUES = 1 << np.arange(_LOW_BITS)[::-1]
# A short stretch shows a small overlap, and a long one is evidence enough for a monitor.
_STRETCH_KINDS = (16, 24)
# Any odd base will do. The hash is kept short enough for a float to hold it.
_BASE, _HASH_MASK = np.uint64(0x9E3779B97F4A7C15), np.uint64(2**48 - 1)


class Stretch(Record, frozen=True):
    """One hash of consecutive `rows`, of which `kinds` differ from each other."""

    rows: Annotated[int, Meta(ge=1, le=2**40)]
    kinds: Count
    hash: Annotated[int, Meta(ge=0, lt=2**48)]

    @classmethod
    def of(cls, numbers: np.ndarray, kinds: int) -> "Stretch":
        return cls(len(numbers), kinds, int(numbers @ _powers(len(numbers)) & _HASH_MASK))

    def occurs_in(self, keys: np.ndarray) -> bool:
        powers = _powers(len(keys))
        sums = np.insert((_numbers(keys) * powers).cumsum(), 0, 0)
        found = sums[self.rows :] - sums[: -self.rows]
        return not ((found - np.uint64(self.hash) * powers[: len(found)]) & _HASH_MASK).all()


class Sketch(Record, frozen=True):
    """A mark for each row of a table: a short hash of its cells, without its label.

    The sorted marks take 14 bits each in the Elias-Fano code: `low` has the last 12 bits of each,
    and the i-th bit that is set in `high` stands at i plus the rest of the i-th mark.
    `ends` are the table's first and last rows, which a rolling extract repeats in their order.
    `subjects` has a keyed hash of each subject's name, where the table named its subjects.
    """

    rows: Annotated[int, Meta(ge=1, le=2**40)]
    low: bytes
    high: bytes
    ends: tuple[Stretch, ...] = ()
    subjects: bytes = b""

    def __post_init__(self) -> None:
        marked = np.bitwise_count(np.frombuffer(self.high, np.uint8)).sum()
        whole = marked == 8 * len(self.low) // _LOW_BITS <= self.rows
        require(whole and len(self.subjects) % 8 == 0, "the sketch's parts do not fit together")

    def __repr__(self) -> str:
        return f"Sketch(rows={self.rows})"

    @classmethod
    def of(cls, sample: Sample) -> "Sketch":
        keys = row_keys(sample.table)
        marks = marks_of(keys, len(keys))
        low = (marks[:, None] & _PLACE_VALUES) > 0
        high = np.bincount(marks // MARKS_PER_ROW + np.arange(len(marks))) > 0
        found = cls(len(keys), np.packbits(low).tobytes(), np.packbits(high).tobytes(), _ends(keys))
        return replace(found, subjects=np.sort(found._hashes(subject_names(sample))).tobytes())

    def subjects_met(self, names: Collection[str]) -> int:
        return int(np.isin(self._hashes(names), np.frombuffer(self.subjects, "<u8")).sum())

    def _hashes(self, names: Collection[str]) -> np.ndarray:
        # The marks are as private as the hashes, so nobody without this sketch has the key.
        key = sha256(self.low).digest()
        digests = (blake2b(name.encode(), digest_size=8, key=key).digest() for name in names)
        return np.frombuffer(b"".join(digests), "<u8")

    @property
    def marks(self) -> Ints:
        low, high = (np.unpackbits(np.frombuffer(part, np.uint8)) for part in (self.low, self.high))
        places = np.flatnonzero(high)
        ends = low[: _LOW_BITS * len(places)].reshape(-1, _LOW_BITS) @ _PLACE_VALUES
        return (places - np.arange(len(places))) * MARKS_PER_ROW + ends


def marks_of(keys: np.ndarray, sketched_rows: int) -> Ints:
    """The sorted marks that rows with these keys have in a sketch of so many rows."""
    marks = (_numbers(keys) % np.uint64(MARKS_PER_ROW * sketched_rows)).astype(np.int64)
    return np.sort(marks[marks < MARKS_PER_ROW * _MOST_MARKED])


def _numbers(keys: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(keys).view(">u8")[::4]


def _powers(count: int) -> np.ndarray:
    return _BASE ** np.arange(count, dtype=np.uint64)


def _ends(keys: np.ndarray) -> tuple[Stretch, ...]:
    numbers, found = _numbers(keys), []
    for step in (1, -1):
        inward = numbers[::step][:_MOST_MARKED]
        firsts = np.sort(np.unique(inward, return_index=True)[1])
        for kinds in (kinds for kinds in _STRETCH_KINDS if kinds <= len(firsts)):
            found.append(Stretch.of(inward[: firsts[kinds - 1] + 1][::step], kinds))
    return tuple(found)


class Origin(Record, frozen=True):
    """How a model came to be, before fresh rows certified it.

    `sketch` and `digest` are of the rows that it was made from; a written rule may name none.
    The sketch is private, and `rows` keeps their number.
    `order` is the `order_digest` of those rows. `certified_on` names the fresh rows.
    """

    made: Literal["fitted", "drafted", "written", "outside"]
    sketch: Sketch | None = None
    digest: str | None = None
    certified_on: str = ""
    order: str = ""
    rows: Count | None = None

    def __post_init__(self) -> None:
        if self.sketch is not None:
            force_setattr(self, "rows", self.sketch.rows)


def order_digest(positions: Ints) -> str:
    """Of the rows' positions by rank, which tells two orders of the same rows apart."""
    return sha256(positions.astype("<u4").tobytes()).hexdigest()


class Validation(Record, frozen=True):
    """A further certificate of the same rule, from rows of its own, with its own delta.

    `warnings` are the signs, in those rows, that they are no independent sample.
    """

    name: str
    certificate: Certificate
    sketch: Sketch | None
    warnings: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require(self.name.strip(), "a validation has no name")
        require(self.certificate.route == "fresh", "a validation is not from fresh rows")
