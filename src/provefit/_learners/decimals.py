"""Limits that no row can meet exactly, so that a reader's decimals and a machine's floats agree."""

from decimal import Decimal

import numpy as np

from provefit._arrays import Floats
from provefit._rules.decision import all_short

_MOST_PLACES = 12
# A short number of this size has no digit left for a decimal place.
_NO_DECIMALS = 1e5


def places_of(values: Floats) -> int:
    """The decimal places that it takes to write the values, or a large number."""
    values = values[np.abs(values) < 2.0**53]
    fitting = (k for k in range(_MOST_PLACES) if (np.round(values, k) == values).all())
    return next(fitting, _MOST_PLACES)


def off_grid(limit: float, places: int, tenths: int = 5) -> float:
    """A little above `limit`, where no sum of numbers with so many decimal places can fall.

    Sums of whole numbers are exact as they are. Where the result would not be short, the grid is
    so fine that a row next to never falls on the limit.
    """
    if not places or abs(limit) >= _NO_DECIMALS:
        return limit
    moved = float(Decimal(f"{limit:.{places}f}") + Decimal(tenths).scaleb(-places - 1))
    return moved if all_short([moved]) else limit
