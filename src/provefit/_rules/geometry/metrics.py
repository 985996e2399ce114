"""Distances. `distances(centres, rows)` has shape (centres, rows) and alone decides membership."""

from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.record import Opaque, Record
from provefit._rules.geometry.arithmetic import Fold, fold, squared_norms
from provefit._rules.geometry.kernels import (
    CallableKernel,
    PolynomialKernel,
    PrecomputedKernel,
    call_on_pairs,
    look_up,
)


class Euclidean(Record, frozen=True, tag="euclidean"):
    def distances(self, centres: Floats, rows: Floats) -> Floats:
        squares = fold(Fold.SQUARED_GAPS, centres, rows)
        return np.sqrt(squares, out=squares)


class Manhattan(Record, frozen=True, tag="manhattan"):
    def distances(self, centres: Floats, rows: Floats) -> Floats:
        return fold(Fold.ABSOLUTE_GAPS, centres, rows)


class Chebyshev(Record, frozen=True, tag="chebyshev"):
    def distances(self, centres: Floats, rows: Floats) -> Floats:
        return fold(Fold.LARGEST_GAP, centres, rows)


class Cosine(Record, frozen=True, tag="cosine"):
    """One minus the cosine of the angle; a row of zeros is at distance 1 from everything."""

    def distances(self, centres: Floats, rows: Floats) -> Floats:
        lengths = np.outer(np.sqrt(squared_norms(centres)), np.sqrt(squared_norms(rows)))
        products = fold(Fold.PRODUCTS, centres, rows)
        cosines = np.divide(products, lengths, out=np.zeros_like(products), where=lengths > 0)
        return np.maximum(1.0 - cosines, 0.0)


class KernelDistance(Record, frozen=True, tag="kernel"):
    """The distance between two rows' images in a kernel's feature space.

    The linear and RBF kernels are absent: their balls are exactly the Euclidean ones.
    """

    kernel: PolynomialKernel | PrecomputedKernel | CallableKernel

    def distances(self, centres: Floats, rows: Floats) -> Floats:
        lengths = np.add.outer(self.kernel.diagonal(centres), self.kernel.diagonal(rows))
        return np.sqrt(np.maximum(lengths - 2.0 * self.kernel.gram(centres, rows), 0.0))


class PrecomputedDistance(Record, frozen=True, tag="precomputed"):
    def distances(self, centres: Floats, rows: Floats) -> Floats:
        return look_up(centres, rows)


class CallableDistance(Record, frozen=True, tag="callable"):
    function: Opaque

    def distances(self, centres: Floats, rows: Floats) -> Floats:
        return call_on_pairs(self.function, centres, rows)


Metric: TypeAlias = (
    Euclidean
    | Manhattan
    | Chebyshev
    | Cosine
    | KernelDistance
    | PrecomputedDistance
    | CallableDistance
)
