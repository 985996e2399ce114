"""Scorecards: charts from the search, written as lines with whole points."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._learners.models import CardProblem, CellRows
from provefit._learners.rounding import best_first
from provefit._learners.scorecards.bins import Binned, Probe
from provefit._learners.scorecards.blocks import Block
from provefit._learners.scorecards.points import cut_off, whole_points
from provefit._learners.scorecards.search import Chart, ChartSearch
from provefit._rules.conditions import Condition
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, InputList, Levels, Missing
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard

_MAX_COLUMNS = 24


def scorecards(problem: CardProblem, budget: Budget) -> Iterator[Rule]:
    """A card for each number of terms at which one more is worth its place."""
    settings, directions = problem.settings, _directions(problem)
    relevant = problem.columns[: max(_MAX_COLUMNS, 2 * problem.max_terms)].tolist()
    positions = dict.fromkeys([*settings.include, *relevant])
    columns = [Binned.of(problem, j, int(directions[j])) for j in positions]
    budget.spend(len(columns) * (5e5 + 50 * len(problem.rows.weights)))
    forced = columns[: len(settings.include)]
    for column in forced:
        if not column.usable:
            raise InputError(
                f"the column {problem.sample.cells.columns[column.position].name!r} cannot be "
                f"included: it does not part the {len(problem.sample):,} rows learned from into "
                f"two groups of at least {column.fewest_rows}"
            )
    if not (columns := [column for column in columns if column.usable]):
        return
    search = ChartSearch(columns, problem.rows, problem.n_design, forced, 2 * settings.positive - 1)
    for chart in search.best_charts(problem.max_terms, budget):
        rule = _rule(chart, forced, search.scale, problem)
        budget.spend(2e6 + 10 * chart.F.size)
        if not rule.constant:
            yield rule


def _directions(problem: CardProblem) -> Ints:
    """For each column, the sign that the slope of the second class's score must have, or 0."""
    settings, sample = problem.settings, problem.sample
    if settings.monotonic is None:
        return np.zeros(len(sample.cells.columns), dtype=np.int64)
    directions = np.array(settings.monotonic)
    if sample.preprocessed:  # the cells are then some columns of a sparse table
        directions = directions[[getattr(item, "column", 0) for item in sample.features.inputs]]
    return directions * (2 * settings.positive - 1)


def _rule(chart: Chart, forced: list[Binned], scale: float, problem: CardProblem) -> Rule:
    sample, settings, inputs = problem.sample, problem.settings, InputList()
    blocks, points, base = _in_points(chart, forced, scale, problem.rows)
    toward = settings.positive if settings.n_classes == 2 else 1
    if settings.n_classes > 2:
        points = [_for_declared_classes(each, 0, problem) for each in points]
        base = _for_declared_classes(base[:, None], 1, problem)[:, 0]
    elif toward == 0:
        points, base = [-each for each in points], 1 - base

    def placed(probe: Probe) -> Condition:
        feature = probe.item.column if sample.preprocessed else inputs.feature(probe.item)
        return replace(probe.test, feature=feature)

    lines = tuple(
        Line(tuple(map(placed, probes)), tuple(earned.tolist()))
        for block, own in zip(blocks, points, strict=True)
        for probes, earned in _lines(block, own)
        if earned.any()
    )
    card = Scorecard(lines, tuple(base.tolist()), toward)
    return Rule(sample.features if sample.preprocessed else Features(inputs.inputs), card)


def _in_points(
    chart: Chart, forced: list[Binned], scale: float, rows: CellRows
) -> tuple[list[Block], list[Ints], Ints]:
    """The blocks in reading order, the points in each of their bins, and each total's start."""
    # The weightiest columns come first, and the pairs last.
    order = best_first(chart.F[:, 1:].std(axis=2).sum(axis=0))
    blocks = sorted((chart.blocks[i] for i in order), key=lambda block: bool(block.asked))
    curvatures: list[Any] = [
        np.array([np.bincount(b.bins, line, b.values.shape[1]) for line in chart.curvatures])
        for b in blocks
    ]
    points, unit = whole_points([block.values for block in blocks], curvatures, scale)
    for block, own in zip(blocks, points, strict=True):
        if not block.asked and block.columns[0] in forced and not own.any():
            own[:] = np.rint(block.values / np.abs(block.values).max())
    totals = np.sum([own.take(b.bins, axis=1) for b, own in zip(blocks, points, strict=True)], 0)
    if len(totals) == 1:
        return blocks, points, np.array([cut_off(totals[0], rows.targets, rows.weights)])
    starts = np.average(chart.scores / unit - totals, axis=1, weights=chart.curvatures)
    return blocks, points, _best_starts(totals, np.rint(starts - starts.max()), rows)


def _best_starts(totals: Ints, starts: Floats, rows: CellRows) -> Ints:
    """Move each class's start by a point where that gets more rows right."""

    def right(base: Ints) -> float:
        chosen = rows.targets[np.arange(totals.shape[1]), (totals + base[:, None]).argmax(axis=0)]
        return round(float(rows.weights @ chosen), 6)

    best = starts.astype(np.int64)
    for move in np.eye(len(best), dtype=np.int64)[:_MOST_MOVED_STARTS]:
        best = max((best, best + move, best - move), key=right)
    return best


_MOST_MOVED_STARTS = 20


def _for_declared_classes(points: Ints, lag: int, problem: CardProblem) -> Ints:
    """A class that no design row has gets the points of another, less `lag`."""
    sample = problem.sample
    if len(points) == 1:
        points = np.vstack([0 * points, points])
    declared = np.tile(points[0] - lag, (sample.n_declared_classes, 1))
    declared[sample.classes] = points
    return declared


def _lines(block: Block, points: Ints) -> Iterator[tuple[list[Probe], Ints]]:
    """The tests and the points of each line. A usual row meets none of a column's lines."""
    if block.asked:
        sides = zip(block.columns, block.asked, strict=True)
        yield [column.conditions[0][k] for column, k in sides], points[:, 1]
        return
    [column] = block.columns
    j, steps = column.position, np.diff(points)
    for place, cut in enumerate(column.cuts):
        if place < column.usual:
            yield [Probe(Cell(j), Condition(0, "<", cut))], -steps[:, place]
        else:
            yield [Probe(Cell(j), Condition(0, ">=", cut))], steps[:, place]
    sets: dict[tuple[int, ...], list[str]] = {}
    for level, earned in zip(column.levels, points.T.tolist(), strict=False):
        sets.setdefault(tuple(earned), []).append(level)
    for earned, levels in sorted(sets.items(), reverse=True):
        yield [Probe(Levels(j, tuple(levels)), Condition(0, ">", 0.0))], np.array(earned)
    yield [Probe(Missing(j), Condition(0, ">", 0.0))], points[:, -1]
