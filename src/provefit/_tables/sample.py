"""The labelled rows of one fit, and the parts of them that a search sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._tables import Dataset, Label, Table
from provefit._tables.content import Content, content_of, in_step, matrix_keys, row_keys
from provefit._tables.draw import Draw
from provefit._tables.labels import by_first_appearance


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
    """`subgroups` are columns by which results are broken down. No model reads them."""

    table: Table
    labels: Ints
    classes: tuple[Label, ...]
    groups: Ints | None
    precomputed: bool = False
    subgroups: Table | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> "Sample":
        labelled = (dataset.table, dataset.labels.codes, dataset.labels.classes, dataset.groups)
        return cls(*labelled, subgroups=dataset.subgroups)

    @cached_property
    def ties(self) -> np.ndarray | None:
        """Keys that tell equal rows apart."""
        return None if self.subgroups is None else row_keys(self.subgroups)

    @cached_property
    def keys(self) -> np.ndarray:
        return (matrix_keys if self.precomputed else row_keys)(self.table, self.labels)

    @cached_property
    def content(self) -> Content:
        return content_of(self.keys, self.groups, self.ties)

    def draw(self, seed: int) -> Draw:
        return Draw.of(seed, self.content)

    def take(self, positions: Ints) -> "Sample":
        """These rows, in this order. Of a precomputed matrix, they must be all."""
        table = self.table.take(positions)
        return Sample(
            in_step(table, positions) if self.precomputed else table,
            self.labels[positions],
            self.classes,
            None if self.groups is None else by_first_appearance(self.groups[positions]),
            self.precomputed,
            None if self.subgroups is None else self.subgroups.take(positions),
        )

    def rows(self, positions: Ints, costs: Ints) -> Rows:
        return Rows(self.table.take(positions), self.labels[positions], positions, costs)
