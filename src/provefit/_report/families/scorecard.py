"""A scorecard as a list of points to add up."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._report import wording
from provefit._report.families.view import Part, Picture, View
from provefit._report.layout import Block, Grid
from provefit._rules.scorecard import Scorecard
from provefit._tables import Table

_MISSING = "A missing cell earns no points unless its line says so."


class LineUse(NamedTuple):
    """The rows that earn a line's points, and how many of them each class has."""

    words: str
    rows: int
    by_class: list[int]


class ScorecardView(View[Scorecard]):
    noun, unit = "scorecard", "line"

    def blocks(self, digits: int | None) -> Iterator[Block]:
        card = self.hypothesis
        rows = [(self.words.all_of(line.tests), *map(_signed, line.points)) for line in card.lines]
        if len(card.base) == 1:
            yield self.opening("Add up the points", card.toward)
            yield Grid(["", ""], rows, "line", card=True)
            yield (
                f"Predict {self.named(card.toward)} at {self._enough}, and "
                f"{self.named(1 - card.toward)} otherwise."
            )
        else:
            yield self.opening("Add up the points for each class")
            start = [("Every row", *map(_signed, card.base))] * any(card.base)
            yield Grid(
                ["", *map(self.bare, range(len(card.base)))], start + rows, "line", card=True
            )
            yield "Predict the class with the most points, or the first of them in a tie."
        yield from self.small_print(
            [t for line in card.lines for t in line.tests], _MISSING, digits
        )

    def parts(self) -> dict[int, Part]:
        card = self.hypothesis
        if len(card.base) > 1:
            return {k: Part(f"most points: {self.bare(k)}", k) for k in range(len(card.base))}
        names = {1 - card.toward: f"up to {_points(-card.base[0])}", card.toward: self._enough}
        return {label: Part(name, label) for label, name in names.items()}

    def picture(self, table: Table, labels: Ints) -> Picture:
        X, n_classes = self.rule.features(table), len(self.schema.classes)
        earning = {
            self.words.all_of(line.tests): line.values(X) > 0 for line in self.hypothesis.lines
        }
        lines = [
            LineUse(words, int(met.sum()), np.bincount(labels[met], minlength=n_classes).tolist())
            for words, met in (earning | {"All rows": np.ones(len(X), dtype=bool)}).items()
        ]
        return Picture("scorecard", {"parts": self.counted_parts(table, labels), "lines": lines})

    @property
    def _enough(self) -> str:
        return f"{_points(1 - self.hypothesis.base[0])} or more"


def _signed(points: int) -> str:
    return f"{points:+,}" if points else "0"


def _points(total: int) -> str:
    return wording.count(total, "point")
