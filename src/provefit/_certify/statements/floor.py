"""From the fewest errors that a search proved, to what no member of its class can reach."""

import math

from provefit._base.record import Chance, Count, Record
from provefit._certify.price import Price
from provefit._certify.statements import Limits


class Floor(Record, frozen=True):
    """With probability 1 - delta, no rule `among` a class has a true error below `bound`.

    Attributes
    ----------
    bound, delta : float
    among : str
        The class, in words.
    errors, rows : int
        A search proved that every member makes at least `errors` errors on `rows` rows.
    anchors : int
        The number of those rows that a member may be built from.
    share : float
        This class's part of delta, where it was one of several that might have been named.
    """

    bound: Chance
    delta: Chance
    among: str
    errors: Count
    rows: Count
    anchors: Count = 0
    share: Chance = 1.0


def floor_of(
    among: str, errors: int, rows: int, delta: float, share: float = 1.0, anchors: int = 0
) -> Floor | None:
    """None where it would say nothing.

    A failure needs the best member to make unusually many errors. That member is fixed, so the
    class's size costs nothing. Where members are built from `anchors` of the rows, there is a
    best member for each such set, and those rows may all be among its errors.
    """
    if errors <= anchors:
        return None
    price = Price({"class": -math.log(share)}, {"anchors": math.log(math.comb(rows, anchors))})
    bound = Limits(price, delta, rows).lower(errors - anchors, rows - anchors)
    return Floor(bound, delta, among, errors, rows, anchors, share)
