"""Maps from features to features. Each output row depends on its own input row alone.

`names` gives a step's outputs short names, and checks that the step fits its inputs. `sources`
lists, for each output, the inputs that its formula mentions.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.record import Opaque, Record, require
from provefit._rules.geometry.arithmetic import Fold, exp_minus, fold, squared_norms
from provefit._rules.inputs import as_features

Vector: TypeAlias = tuple[float, ...]
Matrix: TypeAlias = tuple[Vector, ...]
Sources: TypeAlias = list[Sequence[int]]

_MAX_ROOTS = 4


def as_vector(values: Floats) -> Vector:
    return tuple(np.asarray(values, dtype=float).tolist())


def as_matrix(rows: Floats) -> Matrix:
    return tuple(as_vector(row) for row in rows)


class Select(Record, frozen=True, tag="select"):
    features: tuple[int, ...]

    def apply(self, X: Floats) -> Floats:
        return X[:, list(self.features)]

    def sources(self, width: int) -> Sources:
        return [(j,) for j in self.features]

    def names(self, names: Sequence[str]) -> list[str]:
        _require_features(self.features, names)
        return [names[j] for j in self.features]


class Standardize(Record, frozen=True, tag="standardize"):
    """(x - centre) / scale."""

    centres: Vector
    scales: Vector

    def __post_init__(self) -> None:
        require(all(scale != 0 for scale in self.scales), "a scale is zero")

    @classmethod
    def learn(cls, design: Floats) -> "Standardize":
        """Means and standard deviations. Flags and constant columns keep their scale."""
        spread = np.ptp(design, axis=0)
        unit = np.where(spread > 0, spread, 1.0)  # keeps the squares in range
        deviations = unit * ((design - design[0]) / unit).std(axis=0)
        flags = np.isin(design, (0.0, 1.0)).all(axis=0)
        scales = np.where((deviations > 0) & ~flags, deviations, 1.0)
        return cls(as_vector(design.mean(axis=0)), as_vector(scales))

    def apply(self, X: Floats) -> Floats:
        shifted = X - np.array(self.centres)
        return np.divide(shifted, np.array(self.scales), out=shifted)

    def sources(self, width: int) -> Sources:
        return _one_each(width)

    def names(self, names: Sequence[str]) -> list[str]:
        _require_widths([self.centres, self.scales], names)
        return [f"z({name})" for name in names]


class Root(Record, frozen=True, tag="root"):
    """Signed square roots, `times[j]` in a row, which tame long tails in exact arithmetic."""

    times: tuple[int, ...]

    def __post_init__(self) -> None:
        require(all(0 <= t <= _MAX_ROOTS for t in self.times), "too many roots")

    def apply(self, X: Floats) -> Floats:
        for done in range(max(self.times)):
            X = np.where(np.array(self.times) > done, np.copysign(np.sqrt(np.abs(X)), X), X)
        return X

    def sources(self, width: int) -> Sources:
        return _one_each(width)

    def names(self, names: Sequence[str]) -> list[str]:
        _require_widths([self.times], names)
        return ["sqrt(" * t + name + ")" * t for t, name in zip(self.times, names, strict=True)]


class UnitLength(Record, frozen=True, tag="unit_length"):
    """Each row over its Euclidean length; a row of zeros stays."""

    def apply(self, X: Floats) -> Floats:
        lengths = np.sqrt(squared_norms(X))
        return X / np.where(lengths > 0, lengths, 1.0)[:, None]

    def sources(self, width: int) -> Sources:
        return _one_each(width)

    def names(self, names: Sequence[str]) -> list[str]:
        return [f"unit({name})" for name in names]


class Project(Record, frozen=True, tag="project"):
    """The dot product with each of `directions`."""

    directions: Matrix

    def apply(self, X: Floats) -> Floats:
        return fold(Fold.PRODUCTS, np.array(self.directions), X).T

    def sources(self, width: int) -> Sources:
        return [range(width)] * len(self.directions)

    def names(self, names: Sequence[str]) -> list[str]:
        _require_widths(self.directions, names)
        return [f"component {i + 1}" for i in range(len(self.directions))]


class Polynomial(Record, frozen=True, tag="polynomial"):
    """Products of features, each multiplied out from left to right. That of none is 1."""

    terms: tuple[tuple[int, ...], ...]

    @staticmethod
    def count(width: int, degree: int) -> int:
        """The number of terms of `complete`."""
        return math.comb(width + degree, degree) - 1

    @classmethod
    def complete(cls, width: int, degree: int) -> "Polynomial":
        """Every term up to `degree`, lowest first."""
        by_degree = (combinations_with_replacement(range(width), k + 1) for k in range(degree))
        return cls(tuple(term for terms in by_degree for term in terms))

    def apply(self, X: Floats) -> Floats:
        out = np.ones((len(self.terms), len(X)))
        for product, term in zip(out, self.terms, strict=True):
            for j in term:
                product *= X[:, j]
        return out.T

    def sources(self, width: int) -> Sources:
        return list(self.terms)

    def names(self, names: Sequence[str]) -> list[str]:
        for term in filter(None, self.terms):
            _require_features(term, names)
        return [
            " * ".join(names[j] + (f"^{k}" if k > 1 else "") for j, k in Counter(term).items())
            or "1"
            for term in self.terms
        ]


class Prototypes(Record, frozen=True, tag="prototypes"):
    """Closeness to each point: exp(-gamma * sum((x / scale - point / scale) ** 2))."""

    points: Matrix
    scales: Vector
    gammas: Vector

    def __post_init__(self) -> None:
        require(len(self.gammas) == len(self.points), "each prototype needs one gamma")
        require(all(x > 0 for x in (*self.scales, *self.gammas)), "a scale is not positive")

    def apply(self, X: Floats) -> Floats:
        scales = np.array(self.scales)
        squares = fold(Fold.SQUARED_GAPS, np.array(self.points) / scales, X / scales)
        return exp_minus(np.array(self.gammas)[:, None] * squares).T

    def sources(self, width: int) -> Sources:
        return [range(width)] * len(self.points)

    def names(self, names: Sequence[str]) -> list[str]:
        _require_widths([self.scales, *self.points], names)
        return [f"closeness {i + 1}" for i in range(len(self.points))]


class Mapped(Record, frozen=True, tag="mapped"):
    """The user's feature map."""

    function: Opaque
    width: int

    def apply(self, X: Floats) -> Floats:
        return as_features(self.function.value(X.copy()), len(X), self.function)

    def sources(self, width: int) -> Sources:
        return [(j % width,) for j in range(self.width)]  # the code is unseen: one term each

    def names(self, names: Sequence[str]) -> list[str]:
        return [f"{self.function.name}(x)[{j}]" for j in range(self.width)]


Step: TypeAlias = (
    Select | Standardize | Root | UnitLength | Project | Polynomial | Prototypes | Mapped
)


def _require_features(indices: Sequence[int], names: Sequence[str]) -> None:
    require(indices and all(0 <= j < len(names) for j in indices), "a step names no such feature")


def _require_widths(rows: Sequence[Sequence[float]], names: Sequence[str]) -> None:
    require(all(len(row) == len(names) for row in rows), "a step does not fit its features")


def _one_each(width: int) -> Sources:
    return [(j,) for j in range(width)]
