"""Whole points that are added up."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats, Ints
from provefit._base.record import Record, require
from provefit._rules.conditions import Steps, Test
from provefit._rules.decision import (
    BaseHypothesis,
    Decision,
    FamilyName,
    decimal_sum,
    require_features,
    require_labels,
)
from provefit._rules.features import Features
from provefit._rules.inputs import PER_TERM, Input, Levels, Missing, terms_of

# Keeps every total exact, in any arithmetic.
_MOST_POINTS = 10**6


class Line(Record, frozen=True):
    """A row earns `points` times the product of the tests: once if it meets them, or per step."""

    tests: tuple[Test, ...]
    points: tuple[int, ...]

    def __post_init__(self) -> None:
        require(1 <= len(self.tests) <= 2, "a line has one test or two")

    @property
    def most_times(self) -> int:
        """How often a row can earn the points."""
        return math.prod(test.count if isinstance(test, Steps) else 1 for test in self.tests)

    def values(self, X: Floats) -> Ints:
        return np.prod([test.values(X) for test in self.tests], axis=0, dtype=np.int64)


class Scorecard(BaseHypothesis, frozen=True, tag="scorecard"):
    """With two classes there is one total, and class `toward` is predicted where it is above 0.

    With more there is a total for each class, and the first highest wins. Totals start at `base`.
    """

    family: ClassVar[FamilyName] = "scorecard"
    takes_gaps: ClassVar[bool] = True
    sum_name: ClassVar[str | None] = "points"

    lines: tuple[Line, ...]
    base: tuple[int, ...]
    toward: int = 1

    @property
    def size(self) -> int:
        return len(self.lines)

    @property
    def by_hand(self) -> bool:
        return True

    @property
    def constant_label(self) -> int | None:
        return None if self.lines else int(self._labels(np.array([self.base]))[0])

    @property
    def total_range(self) -> tuple[int, int]:
        """Limits on the total of a card of two classes."""
        reaches = [line.points[0] * line.most_times for line in self.lines]
        base = self.base[0]
        return base + sum(min(r, 0) for r in reaches), base + sum(max(r, 0) for r in reaches)

    def mentions(self, n_features: int) -> list[int]:
        return [test.feature for line in self.lines for test in line.tests]

    def terms(self, inputs: Sequence[Input]) -> int:
        """A column's block counts one for every five cuts or levels, and its gap nothing more."""
        terms, items = 0, Counter[int]()
        for line in self.lines:
            read = [inputs[test.feature] for test in line.tests]
            if len(read) > 1 or isinstance(line.tests[0], Steps):
                terms += sum(map(terms_of, read))
            elif isinstance(item := read[0], Levels):
                items[item.column] += len(item.levels)
            else:
                items[getattr(item, "column", -1)] += not isinstance(item, Missing)
        return terms + sum(max(math.ceil(count / PER_TERM), 1) for count in items.values())

    def totals(self, X: Floats) -> Ints:
        totals = np.tile(np.array(self.base, dtype=np.int64), (len(X), 1))
        for line in self.lines:
            totals += np.outer(line.values(X), line.points)
        return totals

    def decide(self, X: Floats, features: Features) -> Decision:
        return self.decide_at(self.totals(X))

    def decide_at(self, totals: Ints) -> Decision:
        labels, ranked = self._labels(totals), np.sort(self.scores_at(totals), axis=1)
        return Decision(labels, labels, ranked[:, -1] - ranked[:, -2])

    def scores(self, X: Floats, features: Features, n_classes: int) -> Floats:
        return self.scores_at(self.totals(X))

    def check(self, n_inputs: int, n_features: int, n_classes: int) -> None:
        columns = [self.base, *(line.points for line in self.lines)]
        wanted = 1 if n_classes == 2 else n_classes
        require(all(len(points) == wanted for points in columns), "a class lacks its points")
        most = max(abs(point) for points in columns for point in points)
        require(most <= _MOST_POINTS, f"points are at most {_MOST_POINTS:,} in size")
        require_labels([self.toward], n_classes)
        require_features(self.mentions(n_features), n_features)

    def as_constant(self, label: int) -> Self:
        return replace(self, lines=(), base=(int(self.toward == label),))

    def shifted(self, shift: float, label: int) -> Self:
        base = decimal_sum(self.base[0], shift if self.toward == label else -shift)
        return replace(self, base=(int(base),))

    def scores_at(self, totals: Ints) -> Floats:
        if len(self.base) > 1:
            return totals.astype(float)
        # The border lies half way between the totals 0 and 1.
        return np.where(np.arange(2) == self.toward, totals - 0.5, 0.0)

    def _labels(self, totals: Ints) -> Ints:
        return self.scores_at(totals).argmax(axis=1)
