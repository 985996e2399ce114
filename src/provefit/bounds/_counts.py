"""How many ways a class of two-class rules can label a set of points, as logarithms."""

import math
from typing import Literal

import numpy as np

from provefit.bounds import _checks
from provefit.bounds._logs import LN2, log_comb, log_combs, log_sum, rounded_up


def log_growth_sauer(points: int, vc_dimension: int, *, polynomial: bool = False) -> float:
    """Sauer's bound on the growth function, ``sum(C(points, i) for i <= vc_dimension)``.

    Parameters
    ----------
    points : int
        Sample plus ghost sample.
    vc_dimension : int
        VC dimension of the class.
    polynomial : bool, default False
        Give the paper's looser form, ``points**vc_dimension + 1`` (section 5.1.1).

    Returns
    -------
    float
        The log of the bound.
    """
    points = _checks.count("points", points, least=1)
    vc_dimension = _checks.count("vc_dimension", vc_dimension)
    if polynomial:
        return rounded_up(np.logaddexp(vc_dimension * math.log(points), 0.0))
    return _log_small_subsets(points, vc_dimension)


def log_growth_halfspaces(points: int, d: int) -> float:
    """Growth function of affine half-spaces, ``2 * sum(C(points - 1, i) for i <= d)``.

    Parameters
    ----------
    points : int
        Sample plus ghost sample.
    d : int
        Dimension, after any feature map.

    Returns
    -------
    float
        The log of the count, which points in general position attain.
    """
    points, d = _checks.count("points", points, least=1), _checks.count("d", d)
    return rounded_up(LN2 + _log_small_subsets(points - 1, d))


def log_growth_stumps(points: int, d: int) -> float:
    """Growth function of one split, ``2 + sum(min(2 * d, C(points, j)) for 0 < j < points)``.

    Parameters
    ----------
    points : int
        Sample plus ghost sample.
    d : int
        Columns.

    Returns
    -------
    float
        The log of an upper bound.
    """
    points, d = _checks.count("points", points, least=1), _checks.count("d", d)
    total = 2 + 2 * d * (points - 1)
    for size in range(1, points // 2 + 1):
        shortfall = 2 * d - math.comb(points, size)
        if shortfall <= 0:
            break
        total -= shortfall if 2 * size == points else 2 * shortfall
    return rounded_up(math.log(total))


def log_growth_trees(points: int, d: int, leaves: int) -> float:
    """Growth function of axis-parallel trees with at most so many leaves.

    The bound is ``2 + sum(Catalan(s) * (2 * d)**s * C(points - 1, s) for 0 < s < leaves)``.

    Parameters
    ----------
    points : int
        Sample plus ghost sample.
    d : int
        Columns.
    leaves : int
        The most leaves.

    Returns
    -------
    float
        The log of an upper bound.
    """
    points, d = _checks.count("points", points, least=1), _checks.count("d", d)
    leaves = _checks.count("leaves", leaves, least=1)
    s = np.arange(1.0, min(leaves, points) if d else 1)
    # Catalan(s) / Catalan(s - 1) = (4s - 2) / (s + 1)
    terms = np.cumsum(np.log((4 * s - 2) / (s + 1) * 2 * d * (points - s) / s))
    return rounded_up(log_sum(np.r_[LN2, terms]), operations=len(s) + 8)


def log_shatter_pairs(points: int, sharp: bool = False) -> float:
    """Shatter coefficient of hyperplanes whose normal is the difference of two sample points.

    Parameters
    ----------
    points : int
        Sample plus ghost sample: N, which is 2n in the paper.
    sharp : bool, default False
        Give ``N * (N - 1)**2 + 2`` in place of the paper's ``N**3 - N``.

    Returns
    -------
    float
        The log of an upper bound.
    """
    points = _checks.count("points", points, least=1)
    total = points * (points - 1) ** 2 + 2 if sharp else max(points**3 - points, 2)
    return rounded_up(math.log(total))


def log_shatter_spheres(
    points: int,
    q: int,
    *,
    radii: Literal["own", "shared", "given"] = "own",
    centers: Literal["search", "fixed"] = "search",
    sharp: bool = False,
) -> float:
    """Shatter coefficient of unions of exactly q closed balls, on N points.

    ====== ========================= ========================= ===========
    radii  searched centres          sharp                     fixed
    ====== ========================= ========================= ===========
    own    ``N**(2*q)``              ``C(N, q) * N**q``        ``(N+1)**q``
    shared ``C(N, q) * (N - q + 1)`` ``C(N, q) * (N - q + 1)`` ``N + 1``
    given  ``N**q``                  ``C(N, q)``               ``1``
    ====== ========================= ========================= ===========

    For at most q balls, add the counts for 0 to q. With q > N, the counts that hold ``C(N, q)``
    give way to ``2**N``, which bounds any class.

    Parameters
    ----------
    points : int
        Sample plus ghost sample: N, which is 2n in the paper.
    q : int
        Balls. With none there is one rule.
    radii : {"own", "shared", "given"}, default "own"
        A fitted radius each, one fitted radius, or one radius given in advance.
    centers : {"search", "fixed"}, default "search"
        Fixed centres must be chosen without seeing the sample. The paper's smaller counts, for
        centres at fixed positions of the sample, do not give a valid bound.
    sharp : bool, default False
        Count sets of centres where the paper counts sequences.

    Returns
    -------
    float
        The log of an upper bound.
    """
    points, q = _checks.count("points", points, least=1), _checks.count("q", q)
    _checks.choice("radii", radii, ("own", "shared", "given"))
    _checks.choice("centers", centers, ("search", "fixed"))
    if q == 0:
        return 0.0
    fitted = {"own": q, "shared": 1, "given": 0}[radii]
    if centers == "fixed":
        return rounded_up(fitted * math.log(points + 1))
    if not sharp and radii != "shared":
        return rounded_up((q + fitted) * math.log(points))
    if q > points:
        return rounded_up(points * LN2)
    borders = points - q + 1 if radii == "shared" else points
    return rounded_up(log_comb(points, q) + fitted * math.log(borders))


def _log_small_subsets(n: int, largest: int) -> float:
    if largest >= n:
        return rounded_up(n * LN2)
    return rounded_up(log_sum(log_combs(n, largest)), operations=largest + 8)
