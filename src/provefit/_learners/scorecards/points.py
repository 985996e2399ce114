"""From log odds to small whole points, and the total from which the label changes."""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._learners.rounding import coarse

# The most points between the lowest and the highest range of a column.
MOST_POINTS = 15
# In nats: what each further point of the weightiest column must gain.
_POINT_PRICE = 0.1
_SPANS = np.arange(1, MOST_POINTS - 0.1, 0.25)
# Where a column's values are rounded up, in units. Each leaves 0 as 0.
_OFFSETS = np.array([0.0, -0.2, 0.2, -0.4, 0.4])


def whole_points(
    odds: list[Floats], curvatures: list[Floats], scale: float = 1.0
) -> tuple[list[Ints], float]:
    """The points of each column, and the log odds that one point stands for.

    Both lists have an array of scores by ranges for each column. In `odds` one range is 0, and
    `curvatures` say how fast the loss grows when a range's value is changed. Rounding keeps the
    order of the ranges. `scale` multiplies the price of large points.
    """
    odds = [coarse(each, 1.0) for each in odds]
    if len(odds[0]) > 1:  # only differences between classes count, so most can have no points
        odds = [each - np.sort(each, axis=0)[(len(each) - 1) // 2] for each in odds]
    units = (max(float(np.ptp(each, axis=1).max()) for each in odds) + 1e-9) / _SPANS
    choices, losses = [], scale * _POINT_PRICE * np.ceil(_SPANS)
    for values, weights in zip(odds, curvatures, strict=True):
        # The axes are units, offsets, scores and ranges.
        exact = values / units[:, None, None, None]
        points = np.rint(exact + _OFFSETS[:, None, None] + 1e-6)
        gaps = points - exact
        shifts = (weights * gaps).sum(axis=3) ** 2 / (weights.sum(axis=1) + 1e-9)
        lost = ((weights * gaps**2).sum(axis=3) - shifts).sum(axis=2) * units[:, None] ** 2 / 2
        choices.append(points[np.arange(len(units)), coarse(lost, scale).argmin(axis=1)])
        losses += lost.min(axis=1)
    best = int(coarse(losses, scale).argmin())
    found = [each[best].astype(np.int64) for each in choices]
    divisor = int(np.gcd.reduce(np.concatenate(found, axis=None))) or 1
    return [each // divisor for each in found], float(units[best]) * divisor


def cut_off(totals: Ints, targets: Floats, weights: Floats) -> int:
    """What to add to the totals so that the fewest rows are wrong; both classes stay possible.

    The second class is predicted where the sum is above 0.
    """
    lowest = int(totals.min())
    excess = np.bincount(totals - lowest, weights * (2 * targets[:, 1] - 1), 2)
    errors = coarse(np.cumsum(excess, dtype=float)[:-1])
    best = np.flatnonzero(errors == errors.min())
    return -lowest - int(best[len(best) // 2])
