"""Design rows in the form that every learner works on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._learners.brief import Brief, Design
from provefit._rules.features import Features
from provefit._tables.labels import by_first_appearance
from provefit._tables.table import Table

N_FOLDS = 5
_MAX_ROWS = 50_000
_MAX_CELLS = 20_000_000
_MAX_SCORES = 4_000_000
# Leaving a group out solves a system with an equation for each of its rows and classes.
_MAX_GROUP_SCORES = 256
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class Sample:
    """`X` holds the starting features, and `y` indexes `classes`, the classes that occur.

    `weights` average 1 and include `class_weights`. `units` number the groups, or else the rows.
    """

    table: Table
    features: Features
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
    def of(cls, design: Design, brief: Brief) -> "Sample":
        features = brief.features(design)
        rows, units = _affordable_rows(design, brief.n_classes)
        table = design.table.take(rows)
        encoded = features.encode(table)
        classes, y = np.unique(design.labels[rows], return_inverse=True)
        class_weights = _class_weights(design.labels, classes, brief)
        # The bound covers a random row of a new group, so every group counts the same.
        weights = class_weights[y] / np.bincount(units)[units]
        return cls(
            table=table,
            features=features,
            encoded=encoded,
            positions=design.positions[rows],
            X=features.transform(encoded),
            y=y,
            classes=classes,
            n_declared_classes=brief.n_classes,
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
    def targets(self) -> Floats:
        return np.eye(self.n_classes)[self.y]

    @cached_property
    def shares(self) -> Floats:
        """Each class's part of the weight."""
        return self.weights @ self.targets / len(self)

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


def row_limit(n_columns: int, n_classes: int) -> int:
    """The most rows that are learned from, which bounds time and memory."""
    return min(_MAX_ROWS, _MAX_CELLS // n_columns, _MAX_SCORES // n_classes)


def _affordable_rows(design: Design, n_classes: int) -> tuple[Ints, Ints]:
    """The rows to learn from, and their units."""
    rows = units = np.arange(len(design.labels))
    if design.groups is not None:
        units = by_first_appearance(design.groups)
        starts, sizes = np.searchsorted(units, units), np.bincount(units)[units]
        strides = -(-sizes // max(_MAX_GROUP_SCORES // n_classes, 4))
        rows = rows[(rows - starts) % strides == 0]
    rows = rows[: row_limit(len(design.table.columns), n_classes)]
    # Nothing is left to learn from when the only group is held out.
    return rows, units[rows] if units[rows[-1]] else np.arange(len(rows))


def _class_weights(labels: Ints, classes: Ints, brief: Brief) -> Floats:
    if brief.class_weights:
        weights = np.array(brief.class_weights(labels))[classes]
    elif brief.min_sensitivity is not None:
        weights = 1 / np.bincount(labels)[classes]
    else:
        weights = np.ones(len(classes))
    return np.maximum(weights / (weights.max() or 1.0), _LEAST_WEIGHT)
