"""The two conditions of Theorem 11, checked numerically.

A sequence is subexponential exactly when its logarithm, over n, has no positive limit point.
"""

import math

import numpy as np
from matplotlib.figure import Figure

from provefit.lab import _style
from provefit.lab._classes import DataDependentClass, resolve
from provefit.lab._hypotheses import Hypotheses
from provefit.lab._result import Result, Row, Sheet, column

_ROWS = tuple(10**power for power in range(2, 13))
_TERMS = 1024
# A rate that tends to a positive limit has all but stopped falling by the last two values of n.
_STILL_FALLING = 0.99


def growth(family: str | DataDependentClass = "spheres", max_size: int = 4) -> Result:
    """Check that the shatter bounds grow slowly enough for consistency (Theorem 11).

    Each S(q, n) must be subexponential in n, and so must the sum over q of S(q, n)**(-1 / ln n).

    Parameters
    ----------
    family : {"spheres", "pairs", "fixed"} or DataDependentClass
    max_size : int, default 4
        The first condition is checked for the sizes from 1 to this.

    Returns
    -------
    Result
        With the tables "rates" and "conditions".
    """
    chosen = resolve(family)
    sizes = [size for size in chosen.sizes(max_size) if size]
    rates = [
        {"n": n}
        | {f"rate_{size}": chosen.log_shatter(2 * n, size) / n for size in sizes}
        | _series(chosen, n)
        for n in _ROWS
    ]
    each = all(_vanishes(column(rates, f"rate_{size}")) for size in sizes)
    converges = all(row["tail_ratio"] < _STILL_FALLING for row in rates)
    summed = converges and _vanishes(column(rates, "log_sum") / _ROWS)
    conditions = [
        {"condition": "each S(q, n) is subexponential", "holds": each},
        {"condition": "the sum over q of S(q, n)^(-1/ln n) is subexponential", "holds": summed},
    ]
    sheets = {
        "rates": Sheet(f"Growth of the shatter bounds of {chosen.name}", rates),
        "conditions": Sheet("The conditions of Theorem 11", conditions),
    }
    notes = (
        "rate_q is ln S(q, n) / n, which must fall to 0.",
        f"log_sum is the log of the sum's first {_TERMS:,} terms. tail_ratio is the sum of the "
        "last half of them over that of the quarter before; it is below 1 where the sum converges.",
        "This is numerical evidence, not a proof.",
    )
    return Result("growth", {"family": chosen.name, "max_size": sizes[-1]}, sheets, notes, _draw)


def _series(family: Hypotheses, n: int) -> Row:
    sizes = range(1, min(family.max_size or _TERMS, _TERMS) + 1)
    logs = np.array([-family.log_shatter(2 * n, size) / math.log(n) for size in sizes])
    ratio = 0.0
    if family.max_size is None:  # Cauchy's condensation test
        _, earlier, later = map(np.logaddexp.reduce, np.split(logs, [_TERMS // 4, _TERMS // 2]))
        ratio = math.exp(min(later - earlier, 700))
    return {"log_sum": float(np.logaddexp.reduce(logs)), "tail_ratio": ratio}


def _vanishes(rates: np.ndarray) -> bool:
    return bool(rates[-1] <= max(_STILL_FALLING * rates[-2], 0))


def _draw(result: Result) -> Figure:
    rows, largest = result["rates"], result.settings["max_size"]
    figure, (each, summed) = _style.panels(f"Theorem 11 for {result.settings['family']}", 2)
    for size in np.unique(np.linspace(1, largest, 6).round().astype(int)):
        each.plot(_ROWS, column(rows, f"rate_{size}"), "o-", markersize=4, label=f"q = {size}")
    each.set(xscale="log", yscale="log" if column(rows, f"rate_{largest}").all() else "linear")
    _style.label(each, "Each rate must fall to 0", "rows, n", r"$\ln S_{q,n}\ /\ n$")
    _style.legend(each)
    sums = np.exp(column(rows, "log_sum"))
    summed.plot(_ROWS, sums, "o-", markersize=4)
    summed.set(xscale="log", ylim=(0, 1.15 * sums.max() or 1))
    name = r"$\sum_q S_{q,n}^{-1/\ln n}$"
    _style.label(summed, "The sum must not grow exponentially", "rows, n", name)
    return figure
