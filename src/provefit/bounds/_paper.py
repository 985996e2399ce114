"""The formulas of Cannon, Ettinger, Hush and Scovel, as published. None is clipped at 1."""

import math
import sys

from provefit.bounds import _checks
from provefit.bounds._logs import LN2, rounded_up

_LARGEST_LOG = math.log(sys.float_info.max)


def deviation_probability(
    n: int, log_shatter: float, epsilon: float, m: int | None = None
) -> float:
    """Theorem 3: how likely some rule's true and training errors differ by more than epsilon.

    The bound is ``2 * S * exp(2 * epsilon - h * epsilon**2)``, with ``h = n * (m - n) / m``.

    Parameters
    ----------
    n : int
        Rows.
    log_shatter : float
        Log of the shatter coefficient S on m points.
    epsilon : float
        The difference.
    m : int, default ``2 * n``
        Sample plus ghost sample.

    Returns
    -------
    float
    """
    epsilon = _checks.non_negative("epsilon", epsilon)
    gain = LN2 + _checks.non_negative("log_shatter", log_shatter) + 2 * epsilon
    loss = _effective_rows(n, m) * epsilon * epsilon
    exponent = rounded_up(gain) - loss / rounded_up(1.0)
    return math.nextafter(math.exp(exponent), math.inf) if exponent < _LARGEST_LOG else math.inf


def uniform_deviation(n: int, log_shatter: float, delta: float, m: int | None = None) -> float:
    """Theorem 3, inverted: a bound on the gap between true and training error, for all rules.

    The bound is ``(1 + sqrt(1 + h * ln(2 * S / delta))) / h``, with ``h = n * (m - n) / m``.

    Parameters
    ----------
    n : int
        Rows.
    log_shatter : float
        Log of the shatter coefficient S on m points.
    delta : float
        Probability with which the bound may fail.
    m : int, default ``2 * n``
        Sample plus ghost sample.

    Returns
    -------
    float

    Examples
    --------
    >>> from provefit.bounds import log_shatter_spheres
    >>> round(uniform_deviation(1000, log_shatter_spheres(2000, 1), delta=0.05), 4)
    0.1964
    """
    h = _effective_rows(n, m)
    log_shatter = _checks.non_negative("log_shatter", log_shatter)
    log_ratio = LN2 + log_shatter - _checks.log_of_probability("delta", delta)
    return rounded_up((1 + math.sqrt(1 + h * log_ratio)) / h)


def estimation_error(n: int, log_shatter: float, delta: float, m: int | None = None) -> float:
    """Lemma 4: how far the rule with the fewest errors may be from the best of its class.

    Parameters
    ----------
    n, log_shatter, delta, m
        As for `uniform_deviation`.

    Returns
    -------
    float
        Twice `uniform_deviation`.
    """
    return 2 * uniform_deviation(n, log_shatter, delta, m)


def srm_penalty(n: int, log_shatter: float) -> float:
    """The penalty of section 5, ``sqrt(2 * ln(e * n) * ln(S) / (n * ln(n)))``.

    It makes selection consistent. It is not a confidence radius.

    Parameters
    ----------
    n : int
        Rows. With one, the penalty is infinite unless the class has a single rule.
    log_shatter : float
        Log of the shatter coefficient S on 2n points.

    Returns
    -------
    float
    """
    n = _checks.count("n", n, least=1)
    log_shatter = _checks.non_negative("log_shatter", log_shatter)
    if n == 1:
        return math.inf if log_shatter else 0.0
    return rounded_up(math.sqrt(2 * (1 + math.log(n)) * log_shatter / (n * math.log(n))))


def _effective_rows(n: int, m: int | None) -> float:
    n = _checks.count("n", n, least=1)
    m = 2 * n if m is None else _checks.count("m", m, least=n + 1)
    return n * (m - n) / m
