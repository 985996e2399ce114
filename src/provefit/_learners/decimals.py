"""Limits that no row can meet exactly, so that a reader's decimals and a machine's floats agree."""

from decimal import Decimal

import numpy as np

from provefit._base.arrays import Floats
from provefit._rules.decision import all_short

_MOST_PLACES = 12


def places_of(values: Floats) -> int:
    """The decimal places that it takes to write the values, or a large number."""
    values = values[np.abs(values) < 2.0**53]
    fitting = (k for k in range(_MOST_PLACES) if (np.round(values, k) == values).all())
    return next(fitting, _MOST_PLACES)


def off_grid(limit: float, places: int, tenths: int = 5) -> float:
    """A little above `limit`, where no sum of numbers with so many decimal places can fall.

    Sums of whole numbers are exact as they are, and those of unrounded numbers meet no short limit.
    Where the result would not be short, it avoids the sums with fewer places, which are the many.
    """
    for kept in range(places if places < _MOST_PLACES else 0, 0, -1):
        moved = float(Decimal(f"{limit:.{kept}f}") + Decimal(tenths).scaleb(-kept - 1))
        if all_short([moved]):
            return moved
    return limit
