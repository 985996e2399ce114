"""Which rows are design rows, and which may be scored.

A unit is a row, or a whole group of rows. Units are independent; roles go to whole units.
"""

import hashlib
from functools import cached_property

import numpy as np

from provefit._base.arrays import Ints
from provefit._tables.content import Content
from provefit._tables.labels import by_first_appearance


class Draw:
    """A pseudo-random order of the units. The model format fixes it.

    It shuffles the units' ranks by content, and mixes the content into the hash. So each sample
    has a draw of its own, and the order of a file's rows changes nothing.
    """

    def __init__(self, seed: int, salt: bytes, order: Ints, groups: Ints | None) -> None:
        """`order` has the position of the row of each rank, and `groups` the rank of its group."""
        self.seed = seed
        self.order = order
        self.groups = groups
        self.n_rows = len(order)
        self.n_units = len(order) if groups is None else int(groups.max()) + 1
        self._base = hashlib.sha256(f"{seed}\n".encode() + salt).digest()

    @classmethod
    def of(cls, seed: int, content: Content) -> "Draw":
        return cls(seed, content.digest.encode(), content.order, content.groups)

    @classmethod
    def of_format_1(cls, seed: int, labels: Ints, groups: Ints | None) -> "Draw":
        """For replays only: all tables sorted by label with the same counts get this same draw."""
        pattern = by_first_appearance(labels).astype("<u4").tobytes()
        return cls(seed, pattern, np.arange(len(labels)), groups)

    def design_rows(self, n_units: int) -> Ints:
        """The positions of every row of the first `n_units` units, in the order drawn."""
        return self.order[self._design_ranks(n_units)]

    def other_rows(self, n_design_units: int) -> Ints:
        """The position of one row of each unit that is not a design unit, by rank."""
        design = self._design_ranks(n_design_units)
        return self.order[np.setdiff1d(self._spokesmen, design, assume_unique=True)]

    def _design_ranks(self, n_units: int) -> Ints:
        if n_units == 0:
            return np.empty(0, dtype=np.int64)
        if self.groups is None:
            return self._unit_order[:n_units]
        turns = np.argsort(self._unit_order)[self.groups]
        return np.argsort(turns, kind="stable")[: np.count_nonzero(turns < n_units)]

    @cached_property
    def _unit_order(self) -> Ints:
        return self._shuffled(b"unit", self.n_units)

    @cached_property
    def _spokesmen(self) -> Ints:
        if self.groups is None:
            return np.arange(self.n_rows)
        ranks = self._shuffled(b"row", self.n_rows)
        return np.sort(ranks[np.unique(self.groups[ranks], return_index=True)[1]])

    def _shuffled(self, purpose: bytes, count: int) -> Ints:
        prefix = self._base + purpose
        keys = (hashlib.sha256(prefix + i.to_bytes(8, "little")).digest()[:8] for i in range(count))
        return np.argsort(np.frombuffer(b"".join(keys), dtype=">u8"), kind="stable")
