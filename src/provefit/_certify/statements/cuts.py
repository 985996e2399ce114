"""Short numbers that divide values. They lie between values, so last digits do not move them."""

import math

import numpy as np

from provefit._base.arrays import Floats

_APART = 1e-7


def cuts_at(values: Floats, shares: Floats, slack: float = 0.0) -> list[float]:
    """Rising cuts with about these shares of `values` below them, give or take `slack`."""
    ordered = np.sort(values[np.abs(values) < 1e300])
    # Cutting before position i is possible where the value there is clearly above the one before.
    gaps = 1 + np.flatnonzero(np.diff(ordered) > _APART * (np.abs(ordered[1:]) + 1e-6))
    if not len(gaps):
        return []
    found: dict[int, float] = {}
    for share in shares:
        wanted = np.array([share - slack, share + slack]) * len(ordered)
        first, last = gaps[np.abs(gaps[:, None] - wanted).argmin(axis=0)]
        cut = _shortest_between(ordered[first - 1], ordered[last])
        found.setdefault(int(ordered.searchsorted(cut)), cut)
    return sorted(found.values())


def _shortest_between(low: float, high: float) -> float:
    low, high = float(low), float(high)
    # Slightly off centre, so that a tie between two short numbers does not hang on last digits.
    middle, clear = low + 0.4999 * (high - low), 1e-3 * (high - low)
    places = -math.ceil(math.log10(max(abs(low), abs(high))))
    while True:
        for fifths in (1, 2):
            cut = round(round(middle * fifths, places) / fifths, places + 1)
            if low + clear < cut < high - clear:
                return cut + 0.0
        places += 1
