"""Rule lists and trees: the conditions that a row meets lead it to a clause or a leaf."""

from collections.abc import Collection
from typing import ClassVar, Self, TypeAlias

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.record import Record, require
from provefit._rules.conditions import Condition, Conditions
from provefit._rules.decision import (
    NO_PART,
    BaseHypothesis,
    Decision,
    FamilyName,
    all_short,
    only_label,
    require_features,
    require_labels,
)
from provefit._rules.features import Features
from provefit._rules.steps import Vector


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

    @property
    def first_matches(self) -> list[tuple[int, Conditions]]:
        return [*enumerate(clause.conditions for clause in self.clauses), (NO_PART, ())]

    def grounds(self, X: Floats) -> tuple[list[Conditions], Ints]:
        """The clause that applies; without one, the first condition that fails in each clause."""
        which = self._parts(X)
        others = X[which == NO_PART]
        failed = np.zeros((len(others), len(self.clauses)), np.int32)
        for i, clause in enumerate(self.clauses):
            failed[:, i] = np.argmin([test.values(others) for test in clause.conditions], axis=0)
        patterns, pattern = np.unique(failed, axis=0, return_inverse=True)
        which[which == NO_PART] = len(self.clauses) + pattern.ravel()
        escapes = [
            tuple(
                clause.conditions[i].negated() for clause, i in zip(self.clauses, row, strict=True)
            )
            for row in patterns.tolist()
        ]
        return [*(clause.conditions for clause in self.clauses), *escapes], which

    def mentions(self, n_features: int) -> list[int]:
        return [condition.feature for clause in self.clauses for condition in clause.conditions]

    def decide(self, X: Floats, features: Features) -> Decision:
        """Conditions are met or not, so every margin is 1."""
        parts = self._parts(X)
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

    def _parts(self, X: Floats) -> Ints:
        parts = np.full(len(X), NO_PART)
        for part, clause in reversed(list(enumerate(self.clauses))):
            parts[clause.met(X)] = part
        return parts

    @property
    def _labels(self) -> list[int]:
        return [*(clause.label for clause in self.clauses), self.default]


class Leaf(Record, frozen=True, tag="leaf"):
    label: int


class Fork(Record, frozen=True, tag="fork"):
    """A row with `feature <= threshold` goes to the next node, any other to node `right`.

    `row` is the position of the training row that gave the threshold, if one did.
    A missing cell goes right if `missing_right`, and otherwise to the next node.
    """

    feature: int
    threshold: float
    right: int
    row: int | None = None
    missing_right: bool = False

    @property
    def goes_right(self) -> Condition:
        return Condition(self.feature, ">", self.threshold, self.missing_right)


Node: TypeAlias = Leaf | Fork


class Tree(BaseHypothesis, frozen=True, tag="tree"):
    """Nodes in preorder, so that a deep tree is no deeply nested file."""

    family: ClassVar[FamilyName] = "tree"
    takes_gaps: ClassVar[bool] = True

    nodes: tuple[Node, ...]

    def __post_init__(self) -> None:
        due = [0]
        for position, node in enumerate(self.nodes):
            require(due and due.pop() == position, "the nodes do not form a tree")
            if isinstance(node, Fork):
                due += [node.right, position + 1]
        require(not due, "the nodes do not form a tree")

    @property
    def size(self) -> int:
        """The number of leaves."""
        return (len(self.nodes) + 1) // 2

    @property
    def rows(self) -> set[int | None]:
        return {fork.row for fork in self.forks}

    @property
    def forks(self) -> list[Fork]:
        return [node for node in self.nodes if isinstance(node, Fork)]

    @property
    def by_hand(self) -> bool:
        return all_short(fork.threshold for fork in self.forks)

    @property
    def constant_label(self) -> int | None:
        return only_label(self.part_labels.values())

    @property
    def part_labels(self) -> dict[int, int]:
        return dict(enumerate(node.label for node in self.nodes if isinstance(node, Leaf)))

    @property
    def paths(self) -> list[Conditions]:
        """The conditions on the way to each leaf, from the left."""
        waiting: list[Conditions] = [()]
        paths = []
        for node in self.nodes:
            path = waiting.pop()
            if isinstance(node, Fork):
                waiting += [(*path, node.goes_right), (*path, node.goes_right.negated())]
            else:
                paths.append(path)
        return paths

    @property
    def first_matches(self) -> list[tuple[int, Conditions]]:
        # Leaves are tried from the left, so a turn to the right goes without saying.
        left_turns = (tuple(c for c in path if c.relation == "<=") for path in self.paths)
        return list(enumerate(left_turns))

    def grounds(self, X: Floats) -> tuple[list[Conditions], Ints]:
        return self.paths, self._descend(X).parts

    def mentions(self, n_features: int) -> list[int]:
        return [fork.feature for fork in self.forks]

    def decide(self, X: Floats, features: Features) -> Decision:
        return self._descend(X)

    def _descend(self, X: Floats) -> Decision:
        """Parts count the leaves from the left; a margin is to the nearest threshold passed."""
        labels, parts = np.zeros((2, len(X)), dtype=np.int64)
        margins = np.full(len(X), np.inf if self.size > 1 else 1.0)
        waiting, n_leaves = [np.arange(len(X))], 0
        for node in self.nodes:
            rows = waiting.pop()
            if isinstance(node, Leaf):
                labels[rows], parts[rows] = node.label, n_leaves
                n_leaves += 1
                continue
            with np.errstate(over="ignore"):
                excess = X[rows, node.feature] - node.threshold
            excess[np.isnan(excess)] = 1.0 if node.missing_right else -1.0
            margins[rows] = np.minimum(margins[rows], np.abs(excess))
            waiting += [rows[excess > 0], rows[excess <= 0]]
        return Decision(labels, parts, margins)

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        require_labels(self.part_labels.values(), n_classes)
        require_features(self.mentions(n_features), n_features)

    def as_constant(self, label: int) -> Self:
        return replace(self, nodes=(Leaf(label),))

    def relabelled(self, parts: Collection[int], label: int) -> Self:
        leaves = (Leaf(label if part in parts else 1 - label) for part in range(self.size))
        nodes = tuple(next(leaves) if isinstance(node, Leaf) else node for node in self.nodes)
        return replace(self, nodes=nodes)


class DyadicTree(Tree, frozen=True, tag="dyadic"):
    """A tree whose every split halves its cell of the box from `low` to `high`."""

    family: ClassVar[FamilyName] = "dyadic"
    takes_gaps: ClassVar[bool] = False

    low: Vector
    high: Vector

    @property
    def fixed_setting(self) -> str | None:
        return "box"
