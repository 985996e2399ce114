"""Made-up rows near the design rows, labelled by the committee.

A small model learns far more from many such rows than from the few real ones. They are made of
design rows alone: a teacher never sees a scored row, not even its features.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import SoftRows, squared_distances
from provefit._learners.rounding import coarse
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.committee import Committee
from provefit._learners.teachers.linear import View
from provefit._rules.decision import Decision
from provefit._rules.features import Features
from provefit._rules.rule import Rule
from provefit._tables.table import Table

# The space around a design row takes more rows to fill when it has more dimensions.
_ROWS_PER_DIMENSION, _LEAST_DIMENSIONS = 3, 8
_MAX_CELLS, _SPARE_ROWS = 3_000_000, 200
_FIRST_BATCH, _ROWS_PER_BATCH = 400, 8000
_NEIGHBOURS = 8
_MAX_DISTANCES, _DISTANCES_PER_BATCH = 4_000_000, 500_000
_LEAST_POOL = 1000
# A row moves up to half way to a neighbour, and each column by this much of their gap besides.
_SCATTER = 0.5
_PROBABILITY_UNIT = 2.0**-12


class SyntheticRows(NamedTuple):
    """The same rows as a table's cells and as starting features, with the teacher's opinion."""

    cells: Table
    X: Floats
    probabilities: Floats

    def said(self, rule: Rule, sample: DesignSample) -> Decision:
        """What a rule that was learned from `sample` decides."""
        features, start = rule.features, sample.features
        if features.inputs == start.inputs:
            X = Features(start.inputs, features.steps[len(start.steps) :]).transform(self.X)
        else:
            X = features(self.cells)
        return rule.hypothesis.decide(X, features)

    @property
    def lessons(self) -> SoftRows:
        return SoftRows(self.X, sharpened(self.probabilities))


def sharpened(probabilities: Floats, power: int = 2) -> Floats:
    """A power moves a student's effort from exact probabilities to the border between classes."""
    raised = np.prod([probabilities] * power, axis=0)
    return raised / raised.sum(axis=1, keepdims=True)


class RowMaker:
    """Every cell it makes occurs in the design rows, so flags stay flags and counts stay whole.

    `odds` multiplies each class's probability, which moves the border that is taught.
    """

    def __init__(
        self, committee: Committee, odds: Floats | float, rng: np.random.Generator, budget: Budget
    ) -> None:
        self._committee, self._odds, self._rng = committee, odds, rng
        self._sample = sample = committee.sample
        self._chances = sample.weights / sample.weights.sum()
        cells = sample.cells.values
        varying = np.fmax.reduce(cells, axis=0) > np.fmin.reduce(cells, axis=0)
        self._numbers = np.setdiff1d(np.flatnonzero(varying), list(sample.cells.levels))
        numbers = cells[:, self._numbers]
        ascending = np.sort(numbers, axis=0)
        middles = ascending[(~np.isnan(numbers)).sum(axis=0) // 2, np.arange(numbers.shape[1])]
        numbers = np.where(np.isnan(numbers), middles, numbers)
        columns = np.arange(numbers.shape[1])
        self._Z = View.learn(numbers, columns, tame=True)(numbers) if len(columns) else numbers
        self._ascending = np.sort(numbers, axis=0)
        ascending = np.sort(self._Z, axis=0)
        self._borders = np.ascontiguousarray((ascending[1:] + ascending[:-1]).T / 2)
        count = min(len(sample), max(_MAX_DISTANCES // len(sample), _LEAST_POOL))
        pool = rng.choice(len(sample), count, replace=False, p=self._chances)
        self._neighbours = _neighbours(committee.space(sample.X), pool, budget)
        # Neighbours among fewer rows are farther away.
        self._reach = math.sqrt(count / len(sample))

    def rows(self, most: int, budget: Budget) -> SyntheticRows:
        """As many rows as are of use, up to `most`, or fewer if the budget runs out."""
        sample, dimensions = self._sample, max(len(self._committee.space), _LEAST_DIMENSIONS)
        width = max(sample.X.shape[1], sample.n_classes)
        useful = _ROWS_PER_DIMENSION * dimensions * len(sample)
        wanted = min(most, useful, _MAX_CELLS // width + _SPARE_ROWS)
        batches: list[SyntheticRows] = []
        while (made := sum(len(batch.X) for batch in batches)) < wanted:
            # A small batch keeps the students quick when the budget is already spent.
            count = min(wanted - made, _ROWS_PER_BATCH if budget.spend() else _FIRST_BATCH)
            batches.append(self._batch(count))
            if not budget.spend(1e6 + count * (200 * width + 15 * min(len(sample), 600))):
                break
        cells, X, probabilities = zip(*batches, strict=True)
        table = replace(cells[0], values=np.vstack([part.values for part in cells]))
        return SyntheticRows(table, np.vstack(X), np.vstack(probabilities))

    def taught(self, probabilities: Floats) -> Floats:
        """With the odds applied, and without the digits that differ between processors."""
        moved = probabilities * self._odds
        units = np.rint(moved / moved.sum(axis=1, keepdims=True) / _PROBABILITY_UNIT) + 1e-3
        return units / units.sum(axis=1, keepdims=True)

    def _batch(self, count: int) -> SyntheticRows:
        cells = replace(self._sample.cells, values=self._cells(count))
        X = self._sample.features_of(cells)
        return SyntheticRows(cells, X, self.taught(self._committee.probabilities(X)))

    def _cells(self, count: int) -> Floats:
        rng, Z, cells = self._rng, self._Z, self._sample.cells.values
        rows = rng.choice(len(Z), count, p=self._chances)
        others = self._neighbours[rows, rng.integers(self._neighbours.shape[1], size=count)]
        steps = rng.random((count, 1)) / 2 + _SCATTER * rng.standard_normal((count, cells.shape[1]))
        steps *= self._reach
        # A level, or the lack of a value, comes whole from the nearer of the two rows.
        made = np.where(steps > 0.5, cells[others], cells[rows])
        moved = Z[rows] + steps[:, self._numbers] * (Z[others] - Z[rows])
        for j, column in enumerate(self._numbers):
            nearest = self._ascending[self._borders[j].searchsorted(moved[:, j]), j]
            made[:, column] = np.where(np.isnan(made[:, column]), np.nan, nearest)
        return made


def _neighbours(Z: Floats, pool: Ints, budget: Budget) -> Ints:
    """For each row, the nearest rows of the pool; the row itself may be one of them."""
    count, step = min(_NEIGHBOURS + 1, len(pool)), max(_DISTANCES_PER_BATCH // len(pool), 1)
    nearest = []
    for start in range(0, len(Z), step):
        squares = coarse(squared_distances(Z[start : start + step], Z[pool]), Z.shape[1])
        nearest.append(np.sort(squares.argpartition(count - 1, axis=1)[:, :count], axis=1))
        budget.spend(squares.size * (8 + Z.shape[1] / 20))
    return pool[np.vstack(nearest)]
