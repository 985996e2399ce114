"""Splits on a table's own cells, for searches that know only complete numbers.

A split is named by a column, a row and a side for missing cells. If the row's cell is a number it
is the threshold; if it is a level, that level is set against the rest; and if it is missing, so
are the missing cells. None of this needs design rows.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._rules.conditions import Condition
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, InputList, Levels, Missing
from provefit._selection.families.family import Searcher
from provefit._selection.sample import Rows

# Each level is a column of the matrix that is searched, so the lightest may have to be left out.
_LEVEL_CELLS, _LEAST_LEVELS = 8_000_000, 64


@runtime_checkable
class CellFamily(Protocol):
    """A family whose rules only compare single cells."""

    def on_cells(self, every_size: bool) -> Searcher: ...


class Anchored(NamedTuple):
    """A condition, and the position of the row that it is decoded from."""

    condition: Condition
    row: int


class Splits(Protocol):
    """A search splits `X` at a row's value in a column; this turns such splits into conditions."""

    X: Floats

    def exceeding(
        self, column: int, row: int, reaching: Ints, inputs: InputList, unseen: bool
    ) -> Anchored:
        """`X[:, column] > X[row, column]`, for rows `reaching` that it parts.

        `unseen` is the answer for a missing cell if they have none.
        """

    def features(self, inputs: InputList) -> Features: ...

    def whole_floor(self, floor: int, splits: int) -> int:
        """A floor for the whole class, from one for rules of so many splits of `X`."""

    @property
    def scope(self) -> str:
        """What the name of a class must add to say which splits it has."""


class FeatureSplits:
    """Thresholds on features that are never missing."""

    def __init__(self, features: Features, rows: Rows, scope: str) -> None:
        self._features, self._rows, self.scope = features, rows, scope
        self.X = features(rows.table)

    def exceeding(
        self, column: int, row: int, reaching: Ints, inputs: InputList, unseen: bool
    ) -> Anchored:
        condition = Condition(column, ">", float(self.X[row, column]))
        return Anchored(condition, int(self._rows.positions[row]))

    def features(self, inputs: InputList) -> Features:
        return self._features

    def whole_floor(self, floor: int, splits: int) -> int:
        return floor


class CellSplits:
    """Every split on cells parts the rows as some threshold on `X` does."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self._table = rows, rows.table
        levels = sorted(self._levels())
        most = max(_LEVEL_CELLS // max(len(rows.labels), 1), _LEAST_LEVELS)
        self._left_out = [-weight for weight, *_ in levels[most:]]
        made = list(self._columns([(j, code) for _, j, _, code in levels[:most]]))
        self._sources = [j for j, _ in made]
        self.X: Floats = np.array([values for _, values in made], dtype=float).T

    @property
    def scope(self) -> str:
        return ", where a split on a category singles out one level" * bool(self._table.levels)

    def exceeding(
        self, column: int, row: int, reaching: Ints, inputs: InputList, unseen: bool
    ) -> Anchored:
        j, above = self._sources[column], self.X[reaching, column] > self.X[row, column]
        cells = self._table.values[:, j]
        missing = np.isnan(cells[reaching])
        side = bool(above[missing][0]) if missing.any() else unseen
        if (above[~missing] != side).all():
            row = reaching[missing][0]
            condition = Condition(inputs.feature(Missing(j)), ">" if side else "<=", 0.0)
        elif j in self._table.levels:
            row = reaching[above & ~missing][0]
            level = Levels(j, (self._table.levels[j][int(cells[row])],))
            condition = Condition(inputs.feature(level), ">", 0.0, side)
        else:
            condition = Condition(inputs.feature(Cell(j)), ">", float(cells[row]), side)
        return Anchored(condition, int(self._rows.positions[row]))

    def features(self, inputs: InputList) -> Features:
        return Features(inputs.inputs)

    def whole_floor(self, floor: int, splits: int) -> int:
        # Treating a level as one of the rest changes the labels of its own rows alone.
        return max(floor - sum(self._left_out[:splits]), 0)

    def _levels(self) -> Iterator[tuple[int, int, str, int]]:
        """Minus the weight of each level's rows, with its column, its text and its code."""
        weights = self._rows.costs[self._rows.labels]
        for j, names in self._table.levels.items():
            present = ~np.isnan(cells := self._table.values[:, j])
            totals = np.bincount(cells[present].astype(np.int64), weights[present])
            levels = sorted((-int(totals[c]), j, names[c], c) for c in np.flatnonzero(totals))
            # With two levels or one, the commonest adds no way to part the rows.
            yield from levels[len(levels) <= 2 :]

    def _columns(self, levels: list[tuple[int, int]]) -> Iterator[tuple[int, Floats]]:
        for j, cells in enumerate(self._table.values.T):
            missing = np.isnan(cells)
            if j in self._table.levels:
                if missing.any() or not j:  # the matrix needs a column
                    yield j, 1.0 * missing
                # Missing cells lie between the level and the rest, so they can join either.
                codes = (code for column, code in levels if column == j)
                yield from ((j, 2.0 * (cells == code) + missing) for code in codes)
            elif missing.any():
                ranks = np.unique(cells[~missing]).searchsorted(cells)
                yield from ((j, np.where(missing, end, ranks)) for end in (-1.0, len(cells)))
            else:
                yield j, cells
