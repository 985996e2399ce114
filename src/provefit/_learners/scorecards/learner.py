"""Scorecards: lines from the search, thresholds moved to where they belong, and whole points."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import CardProblem, CellRows, softmax
from provefit._learners.rounding import coarse, round_between
from provefit._learners.scorecards.line_tests import LineTests, Probe
from provefit._learners.scorecards.search import RIDGE, LineFit, LineFitter, LineSearch
from provefit._learners.teachers.regression import Logistic, with_ones
from provefit._rules.conditions import Condition, Steps, Test
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, InputList, Levels
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard

_MAX_COLUMNS = 24
# In nats: what may be lost for a rounder threshold, and for one that another line has too.
_ROUNDING_LOSS, _ECHO_LOSS = 0.5, 2.0
# A threshold may pass this part of the rows.
_SLIDE = 0.08


def scorecards(problem: CardProblem, budget: Budget) -> Iterator[Rule]:
    """A card for each number of terms at which one more is worth its place."""
    if not len(problem.columns):
        return
    tests = LineTests.of(problem, problem.columns[: max(_MAX_COLUMNS, 2 * problem.max_terms)])
    budget.spend(len(tests.bins) * (1e6 + 50 * len(problem.rows.weights)))
    if not tests.probes:
        return
    search = LineSearch(tests, problem.rows, _directions(problem, tests))
    slider, record = _Slider(problem, tests), 0.0
    for card in search.best_cards(problem.max_terms, budget):
        lines = [[tests.probes[test] for test in line] for line in card.lines]
        F = slider.settle(lines, card.fit)
        counts = np.array([tests.counts[line[0]] for line in card.lines])
        values = np.rint(F[1:] * counts[:, None]).astype(np.int64)
        coefficients = card.fit.coefficients / np.append(1, counts)
        points, base = whole_points(values, coefficients, problem.rows)
        spreads = np.abs(points).max(axis=0) * values.std(axis=1).round(6)
        # A better fit of the odds may change no label, and is then no better card.
        right = weight_right(points @ values + base[:, None], problem.rows)
        if spreads.any() and right > record:
            record = right
            order = _reading_order(lines, spreads)
            yield _rule(problem, [lines[i] for i in order], points[:, order], base)
        budget.spend(2e6 + 100 * F.size * len(base))


def _directions(problem: CardProblem, tests: LineTests) -> Ints:
    """The sign that each test's points must have for the second class."""
    settings = problem.settings
    if settings.monotonic is None:
        return np.zeros_like(tests.trends)
    directions, sample = np.array(settings.monotonic), problem.sample
    if sample.preprocessed:  # the cells are then some columns of a sparse table
        directions = directions[[getattr(item, "column", 0) for item in sample.features.inputs]]
    signs: Ints = directions[tests.columns] * tests.trends * (2 * settings.positive - 1)
    return signs


class _Slider:
    """Moves thresholds off the search's coarse grid, to the roundest of the best places nearby."""

    def __init__(self, problem: CardProblem, tests: LineTests) -> None:
        self._table, self._tests = problem.rows.table, tests
        self._fitter, self._ranked = LineFitter(problem.rows), cache(self._rank)

    def settle(self, lines: list[list[Probe]], fit: LineFit) -> Floats:
        """Change `lines` in place, and return their new values in the form of `fit.F`."""
        F, scores = fit.F.copy(), fit.scores
        movable = [
            (i, place, item)
            for i, line in enumerate(lines, 1)
            for place, (item, test) in enumerate(line)
            if isinstance(item, Cell) and isinstance(test, Condition)
        ]
        # Thresholds of one column get a second turn, in which they may meet.
        mentions = Counter(item for *_, item in movable)
        for i, place, item in movable + [each for each in movable if mentions[each[2]] > 1]:
            line, coefficients = lines[i - 1], fit.coefficients[:, i, None]
            test, rest = line[place].test, scores - coefficients * F[i]
            assert isinstance(test, Condition)
            other = self._met(line[1 - place]) if len(line) > 1 else F[0]
            change = self._fitter.nats(rest + coefficients * other) - self._fitter.nats(rest)
            moved = Probe(item, self._moved(item, test, change, *_other_edges(item, line, lines)))
            if self._tests.supported(values := other * self._met(moved)):
                line[place], F[i], scores = moved, values, rest + coefficients * values
        return F

    def _moved(
        self, item: Cell, test: Condition, change: Floats, fences: list[float], echoes: list[float]
    ) -> Condition:
        """`change` is what each row would add to the loss by meeting the test."""
        distinct, ranks, shares = self._ranked(item.column)
        # Gap k lies between the distinct values k and k + 1.
        losses = np.cumsum(np.bincount(ranks, change, len(distinct) + 1), dtype=float)[:-2]
        losses = coarse(losses if test.relation == "<" else -losses)
        start = int(distinct.searchsorted(test.value)) - 1
        far = np.abs(shares - shares[start]) > _SLIDE
        for fence in fences:
            far |= distinct[1:] >= fence if fence > test.value else distinct[:-1] < fence
        far[start] = False
        losses[far] = np.inf
        for echo in echoes:
            if losses[distinct.searchsorted(echo) - 1] <= losses.min() + _ECHO_LOSS:
                return replace(test, value=echo)
        good = losses <= losses.min() + _ROUNDING_LOSS
        best, worse = start if good[start] else int(losses.argmin()), np.flatnonzero(~good)
        low, high = (
            worse[worse < best].max(initial=-1) + 1,
            worse[worse > best].min(initial=len(good)),
        )
        if low == start == high - 1:
            return test
        return replace(test, value=round_between(float(distinct[low]), float(distinct[high])))

    def _rank(self, column: int) -> tuple[Floats, Ints, Floats]:
        """The distinct values, each row's place among them, and the share below each gap."""
        cells = self._table.values[:, column]
        distinct, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        return distinct, distinct.searchsorted(cells), np.cumsum(counts)[:-1] / len(cells)

    def _met(self, probe: Probe) -> Floats:
        return probe.test.values(probe.item.values(self._table)[:, None]).astype(float)


