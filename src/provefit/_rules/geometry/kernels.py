"""Kernels: inner products in a feature space."""

from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.record import Opaque, Record, require
from provefit._rules.geometry.arithmetic import Fold, exp_minus, fold, squared_norms

_MAX_DEGREE = 64
_KEPT_BITS = 40


class LinearKernel(Record, frozen=True, tag="linear"):
    """The dot product, up to terms that cancel in the difference of two Gram rows.

    Minus half the squared distance keeps its precision when the data sit far from the origin.
    """

    def gram(self, points: Floats, rows: Floats) -> Floats:
        return -0.5 * fold(Fold.SQUARED_GAPS, points, rows)


class RbfKernel(Record, frozen=True, tag="rbf"):
    gamma: float

    def __post_init__(self) -> None:
        require(self.gamma > 0, "gamma must be positive")

    def gram(self, points: Floats, rows: Floats) -> Floats:
        return exp_minus(self.gamma * fold(Fold.SQUARED_GAPS, points, rows))


class PolynomialKernel(Record, frozen=True, tag="polynomial"):
    degree: int
    gamma: float
    coef0: float

    def __post_init__(self) -> None:
        require(1 <= self.degree <= _MAX_DEGREE, f"degree must be from 1 to {_MAX_DEGREE}")

    def gram(self, points: Floats, rows: Floats) -> Floats:
        return self._raise(fold(Fold.PRODUCTS, points, rows))

    def diagonal(self, rows: Floats) -> Floats:
        return self._raise(squared_norms(rows))

    def _raise(self, products: Floats) -> Floats:
        base = self.gamma * products + self.coef0
        power = base
        with np.errstate(over="ignore"):
            for _ in range(self.degree - 1):
                power = power * base
        return finite(power, "the polynomial kernel")


class PrecomputedKernel(Record, frozen=True, tag="precomputed"):
    """A row holds its values against the training rows, its own k(x, x), and its position."""

    def gram(self, points: Floats, rows: Floats) -> Floats:
        return look_up(points, rows)

    def diagonal(self, rows: Floats) -> Floats:
        return rows[:, -2]


class CallableKernel(Record, frozen=True, tag="callable"):
    """The user's function, of two rows or (`on_blocks`) of two matrices."""

    function: Opaque
    on_blocks: bool

    def gram(self, points: Floats, rows: Floats) -> Floats:
        if not self.on_blocks:
            return call_on_pairs(self.function, points, rows)
        values = finite(np.array(self.function.value(points, rows), float), "the kernel")
        # A matrix product's last bits vary with the batch, and would move rows across a border.
        mantissa, exponent = np.frexp(values)
        return np.ldexp(np.round(np.ldexp(mantissa, _KEPT_BITS)), exponent - _KEPT_BITS)

    def diagonal(self, rows: Floats) -> Floats:
        return np.array([self.gram(row[None], row[None])[0, 0] for row in rows])


Kernel: TypeAlias = LinearKernel | RbfKernel | PolynomialKernel | PrecomputedKernel | CallableKernel


def look_up(points: Floats, rows: Floats) -> Floats:
    """Read a precomputed matrix: a point's last column is its position among the training rows."""
    return np.ascontiguousarray(rows[:, points[:, -1].astype(np.intp)].T)


def call_on_pairs(function: Opaque, points: Floats, rows: Floats) -> Floats:
    values = np.array([[function.value(point, row) for row in rows] for point in points], float)
    return finite(values.reshape(len(points), len(rows)), f"the {function.role} {function.name}")


def finite(values: Floats, source: str) -> Floats:
    if not np.isfinite(values).all():
        raise InputError(f"{source} gave a value that is not finite; rescale the columns")
    return values
