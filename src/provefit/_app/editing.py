"""A card as the fields of a form, and the rule that the changed fields spell."""

import datetime as dt
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from provefit._base.errors import InputError
from provefit._base.text import exact
from provefit._report.families.scorecard import ScorecardView
from provefit._rules.chart import Box, ChartBlock, Edge, chart_of
from provefit._rules.conditions import Condition
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, Input, Levels, Missing
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line
from provefit._tables import Column
from provefit._workflows.drafts import Draft

_EPOCH = dt.datetime(1970, 1, 1)
_MOST_POINTS = 10_000
_MOST_LEVELS = 6


class Field(NamedTuple):
    """A box of the chart. `cut` is where its range begins, if that can be moved."""

    name: str
    points: int
    cut: str | None
    word: str


class Row(NamedTuple):
    """A block of the chart. The points of one that counts only under a condition are `fixed`."""

    title: str
    fields: list[Field]
    ranges: bool
    fixed: bool


def rows_of(view: ScorecardView) -> list[Row]:
    rows = []
    for block in view.chart.blocks:
        entry, fixed = view.entry(block), block.column is not None and bool(block.demands)
        column = None if block.column is None or fixed else view.chart.columns[block.column]
        ranges = column is not None and block.boxes[0].kind == "range" and not column.binary
        fields = []
        for name, box in zip(entry.boxes, block.boxes, strict=True):
            cut = _cut_text(box.low.value, column) if ranges and column and box.low else None
            word = "over" if box.low and box.low.above else "from"
            fields.append(Field(name, box.points[0], cut, word))
        rows.append(Row(" ".join(entry.title), fields, ranges, fixed))
    return rows


class Editor:
    """Changes to a card of two classes. Each gives a new rule, and leaves the other blocks be."""

    def __init__(self, draft: Draft) -> None:
        if (card := draft.rule.one_total) is None:
            raise InputError("only a card for two classes can be edited here")
        self._card, self._columns = card, draft.schema.columns
        self._chart = chart_of(draft.rule, self._columns)
        self._inputs: list[Input] = list(draft.rule.features.own_inputs)

    def with_block(self, place: int, points: Sequence[str], cuts: Sequence[str], new: str) -> Rule:
        """An empty cut joins two ranges, and a `new` one divides a range."""
        block = self._block(place)
        if len(points) != len(block.boxes) or (block.column is not None and block.demands):
            raise InputError("these points do not fit this part of the card")
        pairs = zip(block.boxes, points, strict=True)
        boxes = [box._replace(points=(_whole(text),)) for box, text in pairs]
        if block.column is None:
            return self._rule(place, *_pair_lines(block, boxes))
        if cuts or new:
            boxes = _with_cuts(boxes, cuts, new, self._columns[block.column])
        return self._rule(place, *self._lines(block.column, boxes))

    def without(self, place: int) -> Rule:
        self._block(place)
        if len(self._chart.blocks) == 1:
            raise InputError("a card needs at least one column; add another first")
        return self._rule(place, [], 0)

    def with_column(self, j: int) -> Rule:
        """Its boxes come from the column's profile alone, and their points are still to learn."""
        column = self._columns[j]
        boxes = _first_boxes(column)
        if len(boxes) < 2:
            raise InputError(f"{column.name} has too few common values to go on a card")
        if column.profile and column.profile.missing:
            boxes.append(Box("missing"))
        numbered = [box._replace(points=(k,)) for k, box in enumerate(boxes)]
        return self._rule(None, *self._lines(j, numbered))

    def with_cut_off(self, total: str) -> Rule:
        return self._rule(None, [], self._chart.cut - _whole(total))

    def _block(self, place: int) -> ChartBlock:
        if not 0 <= place < len(self._chart.blocks):
            raise InputError("the card has no such part")
        return self._chart.blocks[place]

    def _rule(self, place: int | None, new: list[Line], constant: int) -> Rule:
        lines: list[Line] = []
        base = self._chart.origin[0] + constant
        for i, block in enumerate(self._chart.blocks):
            lines += new if i == place else block.lines
            base += 0 if i == place else block.offset[0]
        lines += new if place is None else []
        card = replace(self._card, lines=tuple(lines), base=(base,))
        return Rule(Features(tuple(self._inputs)), card)

    def _lines(self, j: int, boxes: Sequence[Box]) -> tuple[list[Line], int]:
        """The lines, and the constant, that give each box its points."""
        first = next((box for box in boxes if box.kind == "other"), boxes[0])
        lines, before = [], first.points[0]
        for box in (box for box in boxes if box is not first):
            if box.low is not None:
                relation = ">" if box.low.above else ">="
                test = Condition(self._feature(Cell(j)), relation, box.low.value, False)  # type: ignore[arg-type]
                lines.append(Line((test,), (box.points[0] - before,)))
                before = box.points[0]
                continue
            item: Input = Missing(j) if box.kind == "missing" else Cell(j)
            item = Levels(j, box.levels) if box.kind == "levels" else item
            test = Condition(self._feature(item), ">", 0.0, False)
            lines.append(Line((test,), (box.points[0] - first.points[0],)))
        return lines, first.points[0]

    def _feature(self, item: Input) -> int:
        if item not in self._inputs:
            self._inputs.append(item)
        return self._inputs.index(item)


