"""Labelled rows, the draw that gives each its role, and the parts that a search sees.

A unit is a row, or a whole group of rows. Units are independent; roles go to whole units.
"""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._tables.content import (
    Content,
    content_of,
    in_step,
    joined_keys,
    matrix_keys,
    row_keys,
    tie_keys,
)
from provefit._tables.labels import by_first_appearance
from provefit._tables.options import ReadOptions
from provefit._tables.table import Label, Table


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

    def design_rows(self, n_units: int) -> Ints:
        """The positions of every row of the first `n_units` units, in the order drawn."""
        return self.order[self._design_ranks(n_units)]

    def other_rows(self, n_design_units: int) -> Ints:
        """The position of one row of each unit that is not a design unit, by rank."""
        design = self._design_ranks(n_design_units)
        return self.order[np.setdiff1d(self._spokesmen, design, assume_unique=True)]

    def turns(self, positions: Ints) -> Ints:
        """When the unit of each of these rows is drawn. No label or cell has a say in that."""
        by_rank = np.argsort(self._unit_order)
        found = np.empty(self.n_rows, dtype=np.int64)
        found[self.order] = by_rank if self.groups is None else by_rank[self.groups]
        return found[positions]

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


# The options of rows that came from no file.
IN_MEMORY = ReadOptions()


class Rows(NamedTuple):
    """Rows to search, with their positions in the whole table and the cost of each class."""

    table: Table
    labels: Ints
    positions: Ints
    costs: Ints

    def costly(self) -> "Rows":
        """Without the rows whose errors cost nothing, since the searches take positive costs."""
        if self.costs.all():
            return self
        kept = np.flatnonzero(self.costs[self.labels])
        costs = np.maximum(self.costs, 1)
        return Rows(self.table.take(kept), self.labels[kept], self.positions[kept], costs)

    def union_costs(self, inside: int) -> tuple[int, int]:
        """The cost of missing a row of class `inside`, and of covering one of the other."""
        return int(self.costs[inside]), int(self.costs[1 - inside])

    def position(self, index: int | None) -> int | None:
        return None if index is None else int(self.positions[index])


@dataclass(frozen=True)
class Sample:
    """Labelled rows, from a file or from memory. `labels` index the sorted `classes`.

    `subgroups` are columns by which results are broken down; no model reads them. The fields
    from `label_type` on say where the rows came from: `options` is how their file was read,
    `left_out` has the reason for each unused column, and `unlabelled` counts the rows that were
    dropped for want of a label, and `skipped` those that were passed over as no data.
    `by_name` says that a header named the columns.
    `group_column` names the groups' column, and `subjects` has each row's cell in it.
    `independent` is the user's word that rows which look alike are separate draws.
    `versus` is the one column of a score to compare with, and `time` that of the follow-up, at the
    end of which the label holds. No model reads those either.
    """

    table: Table
    labels: Ints
    classes: tuple[Label, ...]
    groups: Ints | None
    precomputed: bool = False
    subgroups: Table | None = None
    label_type: str = "str"
    target: str = ""
    options: ReadOptions = IN_MEMORY
    left_out: dict[str, str] = field(default_factory=dict)
    unlabelled: int = 0
    notices: tuple[str, ...] = ()
    row_numbers: Ints | None = None
    by_name: bool = True
    skipped: int = 0
    group_column: str = ""
    subjects: np.ndarray | None = None
    independent: bool = False
    versus: Table | None = None
    time: Table | None = None

    @property
    def n_units(self) -> int:
        """The number of groups, or of rows where there are none."""
        return len(self.labels) if self.groups is None else int(self.groups.max()) + 1

    @cached_property
    def ties(self) -> np.ndarray | None:
        """Keys that tell equal rows apart."""
        return tie_keys(self.subgroups, self.versus)

    @cached_property
    def keys(self) -> np.ndarray:
        keys = (matrix_keys if self.precomputed else row_keys)(self.table, self.labels)
        return keys if self.time is None else joined_keys(keys, row_keys(self.time))

    @cached_property
    def content(self) -> Content:
        return content_of(self.keys, self.groups, self.ties)

    def draw(self, seed: int) -> Draw:
        return Draw.of(seed, self.content)

    def take(self, positions: Ints) -> "Sample":
        """These rows, in this order. Of a precomputed matrix, they must be all."""
        table = self.table.take(positions)
        return replace(
            self,
            table=in_step(table, positions) if self.precomputed else table,
            labels=self.labels[positions],
            groups=None if self.groups is None else by_first_appearance(self.groups[positions]),
            subgroups=None if self.subgroups is None else self.subgroups.take(positions),
            row_numbers=None if self.row_numbers is None else self.row_numbers[positions],
            versus=None if self.versus is None else self.versus.take(positions),
            time=None if self.time is None else self.time.take(positions),
            subjects=None if self.subjects is None else self.subjects[positions],
        )

    def rows(self, positions: Ints, costs: Ints) -> Rows:
        return Rows(self.table.take(positions), self.labels[positions], positions, costs)
