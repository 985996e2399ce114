"""A scorecard as a look-up chart: a block of boxes for each column, and no points below 0.

The chart is only another way to write the card. Its total is the card's, less `Chart.origin`.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._rules.conditions import Condition, Steps, Test
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, Input, Level, Levels, Missing, Transformed
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from provefit._rules.steps import Select
from provefit._tables.table import Column, Table

# One number on a card of two classes, and otherwise one for each class.
Points: TypeAlias = tuple[int, ...]
BoxKind: TypeAlias = Literal["range", "no", "yes", "levels", "other", "missing", "met", "unmet"]

# Up to this many levels that no line names are listed, in place of "any other".
_MOST_LISTED = 4


class Edge(NamedTuple):
    """Where a range begins: at `value`, or just `above` it."""

    value: float
    above: bool = False

    @property
    def first(self) -> float:
        return math.nextafter(self.value, math.inf) if self.above else self.value


class Box(NamedTuple):
    """Some values of a column, and the points that they earn.

    A "range" runs from `low` to where `high` begins. "other" takes every category that no box
    lists; it lists `levels` itself if they are all that training had. "met" and "unmet" are
    about a block's conditions.
    """

    kind: BoxKind
    points: Points = ()
    low: Edge | None = None
    high: Edge | None = None
    levels: tuple[str, ...] = ()


class Demand(NamedTuple):
    """A condition on a column, as the boxes that meet it and those that do not."""

    column: int
    met: tuple[Box, ...]
    unmet: tuple[Box, ...]


class ChartBlock(NamedTuple):
    """One look-up. A row earns `offset` plus what `lines` give it, which is one box's points.

    Without a `column` it is a pair: it asks whether both of `demands` are met, or `either`. With
    a column and a demand, the column's boxes count only where the demand is met.
    """

    column: int | None
    boxes: tuple[Box, ...]
    lines: tuple[Line, ...]
    offset: Points
    demands: tuple[Demand, ...] = ()
    either: bool = False

    @property
    def most(self) -> int:
        """With two classes, the most points in any box."""
        return max(box.points[0] for box in self.boxes)

    def earned(self, X: Floats) -> Ints:
        """The points of each row of the rule's features, in a column for each total."""
        return _earned(self.lines, X) + self.offset


class Chart(NamedTuple):
    """`origin` is the card's own total, base included, of a row that earns nothing here.

    `columns` are the table's, or the features if the card does not read the cells as they are.
    `stand_ins` has, for a category column, a level of training that counts as a new one does.
    """

    blocks: tuple[ChartBlock, ...]
    origin: Points
    columns: Sequence[Column]
    stand_ins: dict[int, str]

    @property
    def cut(self) -> int:
        """With two classes, the least total at which the card predicts its class `toward`."""
        return 1 - self.origin[0]

    @property
    def starts(self) -> Points:
        """With more classes, what each class's total starts from."""
        return tuple(start - min(self.origin) for start in self.origin)

    @property
    def most(self) -> int:
        """With two classes, a total that no row exceeds."""
        return sum(block.most for block in self.blocks)

    def totals(self, X: Floats) -> Ints:
        """The totals of each row of the rule's features, as a reader adds them up."""
        earned = np.tile(self.starts, (len(X), 1))
        return sum((block.earned(X) for block in self.blocks), earned)


def chart_of(rule: Rule, columns: Sequence[Column]) -> Chart:
    """The chart of a rule whose hypothesis is a scorecard."""
    card = rule.hypothesis
    assert isinstance(card, Scorecard)
    reader = _Reader(rule, columns)
    own: dict[int, list[Line]] = defaultdict(list)
    across: list[Line] = []
    for line in card.lines:
        first, last = (reader.column_of(line.tests[i]) for i in (0, -1))
        if first == last:
            own[first].append(line)
        else:
            across.append(line)
    origin, joint = np.array(card.base), []
    for line in across:
        if any(isinstance(test, Steps) for test in line.tests):
            joint += [reader.conditional_block(each) for each in _with_one_condition(line)]
            continue
        form = min(_forms(line), key=lambda form: reader.unevenness(own, form.singles))
        for single in form.singles:
            own[reader.column_of(single.tests[0])].append(single)
        origin += form.constant
        joint.append(reader.pair_block(form.pair))
    blocks = [*(reader.column_block(j, lines) for j, lines in own.items()), *joint]
    for block in blocks:
        origin -= block.offset
    # Even a block whose boxes all earn 0 may give points to a gap that training never had.
    kept = (block for block in blocks if not reader.is_idle(block))
    return Chart(tuple(kept), tuple(origin.tolist()), reader.columns, reader.stand_ins())


