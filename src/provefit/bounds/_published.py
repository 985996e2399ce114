"""The formulas of Cannon, Ettinger, Hush and Scovel, and of Nowak's lecture, as published.

None is clipped at 1. An excess risk bounds the *expected* true error of an exact minimiser, less
the best true error in its class. It is not a confidence bound.
"""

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


def linear_excess_risk(n: int, d: int) -> float:
    """Formulas 2 and 3, for hyperplanes: ``4 * sqrt(((d + 1) * ln(n + 1) + ln(2)) / n)``.

    Parameters
    ----------
    n : int
        Rows.
    d : int
        Dimension, after any feature map.

    Returns
    -------
    float
        A bound on an expectation, not a confidence bound.
    """
    n, d = _rows(n), _checks.count("d", d)
    return rounded_up(4 * math.sqrt(((d + 1) * math.log(n + 1) + LN2) / n))


def tree_vc_dimension(d: int, splits: int) -> int:
    """Formula 7, the lecture's figure for the VC dimension of trees: ``(d + 1) * splits``.

    The lecture does not prove it, and it is false with no splits; `log_growth_trees` is proved.
    Formula 14 is this with ``leaves + 1`` splits, a slip for ``leaves - 1``.

    Parameters
    ----------
    d : int
        Columns.
    splits : int
        Splits, one fewer than leaves.

    Returns
    -------
    int
    """
    return (_checks.count("d", d) + 1) * _checks.count("splits", splits)


def tree_excess_risk(n: int, d: int, splits: int) -> float:
    """Formula 9, for trees of one size: ``4 * sqrt(((d + 1) * splits * ln(n) + ln(2)) / n)``.

    Parameters
    ----------
    n, d : int
        Rows and columns.
    splits : int
        Splits, one fewer than leaves.

    Returns
    -------
    float
        A bound on an expectation that rests on `tree_vc_dimension`; not a confidence bound.
    """
    n = _rows(n)
    return rounded_up(4 * math.sqrt((tree_vc_dimension(d, splits) * math.log(n) + LN2) / n))


def vc_penalty(n: int, vc_dimension: float) -> float:
    """Formula 11, the penalty added to training error: ``sqrt(32 * V * (ln(n) + 1) / n)``.

    Parameters
    ----------
    n : int
        Rows.
    vc_dimension : float
        VC dimension V of the class.

    Returns
    -------
    float
    """
    n, vc_dimension = _rows(n), _checks.non_negative("vc_dimension", vc_dimension)
    return rounded_up(math.sqrt(32 * vc_dimension * (math.log(n) + 1) / n))


def srm_excess_risk(n: int, vc_dimension: float) -> float:
    """Formula 13, for selection by `vc_penalty`: ``16 * sqrt((V * ln(n) + 4) / (2 * n))``.

    Parameters
    ----------
    n : int
        Rows.
    vc_dimension : float
        VC dimension V of the class that the selected rule is compared with.

    Returns
    -------
    float
        A bound on an expectation, not a confidence bound.
    """
    n, vc_dimension = _rows(n), _checks.non_negative("vc_dimension", vc_dimension)
    return rounded_up(16 * math.sqrt((vc_dimension * math.log(n) + 4) / (2 * n)))


def tree_penalty(n: int, d: int, leaves: int) -> float:
    """Formula 16: `vc_penalty` with ``V = (d + 1) * (leaves - 1)``.

    Parameters
    ----------
    n, d : int
        Rows and columns.
    leaves : int
        Leaves of the tree.

    Returns
    -------
    float
    """
    return vc_penalty(n, tree_vc_dimension(d, _leaves(leaves) - 1))


def srm_tree_excess_risk(n: int, d: int, leaves: int) -> float:
    """Formula 18: `srm_excess_risk` with ``V = (d + 1) * (leaves - 1)``.

    Parameters
    ----------
    n, d : int
        Rows and columns.
    leaves : int
        Leaves of the trees that the selected one is compared with.

    Returns
    -------
    float
        A bound on an expectation, not a confidence bound.
    """
    return srm_excess_risk(n, tree_vc_dimension(d, _leaves(leaves) - 1))


def dyadic_penalty(n: int, leaves: int) -> float:
    """Formula 19, for dyadic trees: ``sqrt(((3 * leaves - 1) * ln(2) + ln(n) / 2) / (2 * n))``.

    Parameters
    ----------
    n : int
        Rows.
    leaves : int
        Leaves of the tree.

    Returns
    -------
    float
    """
    n, bits = _rows(n), 3 * _leaves(leaves) - 1
    return rounded_up(math.sqrt((bits * LN2 + math.log(n) / 2) / (2 * n)))


def dyadic_excess_risk(n: int, leaves: int) -> float:
    """Formula 19 with the term that it omits: `dyadic_penalty` plus ``1 / sqrt(n)``.

    Parameters
    ----------
    n : int
        Rows.
    leaves : int
        Leaves of the trees that the selected one is compared with.

    Returns
    -------
    float
        A bound on an expectation, not a confidence bound.
    """
    return rounded_up(dyadic_penalty(n, leaves) + 1 / math.sqrt(n))


def _rows(n: int) -> int:
    return _checks.count("n", n, least=1)


def _leaves(leaves: int) -> int:
    return _checks.count("leaves", leaves, least=1)
