"""Scorecards: lines from the search, thresholds moved to where they belong, and whole points."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from msgspec.structs import replace

from provefit._arrays import Floats, Ints
from provefit._learners.cards import CardProblem, CellRows
from provefit._learners.line_search import Fit, LineSearch
from provefit._learners.line_tests import LineTests, Probe
from provefit._learners.points import whole_points
from provefit._learners.rounding import coarse, round_between
from provefit._rules.conditions import Condition, Test
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, InputList
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from provefit._search.budget import Budget

Q = {"columns": 32, "slide": 1.0}


def scorecards(problem: CardProblem, budget: Budget) -> Iterator[Rule]:
    rows = problem.rows
    tests = LineTests.of(problem, rows, problem.columns[: Q["columns"]])
    budget.spend(len(tests.bins) * (5e5 + 50 * len(rows.weights)))
    if not tests.probes:
        return
    search = LineSearch(tests, rows, _directions(problem, tests))
    slider = _Slider(rows, search.targets)
    for fit in search.best_fits(problem.max_terms, budget):
        lines = slider.settled([[tests.probes[test] for test in line] for line in fit.lines], fit)
        yield _rule(problem, lines, fit)
        budget.spend(2e6 + 100 * fit.F.size)


def _directions(problem: CardProblem, tests: LineTests) -> Ints:
    """The sign that each test's points must have for the second class."""
    settings = problem.settings
    if settings.monotonic is None:
        return np.zeros_like(tests.trends)
    return np.array(settings.monotonic)[tests.columns] * tests.trends * (2 * settings.positive - 1)


def _values(probe: Probe, rows: CellRows) -> Floats:
    return probe.test.values(probe.item.values(rows.table)[:, None]).astype(float)


class _Slider:
    """Moves thresholds off the search's coarse grid, to the roundest of the best places."""

    def __init__(self, rows: CellRows, targets: Floats) -> None:
        self._rows, self._targets = rows, targets
        self._ranked = cache(self._rank)

    def settled(self, lines: list[list[Probe]], fit: Fit) -> list[list[Probe]]:
        scores = fit.scores
        for line, values, coefficients in zip(
            lines, fit.F[1:], fit.coefficients.T[1:], strict=True
        ):
            for place, probe in enumerate(line):
                if isinstance(probe.item, Cell) and isinstance(probe.test, Condition):
                    rest = scores - coefficients[:, None] * values
                    other = self._scaled(line[1 - place]) if len(line) > 1 else 1.0
                    earned = coefficients[:, None] * other
                    change = self._nats(rest + earned) - self._nats(rest)
                    line[place] = Probe(probe.item, self._moved(probe.item, probe.test, change))
                    values = other * self._scaled(line[place])
                    scores = rest + coefficients[:, None] * values
        return lines

    def _moved(self, item: Cell, test: Condition, change: Floats) -> Condition:
        """`change` is what each row would add to the loss by meeting the test."""
        distinct, ranks = self._ranked(item.column)
        losses = np.cumsum(np.bincount(ranks, change, len(distinct) + 1)[: len(distinct) - 1])
        losses = coarse(losses if test.relation == "<" else -losses)
        low = high = int(distinct.searchsorted(test.value)) - 1
        if losses[low] > losses.min() + Q["slide"]:
            low = high = int(losses.argmin())
        worse = np.flatnonzero(losses > losses.min() + Q["slide"])
        low, high = (
            worse[worse < low].max(initial=-1) + 1,
            worse[worse > high].min(initial=len(losses)),
        )
        return replace(test, value=round_between(float(distinct[low]), float(distinct[high])))

    def _rank(self, column: int) -> tuple[Floats, Ints]:
        """The column's distinct values, and each row's place among them; missing cells are last."""
        cells = self._rows.table.values[:, column]
        distinct = np.unique(cells[~np.isnan(cells)])
        return distinct, distinct.searchsorted(cells)

    def _scaled(self, probe: Probe) -> Floats:
        return _values(probe, self._rows) / getattr(probe.test, "count", 1)

    def _nats(self, scores: Floats) -> Floats:
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return (softplus - self._targets * scores).sum(axis=0) * self._rows.weights


def _rule(problem: CardProblem, lines: list[list[Probe]], fit: Fit) -> Rule:
    sample, settings, rows = problem.sample, problem.settings, problem.rows
    values = np.array([np.prod([_values(p, rows) for p in line], axis=0) for line in lines])
    points, base = whole_points(values, fit, rows)
    inputs = InputList()

    def placed(probe: Probe) -> Test:
        feature = probe.item.column if sample.preprocessed else inputs.feature(probe.item)
        return replace(probe.test, feature=feature)

    toward = 1
    if settings.n_classes == 2:
        toward = settings.positive
        if not toward:
            points, base = -points, 1 - base
    else:
        points, base = _for_declared_classes(points, base, problem)
    order = np.argsort(-np.abs(points).max(axis=0) * values.std(axis=1).round(6), kind="stable")
    written = tuple(
        Line(tuple(map(placed, lines[i])), tuple(points[:, i].tolist()))
        for i in order
        if points[:, i].any()
    )
    card = Scorecard(written, tuple(base.tolist()), toward)
    return Rule(sample.features if sample.preprocessed else Features(inputs.inputs), card)


def _for_declared_classes(points: Ints, base: Ints, problem: CardProblem) -> tuple[Ints, Ints]:
    """A class that no design row has gets the points of another, and always one fewer."""
    sample = problem.sample
    if len(base) == 1:
        points, base = np.vstack([0 * points, points]), np.append(0, base)
    declared = np.tile(points[0], (sample.n_declared_classes, 1))
    starts = np.full(sample.n_declared_classes, base[0] - 1)
    declared[sample.classes], starts[sample.classes] = points, base
    return declared, starts
