"""A whole classifier: features, and a hypothesis on them."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from provefit._record import Record
from provefit._rules.decision import Decision
from provefit._rules.features import Features
from provefit._rules.linear import Linear
from provefit._rules.pairs import Planes
from provefit._rules.spheres import Spheres
from provefit._rules.trees import DyadicTree, Tree
from provefit._tables.table import Column, Table

Hypothesis: TypeAlias = Spheres | Planes | Linear | Tree | DyadicTree

_CELLS_PER_BATCH = 1 << 20


class Rule(Record, frozen=True):
    features: Features
    hypothesis: Hypothesis

    @property
    def family(self) -> str:
        return self.hypothesis.family

    @property
    def size(self) -> int:
        """Spheres, planes, weighted features or leaves."""
        return self.hypothesis.size

    @property
    def constant(self) -> bool:
        return self.size == (1 if isinstance(self.hypothesis, Tree) else 0)

    @property
    def rows(self) -> tuple[int, ...]:
        """The positions of the training rows that the hypothesis is made of."""
        return tuple(sorted(row for row in self.hypothesis.rows if row is not None))

    def decide(self, table: Table) -> Decision:
        step = max(_CELLS_PER_BATCH // max(len(self.features.inputs), self.size), 256)
        batches = [
            self.hypothesis.decide(self.features(table.take(slice(i, i + step))), self.features)
            for i in range(0, max(len(table), 1), step)
        ]
        labels, parts, margins = (np.concatenate(field) for field in zip(*batches, strict=True))
        return Decision(labels, parts, np.nan_to_num(margins))

    def check(self, columns: Sequence[Column], n_classes: int) -> None:
        """Raise ValueError unless the rule fits these columns and classes."""
        n_inputs = len(self.features.input_names(columns))
        self.hypothesis.check(n_inputs, len(self.features.names(columns)), n_classes)
