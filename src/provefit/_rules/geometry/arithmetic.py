"""The fixed arithmetic behind every prediction.

Sums run over the columns from first to last, one rounding per operation, so a value depends on
its two rows alone and never on the batch, the BLAS or the processor. The model format fixes this.

Half-spaces are decided on the exact real value of each score. A rounded score would bend the
boundary, and the growth function counts only true half-spaces.
"""

import math
import sys
from enum import IntEnum
from fractions import Fraction

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.errors import InputError

_LN2 = 0.6931471805599453
_SERIES_TERMS = 14
_BLOCK_CELLS = 1 << 18
_CACHED_CELLS = 1 << 15
# What a round of NumPy calls and the loading of Numba cost, in cells that NumPy folds meanwhile.
_CALL_CELLS, _LOADING_CELLS = 2_000, 200_000_000
_EPS = np.finfo(float).eps
_TINY = np.finfo(float).tiny

_numpy_work = 0


class Fold(IntEnum):
    """How the columns of two rows are combined into one number."""

    SQUARED_GAPS = 0
    ABSOLUTE_GAPS = 1
    LARGEST_GAP = 2
    PRODUCTS = 3


def fold(how: Fold, points: Floats, rows: Floats) -> Floats:
    """Combine each of `points` with each of `rows`; the result has shape (points, rows)."""
    out = np.zeros((len(points), len(rows)))
    if _numpy_is_sooner(out.size, rows.shape[1]):
        _fold_columns(how, _frozen(points), _frozen(rows), out)
        return out
    from provefit._rules.geometry.tiles import TILE, fold_tiles

    tile = np.empty((rows.shape[1], min(TILE, len(rows))))
    fold_tiles(int(how), _frozen(points), _frozen(rows), tile, out)
    return out


def _numpy_is_sooner(pairs: int, columns: int) -> bool:
    """Both ways give the same bits. Load Numba once NumPy has spent about as long as that takes."""
    global _numpy_work
    _numpy_work += (pairs + _CALL_CELLS) * columns
    return _numpy_work < _LOADING_CELLS and "provefit._search" not in sys.modules


def _fold_columns(how: Fold, points: Floats, rows: Floats, out: Floats) -> None:
    step = max(_CACHED_CELLS // max(len(points), 1), 1)
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(rows), step):
            total = np.zeros_like(out[:, start : start + step])
            columns = rows[start : start + step].T.copy()
            for values, column in zip(points.T[:, :, None], columns, strict=True):
                if how == Fold.PRODUCTS:
                    total += column * values
                elif how == Fold.SQUARED_GAPS:
                    total += np.square(column - values)
                elif how == Fold.ABSOLUTE_GAPS:
                    total += np.abs(column - values)
                else:
                    np.fmax(total, np.abs(column - values), out=total)
            out[:, start : start + step] = total


def squared_norms(rows: Floats) -> Floats:
    total = np.zeros(len(rows))
    for column in rows.T:
        total += column * column
    return total


def exp_minus(t: Floats) -> Floats:
    """exp(-t) for t >= 0 from basic operations, since libraries differ in the last bit."""
    out = np.empty(t.size)
    cells = t.ravel()
    # Each cell is passed over thirty times, so a block should stay in the cache.
    for start in range(0, len(cells), _CACHED_CELLS):
        out[start : start + _CACHED_CELLS] = _exp_minus(cells[start : start + _CACHED_CELLS])
    return out.reshape(t.shape)


def _exp_minus(t: Floats) -> Floats:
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


def scores(weights: Floats, intercepts: Floats, X: Floats) -> Floats:
    """Rounded values of w·x + b, of shape (rows, scores). They decide nothing."""
    with np.errstate(over="ignore", invalid="ignore"):
        return X @ weights.T + intercepts


def winners(weights: Floats, intercepts: Floats, X: Floats) -> Ints:
    """The class of each row.

    With one score it is 1 where that is positive and 0 elsewhere; with more, the first class
    that has the largest score.
    """
    if len(weights) == 1:  # class 0 scores zero, and comes first in a tie
        weights, intercepts = np.vstack([np.zeros_like(weights), weights]), np.r_[0.0, intercepts]
    # A class that repeats an earlier one never wins, but would put every row in doubt.
    first: dict[bytes, int] = {}
    for label, machine in enumerate(np.column_stack([weights, intercepts])):
        first.setdefault((machine + 0.0).tobytes(), label)
    classes = np.array(list(first.values()), np.int64)
    weights, intercepts = weights[classes], intercepts[classes]

    best = np.empty(len(X), np.int64)
    step = max(_BLOCK_CELLS // max(*weights.shape, 1), 1)
    for start in range(0, len(X), step):
        best[start : start + step] = _block_winners(weights, intercepts, X[start : start + step])
    return classes[best]


def _block_winners(weights: Floats, intercepts: Floats, X: Floats) -> Ints:
    contenders = _contenders(weights, intercepts, X)
    best = contenders.argmax(axis=0)
    used = weights.any(axis=0)
    settled: dict[bytes, int] = {}
    for row in np.flatnonzero(contenders.sum(axis=0) > 1):
        point = X[row, used]
        key = point.tobytes()
        if key not in settled:
            settled[key] = max(
                np.flatnonzero(contenders[:, row]).tolist(),
                key=lambda c: _exact_score(weights[c, used], float(intercepts[c]), point),
            )
        best[row] = settled[key]
    return best


def _contenders(weights: Floats, intercepts: Floats, X: Floats) -> Bools:
    """Which classes may have the largest score, of shape (classes, rows).

    In any order of summation, fused or not, a sum of t products is off by at most about
    t·eps/2 of the sum of their sizes, plus what underflows. The margin is over twice that.
    """
    terms = X.shape[1] + 4
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = weights @ X.T + intercepts[:, None]
        sizes = np.abs(weights) @ np.abs(X).T + np.abs(intercepts)[:, None]
        margins = terms * _EPS * sizes + terms * _TINY
        low, high = rounded - margins, rounded + margins
        overflowed = ~(np.isfinite(low) & np.isfinite(high)).all(axis=0)
        return (high >= low.max(axis=0)) | overflowed


def _exact_score(weights: Floats, intercept: float, point: Floats) -> Fraction:
    if not np.isfinite(point).all():
        raise InputError("a feature is not finite; rescale the columns")
    pairs = zip(weights.tolist(), point.tolist(), strict=True)
    return sum((Fraction(w) * Fraction(x) for w, x in pairs), Fraction(intercept))
