"""A whole classifier: features, and a hypothesis on them."""

from collections.abc import Iterator, Sequence
from typing import Literal, Protocol, TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.record import Record, require
from provefit._rules.decision import Decision, FamilyName
from provefit._rules.features import Features
from provefit._rules.inputs import Transformed, terms_of
from provefit._rules.linear import Linear
from provefit._rules.pairs import Planes
from provefit._rules.rule_list import RuleList
from provefit._rules.scorecard import Scorecard
from provefit._rules.spheres import Spheres
from provefit._rules.steps import Mapped, Polynomial, Prototypes, Select, UnitLength
from provefit._rules.trees import DyadicTree, Tree
from provefit._tables.table import Column, Table

Hypothesis: TypeAlias = Scorecard | RuleList | Linear | Tree | Spheres | Planes | DyadicTree

# What a linear rule weighs; every other family is plain.
Kind: TypeAlias = Literal["plain", "polynomial", "prototypes"]

CARD_TERMS = 10
_CELLS_PER_BATCH = 1 << 20


class _Contract(Protocol):
    """What the record of each family provides."""

    @property
    def family(self) -> FamilyName: ...

    @property
    def size(self) -> int:
        """Lines, clauses, weighted features, leaves, spheres or planes."""

    @property
    def rows(self) -> set[int | None]:
        """The training rows that it is made of."""

    @property
    def by_hand(self) -> bool:
        """Whether its own numbers and arithmetic suit pencil and paper."""

    @property
    def constant_label(self) -> int | None:
        """The one class that it can predict, if there is but one."""

    def mentions(self, n_features: int) -> list[int]:
        """The feature of each condition, weight or coordinate."""

    def decide(self, X: Floats, features: Features) -> Decision: ...

    def scores(self, X: Floats, features: Features, n_classes: int) -> Floats: ...

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None: ...


class Rule(Record, frozen=True):
    features: Features
    hypothesis: Hypothesis

    @property
    def family(self) -> FamilyName:
        return self._record.family

    @property
    def size(self) -> int:
        return self._record.size

    @property
    def terms(self) -> int:
        """The mentions of a column: conditions, weights and coordinates."""
        mentioned = self.features.mentioned(self._record.mentions)
        return sum(count * terms_of(item) for item, count in mentioned.items())

    @property
    def kind(self) -> Kind:
        steps = {type(step) for step in self.features.steps if self.family == "linear"}
        return (
            "prototypes"
            if Prototypes in steps
            else "polynomial"
            if Polynomial in steps
            else "plain"
        )

    @property
    def by_hand(self) -> bool:
        """Whether it has short numbers in the user's units, and no roots, scales or kernels."""
        plain = not self.features.foreign and all(type(s) is Select for s in self.features.steps)
        return self.constant or (plain and self._record.by_hand)

    @property
    def is_card(self) -> bool:
        return self.by_hand and self.terms <= CARD_TERMS

    @property
    def constant_label(self) -> int | None:
        return self._record.constant_label

    @property
    def constant(self) -> bool:
        return self.constant_label is not None

    @property
    def rows(self) -> tuple[int, ...]:
        """The positions of the training rows that the hypothesis is made of."""
        return tuple(sorted(row for row in self._record.rows if row is not None))

    def used(self, n_features: int) -> list[int]:
        """The features that the hypothesis reads, in the order of their first mention."""
        return list(dict.fromkeys(self._record.mentions(n_features)))

    def used_columns(self, n_columns: int) -> list[int]:
        """The table's columns that can change a prediction."""
        mixed = any(isinstance(step, UnitLength | Mapped) for step in self.features.steps)
        items = self.features.inputs if mixed else self.features.mentioned(self._record.mentions)
        columns: set[int] = set()
        for item in items:
            columns.update(range(n_columns) if isinstance(item, Transformed) else [item.column])
        return sorted(columns)

    def decide(self, table: Table) -> Decision:
        batches = [self._record.decide(X, self.features) for X in self._batches(table)]
        labels, parts, margins = (np.concatenate(field) for field in zip(*batches, strict=True))
        return Decision(labels, parts, np.nan_to_num(margins))

    def scores(self, table: Table, n_classes: int) -> Floats:
        """A score for each row and class; only differences count. `decide` settles near ties."""
        batches = [self._record.scores(X, self.features, n_classes) for X in self._batches(table)]
        return np.nan_to_num(np.concatenate(batches))

    def check(self, columns: Sequence[Column], n_classes: int) -> None:
        """Raise ValueError unless the rule fits these columns and classes."""
        features = self.features
        if features.incomplete:
            tests = self.family in ("scorecard", "rules", "tree") and not features.steps
            require(tests, "arithmetic is done on a cell that may be missing")
        n_inputs = len(features.input_names(columns))
        self._record.check(n_inputs, len(features.names(columns)), n_classes)

    @property
    def _record(self) -> _Contract:
        return self.hypothesis

    def _batches(self, table: Table) -> Iterator[Floats]:
        width = max(len(self.features.inputs), self.size)
        step = max(_CELLS_PER_BATCH // width, 256)
        for start in range(0, max(len(table), 1), step):
            yield self.features(table.take(slice(start, start + step)))
