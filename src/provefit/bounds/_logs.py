"""Binomial coefficients and probabilities as logarithms, without cancellation.

Differences of log-gamma values lose eight digits at n = 1e7. Here the large parts of Stirling's
formula cancel on paper instead, as in Loader's saddle-point method.
"""

import math
import sys

import numpy as np

from provefit._base.arrays import Floats

LN2 = math.log(2)

_SERIES_FROM = 30
_EXACT_UP_TO = 64


def rounded_up(value: float, operations: int = 8) -> float:
    """Above the true value of a non-negative result that took so many rounded operations."""
    return float(value) * (1 + 2 * operations * sys.float_info.epsilon)


def log_comb(n: int, k: int) -> float:
    k = min(k, n - k)
    if k <= _EXACT_UP_TO:
        return math.log(math.comb(n, k))
    return k * math.log(n / k) + (n - k) * math.log1p(k / (n - k)) + _log_peak(k, n)


def log_combs(n: int, up_to: int) -> Floats:
    """ln C(n, k) for k from 0 to `up_to`, or to n if that is less."""
    k = np.arange(1, min(up_to, n) + 1)
    return np.r_[0.0, np.cumsum(np.log((n - k + 1) / k))]


def log_sum(logs: Floats) -> float:
    largest = logs.max()
    return float(largest + math.log(np.exp(logs - largest).sum()))


def log_binomial_pmf(k: int, n: int, p: float, q: float) -> float:
    """ln P(Binomial(n, p) = k). Both p and q = 1 - p are given, each to full precision."""
    if k == 0:
        return n * (math.log1p(-p) if p < q else math.log(q))
    if k == n:
        return log_binomial_pmf(0, n, q, p)
    gap = k - n * p if p < q else n * q - (n - k)
    divergence = k * math.log1p(gap / (n * p)) + (n - k) * math.log1p(-gap / (n * q))
    return _log_peak(k, n) - divergence


def terms_needed(spread: int) -> int:
    """Terms that leave out under 1e-18 of a tail that starts near or beyond its mode.

    `spread` is at least the variance, and the terms fall at least as a Poisson tail does.
    """
    return 10 * math.isqrt(spread) + 70


def _log_peak(k: int, n: int) -> float:
    """ln P(Binomial(n, k/n) = k), for 0 < k < n."""
    remainders = _stirling_remainder(n) - _stirling_remainder(k) - _stirling_remainder(n - k)
    return remainders + 0.5 * math.log(n / (math.tau * k * (n - k)))


def _stirling_remainder(n: int) -> float:
    if n < _SERIES_FROM:
        return math.lgamma(n + 1) - n * math.log(n) + n - 0.5 * math.log(math.tau * n)
    square = n * n
    return (1 / 12 - (1 / 360 - (1 / 1260 - 1 / 1680 / square) / square) / square) / n