def _other_edges(
    item: Cell, line: list[Probe], lines: list[list[Probe]]
) -> tuple[list[float], list[float]]:
    """The column's edges in other lines: those not to be reached, and those that may be repeated.

    Lines on the same columns would become one if their thresholds met.
    """
    fences: list[float] = []
    echoes: list[float] = []
    for other in (other for other in lines if other is not line):
        alike = {probe.item for probe in other} == {probe.item for probe in line}
        for test in (probe.test for probe in other if probe.item == item):
            if isinstance(test, Condition):
                (fences if alike else echoes).append(test.value)
            elif alike:
                fences += test.edges
    return fences, echoes


def _reading_order(lines: list[list[Probe]], spreads: Floats) -> list[int]:
    """The lines that have points: the weightiest first, but those of one column together."""
    ranked = [i for i in np.argsort(-spreads, kind="stable").tolist() if spreads[i]]
    columns = list(dict.fromkeys(probe.item.column for i in ranked for probe in lines[i]))
    for line in lines:
        line.sort(key=lambda probe: [*columns, probe.item.column].index(probe.item.column))

    def place(i: int) -> tuple[int, int, float]:
        (item, test), *others = lines[i]
        edge = test.edges[0] if isinstance(test, Steps) else test.value
        return columns.index(item.column), len(others), edge

    return sorted(ranked, key=place)


def _rule(problem: CardProblem, lines: list[list[Probe]], points: Ints, base: Ints) -> Rule:
    sample, settings, inputs = problem.sample, problem.settings, InputList()

    def placed(probe: Probe) -> Test:
        item, test = _plainest(probe, problem)
        return replace(test, feature=item.column if sample.preprocessed else inputs.feature(item))

    toward = settings.positive if settings.n_classes == 2 else 1
    if settings.n_classes > 2:
        points, base = _for_declared_classes(points, base, problem)
    elif toward == 0:
        points, base = -points, 1 - base
    written = zip(lines, points.T.tolist(), strict=True)
    card = Scorecard(
        tuple(Line(tuple(map(placed, line)), tuple(earned)) for line, earned in written),
        tuple(base.tolist()),
        toward,
    )
    return Rule(sample.features if sample.preprocessed else Features(inputs.inputs), card)


def _plainest(probe: Probe, problem: CardProblem) -> Probe:
    """The same test on the design rows, in the fewest words."""
    (item, test), cells = probe, problem.sample.cells
    if not np.isnan(cells.values[:, item.column]).any():
        test = replace(test, missing=type(test.missing)(0))
    if isinstance(item, Levels) and isinstance(test, Condition) and test.relation == "<=":
        others = tuple(level for level in cells.levels[item.column] if level not in item.levels)
        all_common = len(problem.sample.common_levels(item.column)) == len(
            cells.levels[item.column]
        )
        if all_common and 0 < len(others) <= len(item.levels):
            return Probe(Levels(item.column, others), replace(test, relation=">"))
    return Probe(item, test)


def _for_declared_classes(points: Ints, base: Ints, problem: CardProblem) -> tuple[Ints, Ints]:
    """A class that no design row has gets the points of another, and always one fewer."""
    sample = problem.sample
    if len(base) == 1:
        points, base = np.vstack([0 * points, points]), np.append(0, base)
    declared = np.tile(points[0], (sample.n_declared_classes, 1))
    starts = np.full(sample.n_declared_classes, base[0] - 1)
    declared[sample.classes], starts[sample.classes] = points, base
    return declared, starts


_MOST_POINTS = 9
# In nats: what each further point of the largest line must gain.
_POINT_PRICE = 0.1
_UNITS_PER_POINT = 4


