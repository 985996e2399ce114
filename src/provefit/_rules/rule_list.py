"""Short if / else-if lists."""

from collections.abc import Collection
from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Bools, Floats
from provefit._base.record import Record, require
from provefit._rules.conditions import Condition
from provefit._rules.decision import (
    NO_PART,
    BaseHypothesis,
    Decision,
    FamilyName,
    only_label,
    require_features,
    require_labels,
)
from provefit._rules.features import Features


class Clause(Record, frozen=True):
    """`rows` are the positions of the training rows that gave the conditions, if any did."""

    conditions: tuple[Condition, ...]
    label: int
    rows: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        require(self.conditions, "a clause has no condition")

    def met(self, X: Floats) -> Bools:
        return np.logical_and.reduce([condition.values(X) for condition in self.conditions])


class RuleList(BaseHypothesis, frozen=True, tag="rules"):
    """The first clause whose conditions a row all meets labels it; other rows get `default`."""

    family: ClassVar[FamilyName] = "rules"
    takes_gaps: ClassVar[bool] = True

    clauses: tuple[Clause, ...]
    default: int

    @property
    def size(self) -> int:
        return len(self.clauses)

    @property
    def rows(self) -> set[int | None]:
        return {row for clause in self.clauses for row in clause.rows}

    @property
    def by_hand(self) -> bool:
        return True

    @property
    def constant_label(self) -> int | None:
        return only_label(self._labels)

    @property
    def part_labels(self) -> dict[int, int]:
        return dict(enumerate(clause.label for clause in self.clauses)) | {NO_PART: self.default}

    def mentions(self, n_features: int) -> list[int]:
        return [condition.feature for clause in self.clauses for condition in clause.conditions]

    def decide(self, X: Floats, features: Features) -> Decision:
        """Conditions are met or not, so every margin is 1."""
        parts = np.full(len(X), NO_PART)
        for part, clause in reversed(list(enumerate(self.clauses))):
            parts[clause.met(X)] = part
        return Decision(np.array(self._labels)[parts], parts, np.ones(len(X)))

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        require_labels(self._labels, n_classes)
        require_features(self.mentions(n_features), n_features)

    def as_constant(self, label: int) -> Self:
        return replace(self, clauses=(), default=label)

    def relabelled(self, parts: Collection[int], label: int) -> Self:
        labels = {part: label if part in parts else 1 - label for part in self.part_labels}
        clauses = tuple(replace(c, label=labels[i]) for i, c in enumerate(self.clauses))
        return replace(self, clauses=clauses, default=labels[NO_PART])

    @property
    def _labels(self) -> list[int]:
        return [*(clause.label for clause in self.clauses), self.default]
