"""Closed balls with a label each."""

from typing import ClassVar

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.record import Record, require
from provefit._rules.decision import (
    Decision,
    FamilyName,
    all_short,
    first_match,
    only_label,
    require_labels,
)
from provefit._rules.features import Features, moderate
from provefit._rules.geometry.metrics import Chebyshev, Euclidean, Manhattan, Metric
from provefit._rules.steps import Vector


class Sphere(Record, frozen=True):
    """The centre is in the user's units, and the radius is measured after the steps.

    `row` and `border` are the positions of the training rows that gave the two, if any did.
    """

    centre: Vector
    radius: float
    label: int
    row: int | None = None
    border: int | None = None


class Spheres(Record, frozen=True, tag="spheres"):
    """The first sphere that contains a row labels it; other rows get `default`."""

    family: ClassVar[FamilyName] = "spheres"

    metric: Metric
    spheres: tuple[Sphere, ...]
    default: int

    @property
    def size(self) -> int:
        return len(self.spheres)

    @property
    def rows(self) -> set[int | None]:
        return {row for sphere in self.spheres for row in (sphere.row, sphere.border)}

    @property
    def by_hand(self) -> bool:
        plain = isinstance(self.metric, Euclidean | Manhattan | Chebyshev)
        return plain and all_short(sphere.radius for sphere in self.spheres)

    @property
    def constant_label(self) -> int | None:
        return only_label([self.default, *(sphere.label for sphere in self.spheres)])

    def mentions(self, n_features: int) -> list[int]:
        return list(range(n_features)) * self.size

    def decide(self, X: Floats, features: Features) -> Decision:
        depths = np.empty((0, len(X)))
        if self.spheres:
            centres = features.transform(np.array([sphere.centre for sphere in self.spheres]))
            radii = np.array([[sphere.radius] for sphere in self.spheres])
            depths = radii - self.metric.distances(centres, moderate(X))
        return first_match(depths, [sphere.label for sphere in self.spheres], self.default)

    def scores(self, X: Floats, features: Features, n_classes: int) -> Floats:
        return self.decide(X, features).scores(n_classes)

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        require_labels([self.default, *(sphere.label for sphere in self.spheres)], n_classes)
        require(all(len(s.centre) == n_inputs for s in self.spheres), "a centre has a wrong length")
