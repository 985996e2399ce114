"""Design rows in the form that every learner works on, and the inputs that they single out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from provefit._base.arrays import Floats, Ints
from provefit._base.limits import FEWEST_ROWS
from provefit._learners.design import Design, LearnerSettings
from provefit._rules.features import Features
from provefit._rules.inputs import MAX_LEVELS, Input, Level, learn_inputs
from provefit._rules.rule import Rule
from provefit._tables.labels import by_first_appearance
from provefit._tables.table import Column, Table

N_FOLDS = 5
_MAX_ROWS = 50_000
_MAX_CELLS = 20_000_000
_MAX_SCORES = 4_000_000
# Leaving a group out solves a system with an equation for each of its rows and classes.
_MAX_GROUP_SCORES = 256
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class DesignSample:
    """`X` holds the starting features, and `y` indexes `classes`, the classes that occur.

    `weights` average 1 and include `class_weights`. `units` number the groups, or else the rows.
    """

    table: Table
    features: Features
    preprocessed: bool
    encoded: Floats
    positions: Ints
    X: Floats
    y: Ints
    classes: Ints
    n_declared_classes: int
    class_weights: Floats
    weights: Floats
    units: Ints

    @classmethod
    def of(cls, design: Design, settings: LearnerSettings) -> "DesignSample":
        features, sparse = settings.features(design), design.table.sparse is not None
        preprocessed = sparse or features != Features(learn_inputs(design.table))
        if not preprocessed:
            features = with_telling_levels(features, design)
        rows, units = _affordable_rows(design, features, settings.n_classes)
        table = design.table.take(rows)
        encoded = features.encode(table)
        classes, y = np.unique(design.labels[rows], return_inverse=True)
        class_weights = _class_weights(design.labels, classes, settings)
        # The bound covers a random row of a new group, so every group counts the same.
        weights = class_weights[y] / np.bincount(units)[units]
        if design.weights is not None:
            weights = weights * design.weights[rows]
        return cls(
            table=table,
            features=features,
            preprocessed=preprocessed,
            encoded=encoded,
            positions=design.positions[rows],
            X=features.transform(encoded),
            y=y,
            classes=classes,
            n_declared_classes=settings.n_classes,
            class_weights=class_weights,
            weights=weights / weights.mean(),
            units=units,
        )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def cells(self) -> Table:
        """The rows as cards read them: the table's own cells, or the outputs of `preprocess`."""
        if self.preprocessed:
            return Table(tuple(map(Column, self.features.names(self.table.columns))), self.X)
        return _with_own_levels(self.table)

    @property
    def sources(self) -> Ints:
        """For each feature, the column of `cells` that it comes from."""
        if self.preprocessed:
            return np.arange(self.X.shape[1])
        inputs: Any = self.features.inputs
        return np.array([item.column for item in inputs])

    @property
    def fewest_rows(self) -> int:
        """How many design rows must lie on each side of a cut, and meet a condition."""
        return min(max(len(self) // 25, 2), FEWEST_ROWS)

    def common_levels(self, column: int) -> Ints:
        """The codes in `cells` of the levels that have enough rows to be named in a rule."""
        codes = self.cells.values[:, column]
        return np.flatnonzero(np.bincount(codes[~np.isnan(codes)].astype(int)) >= FEWEST_ROWS)

    def features_of(self, cells: Table) -> Floats:
        """`X` for other rows of the form of `cells`."""
        return cells.values if self.preprocessed else self.features(cells)

    @cached_property
    def targets(self) -> Floats:
        return np.eye(self.n_classes)[self.y]

    @cached_property
    def class_shares(self) -> Floats:
        """Each class's part of the weight."""
        return np.bincount(self.y, self.weights) / len(self)

    @cached_property
    def folds(self) -> Ints:
        """A fold for each row. Units stay whole, and classes are spread evenly."""
        first_rows = np.unique(self.units, return_index=True)[1]
        turns = np.argsort(np.argsort(self.y[first_rows], kind="stable"))
        return turns[self.units] % N_FOLDS

    def losses(self, probabilities: Floats) -> Floats:
        """Each row's weighted Brier loss: a stand-in for its error that varies much less."""
        gaps = probabilities - self.targets
        return self.weights * np.einsum("ik,ik->i", gaps, gaps) / 2

    def error(self, probabilities: Floats) -> float:
        return float(self.weights @ (probabilities.argmax(axis=1) != self.y)) / len(self)


def row_limit(table: Table, features: Features, n_classes: int) -> int:
    """The most rows that are learned from, which bounds time and memory."""
    n_columns = len(table.columns if table.sparse is None else features.inputs)
    return min(_MAX_ROWS, _MAX_CELLS // n_columns, _MAX_SCORES // n_classes)


def _with_own_levels(table: Table) -> Table:
    """Only the levels that occur, in the order of their text: codes depend on scored rows."""
    values, levels = table.values.copy(), {}
    for j, names in table.levels.items():
        present = ~np.isnan(values[:, j])
        codes, places = np.unique(values[present, j].astype(int), return_inverse=True)
        order = sorted(range(len(codes)), key=[names[code] for code in codes].__getitem__)
        values[present, j] = np.argsort(order)[places]
        levels[j] = tuple(names[code] for code in codes[order])
    return Table(table.columns, values, levels, table.named)


def _affordable_rows(design: Design, features: Features, n_classes: int) -> tuple[Ints, Ints]:
    """The rows to learn from, and their units."""
    rows = units = np.arange(len(design.labels))
    if design.groups is not None:
        units = by_first_appearance(design.groups)
        starts, sizes = np.searchsorted(units, units), np.bincount(units)[units]
        strides = -(-sizes // max(_MAX_GROUP_SCORES // n_classes, 4))
        rows = rows[(rows - starts) % strides == 0]
    rows = rows[: row_limit(design.table, features, n_classes)]
    # Nothing is left to learn from when the only group is held out.
    return rows, units[rows] if units[rows[-1]] else np.arange(len(rows))


def _class_weights(labels: Ints, classes: Ints, settings: LearnerSettings) -> Floats:
    if settings.class_weights:
        weights = np.array(settings.class_weights(labels))[classes]
    elif settings.min_sensitivity is not None:
        weights = 1 / np.bincount(labels)[classes]
    else:
        weights = np.ones(len(classes))
    return np.maximum(weights / (weights.max() or 1.0), _LEAST_WEIGHT)


# Over all columns together.
_MAX_RARE_LEVELS = 900
_MAX_FLAG_CELLS = 10_000_000
_STANDARD_ERRORS = 3.0


def with_telling_levels(features: Features, design: Design) -> Features:
    """Add flags for a column's rarer levels, if together they say more of the label than luck."""
    flagged, table = set(features.inputs), design.table
    rare: list[tuple[int, int, str]] = []
    for column, names in table.levels.items():
        present = ~np.isnan(table.values[:, column])
        codes = table.values[present, column].astype(np.int64)
        seen, counts = np.unique(codes, return_counts=True)
        if len(seen) <= MAX_LEVELS:
            continue
        left = np.array([Level(column, names[code]) not in flagged for code in seen])
        rows = np.isin(codes, seen[left])
        if _association(codes[rows], design.labels[present][rows]) > _STANDARD_ERRORS:
            pairs = zip(counts[left].tolist(), seen[left].tolist(), strict=True)
            rare += [(-count, column, names[code]) for count, code in pairs if count >= FEWEST_ROWS]
    kept = sorted(rare)[: min(_MAX_RARE_LEVELS, _MAX_FLAG_CELLS // len(table))]
    return Features((*features.inputs, *(Level(column, level) for _, column, level in kept)))


def lumped_levels(rule: Rule, table: Table) -> Iterator[str]:
    """A notice for each column that the rule reads through flags of only its commonest levels."""
    flags = Counter(item.column for item in rule.features.inputs if isinstance(item, Level))
    for column, count in flags.items():
        n_levels = len(table.levels[column])
        if MAX_LEVELS <= count < n_levels and column in rule.used_columns(len(table.columns)):
            yield (
                f"the column {table.columns[column].name!r} has {n_levels:,} levels, of which the "
                f"model tells apart the {count:,} commonest in its design rows; a scorecard can "
                "group any levels"
            )


def _association(codes: Ints, labels: Ints) -> float:
    """By how many standard errors more pairs of rows of one level share a label than by chance."""

    def pairs(groups: Ints) -> float:
        sizes: Floats = np.unique(groups, return_counts=True)[1].astype(float)
        return float((sizes * (sizes - 1)).sum() / 2)

    shares = np.bincount(labels, minlength=1) / max(len(labels), 1)
    chance, within = float((shares**2).sum()), pairs(codes)
    agreeing = pairs(codes * len(shares) + labels)
    return (agreeing - chance * within) / (within * chance * (1 - chance) + 1) ** 0.5


MOST_COLUMNS = 500


def screened_inputs(design: Design) -> tuple[Input, ...]:
    """The inputs of the columns whose means differ most between the classes."""
    table, labels = design.table, design.labels
    cells = csr_array(table.values if table.sparse is None else table.sparse, copy=True)
    cells.data = np.nan_to_num(cells.data)
    # Scaling each column to at most 1 keeps the squares in range.
    cells.data /= np.maximum(abs(cells).max(axis=0).toarray().ravel(), 1e-300)[cells.indices]
    members = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    sums, sizes = members @ cells, np.maximum(np.bincount(labels), 1)
    common = sums.sum(axis=0) ** 2 / len(labels)
    between, total = (1 / sizes) @ sums.power(2) - common, cells.power(2).sum(axis=0) - common
    shares = np.round(between / np.maximum(total, 1e-12), 9)
    kept = np.sort(np.argsort(-shares, kind="stable")[:MOST_COLUMNS]).tolist()
    inputs: tuple[Any, ...] = learn_inputs(table.select(kept))
    return tuple(replace(item, column=kept[item.column]) for item in inputs)
