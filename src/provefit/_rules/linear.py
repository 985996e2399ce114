"""Weighted sums of features."""

from typing import ClassVar

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.record import Record, require
from provefit._rules.decision import Decision, FamilyName, all_short
from provefit._rules.features import Features
from provefit._rules.geometry.halfspaces import scores, winners
from provefit._rules.steps import Matrix, Vector


class Linear(Record, frozen=True, tag="linear"):
    """With two classes, one score that is positive for the second; otherwise a score per class."""

    family: ClassVar[FamilyName] = "linear"

    weights: Matrix
    intercepts: Vector

    @property
    def size(self) -> int:
        """The number of features with a weight."""
        return int(np.any(np.array(self.weights) != 0, axis=0).sum())

    @property
    def rows(self) -> set[int | None]:
        return set()

    @property
    def by_hand(self) -> bool:
        # A target moves the intercept, which may carry into further digits.
        return all(map(all_short, self.weights)) and all_short(self.intercepts, spare_digits=2)

    @property
    def constant_label(self) -> int | None:
        weights = np.array(self.weights)
        return None if self.size else int(winners(weights, np.array(self.intercepts), weights)[0])

    def mentions(self, n_features: int) -> list[int]:
        return np.nonzero(np.array(self.weights).T)[0].tolist()

    def decide(self, X: Floats, features: Features) -> Decision:
        weights, intercepts = np.array(self.weights), np.array(self.intercepts)
        labels = winners(weights, intercepts, X)
        with np.errstate(over="ignore", invalid="ignore"):
            ranked = np.sort(scores(weights, intercepts, X), axis=1)
            margins = np.abs(ranked[:, 0]) if len(weights) == 1 else ranked[:, -1] - ranked[:, -2]
        return Decision(labels, labels, margins)

    def scores(self, X: Floats, features: Features, n_classes: int) -> Floats:
        found = scores(np.array(self.weights), np.array(self.intercepts), X)
        return np.column_stack([np.zeros(len(X)), found]) if n_classes == 2 else found

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        n_scores = 1 if n_classes == 2 else n_classes
        require(len(self.weights) == len(self.intercepts) == n_scores, "a score is missing")
        require(all(len(row) == n_features for row in self.weights), "a weight is missing")
