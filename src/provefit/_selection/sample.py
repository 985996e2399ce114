"""The labelled rows of one fit, and the parts of them that a search sees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from provefit._arrays import Ints
from provefit._learners.design import Design
from provefit._tables import Dataset, Label, Table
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
    table: Table
    labels: Ints
    classes: tuple[Label, ...]
    groups: Ints | None

    @classmethod
    def of(cls, dataset: Dataset) -> "Sample":
        return cls(dataset.table, dataset.labels.codes, dataset.labels.classes, dataset.groups)

    def design(self, positions: Ints) -> Design:
        # Renumbered, since the codes of the whole table say where other groups lie.
        groups = None if self.groups is None else by_first_appearance(self.groups[positions])
        return Design(self.table.take(positions), self.labels[positions], positions, groups)

    def rows(self, positions: Ints, costs: Ints) -> Rows:
        whole = len(positions) == len(self.table)
        table = self.table if whole else self.table.take(positions)
        return Rows(table, self.labels[positions], positions, costs)