def box_positions(block: ChartBlock, table: Table) -> Ints:
    """The box of a column's block in which each row's cell lies, or -1 for none."""
    assert block.column is not None
    cells, levels = table.values[:, block.column], table.levels.get(block.column, ())
    found = np.full(len(cells), -1)
    # "other" goes first, since the boxes of levels take their rows from it.
    for i, box in sorted(enumerate(block.boxes), key=lambda item: item[1].kind != "other"):
        if box.kind == "range":
            low, high = (box.low or Edge(-math.inf)).first, (box.high or Edge(math.inf)).first
            found[(cells >= low) & (cells < high)] = i
        elif box.kind == "levels":
            found[np.isin(cells, [k for k, level in enumerate(levels) if level in box.levels])] = i
        elif box.kind in ("no", "yes"):
            found[cells == (box.kind == "yes")] = i
        elif box.kind in ("missing", "other"):
            found[np.isnan(cells) == (box.kind == "missing")] = i
    return found


class _Form(NamedTuple):
    """A pair's line, written as `pair` plus `singles` plus `constant`."""

    pair: Line
    singles: tuple[Line, ...] = ()
    constant: int = 0


def _forms(line: Line) -> Iterator[_Form]:
    """The same points with either condition turned round, the line as it stands first.

    Where a pair takes back what one of its columns gives, another form says so more simply.
    """
    yield _Form(line)
    if len(line.points) > 1:
        return
    (a, b), (points,) = (test for test in line.tests if isinstance(test, Condition)), line.points
    for_a, for_b = Line((a,), (points,)), Line((b,), (points,))
    yield _Form(Line((a, b.negated()), (-points,)), (for_a,))
    yield _Form(Line((a.negated(), b), (-points,)), (for_b,))
    yield _Form(Line((a.negated(), b.negated()), (points,)), (for_a, for_b), -points)


def _with_one_condition(line: Line) -> Iterator[Line]:
    """A line with steps, as lines of steps and a condition. Each step is a condition."""
    steps, other = sorted(line.tests, key=lambda test: isinstance(test, Condition))
    if isinstance(other, Condition):
        yield Line((steps, other), line.points)
        return
    for k, edge in enumerate(other.edges):
        yield Line((steps, Condition(other.feature, ">=", edge, k < other.missing)), line.points)


def _earned(lines: Sequence[Line], X: Floats) -> Ints:
    return np.sum([np.outer(line.values(X), line.points) for line in lines], axis=0)


class _Reader:
    """Finds what lines give to each box of a column, by trying a value from each."""

    def __init__(self, rule: Rule, columns: Sequence[Column]) -> None:
        self.columns, inputs = columns, rule.features.inputs
        if rule.on_own_columns:
            for step in rule.features.steps:
                assert isinstance(step, Select)
                inputs = tuple(inputs[j] for j in step.features)
        else:
            self.columns = [Column(name) for name in rule.features.names(columns)]
            inputs = tuple(Cell(j) for j in range(len(self.columns)))
        self._inputs = [item for item in inputs if not isinstance(item, Transformed)]
        self._complete = not rule.on_own_columns

    def column_of(self, test: Test) -> int:
        return self._inputs[test.feature].column

    def stand_ins(self) -> dict[int, str]:
        named = {(item.column, level) for item in self._inputs for level in _levels_of(item)}
        found: dict[int, str] = {}
        for j in {item.column for item in self._inputs}:
            for level in _known_levels(self.columns[j]):
                if (j, level) not in named:
                    found.setdefault(j, level)
        return found

    def column_block(self, j: int, lines: Sequence[Line]) -> ChartBlock:
        return _from_zero(ChartBlock(j, self._boxes(j, lines), tuple(lines), ()))

    def conditional_block(self, line: Line) -> ChartBlock:
        steps, condition = line.tests
        j, nothing = self.column_of(steps), Box("unmet", (0,) * len(line.points))
        boxes = (*self._boxes(j, [Line((steps,), line.points)]), nothing)
        return _from_zero(ChartBlock(j, boxes, (line,), (), (self._demand(condition),)))

    def pair_block(self, line: Line) -> ChartBlock:
        """Points off for meeting both conditions are points on for failing either."""
        demands, nothing = tuple(map(self._demand, line.tests)), (0,) * len(line.points)
        boxes = Box("met", line.points), Box("unmet", nothing)
        if either := len(line.points) == 1 and line.points[0] < 0:
            demands = tuple(Demand(j, unmet, met) for j, met, unmet in demands)
            boxes = Box("met", nothing), Box("unmet", line.points)
        return _from_zero(ChartBlock(None, boxes, (line,), (), demands, either))

    def unevenness(self, own: dict[int, list[Line]], added: Sequence[Line]) -> int:
        """How much these lines add to the ups and downs of their columns' points."""
        change = 0
        for line in added:
            j = self.column_of(line.tests[0])
            before = own.get(j, [])
            change += self._ups_and_downs(j, [*before, line]) - self._ups_and_downs(j, before)
        return change

    def is_idle(self, block: ChartBlock) -> bool:
        """Whether it gives no points to any row, even one that has no box."""
        if block.column is None or block.demands:
            return not any(block.lines[0].points)
        _, X = self._tried(block.column, block.lines, every_value=True)
        return not block.earned(X).any()

    def _ups_and_downs(self, j: int, lines: Sequence[Line]) -> int:
        if not lines:
            return 0
        boxes = self._boxes(j, lines)
        points = [box.points[0] for box in boxes if box.kind != "missing"]
        if self.columns[j].kind == "category" or len(points) == 1:
            return int(np.ptp([box.points[0] for box in boxes]))
        return sum(abs(after - before) for before, after in pairwise(points))

    def _demand(self, test: Test) -> Demand:
        j = self.column_of(test)
        boxes = self._boxes(j, [Line((test,), (1,))])
        met, unmet = (tuple(box for box in boxes if box.points == (k,)) for k in (1, 0))
        return Demand(j, met, unmet)

    def _boxes(self, j: int, lines: Sequence[Line]) -> tuple[Box, ...]:
        boxes, X = self._tried(j, lines)
        earned = map(tuple, _earned(lines, X).tolist())
        scored = [box._replace(points=points) for box, points in zip(boxes, earned, strict=True)]
        if self.columns[j].kind == "category":
            return _levels_together(scored, self.columns[j])
        return _ranges_together(scored)

    def _tried(
        self, j: int, lines: Sequence[Line], every_value: bool = False
    ) -> tuple[list[Box], Floats]:
        """The finest boxes that these lines can tell apart, and the features of a value in each."""
        column, tests = self.columns[j], [test for line in lines for test in line.tests]
        sources = [self._inputs[test.feature] for test in tests]
        levels: list[str] = []
        if column.kind == "category":
            levels = list(dict.fromkeys(each for item in sources for each in _levels_of(item)))
            boxes = [*(Box("levels", levels=(level,)) for level in levels), Box("other")]
            cells = list(map(float, range(len(boxes))))
        elif column.kind == "boolean":
            boxes, cells = [Box("no"), Box("yes")], [0.0, 1.0]
        else:
            compared = [
                t for t, s in zip(tests, sources, strict=True) if not isinstance(s, Missing)
            ]
            edges = sorted({edge for test in compared for edge in _edges(test)})
            boxes = [Box("range", low=a, high=b) for a, b in pairwise([None, *edges, None])]
            lowest = math.nextafter(edges[0].first, -math.inf) if edges else 0.0
            cells = [lowest, *(edge.first for edge in edges)]
        asked = any(isinstance(source, Missing) for source in sources)
        had_gaps = column.profile is None or column.profile.missing > 0
        if not self._complete and (asked or had_gaps or every_value):
            boxes, cells = [*boxes, Box("missing")], [*cells, math.nan]
        values = np.zeros((len(cells), len(self.columns)))
        values[:, j] = cells
        table = Table(tuple(self.columns), values, {j: tuple(levels)} if levels else {})
        return boxes, Features(tuple(self._inputs))(table)


