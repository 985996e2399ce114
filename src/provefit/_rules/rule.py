"""A whole classifier: features, and a hypothesis on them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.record import Record, require
from provefit._rules.branches import DyadicTree, RuleList, Tree
from provefit._rules.decision import Decision, FamilyName
from provefit._rules.features import Features
from provefit._rules.inputs import Transformed, terms_of
from provefit._rules.linear import Linear
from provefit._rules.regions import Planes, Spheres
from provefit._rules.scorecard import Scorecard
from provefit._rules.steps import Polynomial, Prototypes, Select
from provefit._tables.table import Column, Table

Hypothesis: TypeAlias = Scorecard | RuleList | Linear | Tree | Spheres | Planes | DyadicTree

# What a linear rule weighs; every other family is plain.
Kind: TypeAlias = Literal["plain", "polynomial", "prototypes"]

CARD_TERMS = 10
_CELLS_PER_BATCH = 1 << 20


class Rule(Record, frozen=True):
    features: Features
    hypothesis: Hypothesis

    @property
    def family(self) -> FamilyName:
        return self.hypothesis.family

    @property
    def size(self) -> int:
        return self.hypothesis.size

    @property
    def terms(self) -> int:
        """The mentions of a column: conditions, weights, coordinates, and blocks of a chart."""
        if isinstance(self.hypothesis, Scorecard) and self.on_own_columns:
            return self.hypothesis.terms(self.features.own_inputs)
        mentioned = self.features.mentioned(self.hypothesis.mentions)
        return sum(count * terms_of(item) for item, count in mentioned.items())

    @property
    def kind(self) -> Kind:
        steps = {type(step) for step in self.features.steps if self.family == "linear"}
        if Prototypes in steps:
            return "prototypes"
        return "polynomial" if Polynomial in steps else "plain"

    @property
    def by_hand(self) -> bool:
        """Whether it has short numbers in the user's units, and no roots, scales or kernels."""
        return self.constant or (self.on_own_columns and self.hypothesis.by_hand)

    @property
    def on_own_columns(self) -> bool:
        """Whether it reads the table's cells as they are."""
        steps = self.features.steps
        return not self.features.foreign and all(type(step) is Select for step in steps)

    @property
    def is_card(self) -> bool:
        small = self.constant or self.hypothesis.has_small_numbers
        return self.by_hand and small and self.terms <= CARD_TERMS

    @property
    def constant_label(self) -> int | None:
        return self.hypothesis.constant_label

    @property
    def constant(self) -> bool:
        return self.constant_label is not None

    @property
    def rows(self) -> tuple[int, ...]:
        """The positions of the training rows that the hypothesis is made of."""
        return tuple(sorted(row for row in self.hypothesis.rows if row is not None))

    @property
    def part_labels(self) -> dict[int, int] | None:
        """The class of each leaf or clause; None for a rule that ranks rows by their margins."""
        return self.hypothesis.part_labels

    @property
    def one_total(self) -> Scorecard | None:
        """The scorecard, if this is one of two classes: every row then has one total of points."""
        card = self.hypothesis
        return card if isinstance(card, Scorecard) and len(card.base) == 1 else None

    def as_constant(self, label: int) -> "Rule":
        return Rule(self.features, self.hypothesis.as_constant(label))

    def shifted(self, shift: float, label: int) -> "Rule":
        return Rule(self.features, self.hypothesis.shifted(shift, label))

    def relabelled(self, parts: Collection[int], label: int) -> "Rule":
        return Rule(self.features, self.hypothesis.relabelled(parts, label))

    def used(self, n_features: int) -> list[int]:
        """The features that the hypothesis reads, in the order of their first mention."""
        return list(dict.fromkeys(self.hypothesis.mentions(n_features)))

    def used_columns(self, n_columns: int) -> list[int]:
        """The table's columns that can change a prediction."""
        features = self.features
        items = features.inputs if features.mixed else features.mentioned(self.hypothesis.mentions)
        columns: set[int] = set()
        for item in items:
            columns.update(range(n_columns) if isinstance(item, Transformed) else [item.column])
        return sorted(columns)

    def decide(self, table: Table) -> Decision:
        return _joined([self.hypothesis.decide(X, self.features) for X in self._batches(table)])

    def place(self, table: Table) -> Decision:
        """As `decide`, but with the margins that the model format fixes and exports repeat."""
        return _joined([self.hypothesis.place(X, self.features) for X in self._batches(table)])

    def scores(self, table: Table, n_classes: int) -> Floats:
        """A score for each row and class; only differences count. `decide` settles near ties."""
        batches = [
            self.hypothesis.scores(X, self.features, n_classes) for X in self._batches(table)
        ]
        return np.nan_to_num(np.concatenate(batches))

    def check(self, columns: Sequence[Column], n_classes: int) -> None:
        """Raise ValueError unless the rule fits these columns and classes."""
        features = self.features
        if features.incomplete:
            tests = self.hypothesis.takes_gaps and not features.steps
            require(tests, "arithmetic is done on a cell that may be missing")
        n_inputs = len(features.input_names(columns))
        self.hypothesis.check(n_inputs, len(features.names(columns)), n_classes)

    def _batches(self, table: Table) -> Iterator[Floats]:
        width = max(len(self.features.inputs), self.size)
        step = max(_CELLS_PER_BATCH // width, 256)
        for start in range(0, max(len(table), 1), step):
            yield self.features(table.take(slice(start, start + step)))


def _joined(batches: Sequence[Decision]) -> Decision:
    labels, parts, margins = (np.concatenate(field) for field in zip(*batches, strict=True))
    return Decision(labels, parts, np.nan_to_num(margins))