def whole_points(values: Ints, coefficients: Floats, rows: CellRows) -> tuple[Ints, Ints]:
    """Points by class and line, and a start for each class, for lines with these `values`.

    The first coefficient is the constant. Two classes have one total, which is above 0 where the
    second is predicted. A line that changes no row's label gets no points.
    """
    if len(coefficients) > 1:
        coefficients = _against_each_other(values, coefficients, rows)
    scores = coefficients[:, 1:] @ values + coefficients[:, :1]
    p = softmax(scores.T).T if len(scores) > 1 else 1 / (1 + np.exp(-scores.clip(-30, 30)))
    curvatures = rows.weights * p * (1 - p) + 1e-9
    means = curvatures @ values.T / curvatures.sum(axis=1, keepdims=True)
    centred = values - means[:, :, None]
    hessians = (curvatures[:, None] * centred) @ centred.transpose(0, 2, 1)
    points, unit = _rounded(coefficients[:, 1:], hessians)
    if len(points) == 1:
        base = np.array([_best_start(points[0] @ values, rows)])
    else:
        starts = coefficients[:, 0] + ((coefficients[:, 1:] - unit * points) * means).sum(axis=1)
        base = _best_starts(points @ values, np.rint((starts - starts.max()) / unit), rows)
    return _without_idle_lines(points, base, values)


def weight_right(totals: Ints, rows: CellRows) -> float:
    """How many rows these totals are expected to get right."""
    chosen = rows.targets[np.arange(len(rows.weights)), _labels(totals)]
    return float((rows.weights * chosen).sum())


def _labels(totals: Ints) -> Ints:
    return totals.argmax(axis=0) if len(totals) > 1 else (totals[0] > 0).astype(np.int64)


def _against_each_other(values: Ints, coefficients: Floats, rows: CellRows) -> Floats:
    """Refit classes that were each fitted against the rest. Most of a line's points become 0."""
    F = with_ones(values.T.astype(float))
    if Logistic.affordable(F, len(coefficients)):
        solver = Logistic(F, rows.targets, rows.weights)
        solver.coefficients = np.roll(coefficients.T, -1, axis=0)
        solver.solve(RIDGE, Budget())
        coefficients = np.roll(solver.coefficients, 1, axis=0).T
    return coefficients - np.sort(coefficients, axis=0)[(len(coefficients) - 1) // 2]


def _rounded(coefficients: Floats, hessians: Floats) -> tuple[Ints, float]:
    """The points and their unit that lose least, with a price on large points.

    For each of many units, points are rounded and then moved one at a time to make up for the
    rounding of the others. No point takes the opposite sign.
    """
    most = np.arange(_UNITS_PER_POINT, (_MOST_POINTS + 2) * _UNITS_PER_POINT) / _UNITS_PER_POINT
    units = (np.abs(coefficients).max() + 1e-9) / most
    exact = coefficients / units[:, None, None]
    points, signs = np.rint(exact + 1e-6), np.sign(coefficients)
    for line in list(range(coefficients.shape[1])) * 2:
        pulls = ((exact - points) * hessians[:, line]).sum(axis=2) / (
            hessians[:, line, line] + 1e-9
        )
        moved = np.rint(points[:, :, line] + pulls.clip(-1, 1) + 1e-6).clip(
            -_MOST_POINTS, _MOST_POINTS
        )
        points[:, :, line] = np.where(moved * signs[:, line] > 0, moved, 0)
    gaps = (exact - points) * units[:, None, None]
    losses = np.einsum("uki,kij,ukj->u", gaps, hessians, gaps) / 2
    best = coarse(losses + _POINT_PRICE * np.abs(points).max(axis=(1, 2))).argmin()
    return points[best].astype(np.int64), float(units[best])


def _best_start(totals: Ints, rows: CellRows) -> int:
    """What to add to the totals so that the fewest rows are wrong; both classes stay possible."""
    lowest = int(totals.min())
    excess = np.bincount(totals - lowest, rows.weights * (2 * rows.targets[:, 1] - 1), 2)
    errors = coarse(np.cumsum(excess, dtype=float)[:-1])
    best = np.flatnonzero(errors == errors.min())
    return -lowest - int(best[len(best) // 2])


def _without_idle_lines(points: Ints, base: Ints, values: Ints) -> tuple[Ints, Ints]:
    """With two classes, a line is also idle if another start makes up for it."""
    totals = points @ values
    labels = _labels(totals + base[:, None])
    for line in np.argsort(np.abs(points).max(axis=0), kind="stable"):
        rest, start = totals - np.outer(points[:, line], values[line]), base
        if len(base) == 1 and labels.any():
            start = 1 - rest[:, labels > 0].min(axis=1)
        if np.array_equal(_labels(rest + start[:, None]), labels):
            totals, base, points[:, line] = rest, start, 0
    if len(base) == 1 and (divisor := np.gcd.reduce(points[0])) > 1:
        return points // divisor, -(-base // divisor)
    return points, base


def _best_starts(totals: Ints, starts: Floats, rows: CellRows) -> Ints:
    """Move each class's start by a point where that gets more rows right."""
    best = starts.astype(np.int64)[:, None]
    for move in np.eye(len(best), dtype=np.int64)[:, :, None]:
        moved = (best, best + move, best - move)
        best = max(moved, key=lambda each: weight_right(totals + each, rows))
    return best[:, 0]
