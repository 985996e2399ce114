"""Weighted sums, compared as exact real numbers, and scorecards, which add whole points."""

from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement, islice
from math import comb
from typing import Any

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._verify.claims import Json, Refuted, demand
from provefit._verify.families.family import Family, Ledger
from provefit._verify.tails import log

_SCORES_AT_ONCE = 1 << 20


class Linear(Family):
    @cached_property
    def _used(self) -> Ints:
        return np.flatnonzero(np.array(self.hypothesis["weights"], dtype=float).any(axis=0))

    @cached_property
    def _machine(self) -> Floats:
        """A column for each class: the weights of the features in use, then the intercept."""
        weights = np.array(self.hypothesis["weights"], dtype=float).T[self._used]
        machine = np.vstack([weights, np.array(self.hypothesis["intercepts"], dtype=float)])
        return np.insert(machine, 0, 0.0, axis=1) if self.n_classes == 2 else machine

    @property
    def size(self) -> int:
        return len(self._used)

    def predict(self, X: Floats) -> Ints:
        points = np.column_stack([X[:, self._used], np.ones(len(X))])
        pieces = np.array_split(points, 1 + len(X) * self.n_classes // _SCORES_AT_ONCE)
        return np.concatenate([_first_largest(piece, self._machine) for piece in pieces])

    def check_member(self, declared: Json) -> None:
        if 1 in declared["degrees"] and self.roles.design.any():
            return  # design rows may have given any features, products included
        steps, degree = self.space.steps, 1
        if steps and steps[-1]["type"] == "polynomial":
            degree = _complete_degree(steps[-1]["terms"], self.space.widths[-2])
        demand(degree in declared["degrees"], f"the class does not allow degree {degree}")

    def check_unlearned(self, declared: Json) -> None:
        demand(
            [step["type"] for step in self.space.steps] in ([], ["polynomial"]),
            "there are no design rows, yet the rule has steps besides its polynomial terms",
        )

    def decode(self, declared: Json) -> set[int]:
        """The growth function pays for all weights at once."""
        return set()

    def check_designed(self) -> None:
        """The rule names no rows."""

    def price(self, declared: Json, n: int) -> Ledger:
        contests, d = comb(self.n_classes, 2), self.space.width
        return Ledger(
            {"degree": len(declared["degrees"])},
            log_growth=lambda points: contests * log(_half_spaces(points, d)),
        )


def _complete_degree(terms: list[list[int]], width: int) -> int:
    degree = len(terms[-1])
    complete = (
        list(term)
        for factors in range(1, degree + 1)
        for term in combinations_with_replacement(range(width), factors)
    )
    demand(
        degree > 1 and list(islice(complete, len(terms) + 1)) == terms,
        "the polynomial terms are not all those of a degree above 1, in order",
    )
    return degree


def _half_spaces(points: int, d: int) -> int:
    """2 * sum(C(points - 1, i) for i <= d)."""
    if d >= points - 1:
        return 1 << points
    subsets = count = 1
    for i in range(1, d + 1):
        subsets = subsets * (points - i) // i
        count += subsets
    return 2 * count


def _first_largest(points: Floats, machine: Floats) -> Ints:
    """Floats decide where the lead is far above any rounding error, and integers elsewhere."""
    scores = points @ machine
    reach = (np.abs(points) @ np.abs(machine)).max(axis=1)
    doubt = len(machine) * (reach * 2.0**-48 + 2.0**-1000)
    second, first = np.sort(scores, axis=1)[:, -2:].T
    unclear = ~((first - second > doubt) & (reach < 2.0**1000))
    winners = scores.argmax(axis=1)
    if unclear.any():
        winners[unclear] = (_integers(points[unclear]) @ _integers(machine)).argmax(axis=1)
    return winners


def _integers(values: Floats) -> Any:
    """The values as Python integers, all multiplied by one power of two."""
    fractions, exponents = np.frexp(values)
    digits = (fractions * 2.0**53).astype(np.int64).astype(object)
    return digits << (exponents - exponents.min()).astype(object)


_RELATIONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_NO_CLASS = "no class of scorecards may be searched on scored rows"


class Scorecard(Family):
    @property
    def size(self) -> int:
        return len(self.hypothesis["lines"])

    def predict(self, X: Floats) -> Ints:
        totals = np.full((len(X), len(self.hypothesis["base"])), self.hypothesis["base"])
        for line in self.hypothesis["lines"]:
            times = np.ones(len(X), dtype=np.int64)
            for test in line["tests"]:
                times *= met(test, X) if test["type"] == "condition" else _steps(test, X)
            totals += times[:, None] * line["points"]
        if self.n_classes > 2:
            return totals.argmax(axis=1)
        toward = self.hypothesis["toward"]
        return np.where(totals[:, 0] > 0, toward, 1 - toward)

    def check_member(self, declared: Json) -> None:
        raise Refuted(_NO_CLASS)

    def decode(self, declared: Json) -> set[int]:
        raise Refuted(_NO_CLASS)

    def check_designed(self) -> None:
        """The rule names no rows."""

    def price(self, declared: Json, n: int) -> Ledger:
        raise Refuted(_NO_CLASS)


def met(condition: Json, X: Floats) -> Bools:
    cells = X[:, condition["feature"]]
    holds = _RELATIONS[condition["relation"]](cells, float(condition["value"]))
    return holds | np.isnan(cells) & condition["missing"]


def _steps(test: Json, X: Floats) -> Ints:
    """An edge is the float nearest to the decimal start plus so many decimal widths."""
    cells = X[:, test["feature"]]
    start, width = (Fraction(repr(float(test[key]))) for key in ("start", "width"))
    reached = np.zeros(len(X), dtype=np.int64)
    for step in range(1, test["count"] + 1):
        edge = start + step * width
        if abs(edge) <= np.finfo(float).max:
            reached += cells >= float(edge)
    return np.where(np.isnan(cells), test["missing"], reached)
