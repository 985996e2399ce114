"""Binomial tail inversion: the bound that a test set gives."""

import math

import numpy as np

from provefit.bounds import _checks
from provefit.bounds._logs import LN2, log_binomial_pmf, terms_needed

# The answer's log-odds lie on a grid whose step is far above the rounding error of a tail. The
# computed tail is therefore monotone on it, and one step more is on the safe side.
_GRID = 2.0**-36
_MAX_LOG_ODDS = 300.0
_NEAREST_TO_CERTAIN = -1e-100


def binomial_upper(errors: int, n: int, log_delta: float) -> float:
    """The largest true error under which so few errors still have probability delta.

    This is ``sup{p : P(Binomial(n, p) <= errors) >= delta}``, the Clopper-Pearson upper limit.

    Parameters
    ----------
    errors : int
        Errors seen.
    n : int
        Rows scored.
    log_delta : float
        Log of the probability with which the bound may fail.

    Returns
    -------
    float
        Never below the true value, and above it by less than 1e-10 of it. It is 1 when
        ``errors >= n``.

    Examples
    --------
    >>> round(binomial_upper(5, 100, log_delta=-3), 6)
    0.102321
    """
    errors, n = _checks.count("errors", errors), _checks.count("n", n)
    log_delta = _checks.log_probability("log_delta", log_delta)
    if errors >= n or log_delta == -math.inf:
        return 1.0
    if log_delta == 0:
        return 0.0
    if log_delta <= -LN2:
        log_odds = _LowerTail(errors, n).crossing(log_delta) + _GRID
    else:  # only the smaller tail keeps its precision: invert that of the correct rows
        log_rest = math.log(-math.expm1(min(log_delta, _NEAREST_TO_CERTAIN)))
        log_odds = 2 * _GRID - _LowerTail(n - errors - 1, n).crossing(log_rest)
    # The sum and the quotient each round, which near 1 outweighs the margin in the log-odds.
    return min(math.nextafter(math.nextafter(1 / (1 + math.exp(-log_odds)), 2.0), 2.0), 1.0)


class _LowerTail:
    """ln P(Binomial(n, p) <= k), which is concave and falling in the log-odds of p."""

    def __init__(self, k: int, n: int) -> None:
        self.k, self.n = k, n
        below = np.arange(min(k, terms_needed(min(k, n - k))), dtype=float)
        self._ratios = (k - below) / (n - k + 1 + below)

    def crossing(self, level: float) -> float:
        """The first log-odds on the grid at which the tail is down to `level` <= ln(1/2)."""
        k, n = self.k, self.n
        shift = math.sqrt(-2 * max(level, -1e30) * (1 / (k + 1) + 1 / (n - k)))
        log_odds = math.log((k + 1) / (n - k)) + math.log1p(shift + shift * shift / 2)
        # By concavity, Newton's method is above the root after one step and then descends to it.
        while True:
            value, slope = self._at(log_odds)
            if log_odds == _MAX_LOG_ODDS and value > level:
                return log_odds
            step = (level - value) / slope
            log_odds = min(log_odds + step, _MAX_LOG_ODDS)
            if abs(step) < _GRID / 16 or step * step * (1 - slope) < _GRID / 1024:
                break
        log_odds = round(log_odds / _GRID) * _GRID
        return log_odds if self._at(log_odds)[0] <= level else log_odds + _GRID

    def _at(self, log_odds: float) -> tuple[float, float]:
        """The value and the slope."""
        against = math.exp(-log_odds)
        p, q = 1 / (1 + against), against / (1 + against)
        over_last_term = 1 + float((self._ratios * against).cumprod().sum())
        value = log_binomial_pmf(self.k, self.n, p, q) + math.log(over_last_term)
        return value, -(self.n - self.k) * p / over_last_term
