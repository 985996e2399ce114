"""Well-scaled coordinates for linear classifiers, and the way back to the user's."""

from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats

POINT_WORK = 12  # per cell

_SAMPLE = 256
_WIDEST_SPREAD = 2.0**200
_ROW_BITS = 4
_SAFE_EXPONENT = 900
_MAX_WHITENED = 512
_WHITENING_WORK = 2e7


class Halfspaces(NamedTuple):
    """One row of weights for two classes, else one per class; `winners` applies them."""

    weights: Floats
    intercepts: Floats


class Frame:
    """Centres each column on one of its values and scales it by a power of two.

    For the rows it was made from, each coordinate is the exact one rounded once, so proofs may
    use it. Scaling the columns by powers of two, or shifting them exactly, changes no coordinate.
    """

    def __init__(self, X: Floats) -> None:
        low, high = X.min(axis=0), X.max(axis=0)
        # Shrinking first keeps differences from overflowing.
        sizes = np.clip(np.frexp(np.maximum(-low, high))[1], -1000, 1022)
        self._shrink = np.ldexp(1.0, -sizes)
        sample = X[:: -(-len(X) // _SAMPLE)] * self._shrink
        self._centre = np.sort(sample, axis=0)[len(sample) // 2]
        gaps = np.sort(np.abs(sample - self._centre), axis=0)
        typical = gaps[len(gaps) - 1 - np.count_nonzero(gaps, axis=0) // 2, np.arange(X.shape[1])]
        extent = high * self._shrink - low * self._shrink
        spread = np.where(typical > 0, np.maximum(typical, extent / _WIDEST_SPREAD), extent)
        self.varies = extent > 0
        self._stretch = np.ldexp(self.varies.astype(float), -np.frexp(spread)[1])
        self._exponents = (sizes + np.frexp(spread)[1])[self.varies]
        self._origin = (self._centre * self._stretch)[self.varies]

    def points(self, X: Floats) -> Floats:
        """A one, then the columns that vary. Outlying rows are scaled down, which keeps signs."""
        points = np.ones((len(X), 1 + len(self._origin)))
        with np.errstate(over="ignore", invalid="ignore"):
            points[:, 1:] = ((X * self._shrink - self._centre) * self._stretch)[:, self.varies]
        sizes = np.abs(points).max(axis=1)
        points[sizes == np.inf] = 0.0  # only a row that the frame has not seen can overflow
        points *= np.ldexp(1.0, np.minimum(_ROW_BITS - np.frexp(sizes)[1], 0))[:, None]
        return points

    def halfspaces(self, machine: Floats) -> Halfspaces:
        """The scores `points @ machine.T`, up to rounding and a positive factor."""
        exponents = np.r_[0, self._exponents]
        shift = min(max(exponents.max() - _SAFE_EXPONENT, 0), exponents.min() + _SAFE_EXPONENT)
        weights = np.zeros((len(machine), len(self.varies)))
        weights[:, self.varies] = np.ldexp(machine[:, 1:], shift - self._exponents)
        return Halfspaces(weights, np.ldexp(machine[:, 0] - machine[:, 1:] @ self._origin, shift))


def whitening(points: Floats, floor: float) -> tuple[Floats | None, float]:
    """A symmetric map that evens out the directions of `points`, and the work it took.

    Directions whose spread is under `floor` of the largest are treated as that wide. With too
    many columns there is no map.
    """
    n, width = points.shape
    if width > _MAX_WHITENED:
        return None, 0.0
    step = max(n // max(int(40 * _WHITENING_WORK / width**2), 4 * width), 1)
    sample = points[::step]
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    spreads = np.sqrt(np.maximum(variances, 0.0) + variances[-1] * floor**2)
    return axes / spreads @ axes.T, 5e4 + sample.size * (1 + width / 40) + 150 * width**2
