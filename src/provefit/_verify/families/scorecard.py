"""Whole points that are added up."""

from fractions import Fraction

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._verify.claims import Json, Refuted
from provefit._verify.families.family import Family
from provefit._verify.ledger import Ledger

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
