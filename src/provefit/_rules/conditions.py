"""The tests that cards are made of. Each reads one feature, and says what a missing cell does."""

import operator
from decimal import Context, Decimal
from typing import Literal, TypeAlias

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.record import Record, require

Relation: TypeAlias = Literal["<", "<=", ">", ">="]

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPPOSITES: dict[Relation, Relation] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MOST_STEPS = 1000
# Wide enough for the exact sum of any two floats.
_EXACT = Context(prec=1000)


class Condition(Record, frozen=True, tag="condition"):
    """`feature relation value`, or `missing` for a missing cell. A flag is compared with 0."""

    feature: int
    relation: Relation
    value: float
    missing: bool = False

    def values(self, X: Floats) -> Bools:
        cells = X[:, self.feature]
        return np.where(
            np.isnan(cells), self.missing, _COMPARISONS[self.relation](cells, self.value)
        )

    def negated(self) -> "Condition":
        return Condition(self.feature, _OPPOSITES[self.relation], self.value, not self.missing)


class Steps(Record, frozen=True, tag="steps"):
    """The number of full `width`s by which a feature exceeds `start`, from 0 to `count`.

    A missing cell counts as `missing` steps.
    """

    feature: int
    start: float
    width: float
    count: int
    missing: int = 0

    def __post_init__(self) -> None:
        require(self.width > 0, "a step's width is not positive")
        require(0 < self.count <= _MOST_STEPS, f"a line has from 1 to {_MOST_STEPS} steps")
        require(0 <= self.missing <= self.count, "a missing cell counts as no number of steps")

    @property
    def edges(self) -> tuple[float, ...]:
        """Where each step is reached. Worked in decimal, as a reader would: 3 times 0.1 is 0.3."""
        start, width = (Decimal(repr(float(x))) for x in (self.start, self.width))
        return tuple(float(_EXACT.fma(k, width, start)) for k in range(1, self.count + 1))

    def values(self, X: Floats) -> Ints:
        cells = X[:, self.feature]
        return np.where(np.isnan(cells), self.missing, np.searchsorted(self.edges, cells, "right"))


Test: TypeAlias = Condition | Steps
Conditions: TypeAlias = tuple[Condition, ...]
