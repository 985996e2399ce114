"""Evidence that an error rate is above a bound, which may be looked at after every batch.

For a rate q above the bound p, the likelihood ratio of q to p from any start on is a
supermartingale while no row's chance of error exceeds p. So is a mixture over rates and starts,
and by Ville's inequality it ever reaches 1/delta with a chance of at most delta.
"""

import numpy as np

from provefit._base.arrays import Floats, Ints

# The rates that are looked for, as multiples of the bound's odds.
_ODDS_RATIOS = np.array([1.2, 1.6, 2.2, 3.5, 8.0])
# A large rise shows within a few rows whatever its weight, so the middle ones get more.
_WEIGHTS = np.array([0.15, 0.25, 0.4, 0.15, 0.05])
# The weight of all starts after row t is (1 + t / _EARLY_ROWS) ** -0.5. Its long tail keeps a
# late change about as easy to see as an early one.
_EARLY_ROWS = 500


def log_evidence(errors: Ints, rows: Ints, bound: float) -> Floats:
    """The log of the mixture after each batch. Batches lie along the last axis.

    A change may start with any batch. Only counts enter, so a batch's order does not matter.
    """
    if bound >= 1:
        return np.zeros(rows.shape)
    # The log likelihood ratio of all rows so far, for each rate along a new first axis.
    ratios = _ODDS_RATIOS.reshape(-1, *[1] * rows.ndim)
    gained = errors * np.log(ratios) - rows * np.log1p(bound * (ratios - 1))
    so_far, seen = gained.cumsum(axis=-1), rows.cumsum(axis=-1)
    waiting = _later_starts(seen)
    with np.errstate(divide="ignore"):  # a batch without rows starts nothing
        starts = np.log(_later_starts(seen - rows) - waiting)
    started = so_far + np.logaddexp.accumulate(starts - (so_far - gained), axis=-1)
    mixed = np.logaddexp.reduce(started + np.log(_WEIGHTS).reshape(ratios.shape), axis=0)
    return np.logaddexp(mixed, np.log(waiting))


def _later_starts(seen: Ints) -> Floats:
    return (1 + seen / _EARLY_ROWS) ** -0.5
