"""The fixed arithmetic behind every prediction.

Sums run over the columns from first to last, one rounding per operation, so a value depends on
its two rows alone and never on the batch, the BLAS or the processor. The model format fixes this.
"""

import math
from enum import IntEnum

import numpy as np

from provefit._base.arrays import Floats

_LN2 = 0.6931471805599453
_SERIES_TERMS = 14


class Fold(IntEnum):
    """How the columns of two rows are combined into one number."""

    SQUARED_GAPS = 0
    ABSOLUTE_GAPS = 1
    LARGEST_GAP = 2
    PRODUCTS = 3


def fold(how: Fold, points: Floats, rows: Floats) -> Floats:
    """Combine each of `points` with each of `rows`; the result has shape (points, rows)."""
    # Numba is slow to load, and a rule without distances predicts without it.
    from provefit._rules.geometry.tiles import TILE, fold_tiles

    out = np.zeros((len(points), len(rows)))
    tile = np.empty((rows.shape[1], min(TILE, len(rows))))
    fold_tiles(int(how), _frozen(points), _frozen(rows), tile, out)
    return out


def squared_norms(rows: Floats) -> Floats:
    total = np.zeros(len(rows))
    for column in rows.T:
        total += column * column
    return total


def exp_minus(t: Floats) -> Floats:
    """exp(-t) for t >= 0 from basic operations, since libraries differ in the last bit."""
    t = np.minimum(t, 800.0)
    halvings = np.floor(t / _LN2 + 0.5)
    rest = halvings * _LN2 - t
    series = np.zeros_like(t)
    for power in range(_SERIES_TERMS - 1, -1, -1):
        series *= rest
        series += 1 / math.factorial(power)
    return np.ldexp(series, -halvings.astype(np.int32))


def _frozen(array: Floats) -> Floats:
    # One layout and one write flag mean one compiled signature.
    view = np.ascontiguousarray(array, dtype=np.float64).view()
    view.flags.writeable = False
    return view
