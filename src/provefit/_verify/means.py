"""Whether a stored limit on a mean is Gaffke's, and limits on a risk by a horizon."""

import math

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._verify.claims import demand

# Gauss and Legendre's rule, on stretches of a path that double in length.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)
_ENDS = np.append(0, 2.0 ** np.arange(-1, 36))
_PLACES = _ENDS[:-1, None] + np.diff(_ENDS)[:, None] * (_NODES + 1) / 2
_LENGTHS = np.diff(_ENDS)[:, None] * _WEIGHTS / 2
_RAYS = (1j, 0.4 + 1j, -0.4 + 1j)
_ROOM = 1e-6


def check_mean(
    what: str, stored: float, values: Floats, top: float, level: float, floor: float
) -> None:
    """`stored` must be the upper limit on the mean of `values`, or `floor` if that is higher."""
    points, counts = np.unique(values, return_counts=True)
    check_counted(what, stored, points, counts, top, level, floor)


def check_counted(
    what: str, stored: float, points: Floats, counts: Ints, top: float, level: float, floor: float
) -> None:
    demand(log_tail(points, counts, top, stored) <= level + 1e-9, f"{what} claims too much")
    room = _ROOM * max(top - points.min(initial=top), 1)
    tight = stored <= floor + room or log_tail(points, counts, top, stored - room) > level
    demand(tight, f"{what} is not the one that its rows give")


def log_tail(points: Floats, counts: Ints, top: float, limit: float) -> float:
    """ln P(a mean of the values and `top`, with flat Dirichlet weights, is above `limit`)."""
    gaps, times = np.append(points[counts > 0], top) - limit, np.append(counts[counts > 0], 1)
    if gaps.max() <= 0:
        return -math.inf
    if gaps.min() >= 0:
        return 0.0
    gaps = gaps / gaps.max()
    low, high = 0.0, 1.0
    for _ in range(45):  # where the integrand is least along the real line
        middle = (low + high) / 2
        rising = middle * (gaps / (1 - middle * gaps)) @ times > 1
        low, high = (low, middle) if rising else (middle, high)
    scale = ((gaps / (1 - middle * gaps)) ** 2 @ times + middle**-2) ** -0.5
    peak = -np.log1p(-middle * gaps) @ times
    # Of three rays from there, the one along which the least cancels is the most exact.
    area = min(
        (_along(ray * scale, middle, gaps, times, peak) for ray in _RAYS), key=lambda x: x[1]
    )[0]
    return float(peak + math.log(area / math.pi)) if area > 0 else 0.0


def _along(
    ray: complex, start: float, gaps: Floats, times: Ints, peak: float
) -> tuple[float, float]:
    """The integral of the moment generating function over its argument, and that of its size."""
    area = size = 0.0
    for places, lengths in zip(_PLACES, _LENGTHS, strict=True):
        path = start + ray * places
        logs = -np.log(1 - path[:, None] * gaps) @ times - peak
        if logs.real.max() > 10:
            return 0.0, math.inf
        heights = np.exp(logs) * ray / path
        area, size = area + heights.imag @ lengths, size + np.abs(heights) @ (lengths * places)
        if abs(heights[-1]) * places[-1] < 1e-13 * abs(area):
            break
    return area, size


def risk_by(time: Floats, event: Bools, horizon: float, level: float) -> tuple[float, float, float]:
    """Kaplan and Meier's risk, and its two limits at `level` each."""
    happened = event & (time <= horizon)
    times, others = np.sort(time[happened]), np.sort(time[~happened])
    at_risk = len(times) - np.arange(len(times)) + len(others) - others.searchsorted(times)
    outlasting, cost = np.count_nonzero(others >= horizon), -level
    odds = [2.0**power for power in range(-20, 9)]
    # Each stretch of cumulative hazards is tested with the stake that suits it.
    borders = [0.0, *(math.log(1 + each * math.sqrt(2)) for each in odds[:-1]), math.inf]
    variances = [each / (len(time) * math.sqrt(0.5)) for each in odds]
    stakes = [math.sqrt(2 * cost / variance) for variance in variances]
    for i, stake in enumerate(stakes):
        lowest = max((np.log(1 + stake / at_risk).sum() - cost) / stake, borders[i])
        if lowest <= borders[i + 1]:
            break
    highest = math.inf
    for i in reversed(range(len(odds) if outlasting else 0)):
        stake = min(stakes[i], 0.3 * len(time) / (1 + odds[i]))
        start = borders[i] + cost / stake + stake * variances[i] / 2 if i else 0.0
        lost = -np.log(1 - np.minimum(stake / at_risk, 0.8)).sum()
        limit = (cost + lost) / min(stake, 0.8 * outlasting)
        highest = min(highest, max(limit, start))
        if limit >= start:
            break
        highest = start
    return 1 - float(np.prod(1 - 1 / at_risk)), 1 - math.exp(-lowest), 1 - math.exp(-highest)
