"""The formulas of Nowak's lecture, by their numbers there. None is clipped at 1.

An excess risk bounds the *expected* true error of an exact minimiser, less the best true error
in its class. It is not a confidence bound.
"""

import math

from provefit.bounds import _checks
from provefit.bounds._logs import LN2, rounded_up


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
