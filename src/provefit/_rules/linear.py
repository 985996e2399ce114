"""Weighted sums of features."""

from typing import ClassVar

import numpy as np

from provefit._arrays import Floats
from provefit._geometry.halfspaces import scores, winners
from provefit._record import Record, require
from provefit._rules.decision import Decision
from provefit._rules.features import Features
from provefit._rules.steps import Matrix, Vector


class Linear(Record, frozen=True, tag="linear"):
    """With two classes, one score that is positive for the second; otherwise a score per class."""

    family: ClassVar[str] = "linear"

    weights: Matrix
    intercepts: Vector

    @property
    def size(self) -> int:
        """The number of features with a weight."""
        return int(np.any(np.array(self.weights) != 0, axis=0).sum())

    @property
    def rows(self) -> set[int | None]:
        return set()

    def decide(self, X: Floats, features: Features) -> Decision:
        weights, intercepts = np.array(self.weights), np.array(self.intercepts)
        labels = winners(weights, intercepts, X)
        with np.errstate(over="ignore", invalid="ignore"):
            ranked = np.sort(scores(weights, intercepts, X), axis=1)
            margins = np.abs(ranked[:, 0]) if len(weights) == 1 else ranked[:, -1] - ranked[:, -2]
        return Decision(labels, labels, margins)

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        n_scores = 1 if n_classes == 2 else n_classes
        require(len(self.weights) == len(self.intercepts) == n_scores, "a score is missing")
        require(all(len(row) == n_features for row in self.weights), "a weight is missing")
