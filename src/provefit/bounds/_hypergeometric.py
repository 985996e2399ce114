"""Hypergeometric tail inversion, for real parameters fitted on the rows that are scored."""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np

from provefit.bounds import _checks
from provefit.bounds._logs import LN2, log_binomial_pmf, terms_needed

# A tail counts as below a level only when rounding cannot be the reason.
_SLACK = 1e-10


def hypergeometric_upper(
    errors: int, n: int, log_growth: float, log_delta: float, ghost: int | None = None
) -> float:
    """A bound on true error for every member of a class at once.

    This is the bound of Leboeuf, LeBlanc and Marchand (2021),
    ``max(1, HypInv(errors, n, delta / (4 * growth), n + ghost) - 1 - errors) / ghost``.

    Parameters
    ----------
    errors : int
        Errors seen.
    n : int
        Rows scored.
    log_growth : float
        Log of the class's growth function at ``n + ghost`` points.
    log_delta : float
        Log of the probability with which the bound may fail.
    ghost : int, default ``4 * n``
        Size of the ghost sample. It must be fixed before the errors are seen.

    Returns
    -------
    float
        Never below the true value. It is 1 when ``errors >= n``.

    Examples
    --------
    >>> from provefit.bounds import log_growth_halfspaces
    >>> round(hypergeometric_upper(0, 1000, log_growth_halfspaces(5000, 2), -3), 6)
    0.0235
    """
    errors, n = _checks.count("errors", errors), _checks.count("n", n)
    log_growth = _checks.non_negative("log_growth", log_growth)
    log_delta = _checks.log_probability("log_delta", log_delta)
    ghost = 4 * n if ghost is None else _checks.count("ghost", ghost, least=min(n, 1))
    if errors >= n:
        return 1.0
    marked = _inverse(errors, n, n + ghost, log_delta - 2 * LN2 - log_growth)
    exact = Fraction(max(1, marked - 1 - errors), ghost)
    bound = float(exact)
    return bound if bound >= exact else math.nextafter(bound, 1.0)


def log_hypergeometric_tail(errors: int, n: int, marked: int, total: int) -> float:
    """Log of the probability that n draws without replacement hold at most `errors` marked items.

    Parameters
    ----------
    errors : int
        The most marked items allowed among those drawn.
    n : int
        Items drawn.
    marked, total : int
        Marked items, and all items.

    Returns
    -------
    float
        Minus infinity when the event is impossible.
    """
    total = _checks.count("total", total)
    n, marked = _checks.count("n", n, most=total), _checks.count("marked", marked, most=total)
    return _log_tail(_checks.count("errors", errors), n, marked, total)


def hypergeometric_tail_inverse(errors: int, n: int, total: int, log_delta: float) -> int:
    """The fewest marked items for which `log_hypergeometric_tail` is at most `log_delta`.

    Parameters
    ----------
    errors : int
        The most marked items allowed among those drawn; less than n.
    n, total : int
        Items drawn, and all items.
    log_delta : float
        The level.

    Returns
    -------
    int
        Never below the true value: a tail within rounding error of the level counts as above it.
    """
    total = _checks.count("total", total, least=1)
    n = _checks.count("n", n, least=1, most=total)
    errors = _checks.count("errors", errors, most=n - 1)
    log_delta = _checks.log_probability("log_delta", log_delta)
    return _inverse(errors, n, total, log_delta) if log_delta < 0 else 0


def _inverse(k: int, n: int, total: int, level: float) -> int:
    level -= _SLACK * (1 - level)
    possible = range(total - n + k + 1)  # with more marked items the tail is zero
    return bisect_left(possible, True, key=lambda marked: _log_tail(k, n, marked, total) <= level)


def _log_tail(k: int, n: int, marked: int, total: int) -> float:
    if k >= min(n, marked):
        return 0.0
    if n - k > total - marked:
        return -math.inf
    if k * total > n * marked:  # above the mean, sum the other tail: that of the unmarked items
        return math.log1p(-math.exp(_log_tail(n - k - 1, n, total - marked, total)))
    p, q = n / total, (total - n) / total
    last_term = (
        log_binomial_pmf(k, marked, p, q)
        + log_binomial_pmf(n - k, total - marked, p, q)
        - log_binomial_pmf(n, total, p, q)
    )
    spare = total - marked - (n - k)
    below = np.arange(min(k, spare, terms_needed(k)), dtype=float)
    ratios = (k - below) * (spare - below) / ((marked - k + 1 + below) * (n - k + 1 + below))
    return last_term + math.log1p(ratios.cumprod().sum())
