"""Which rows are design rows, and which may be scored.

A unit is a row, or a whole group of rows. Units are independent; roles go to whole units.
"""

import hashlib
from functools import cached_property

import numpy as np

from provefit._arrays import Ints
from provefit._tables.labels import by_first_appearance


class Draw:
    """A pseudo-random order of the units. The model format fixes it.

    Mixing the pattern of labels into the hash gives each sample its own draw: one fixed draw
    would meet every file that is sorted by label in the same unlucky way.
    """

    def __init__(self, seed: int, labels: Ints, groups: Ints | None) -> None:
        """`groups` are codes by first appearance."""
        pattern = by_first_appearance(labels).astype("<u4")
        self.seed = seed
        self.groups = groups
        self.n_rows = len(labels)
        self.n_units = len(labels) if groups is None else int(groups.max()) + 1
        self._base = hashlib.sha256(f"{seed}\n".encode() + pattern.tobytes()).digest()

    def design_rows(self, n_units: int) -> Ints:
        """Every row of the first `n_units` units, in the order drawn."""
        if n_units == 0:
            return np.empty(0, dtype=np.int64)
        if self.groups is None:
            return self._unit_order[:n_units]
        ranks = np.argsort(self._unit_order)[self.groups]
        return np.argsort(ranks, kind="stable")[: np.count_nonzero(ranks < n_units)]

    def other_rows(self, n_design_units: int) -> Ints:
        """One row of each unit that is not a design unit, by position."""
        return np.setdiff1d(self._spokesmen, self.design_rows(n_design_units), assume_unique=True)

    @cached_property
    def _unit_order(self) -> Ints:
        return self._order(b"unit", self.n_units)

    @cached_property
    def _spokesmen(self) -> Ints:
        if self.groups is None:
            return np.arange(self.n_rows)
        order = self._order(b"row", self.n_rows)
        return np.sort(order[np.unique(self.groups[order], return_index=True)[1]])

    def _order(self, purpose: bytes, count: int) -> Ints:
        prefix = self._base + purpose
        keys = (hashlib.sha256(prefix + i.to_bytes(8, "little")).digest()[:8] for i in range(count))
        return np.argsort(np.frombuffer(b"".join(keys), dtype=">u8"), kind="stable")
