"""Splits on a table's own cells, for searches that know only complete numbers.

A split is named by a column, a row and a side for missing cells. If the row's cell is a number it
is the threshold; if it is a level, that level is set against the rest; and if it is missing, so
are the missing cells. None of this needs design rows.
"""

from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.limits import require_memory
from provefit._fit.families.family import Searcher
from provefit._rules.conditions import Condition, Relation
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, InputList, Levels, Missing
from provefit._rules.rule import Rule
from provefit._tables.sample import Rows

# Each level is a column of the matrix that is searched, so the lightest may have to be left out.
_LEVEL_CELLS, _LEAST_LEVELS = 8_000_000, 64
_RELATIONS: tuple[Relation, Relation] = ("<=", ">")


@runtime_checkable
class CellFamily(Protocol):
    """A family whose rules only compare single cells."""

    def on_cells(self, every_size: bool) -> Searcher: ...


class Anchored(NamedTuple):
    """A condition, the position of the row that gives it, and whether its feature may be NaN."""

    condition: Condition
    row: int
    may_lack: bool = False


class Splits(Protocol):
    """A search splits `X` at a row's value in a column; this turns such splits into conditions."""

    @property
    def X(self) -> Floats: ...

    @property
    def scope(self) -> str:
        """What the name of a class must add to say which splits it has."""

    def condition(
        self, column: int, row: int, above: bool, reaching: Ints, inputs: InputList
    ) -> Anchored:
        """`X[:, column] > X[row, column]` or its opposite, for rows `reaching` that it parts.

        If they have no missing cell, one does not meet the condition.
        """

    def features(self, inputs: InputList) -> Features: ...

    def whole_floor(self, floor: int, splits: int) -> int:
        """A floor for the whole class, from one for rules of so many splits of `X`."""


def splits_of(rows: Rows, features: Features | None) -> Splits:
    """On these features, or else on cells."""
    return CellSplits(rows) if features is None else FeatureSplits(features, rows)


def splits_holding(rule: Rule, rows: Rows) -> Splits | None:
    """Splits that can express each test of a learned rule. Sets of levels are never searched."""
    features = rule.features
    if any(isinstance(item, Levels) and len(item.levels) > 1 for item in features.inputs):
        return None
    return splits_of(rows, features if _is_preprocessed(features) else None)


def _is_preprocessed(features: Features) -> bool:
    return bool(features.steps) or features.foreign


class FeatureSplits:
    """Thresholds on features that are never missing."""

    def __init__(self, features: Features, rows: Rows) -> None:
        self._features, self._rows = features, rows

    @cached_property
    def X(self) -> Floats:
        return self._features(self._rows.table)

    @property
    def scope(self) -> str:
        return " on the outputs of preprocess" if _is_preprocessed(self._features) else ""

    def condition(
        self, column: int, row: int, above: bool, reaching: Ints, inputs: InputList
    ) -> Anchored:
        condition = Condition(column, ">" if above else "<=", float(self.X[row, column]))
        return Anchored(condition, int(self._rows.positions[row]))

    def features(self, inputs: InputList) -> Features:
        return self._features

    def whole_floor(self, floor: int, splits: int) -> int:
        return floor


class _Level(NamedTuple):
    """In order, the levels whose rows weigh most come first."""

    minus_weight: int
    column: int
    text: str
    code: int


class CellSplits:
    """Every split on cells parts the rows as some threshold on `X` does."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self._table = rows, rows.table
        self._most_levels = max(_LEVEL_CELLS // max(len(rows.labels), 1), _LEAST_LEVELS)

    @property
    def X(self) -> Floats:
        return self._matrix[0]

    @property
    def scope(self) -> str:
        return " that test one category level at a time" if self._table.levels else ""

    def condition(
        self, column: int, row: int, above: bool, reaching: Ints, inputs: InputList
    ) -> Anchored:
        j, higher = self._matrix[1][column], self.X[reaching, column] > self.X[row, column]
        cells = self._table.values[:, j]
        missing, met = np.isnan(cells[reaching]), higher == above
        side, relation = bool(met[missing].any()), _RELATIONS[above]
        if only_gaps := bool((met[~missing] != side).all()):
            row = reaching[missing][0]
            condition = Condition(inputs.feature(Missing(j)), _RELATIONS[side], 0.0)
        elif j in self._table.levels:
            row = reaching[higher & ~missing][0]
            level = Levels(j, (self._table.levels[j][int(cells[row])],))
            condition = Condition(inputs.feature(level), relation, 0.0, side)
        else:
            condition = Condition(inputs.feature(Cell(j)), relation, float(cells[row]), side)
        return Anchored(condition, int(self._rows.positions[row]), not only_gaps)

    def features(self, inputs: InputList) -> Features:
        return Features(inputs.inputs)

    def whole_floor(self, floor: int, splits: int) -> int:
        # Treating a level as one of the rest changes the labels of its own rows alone.
        left_out = self._levels[self._most_levels :][:splits]
        return max(floor + sum(level.minus_weight for level in left_out), 0)

    @cached_property
    def _levels(self) -> list[_Level]:
        weights, found = self._rows.costs[self._rows.labels], []
        for j, texts in self._table.levels.items():
            present = ~np.isnan(cells := self._table.values[:, j])
            totals = np.bincount(cells[present].astype(np.int64), weights[present])
            codes = np.flatnonzero(totals).tolist()
            own = sorted(_Level(-int(totals[code]), j, texts[code], code) for code in codes)
            # With two levels or one, the heaviest adds no way to part the rows.
            found += own[len(own) <= 2 :]
        return sorted(found)

    @cached_property
    def _matrix(self) -> tuple[Floats, list[int]]:
        """`X`, and the table's column behind each of its own."""
        width = 2 * len(self._table.columns) + len(self._levels[: self._most_levels])
        require_memory(8 * len(self._table) * width, "a search of the table's cells")
        made = [(j, x) for j in range(len(self._table.columns)) for x in self._columns(j)]
        return np.array([x for _, x in made], dtype=float).T, [j for j, _ in made]

    def _columns(self, j: int) -> list[Floats]:
        missing = np.isnan(cells := self._table.values[:, j])
        if j in self._table.levels:
            # Missing cells lie between the level and the rest, so they can join either.
            codes = [level.code for level in self._levels[: self._most_levels] if level.column == j]
            levels = [2.0 * (cells == code) + missing for code in codes]
            return [1.0 * missing, *levels] if missing.any() or not levels else levels
        if not missing.any():
            return [cells]
        ranks = np.unique(cells[~missing]).searchsorted(cells)
        return [np.where(missing, end, ranks) for end in (-1.0, len(cells))]