def _levels_of(item: Input) -> tuple[str, ...]:
    if isinstance(item, Level):
        return (item.level,)
    return item.levels if isinstance(item, Levels) else ()


def _known_levels(column: Column) -> tuple[str, ...]:
    return (column.profile and column.profile.levels) or ()


def _edges(test: Test) -> list[Edge]:
    if isinstance(test, Steps):
        return [Edge(edge) for edge in test.edges]
    return [Edge(test.value, above=test.relation in (">", "<="))]


def _ranges_together(boxes: Sequence[Box]) -> tuple[Box, ...]:
    """Neighbouring ranges with the same points become one."""
    kept = [boxes[0]]
    for box in boxes[1:]:
        if box.kind == "range" and box.points == kept[-1].points:
            kept[-1] = kept[-1]._replace(high=box.high)
        else:
            kept.append(box)
    return tuple(kept)


def _levels_together(boxes: Sequence[Box], column: Column) -> tuple[Box, ...]:
    """One box for the levels with the same points, from the fewest points to the most."""
    other = next(box for box in boxes if box.kind == "other")
    by_points: dict[Points, list[str]] = defaultdict(list)
    for box in boxes:
        if box.kind == "levels" and box.points != other.points:
            by_points[box.points] += box.levels
    listed = {level for levels in by_points.values() for level in levels}
    rest = tuple(level for level in _known_levels(column) if level not in listed)
    kept = [Box("levels", points, levels=tuple(levels)) for points, levels in by_points.items()]
    if 0 < len(rest) <= _MOST_LISTED:
        kept = sorted([*kept, other._replace(levels=rest)], key=lambda box: box.points)
    else:
        kept = [*sorted(kept, key=lambda box: box.points), other]
    return (*kept, *(box for box in boxes if box.kind == "missing"))


def _from_zero(block: ChartBlock) -> ChartBlock:
    """The block with so much added to every box that the lowest has 0 points."""
    offset = -np.min([box.points for box in block.boxes], axis=0)
    boxes = (box._replace(points=tuple((offset + box.points).tolist())) for box in block.boxes)
    return block._replace(boxes=tuple(boxes), offset=tuple(offset.tolist()))
