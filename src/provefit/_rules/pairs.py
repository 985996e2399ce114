"""Hyperplanes at right angles to the line between two rows."""

from typing import ClassVar

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.record import Record, require
from provefit._rules.decision import Decision, FamilyName, first_match, only_label, require_labels
from provefit._rules.features import Features, moderate
from provefit._rules.geometry.kernels import Kernel
from provefit._rules.steps import Vector


class Plane(Record, frozen=True):
    """Holds the x with k(head, x) - k(tail, x) >= threshold. Both ends are in the user's units.

    `rows` are the positions of the training rows that gave the head, the tail and the threshold.
    """

    head: Vector
    tail: Vector
    threshold: float
    label: int
    rows: tuple[int, int, int]


class Planes(Record, frozen=True, tag="pairs"):
    """The first plane that holds a row labels it; other rows get `default`."""

    family: ClassVar[FamilyName] = "pairs"

    kernel: Kernel
    planes: tuple[Plane, ...]
    default: int

    @property
    def size(self) -> int:
        return len(self.planes)

    @property
    def rows(self) -> set[int | None]:
        return {row for plane in self.planes for row in plane.rows}

    @property
    def by_hand(self) -> bool:
        return False

    @property
    def constant_label(self) -> int | None:
        return only_label([self.default, *(plane.label for plane in self.planes)])

    def mentions(self, n_features: int) -> list[int]:
        return list(range(n_features)) * 2 * self.size

    def decide(self, X: Floats, features: Features) -> Decision:
        depths = np.empty((len(self.planes), len(X)))
        for i, plane in enumerate(self.planes):
            ends = features.transform(np.array([plane.head, plane.tail]))
            head, tail = self.kernel.gram(ends, moderate(X))
            depths[i] = (head - tail) - plane.threshold
        return first_match(depths, [plane.label for plane in self.planes], self.default)

    def scores(self, X: Floats, features: Features, n_classes: int) -> Floats:
        return self.decide(X, features).scores(n_classes)

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        require_labels([self.default, *(plane.label for plane in self.planes)], n_classes)
        lengths = {len(end) for plane in self.planes for end in (plane.head, plane.tail)}
        require(lengths <= {n_inputs}, "a plane's end has a wrong length")
