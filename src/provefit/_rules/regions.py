"""Lists of regions: closed balls, or half-spaces at right angles to the line between two rows."""

from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats
from provefit._base.record import Record, require
from provefit._rules.decision import (
    BaseHypothesis,
    Decision,
    FamilyName,
    all_short,
    decimal_sum,
    first_match,
    only_label,
    require_labels,
)
from provefit._rules.features import Features, moderate
from provefit._rules.geometry.kernels import Kernel, LinearKernel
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


class Spheres(BaseHypothesis, frozen=True, tag="spheres"):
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

    @property
    def held_points(self) -> tuple[Vector, ...]:
        return tuple(sphere.centre for sphere in self.spheres)

    @property
    def fixed_setting(self) -> str | None:
        return None if isinstance(self.metric, Euclidean) else "distance"

    @property
    def shifts_nest(self) -> bool:
        return all(sphere.label != self.default for sphere in self.spheres)

    def mentions(self, n_features: int) -> list[int]:
        return list(range(n_features)) * self.size

    def decide(self, X: Floats, features: Features) -> Decision:
        depths = np.empty((0, len(X)))
        if self.spheres:
            centres = features.transform(np.array([sphere.centre for sphere in self.spheres]))
            radii = np.array([[sphere.radius] for sphere in self.spheres])
            depths = radii - self.metric.distances(centres, moderate(X))
        return first_match(depths, [sphere.label for sphere in self.spheres], self.default)

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        require_labels([self.default, *(sphere.label for sphere in self.spheres)], n_classes)
        require(all(len(s.centre) == n_inputs for s in self.spheres), "a centre has a wrong length")

    def as_constant(self, label: int) -> Self:
        return replace(self, spheres=(), default=label)

    def shifted(self, shift: float, label: int) -> Self:
        def moved(sphere: Sphere) -> Sphere:
            radius = decimal_sum(sphere.radius, shift if sphere.label == label else -shift)
            return replace(sphere, radius=max(radius, 0.0), border=None)

        return replace(self, spheres=tuple(map(moved, self.spheres))) if shift else self


class Plane(Record, frozen=True):
    """Holds the x with k(head, x) - k(tail, x) >= threshold. Both ends are in the user's units.

    `rows` are the positions of the training rows that gave the head, the tail and the threshold.
    """

    head: Vector
    tail: Vector
    threshold: float
    label: int
    rows: tuple[int, int, int]


class Planes(BaseHypothesis, frozen=True, tag="pairs"):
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
    def held_points(self) -> tuple[Vector, ...]:
        return tuple(end for plane in self.planes for end in (plane.head, plane.tail))

    @property
    def fixed_setting(self) -> str | None:
        return None if isinstance(self.kernel, LinearKernel) else "kernel"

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

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        require_labels([self.default, *(plane.label for plane in self.planes)], n_classes)
        lengths = {len(end) for plane in self.planes for end in (plane.head, plane.tail)}
        require(lengths <= {n_inputs}, "a plane's end has a wrong length")

    def as_constant(self, label: int) -> Self:
        return replace(self, planes=(), default=label)
