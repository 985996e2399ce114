"""A scorecard as a look-up chart, in words. `_rules/chart.py` has its arithmetic."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from provefit._report import wording
from provefit._report.families.view import Part, View
from provefit._report.layout import Block, Bullets, Entry, LookUp, Note
from provefit._rules.chart import Box, Chart, ChartBlock, Demand, chart_of
from provefit._rules.scorecard import Scorecard
from provefit._tables import Column, printable
from provefit._tables.spelling import BELOW

_NOT_KNOWN = "not known"
# A category that is called "any other" or "a or b" must not read as the chart's own words.
_MISLEADING = re.compile(
    r'^(not known|any other|any value|otherwise|)$|^(not |neither |"| )| (and|n?or) |, |  |[()]| $'
)
# How a range is written, by whether it has a lower end and an upper one, and which it leaves out.
_NUMBER_ENDS = {"from": "{} or more", "over": "over {}", "under": "under {}", "to": "up to {}"}
_DATE_ENDS = {"from": "{} or later", "over": "after {}", "under": "before {}", "to": "up to {}"}


class ScorecardView(View[Scorecard]):
    noun, unit = "scorecard", "line"

    @cached_property
    def chart(self) -> Chart:
        return chart_of(self.rule, self.schema.columns)

    def title(self) -> str:
        return "a scorecard"  # its lines are not on the chart, so their number would puzzle

    def blocks(self, digits: int | None) -> Iterator[Block]:
        yield self.question()
        yield self.look_up()
        yield self._verdict()
        if notes := self.notes():
            yield Note(" ".join(notes))
        if not self.rule.on_own_columns:
            features = self.features(digits)
            yield from features.blocks()
            yield Bullets([*features.notes(arithmetic=False), features.rounding("Ranges")])

    def question(self) -> str:
        if self.rule.one_total:
            return self.opening("Find each value, and add up the points", self.hypothesis.toward)
        return self.opening("Find each value, and add up the points for each class")

    def look_up(self) -> LookUp:
        """An entry for each block of the chart, in its order, and then for any head start."""
        entries = [self.entry(block) for block in self.chart.blocks]
        if self.rule.one_total:
            return LookUp(entries)
        if any(self.chart.starts):
            entries.append(Entry(["Every row"], ["start with"], [self.chart.starts]))
        return LookUp(entries, [self.bare(code) for code in range(len(self.schema.classes))])

    def entry(self, block: ChartBlock) -> Entry:
        points = [box.points for box in block.boxes]
        demands = [self._demand(demand) for demand in block.demands]
        if block.column is None:
            first, second = demands
            if block.either:
                return Entry([first, f"or {second}"], ["either", "neither"], points)
            return Entry([first, f"and {second}"], ["both", "otherwise"], points)
        column = self.chart.columns[block.column]
        title = [wording.heading(column), *(f"if {demand}" for demand in demands)]
        return Entry(title, [box_name(box, column) for box in block.boxes], points)

    def notes(self) -> list[str]:
        """What to do with a value that fits no box."""
        chart, notes = self.chart, []
        closed = [j for j, box in self._boxes() if box.kind == "other" and box.levels]
        closed = [j for j in closed if "True" not in dict(chart.columns[j].codes)]  # no or yes
        names = {j: wording.heading(chart.columns[j]) for j in closed}
        if counted := [
            f"{_level(chart.stand_ins[j])} for {name}"
            for j, name in names.items()
            if j in chart.stand_ins
        ]:
            notes.append(f"A category that is not listed counts as {'; '.join(counted)}.")
        if others := [name for j, name in names.items() if j not in chart.stand_ins]:
            notes.append(f"The chart does not cover a new category of {wording.joined(others)}.")
        if any(chart.columns[j].kind == "date" for j, _ in self._boxes()):
            notes.append("A date without a time is the start of that day.")
        return notes

    def _boxes(self) -> Iterator[tuple[int, Box]]:
        """Every box that the chart is written with, after its column."""
        for block in self.chart.blocks:
            if block.column is not None:
                yield from ((block.column, box) for box in block.boxes)
            for j, met, unmet in block.demands:
                yield from ((j, box) for box in (*met, *unmet))

    def parts(self) -> dict[int, Part]:
        if not self.rule.one_total:
            classes = range(len(self.schema.classes))
            return {k: Part(f"most points: {self.bare(k)}", k) for k in classes}
        toward, cut = self.hypothesis.toward, wording.count(self.chart.cut, "point")
        return {
            1 - toward: Part(f"under {cut}", 1 - toward),
            toward: Part(f"{cut} or more", toward),
        }

    def _verdict(self) -> str:
        if not self.rule.one_total:
            return "Predict the class with the most points, or the first of them in a tie."
        toward = self.hypothesis.toward
        if self.chart.cut <= 0:
            return f"Predict {self.named(toward)} at any total."
        return (
            f"Predict {self.named(toward)} at {self.parts()[toward].name}, and "
            f"{self.named(1 - toward)} otherwise."
        )

    def _demand(self, demand: Demand) -> str:
        """Such as "Income is under 90 (or not known)"."""
        column = self.chart.columns[demand.column]
        name = wording.heading(column)
        filled = [box for box in demand.met if box.kind != "missing"]
        others = [box for box in demand.unmet if box.kind != "missing"]
        takes_missing = len(filled) < len(demand.met)
        if not filled:
            return f"{name} is {_NOT_KNOWN if takes_missing else 'never so'}"
        if not others:
            values = "known"
        elif filled[0].kind == "other" and not filled[0].levels:
            word = "neither" if others[0].levels[1:] else "not"
            values = f"{word} {_listed(others[0].levels, 'nor')}"
        else:
            values = box_name(filled[0], column)
        return f"{name} is {values} (or {_NOT_KNOWN})" if takes_missing else f"{name} is {values}"


def box_name(box: Box, column: Column) -> str:
    """The values that a box takes, such as "800 to <1,200"."""
    if box.kind == "range":
        return _range(box, column)
    if box.levels:
        return _listed(box.levels, "or")
    names = {"other": "any other", "missing": _NOT_KNOWN, "unmet": "otherwise"}
    return names.get(box.kind, box.kind)


def _range(box: Box, column: Column) -> str:
    low, high = box.low, box.high
    first, after = low.first if low else -math.inf, high.first if high else math.inf
    if column.binary and (first <= 0 < after) != (first <= 1 < after):
        return "no" if first <= 0 else "yes"
    if (low or high) and (levels := column.levels_within(first, after)):
        return _levels_between(levels, low is None, high is None, column.banded)
    write, ends = partial(wording.number, column=column), _NUMBER_ENDS
    if column.kind == "date":
        write, ends = partial(wording.date), _DATE_ENDS
    if low is None:
        if high is None:
            return "any value"
        return ends["to" if high.above else "under"].format(write(high.value))
    if high is None:
        return ends["over" if low.above else "from"].format(write(low.value))
    if low.value == high.value:
        return write(low.value)
    if column.profile and column.profile.whole and not (first % 1 or after % 1):
        return write(first) if after == first + 1 else f"{write(first)} to {write(after - 1)}"
    start = ends["over"].format(write(low.value)) if low.above else write(low.value)
    return f"{start} to {'' if high.above else '<'}{write(high.value)}"


def _levels_between(levels: Sequence[str], lowest: bool, highest: bool, banded: bool) -> str:
    """A run of ordered levels. A column may have bands that the model does not list."""
    if lowest and (banded or levels[2:]) and not levels[-1].startswith(BELOW):
        return f"up to {_level(levels[-1])}"
    if highest and (banded or levels[2:]) and not levels[0].endswith("+"):
        return f"{_level(levels[0])} or higher"
    return f"{_level(levels[0])} to {_level(levels[-1])}" if levels[2:] else _listed(levels, "or")


def _listed(levels: Sequence[str], word: str) -> str:
    return wording.joined([_level(level) for level in levels], len(levels), word)


def _level(level: str) -> str:
    text = printable(level)
    return wording.in_quotes(text) if _MISLEADING.search(text) else text
