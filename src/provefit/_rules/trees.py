"""Trees of thresholds on single features."""

from collections.abc import Collection
from typing import ClassVar, Self, TypeAlias

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats
from provefit._base.record import Record, require
from provefit._rules.conditions import Condition
from provefit._rules.decision import (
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

    def mentions(self, n_features: int) -> list[int]:
        return [fork.feature for fork in self.forks]

    def decide(self, X: Floats, features: Features) -> Decision:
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
