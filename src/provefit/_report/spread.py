"""How far a point lies from the average row, which decides the columns worth showing."""

import numpy as np

from provefit._base.arrays import Floats, Ints


class Spread:
    """The mean and the standard deviation of each column."""

    def __init__(self, values: Floats) -> None:
        sizes = np.abs(values).max(axis=0)
        units = np.where(sizes > 0, sizes, 1.0)  # keep sums and squares in range
        shrunk = values / units
        self.means: Floats = units * shrunk.mean(axis=0)
        self.deviations: Floats = units * shrunk.std(axis=0)

    def most_unusual(self, point: Floats, most: int) -> Ints:
        """The columns in which `point` is furthest from the mean, furthest first."""
        scales = np.where(self.deviations > 0, self.deviations, np.inf)
        return np.argsort(-np.abs(point - self.means) / scales, kind="stable")[:most]