def _pair_lines(block: ChartBlock, boxes: Sequence[Box]) -> tuple[list[Line], int]:
    """A pair is one line, which one of its two boxes earns."""
    earning = int(block.boxes[0].points == block.offset)
    without = boxes[1 - earning].points[0]
    return [replace(block.lines[0], points=(boxes[earning].points[0] - without,))], without


def _with_cuts(boxes: list[Box], cuts: Sequence[str], new: str, column: Column) -> list[Box]:
    later = [box for box in boxes if box.low]
    if boxes[0].kind != "range" or len(cuts) != len(later):
        raise InputError("these cuts do not fit this part of the card")
    ranges = [
        box._replace(low=box.low._replace(value=_cut_value(text, column)))
        for box, text in zip(later, cuts, strict=True)
        if box.low and text.strip()
    ]
    starts = [box.low.first for box in ranges if box.low]
    if starts != sorted(set(starts)):
        raise InputError(f"the cuts of {column.name} must rise from left to right")
    ranges.insert(0, boxes[0])
    if new.strip():
        if (value := _cut_value(new, column)) in starts:
            raise InputError(f"{column.name} has a cut at {new} already")
        at = sum(start < value for start in starts)
        # With the points of a neighbour, the chart would join the two again.
        taken = [box.points[0] for box in ranges[at : at + 2]]
        step = 1 if ranges[-1].points >= ranges[0].points else -1
        points = taken[0] + (step if taken[0] + step not in taken else -step)
        ranges.insert(at + 1, Box("range", (points,), Edge(value)))
    return [*ranges, *(box for box in boxes if box.kind != "range")]


def _first_boxes(column: Column) -> list[Box]:
    profile = column.profile
    assert profile is not None
    if column.kind == "boolean":
        return [Box("no"), Box("yes")]
    if column.kind == "category":
        common = sorted(profile.level_counts, key=lambda level: -profile.level_counts[level])
        return [Box("other"), *(Box("levels", levels=(x,)) for x in common[1:_MOST_LEVELS])]
    if column.binary:
        return [Box("range"), Box("range", low=Edge(1.0))]
    if not profile.cuts:
        return []
    places = np.searchsorted(np.cumsum(profile.shares), [0.25, 0.5, 0.75])
    cuts = {profile.cuts[min(place, len(profile.cuts) - 1)] for place in places}
    if column.kind == "number" and not column.ordered:
        cuts = {float(f"{cut:.3g}") for cut in cuts}
    return [Box("range"), *(Box("range", low=Edge(cut, above=True)) for cut in sorted(cuts))]


def _whole(text: str) -> int:
    try:
        if abs(number := int(text)) <= _MOST_POINTS:
            return number
    except ValueError:
        pass
    raise InputError(f"points are whole numbers up to {_MOST_POINTS:,}, not {text!r}")


def _cut_text(value: float, column: Column) -> str:
    if column.kind != "date":
        return next((level for level, number in column.order if number == value), exact(value))
    return (_EPOCH + dt.timedelta(days=value)).isoformat().removesuffix("T00:00:00")


def _cut_value(text: str, column: Column) -> float:
    try:
        if column.kind == "date":
            return (dt.datetime.fromisoformat(text.strip()) - _EPOCH) / dt.timedelta(days=1)
        if math.isfinite(value := float(dict(column.order).get(text.strip(), text))):
            return value
    except (ValueError, TypeError):
        pass
    example = "2024-01-31" if column.kind == "date" else "1200.5"
    raise InputError(f"{text!r} is no cut for {column.name}; write it as in {example}")
