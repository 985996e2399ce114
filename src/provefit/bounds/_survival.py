"""Limits on the risk of an event by a horizon, from rows of which some were censored."""

import math

import numpy as np
from numpy.typing import ArrayLike

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit.bounds import _checks

# The odds of the risks that the tests are tuned for, rising.
_ODDS = 2.0 ** np.arange(-20, 9)
# The cumulative hazards between one of those risks and the next.
_BORDERS = np.log1p(_ODDS[:-1] * math.sqrt(2))
# A stake is at most these shares of the rows at risk, and of those expected at the horizon.
_OF_AT_RISK, _OF_EXPECTED = 0.8, 0.6
# Far above the rounding error of a sum of logarithms.
_SAFETY = 1e-10


def risk_limits(
    time: ArrayLike, event: ArrayLike, horizon: float, log_delta: float, followed: float = 0.5
) -> tuple[float, float]:
    """A lower and an upper confidence limit on the risk of the event by the horizon.

    They hold at any number of rows and with tied times, if censoring is independent of the time
    of the event. An event at the horizon counts, and a row censored at it is free of the event.

    Parameters
    ----------
    time : array-like
        Each row's time to the event, or to the end of its follow-up.
    event : array-like of bool
        Whether the row's follow-up ended with the event.
    horizon : float
    log_delta : float
        Log of the probability with which each of the two limits may fail.
    followed : float
        A guess, made without these rows, of the chance that censoring comes no sooner than the
        horizon. A poor guess widens the limits, and never makes them false.

    Returns
    -------
    lower, upper : float
        The upper limit is 1 if no row reached the horizon free of the event.

    Examples
    --------
    >>> time, event = [1] * 20 + [2] * 30 + [5] * 50, [True] * 20 + [False] * 80
    >>> [round(limit, 2) for limit in risk_limits(time, event, 5, log_delta=-3)]
    [0.11, 0.32]
    """
    cost = -_checks.log_probability("log_delta", log_delta)
    if not 0 < followed <= 1:
        raise InputError(f"followed must be above 0 and at most 1, not {followed!r}")
    at_risk, survivors = risk_sets(time, event, horizon)
    rows = np.size(time)
    if rows == 0 or not 0 < cost < math.inf:
        return 0.0, 1.0
    variances = _ODDS / (rows * math.sqrt(followed))
    stakes = np.sqrt(2 * cost / variances)
    lower = _lowest_hazard(at_risk, stakes, cost)

    stakes = np.minimum(stakes, _OF_EXPECTED * rows * followed / (1 + _ODDS))
    margins = cost / stakes + stakes * variances / 2
    upper = _highest_hazard(at_risk, survivors, stakes, margins, cost)
    return -math.expm1(-lower) * (1 - _SAFETY), min(-math.expm1(-upper) * (1 + _SAFETY), 1.0)


def kaplan_meier(time: ArrayLike, event: ArrayLike, horizon: float) -> float:
    """Kaplan and Meier's estimate of the risk of the event by the horizon.

    Parameters
    ----------
    time, event, horizon
        As for `risk_limits`.
    """
    at_risk, _ = risk_sets(time, event, horizon)
    return float(1 - np.prod(1 - 1 / at_risk))


def risk_sets(time: ArrayLike, event: ArrayLike, horizon: float) -> tuple[Floats, int]:
    """The rows at risk just before each event up to the horizon, and those that outlast it.

    Events at one time are taken one by one, and before any censoring at that time.
    """
    times, events = np.asarray(time, dtype=float), np.asarray(event, dtype=bool)
    if times.ndim != 1 or times.shape != events.shape or not (times >= 0).all():
        raise InputError("time must hold a number that is at least 0 for each entry of event")
    counted = events & (times <= _checks.non_negative("horizon", horizon))
    in_order = counted[np.lexsort((~counted, times))]
    survivors = np.count_nonzero(~counted & (times >= horizon))
    return (len(times) - np.flatnonzero(in_order)).astype(float), int(survivors)


# Each stake gives a valid limit on the cumulative hazard, and the best stake depends on the hazard.
# So each stretch of hazards is tested with the stake that suits it. Only the test of the stretch
# that holds the true hazard can fail, and delta is not shared.


def _lowest_hazard(at_risk: Floats, stakes: Floats, cost: float) -> float:
    ends = [*_BORDERS, math.inf]
    start = 0.0
    for stake, end in zip(stakes, ends, strict=True):
        limit = (np.log1p(stake / at_risk).sum() - cost) / stake
        if limit <= end:
            break
        start = end
    return float(max(limit, start))


def _highest_hazard(
    at_risk: Floats, survivors: int, stakes: Floats, margins: Floats, cost: float
) -> float:
    """`margins` say how far above the hazard each stake's limit is expected to lie."""
    if survivors == 0:
        return math.inf
    starts = [0.0, *(_BORDERS + margins[1:])]
    end = math.inf
    for stake, start in zip(stakes[::-1], starts[::-1], strict=True):
        losses = -np.log1p(-np.minimum(stake / at_risk, _OF_AT_RISK)).sum()
        limit = (cost + losses) / min(stake, _OF_AT_RISK * survivors)
        if limit >= start:
            break
        end = start
    return float(min(limit, end))
