"""Weighted sums of features."""

from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats
from provefit._base.record import require
from provefit._rules.decision import BaseHypothesis, Decision, FamilyName, all_short, decimal_sum
from provefit._rules.features import Features
from provefit._rules.geometry.arithmetic import scores, winners
from provefit._rules.steps import Matrix, Vector

_SMALL = 100


class Linear(BaseHypothesis, frozen=True, tag="linear"):
    """With two classes, one score that is positive for the second; otherwise a score per class."""

    family: ClassVar[FamilyName] = "linear"
    sum_name: ClassVar[str | None] = "score"

    weights: Matrix
    intercepts: Vector

    @property
    def size(self) -> int:
        """The number of features with a weight."""
        return int(np.any(np.array(self.weights) != 0, axis=0).sum())

    @property
    def by_hand(self) -> bool:
        # A target moves the intercept, which may carry into further digits.
        return all(map(all_short, self.weights)) and all_short(self.intercepts, spare_digits=2)

    @property
    def has_small_numbers(self) -> bool:
        """Whether one score is worked with small weights, and is compared with a cut near zero."""
        numbers = (*self.weights[0], *self.intercepts)
        return len(self.weights) > 1 or max(map(abs, numbers)) <= _SMALL

    @property
    def constant_label(self) -> int | None:
        weights = np.array(self.weights)
        return None if self.size else int(winners(weights, np.array(self.intercepts), weights)[0])

    @property
    def shifts_nest(self) -> bool:
        return True

    def mentions(self, n_features: int) -> list[int]:
        return np.nonzero(np.array(self.weights).T)[0].tolist()

    def decide(self, X: Floats, features: Features) -> Decision:
        weights, intercepts = np.array(self.weights), np.array(self.intercepts)
        labels = winners(weights, intercepts, X)
        with np.errstate(over="ignore", invalid="ignore"):
            return Decision(labels, labels, _margins(scores(weights, intercepts, X)))

    def place(self, X: Floats, features: Features) -> Decision:
        """Each score starts at its intercept, and adds its nonzero terms from left to right."""
        weights, intercepts = np.array(self.weights), np.array(self.intercepts)
        labels = winners(weights, intercepts, X)
        sums = np.repeat(intercepts[:, None], len(X), axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            for j in np.flatnonzero(weights.any(axis=0)):
                sums += weights[:, j, None] * X[:, j]
            return Decision(labels, labels, _margins(sums.T))

    def scores(self, X: Floats, features: Features, n_classes: int) -> Floats:
        found = scores(np.array(self.weights), np.array(self.intercepts), X)
        return np.column_stack([np.zeros(len(X)), found]) if n_classes == 2 else found

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        n_scores = 1 if n_classes == 2 else n_classes
        require(len(self.weights) == len(self.intercepts) == n_scores, "a score is missing")
        require(all(len(row) == n_features for row in self.weights), "a weight is missing")

    def as_constant(self, label: int) -> Self:
        no_weights = (0.0,) * len(self.weights[0])
        return replace(self, weights=(no_weights,), intercepts=(1.0 if label else -1.0,))

    def shifted(self, shift: float, label: int) -> Self:
        intercept = decimal_sum(self.intercepts[0], shift if label == 1 else -shift)
        return replace(self, intercepts=(intercept,))


def _margins(sums: Floats) -> Floats:
    """The size of each row's one score, or the lead of its highest."""
    ranked = np.sort(sums, axis=1)
    return np.abs(ranked[:, 0]) if sums.shape[1] == 1 else ranked[:, -1] - ranked[:, -2]
