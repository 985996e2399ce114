"""Made-up rows near the design rows, labelled by the committee.

A small model learns far more from many such rows than from the few real ones. They are made of
design rows alone: a teacher never sees a scored row, not even its features.
"""

import math

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._learners.committee import Committee
from provefit._learners.models import SoftRows, squared_distances
from provefit._learners.sample import DesignSample
from provefit._learners.views import View
from provefit._search.budget import Budget

# The space around a design row takes more rows to fill when it has more dimensions.
_ROWS_PER_DIMENSION, _LEAST_DIMENSIONS = 3, 8
_MAX_ROWS = 80_000
_MAX_CELLS, _SPARE_ROWS = 3_000_000, 200
_FIRST_BATCH, _ROWS_PER_BATCH = 400, 4000
_NEIGHBOURS = 8
_MAX_DISTANCES, _DISTANCES_PER_BATCH = 20_000_000, 2_000_000
# A row moves up to half way to a neighbour, and each column by this much of their gap besides.
_SCATTER = 0.5
_VALIDATION_PART = 5


def synthetic_rows(
    committee: Committee, rng: np.random.Generator, budget: Budget, odds: Floats | float = 1.0
) -> tuple[SoftRows, SoftRows]:
    """Rows to learn from, and others on which to compare what was learned.

    `odds` multiplies each class's probability, which moves the border that is taught.
    """
    sample = committee.sample
    width = max(sample.X.shape[1], sample.n_classes)
    wanted = _ROWS_PER_DIMENSION * max(len(committee.space), _LEAST_DIMENSIONS) * len(sample)
    wanted = min(wanted, _MAX_ROWS, _MAX_CELLS // width + _SPARE_ROWS)
    maker = _RowMaker(sample, committee.view, committee.space, rng, budget)
    rows: list[Floats] = []
    probabilities = []
    while (made := sum(map(len, rows))) < wanted:
        # A small first batch keeps the students quick when the budget is already spent.
        rows.append(maker.make(min(wanted - made, _ROWS_PER_BATCH if made else _FIRST_BATCH)))
        probabilities.append(committee.probabilities(rows[-1]))
        if not budget.spend(1e6 + len(rows[-1]) * (200 * width + 15 * min(len(sample), 600))):
            break
    X, targets = np.vstack(rows), np.vstack(probabilities) * odds
    targets /= targets.sum(axis=1, keepdims=True)
    cut = len(X) // _VALIDATION_PART
    # Squaring moves a student's effort from the exact probabilities to the border between classes.
    sharp = targets[cut:] ** 2
    return SoftRows(X[cut:], sharp / sharp.sum(axis=1, keepdims=True)), SoftRows(
        X[:cut], targets[:cut]
    )


class _RowMaker:
    """Every value it makes occurs in the sample, so flags stay flags and counts stay whole."""

    def __init__(
        self,
        sample: DesignSample,
        view: View,
        space: View,
        rng: np.random.Generator,
        budget: Budget,
    ) -> None:
        self._sample, self._columns, self._rng = sample, view.columns, rng
        self._chances = sample.weights / sample.weights.sum()
        self._Z = view(sample.X)
        self._ascending = np.sort(sample.X[:, view.columns], axis=0)
        ascending = np.sort(self._Z, axis=0)
        self._middles = np.ascontiguousarray((ascending[1:] + ascending[:-1]).T / 2)
        count = min(len(sample), _MAX_DISTANCES // len(sample))
        pool = rng.choice(len(sample), count, replace=False, p=self._chances)
        self._neighbours = _neighbours(space(sample.X), pool, budget)
        # Neighbours among fewer rows are farther away.
        self._reach = math.sqrt(count / len(sample))

    def make(self, count: int) -> Floats:
        rng, Z = self._rng, self._Z
        rows = rng.choice(len(Z), count, p=self._chances)
        others = self._neighbours[rows, rng.integers(self._neighbours.shape[1], size=count)]
        steps = rng.random((count, 1)) / 2 + _SCATTER * rng.standard_normal((count, Z.shape[1]))
        moved = Z[rows] + self._reach * steps * (Z[others] - Z[rows])
        nearest = [
            middles.searchsorted(z) for middles, z in zip(self._middles, moved.T, strict=True)
        ]
        X = self._sample.X[rows]
        X[:, self._columns] = np.take_along_axis(self._ascending, np.array(nearest).T, axis=0)
        return X


def _neighbours(Z: Floats, pool: Ints, budget: Budget) -> Ints:
    """For each row, the nearest rows of the pool; the row itself may be one of them."""
    count, step = min(_NEIGHBOURS + 1, len(pool)), max(_DISTANCES_PER_BATCH // len(pool), 1)
    nearest = []
    for start in range(0, len(Z), step):
        squares = squared_distances(Z[start : start + step], Z[pool])
        nearest.append(np.sort(squares.argpartition(count - 1, axis=1)[:, :count], axis=1))
        budget.spend(squares.size * (8 + Z.shape[1] / 20))
    return pool[np.vstack(nearest)]
