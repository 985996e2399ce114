"""Binomial tail inversion: the bound that a test set gives, and a choice among descriptions.

For one description the rows that it does not name are a test set, so a union bound gives
``binomial_upper(errors, scored rows, log_delta + log weight)`` for all of them at once.
"""

import math

import numpy as np

from provefit.bounds import _checks
from provefit.bounds._logs import LN2, log_binomial_pmf, log_comb, rounded_up, terms_needed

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


def compression_upper(
    errors: int,
    n: int,
    anchors: int,
    log_delta: float,
    *,
    message_bits: float = 0,
    ordered: bool = False,
) -> float:
    """A bound on the true error of a classifier decoded from a few rows and a message.

    Any number of anchors is allowed: c of them take the share ``6 / (pi * (c + 1))**2`` of delta.

    Parameters
    ----------
    errors : int
        Errors on the rows that are not anchors.
    n : int
        Rows, anchors included.
    anchors : int
        Rows that the decoder reads.
    log_delta : float
        Log of the probability with which the bound may fail.
    message_bits : float, default 0
        Length of the message, in a prefix code.
    ordered : bool, default False
        Whether the decoder reads the order of the anchors.

    Returns
    -------
    float
    """
    n = _checks.count("n", n)
    anchors = _checks.count("anchors", anchors, most=n)
    log_count = (
        math.log((math.pi * (anchors + 1)) ** 2 / 6)
        + LN2 * _checks.non_negative("message_bits", message_bits)
        + log_comb(n, anchors)
        + (math.lgamma(anchors + 1) if ordered else 0.0)
    )
    return _union_upper(errors, n - anchors, log_count, log_delta)


def dyadic_upper(errors: int, n: int, leaves: int, log_delta: float) -> float:
    """A bound on the true error of a two-class dyadic tree, by its ``3 * leaves - 1`` bits.

    The box must be fixed in advance, and the axis of a split set by its depth.

    Parameters
    ----------
    errors, n : int
        Errors seen, and rows.
    leaves : int
        Leaves of the tree.
    log_delta : float
        Log of the probability with which the bound may fail, for all trees at once.

    Returns
    -------
    float
    """
    bits = 3 * _checks.count("leaves", leaves, least=1) - 1
    return _union_upper(errors, n, bits * LN2, log_delta)


def per_class_upper(
    errors: int, n: int, anchors: int, other_n: int, other_anchors: int, log_delta: float
) -> float:
    """A bound on the error rate of one of two classes, given the labels.

    The classifier is decoded from a set of anchors in each class, whose sizes are fixed in
    advance. Each class takes half of delta, so the bounds for both hold together.

    Parameters
    ----------
    errors : int
        Errors on this class's rows that are not anchors.
    n, anchors : int
        This class's rows, and the anchors among them.
    other_n, other_anchors : int
        The same for the other class.
    log_delta : float
        Log of the probability with which either class's bound may fail.

    Returns
    -------
    float
    """
    n, other_n = _checks.count("n", n), _checks.count("other_n", other_n)
    anchors = _checks.count("anchors", anchors, most=n)
    other_anchors = _checks.count("other_anchors", other_anchors, most=other_n)
    log_count = LN2 + log_comb(n, anchors) + log_comb(other_n, other_anchors)
    return _union_upper(errors, n - anchors, log_count, log_delta)


def _union_upper(errors: int, n: int, log_count: float, log_delta: float) -> float:
    log_delta = _checks.log_probability("log_delta", log_delta)
    return binomial_upper(errors, n, -rounded_up(log_count - log_delta))
