"""From a table's cells to inputs, and from inputs through the steps to features."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._tables import Table
from provefit._verify.arithmetic import decay, in_range, length, squared_gap, total
from provefit._verify.claims import Json, by_type

_Map: TypeAlias = Callable[[Floats], Floats]

_BATCH_CELLS = 1 << 18


class Space:
    """A rule's `features`, applied to one table."""

    def __init__(self, features: Json, table: Table) -> None:
        self.inputs: list[Json] = features["inputs"]
        self.steps: list[Json] = features["steps"]
        self.kinds = [column.kind for column in table.columns]
        self._cells = table.values
        self._columns = np.array([item["column"] for item in self.inputs], dtype=np.int64)
        readings = [by_type(_READINGS, item)(item, table) for item in self.inputs]
        self._when_missing, self._code, flags = np.array(readings, dtype=float).T
        self._flags = flags > 0
        self._sets = {
            at: [
                code
                for code, level in enumerate(table.levels.get(item["column"], ()))
                if level in item["levels"]
            ]
            for at, item in enumerate(self.inputs)
            if item["type"] == "levels"
        }
        self._maps = [by_type(_STEPS, step)(step) for step in self.steps]

        probe = np.empty((0, len(self.inputs)))
        self.widths = [len(self.inputs)]  # of the inputs, and after each step
        for apply in self._maps:
            probe = apply(probe)
            self.widths.append(probe.shape[1])
        self.width = self.widths[-1]
        self._batch_rows = max(_BATCH_CELLS // max(*self.widths, len(table.columns)), 32)

    def batches(self, rows: Ints) -> Iterator[Ints]:
        for start in range(0, len(rows), self._batch_rows):
            yield rows[start : start + self._batch_rows]

    def encoded(self, rows: Ints | list[int]) -> Floats:
        cells = self._cells[rows].take(self._columns, axis=1)
        present = np.where(self._flags, cells == self._code, cells) if self._flags.any() else cells
        missing = np.isnan(cells)
        for at, codes in self._sets.items():
            present[:, at] = np.isin(cells[:, at], codes)
        return np.where(missing, self._when_missing, present)

    def transformed(self, X: Floats) -> Floats:
        for apply in self._maps:
            X = in_range(apply(in_range(X)))
        return X

    def features(self, rows: Ints | list[int]) -> Floats:
        return self.transformed(self.encoded(rows))

    def place(self, point: list[float]) -> Floats:
        """The features of a centre or of a pair's end."""
        return self.transformed(np.array([point], dtype=float))[0]

    def is_row(self, point: list[float], row: int) -> bool:
        return bool((self.encoded([row])[0] == np.array(point, dtype=float)).all())


def _level(item: Json, table: Table) -> tuple[float, float, bool]:
    levels = table.levels.get(item["column"], ())
    return 0.0, levels.index(item["level"]) if item["level"] in levels else np.nan, True


# An input's value for a missing cell; and, for a flag, the code of the other cells that set it.
_READINGS: dict[str, Callable[[Json, Table], tuple[float, float, bool]]] = {
    "number": lambda item, table: (item["fill"], np.nan, False),
    "missing": lambda item, table: (1.0, np.nan, True),
    "level": _level,
    "cell": lambda item, table: (np.nan, np.nan, False),
    "levels": lambda item, table: (np.nan, np.nan, False),
}


def _select(step: Json) -> _Map:
    kept = np.array(step["features"])
    return lambda X: X.take(kept, axis=1)


def _standardize(step: Json) -> _Map:
    centres, scales = np.array([step["centres"], step["scales"]], dtype=float)
    return lambda X: (X - centres) / scales


def _root(step: Json) -> _Map:
    times = np.array(step["times"])

    def apply(X: Floats) -> Floats:
        sizes = np.abs(X)
        for turn in range(1, times.max() + 1):
            np.sqrt(sizes, out=sizes, where=times >= turn)
        return np.copysign(sizes, X)

    return apply


def _unit_length(step: Json) -> _Map:
    def apply(X: Floats) -> Floats:
        lengths = length(X)[:, None]
        return np.divide(X, lengths, out=X.copy(), where=lengths > 0)

    return apply


def _project(step: Json) -> _Map:
    directions = np.array(step["directions"], dtype=float)
    return lambda X: np.column_stack([total(X * direction) for direction in directions])


def _polynomial(step: Json) -> _Map:
    by_length: dict[int, list[int]] = {}
    for position, term in enumerate(step["terms"]):
        if term:
            by_length.setdefault(len(term), []).append(position)
    blocks = [(at, np.array([step["terms"][i] for i in at]).T) for at in by_length.values()]

    def apply(X: Floats) -> Floats:
        products = np.ones((len(X), len(step["terms"])))
        for positions, factors in blocks:
            block = X.take(factors[0], axis=1)
            for factor in factors[1:]:
                block *= X.take(factor, axis=1)
            products[:, positions] = block
        return products

    return apply


def _prototypes(step: Json) -> _Map:
    scales, gammas = np.array(step["scales"], dtype=float), np.array(step["gammas"], dtype=float)
    points = np.array(step["points"], dtype=float) / scales

    def apply(X: Floats) -> Floats:
        scaled = X / scales
        return decay(np.column_stack([squared_gap(point, scaled) for point in points]) * gammas)

    return apply


_STEPS: dict[str, Callable[[Json], _Map]] = {
    "select": _select,
    "standardize": _standardize,
    "root": _root,
    "unit_length": _unit_length,
    "project": _project,
    "polynomial": _polynomial,
    "prototypes": _prototypes,
}
