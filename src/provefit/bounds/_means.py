"""Gaffke's limit on the mean of bounded values. On zeros and ones it is Clopper and Pearson's."""

import math

import numpy as np
from numpy.typing import ArrayLike

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit.bounds import _checks

# The tail is summed at these points of a path, which is stretched by sinh.
_STEP = 0.07
_PLACES = np.arange(0, 22, _STEP)
# On a straight path a lopsided sum keeps oscillating, and on one of the bent ones it dies away.
_BENDS = np.array([-0.4, 0.0, 0.4])[:, None]
_PATHS = 1j * np.sinh(_PLACES) + _BENDS * (np.cosh(_PLACES) - 1)
_SPEEDS = 1j * np.cosh(_PLACES) + _BENDS * np.sinh(_PLACES)
_AT_ONCE, _NEGLIGIBLE = 45, -30
# Far above the error of that sum, so that the level is never too generous.
_SAFETY = 1e-7


def mean_upper(
    values: ArrayLike, top: float, log_delta: float, counts: ArrayLike | None = None
) -> float:
    """An upper confidence limit on the common mean of independent values of at most `top`.

    Its validity was proved by Vlassis and Thomas (arXiv:2607.08415, 2026), a preprint. It covers
    neither dependent values nor values with different means. Negate for a lower limit.

    Parameters
    ----------
    values : array-like
    top : float
        No value can exceed it. It must not depend on the values.
    log_delta : float
        Log of the probability with which the limit may fail.
    counts : array-like of int, optional
        How often each of `values` was seen; once by default.

    Examples
    --------
    >>> round(mean_upper([0, 0.5, 1], 1, log_delta=-3, counts=[70, 20, 10]), 3)
    0.266
    """
    points, times = _with_top(values, top, counts)
    level = _checks.log_probability("log_delta", log_delta) - _SAFETY
    low, high = float(points[0]), float(top)

    def excess(limit: float) -> float:
        """On a scale on which a normal tail is a straight line."""
        return math.sqrt(-min(_log_tail(points - limit, times), 0.0)) - math.sqrt(-level)

    # The secant method, kept within a bracket whose upper end is always a valid limit.
    mean = float(points @ times / times.sum())
    spread = math.sqrt((points - mean) ** 2 @ times) / times.sum()
    before, trial = (mean, math.sqrt(math.log(2)) - math.sqrt(-level)), mean + 2 * spread
    tolerance = 1e-10 * (high - low)
    for _ in range(200):
        if high - low <= 4 * tolerance:
            break
        trial = trial if low < trial < high else (low + high) / 2
        found = excess(trial)
        low, high = (low, trial) if found >= 0 else (trial, high)
        slope = (found - before[1]) / (trial - before[0]) if trial != before[0] else 0.0
        before = trial, found
        step = -found / slope if slope > 0 else math.inf
        trial += step + math.copysign(tolerance, step)
    return float(high)


def mean_within(
    values: ArrayLike, top: float, log_delta: float, limit: float, counts: ArrayLike | None = None
) -> bool:
    """Whether `mean_upper` is at most `limit`. It is quicker than finding that limit.

    Parameters
    ----------
    values, top, log_delta, counts
        As for `mean_upper`.
    limit : float
    """
    points, times = _with_top(values, top, counts)
    return _log_tail(points - limit, times) <= log_delta - _SAFETY


def _with_top(values: ArrayLike, top: float, counts: ArrayLike | None) -> tuple[Floats, Floats]:
    """The different values and their counts, with one more at the top."""
    given = np.asarray(values, dtype=float).ravel()
    times = np.ones(len(given)) if counts is None else np.asarray(counts, dtype=float).ravel()
    if times.shape != given.shape or not (np.isfinite(given) & (given <= top) & (times >= 0)).all():
        raise InputError("each of values must be a number of at most top, and have one count")
    points, places = np.unique(np.append(given[times > 0], top), return_inverse=True)
    return points, np.bincount(places, np.append(times[times > 0], 1)).astype(float)


def _log_tail(weights: Floats, times: Floats) -> float:
    """ln P(a weighted sum of independent standard exponentials > 0), for rising `weights`.

    It inverts the sum's moment generating function along a path through its saddle point.
    """
    if weights[-1] <= 0 or weights[0] >= 0:
        return -math.inf if weights[-1] <= 0 else 0.0
    weights = weights / weights[-1]
    low, high, saddle = 0.0, 1.0, min(0.5, 2 / math.sqrt(weights**2 @ times))
    for _ in range(100):
        tilted = weights / (1 - saddle * weights)
        slope, curvature = tilted @ times - 1 / saddle, tilted**2 @ times + saddle**-2
        if slope**2 < 0.01 * curvature:
            break
        low, high = (saddle, high) if slope < 0 else (low, saddle)
        saddle -= slope / curvature
        saddle = saddle if low < saddle < high else (low + high) / 2
    width, tilted = curvature**-0.5, weights / (1 - saddle * weights)

    def logs(paths: np.ndarray) -> np.ndarray:
        moved = width * paths
        return -np.log(1 - moved[..., None] * tilted) @ times - np.log(1 + moved / saddle)

    probes = slice(_AT_ONCE // 2, 3 * _AT_ONCE, 12)
    sizes = logs(_PATHS[:, probes]).real + 3 * _PLACES[probes]
    way = int(sizes.max(axis=1).argmin())
    area = -0.5
    for start in range(0, len(_PLACES), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        terms = np.exp(logs(_PATHS[way, part])) * _SPEEDS[way, part]
        area += terms.imag.sum()
        if abs(terms[-1]) < math.exp(_NEGLIGIBLE):
            break
    area *= _STEP * width / (math.pi * saddle)
    return math.log(area) - float(np.log1p(-saddle * weights) @ times)
