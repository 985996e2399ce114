"""Round numbers: for people to read, and so that the last digits of a sum decide nothing."""

from decimal import Decimal
from itertools import pairwise

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._rules.decision import all_short

_MAX_DIGITS = 17


def round_between(low: float, high: float) -> float:
    """The roundest number above `low` and at most `high`; of several, the nearest to the middle."""
    if low < 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    exponent = int(f"{max(abs(low), abs(high)):e}".partition("e")[2])
    for place in range(exponent, exponent - _MAX_DIGITS, -1):
        for multiple in (10, 5):
            if unit := float(f"{multiple}e{place - 1}"):
                nearest = round(middle / unit)
                for count in (nearest, nearest + 1):
                    if low < (number := float(f"{count * multiple}e{place - 1}")) <= high:
                        return number
    return high


def cuts(ascending: Floats, levels: Floats) -> list[float]:
    """Round numbers `c`, each between two neighbouring quantiles, for tests `value >= c`.

    No two of them part the values alike, and each leaves some on both sides.
    """
    places = np.rint(levels * (len(ascending) - 1)).astype(np.int64)
    marks = np.unique(ascending[places]).tolist()
    return [round_between(low, high) for low, high in pairwise(marks)]


def digits_of(number: float) -> float:
    """Its significant digits, of which a final 5 counts as half."""
    digits = f"{abs(number):.14e}".partition("e")[0].replace(".", "").rstrip("0")
    return max(len(digits) - digits.endswith("5") / 2, 1.0)


def significant(values: Floats, digits: int) -> Floats:
    """The values as they are written with so many significant digits."""
    written = [float(f"{value:.{digits}g}") for value in values.ravel().tolist()]
    return np.reshape(written, values.shape)


def coarse(values: Floats, scale: float | None = None, digits: int = 7) -> Floats:
    """The values without the digits that depend on the order of a sum, so that ties are ties.

    `scale` is their usual size, by default that of the largest.
    """
    scale = scale or float(np.abs(values).max(initial=0.0)) or 1.0
    # A power of two, since it must not itself depend on last digits.
    unit = 2.0 ** max(round(np.log2(scale * 10.0**-digits)), -1000)
    return np.rint(values / unit) * unit


def best_first(values: Floats) -> Ints:
    """The places of the values from the highest down; near ties go by place."""
    return np.argsort(-coarse(values), kind="stable")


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
