"""The tests that a scorecard's lines may be made of, and their sums over rows.

Each column's cells fall into a few bins, on which every test of the column is constant. So the
sums of all tests come from one histogram for each column.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from provefit._base.arrays import Bools, Floats, Ints
from provefit._learners.models import CardProblem, CellRows
from provefit._learners.rounding import best_first, coarse, cuts
from provefit._rules.conditions import Condition, Steps, Test
from provefit._rules.inputs import Cell, Levels, Missing, terms_of

# A threshold is sought between each two of these quantiles.
_QUANTILES = np.array([0, 0.01, 0.03, *np.linspace(0.06, 0.94, 12), 0.97, 0.99, 1])
# Steps run between two quantiles.
_STRETCHES = ((0.03, 0.97), (0.03, 0.75), (0.25, 0.97), (0.03, 0.5), (0.5, 0.98), (0.75, 0.99))
_USUAL_STEPS, _FEWEST_STEPS, _MOST_STEPS = 5, 2, 10
_WIDTHS = (1, 2, 3, 5, 10)
_LEVELS_IN_ALL_SETS, _LEVELS_ALONE, _SET_SIZES = 6, 12, 24
# A level's mean label is pulled toward the overall one by this many rows.
_PRIOR_ROWS = 2.0
_NEAR = 2
_FEWEST_ROWS, _LEAST_SHARE = 8, 0.02


class Probe(NamedTuple):
    """A test of feature 0, which is `item`."""

    item: Cell | Levels | Missing
    test: Test


@dataclass(frozen=True)
class LineTests:
    """Arrays have an entry for each of `probes`, and `by_bin` their values in each bin.

    Every condition has its opposite; `alone` marks the one of the two that may be a line by itself.
    `trends` is 1 for a test that rises with its cell, -1 for one that falls, and otherwise 0.
    """

    probes: list[Probe]
    columns: Ints
    terms: Ints
    counts: Ints
    alone: Bools
    opposites: Ints
    trends: Ints
    n_design: int
    by_bin: list[Floats]
    bins: dict[int, Ints]
    rows_in_bins: sparse.csc_array
    conditions: Ints
    sums_of_lines: sparse.csr_array
    sums_of_squares: sparse.csr_array
    sums_of_conditions: sparse.csr_array

    @classmethod
    def of(cls, problem: CardProblem, columns: Ints) -> "LineTests":
        rows = problem.rows
        found = [_column_tests(problem, rows, column) for column in sorted(columns.tolist())]
        probes = [probe for each in found for probe in each.probes]
        counts = np.array([p.test.count if isinstance(p.test, Steps) else 1 for p in probes])
        blocks = sparse.block_diag([sparse.coo_array(each.values) for each in found], format="csr")
        matrix = sparse.csr_array(sparse.diags_array(1 / counts) @ blocks)
        starts = np.cumsum([0, *(each.values.shape[1] for each in found)])
        cells = (np.column_stack([each.bins for each in found]) + starts[:-1]).ravel()
        pointers = np.arange(0, len(cells) + 1, len(found))
        shape = (starts[-1], len(rows.weights))
        rows_in_bins = sparse.csc_array((np.ones(len(cells)), cells, pointers), shape=shape)
        places = {probe: place for place, probe in enumerate(probes)}
        alone = np.concatenate([each.alone for each in found])
        conditions = np.flatnonzero(alone & (counts == 1))
        return cls(
            probes=probes,
            columns=np.array([probe.item.column for probe in probes]),
            terms=np.array([terms_of(probe.item) for probe in probes]),
            counts=counts,
            alone=alone,
            opposites=np.array([places.get(_opposite(probe), -1) for probe in probes]),
            trends=np.array([_trend(probe) for probe in probes]),
            n_design=problem.n_design,
            by_bin=[values for each in found for values in each.values],
            bins={each.column: each.bins for each in found},
            rows_in_bins=rows_in_bins,
            conditions=conditions,
            sums_of_lines=matrix[alone],
            sums_of_squares=matrix[alone].power(2),
            sums_of_conditions=matrix[conditions],
        )

    def histograms(self, amounts: Floats) -> Floats:
        """The sum in each bin of each line of `amounts`."""
        return np.asarray(self.rows_in_bins @ np.ascontiguousarray(amounts.T))

    def values(self, test: int) -> Floats:
        """On each row, from 0 to 1."""
        return (self.by_bin[test] / self.counts[test]).take(self.bins[self.columns[test]])

    def neighbours(self, test: int) -> list[int]:
        """The conditions next to this one: other thresholds, or another side for missing cells."""
        near = range(max(test - _NEAR, 0), min(test + _NEAR + 1, len(self.probes)))
        return [t for t in near if self.columns[t] == self.columns[test] and self.counts[t] == 1]

    def supported(self, values: Floats) -> bool:
        """Whether enough design rows earn a line with these values, and enough do not."""
        own = values[: self.n_design]
        fewer = min(np.count_nonzero(own), np.count_nonzero(own < 1))
        return bool(fewer >= min(_FEWEST_ROWS, _LEAST_SHARE * len(own)) and fewer)

    def cross(self, first: int, second: int) -> bool:
        """Whether two sets of one column's levels overlap, with neither within the other."""
        if self.columns[first] != self.columns[second] or self.trends[first] or self.trends[second]:
            return False
        a, b = (self.by_bin[t if self.alone[t] else self.opposites[t]] for t in (first, second))
        return bool(0 < a @ b < min(a.sum(), b.sum()))

    def overlap(self, first: int, second: int) -> bool:
        """Whether two lines of these tests would speak of the same part of one column."""
        if self.columns[first] != self.columns[second]:
            return False
        a, b = self.by_bin[first], self.by_bin[second]
        if not (self.trends[first] and self.trends[second]):
            return bool(a @ b)
        # The last bin holds the missing cells.
        changes = [np.flatnonzero(np.diff(values[:-1])) for values in (a, b)]
        return bool(max(each[0] for each in changes) <= min(each[-1] for each in changes))


class _ColumnTests(NamedTuple):
    column: int
    bins: Ints
    probes: list[Probe]
    values: Floats
    alone: Bools


def _column_tests(problem: CardProblem, rows: CellRows, column: int) -> _ColumnTests:
    cells, design = rows.table.values[:, column], problem.sample.cells.values[:, column]
    incomplete = bool(np.isnan(design).any())
    if column in rows.table.levels:
        bins, probes, values = _level_tests(problem, rows, column, incomplete)
    else:
        ascending = np.sort(design[~np.isnan(design)])
        dated = rows.table.columns[column].kind == "date"
        bins, probes, values = _number_tests(column, cells, ascending, incomplete, dated)
    if incomplete:
        probes.append(Probe(Missing(column), Condition(0, ">", 0.0)))
        values = np.vstack([values, np.arange(values.shape[1]) == values.shape[1] - 1])
    conditions = np.array([isinstance(probe.test, Condition) for probe in probes], dtype=bool)
    # Of a condition and its opposite, a line names the rarer, so that the usual row earns nothing.
    common = values @ np.bincount(bins, minlength=values.shape[1]) > len(bins) / 2
    numeric = column not in rows.table.levels and len(np.unique(design[~np.isnan(design)])) > 2
    flipped = conditions & common & numeric
    return _ColumnTests(
        column,
        bins,
        probes + [_opposite(probe) for probe, has in zip(probes, conditions, strict=True) if has],
        np.vstack([values, 1 - values[conditions]]),
        np.append(~flipped, flipped[conditions]),
    )


def _number_tests(
    column: int, cells: Floats, ascending: Floats, incomplete: bool, dated: bool
) -> tuple[Ints, list[Probe], Floats]:
    thresholds = cuts(ascending, _QUANTILES) if len(ascending) else []
    ramps = list(dict.fromkeys(_ramps(ascending))) if len(thresholds) > 1 and not dated else []
    marks = [(threshold,) for threshold in thresholds] + [ramp.edges for ramp in ramps]
    edges = np.array(sorted({edge for each in marks for edge in each}))
    bins = np.where(np.isnan(cells), len(edges) + 1, edges.searchsorted(cells, "right"))
    # A bin is represented by its lowest value, and the median stands in for a missing cell.
    points = np.array([-np.inf, *edges, ascending[len(ascending) // 2] if len(ascending) else 0.0])
    probes, values = [], []
    for each, ramp in zip(marks, [None] * len(thresholds) + ramps, strict=True):
        *present, usual = np.searchsorted(each, points, "right").tolist()
        for missing in sorted({0, usual, len(each)}) if incomplete else [0]:
            test: Test = (
                Steps(0, ramp.start, ramp.width, ramp.count, missing)
                if ramp
                else Condition(0, ">=", each[0], bool(missing))
            )
            probes.append(Probe(Cell(column), test))
            values.append([*present, missing])
    return bins, probes, np.array(values, dtype=float).reshape(-1, len(points))


def _ramps(ascending: Floats) -> Iterator[Steps]:
    """Steps of a round width, from a multiple of it."""
    gaps = np.diff(ascending)
    finest = float(gaps[gaps > 0].min())
    for stretch in _STRETCHES:
        low, high = ascending[(np.array(stretch) * (len(ascending) - 1)).astype(int)].tolist()
        wanted = max((high - low) / _USUAL_STEPS, finest)
        # Steps far from zero would need many digits.
        if not 1e-6 * max(abs(low), abs(high), 1e-100) < wanted < 1e100:
            continue
        place = math.floor(math.log10(wanted * 1.001))
        widths = [float(f"{digit}e{place}") for digit in _WIDTHS]
        width = min(widths, key=lambda width: abs(math.log(width / wanted)))
        first, last = math.floor(low / width + 0.25), math.floor(high / width + 0.25)
        if _FEWEST_STEPS <= last - first <= _MOST_STEPS:
            yield Steps(0, float(f"{first * width:.12g}"), width, last - first)


def _level_tests(
    problem: CardProblem, rows: CellRows, column: int, incomplete: bool
) -> tuple[Ints, list[Probe], Floats]:
    names = rows.table.levels[column]
    bins = np.nan_to_num(rows.table.values[:, column], nan=len(names)).astype(np.int64)
    sizes = np.bincount(bins, rows.weights, len(names) + 1)[:-1].astype(float)
    probes, values = [], []
    common = set(problem.sample.common_levels(column).tolist())
    sets = (tuple(c for c in s if c in common) for s in _level_sets(problem, rows, bins, sizes))
    for codes in filter(None, dict.fromkeys(sets)):
        item = Levels(column, tuple(names[code] for code in codes))
        for missing in (
            (False, True)[: 1 + incomplete] if terms_of(item) <= problem.max_terms else ()
        ):
            probes.append(Probe(item, Condition(0, ">", 0.0, missing)))
            values.append(np.append(np.bincount(codes, minlength=len(names)), missing))
    return bins, probes, np.array(values, dtype=float).reshape(-1, len(names) + 1)


def _level_sets(
    problem: CardProblem, rows: CellRows, bins: Ints, sizes: Floats
) -> Iterator[tuple[int, ...]]:
    """Sets of at most half of the levels: all of a few, or else those that favour a class most."""
    count, commonest = len(sizes), best_first(sizes).tolist()
    if count <= _LEVELS_IN_ALL_SETS:
        for size in range(1, count // 2 + 1):
            halves = combinations(range(count), size)
            yield from (codes for codes in halves if 2 * size < count or commonest[0] not in codes)
        return
    yield from ((code,) for code in commonest[:_LEVELS_ALONE])
    longest = min(count // 2 + 1, 5 * problem.max_terms)
    lengths = np.unique(np.geomspace(1, longest, _SET_SIZES).round().astype(int)).tolist()
    excess = (rows.targets - problem.sample.class_shares) * rows.weights[:, None]
    for amounts in excess.T[:_LEVELS_IN_ALL_SETS]:
        sums = np.bincount(bins, amounts, count + 1)[:-1]
        order = best_first(sums / (sizes + _PRIOR_ROWS))
        inside = np.cumsum(sizes[order])
        parting = np.cumsum(sums[order]) ** 2 / (inside * (inside[-1] - inside) + _PRIOR_ROWS)
        best = min(int(coarse(parting[:-1]).argmax()) + 1, longest)
        yield from (tuple(sorted(order[:length].tolist())) for length in (*lengths, best))


def _opposite(probe: Probe) -> Probe:
    test = probe.test
    return Probe(probe.item, test.negated()) if isinstance(test, Condition) else probe


def _trend(probe: Probe) -> int:
    if not isinstance(probe.item, Cell):
        return 0
    return -1 if isinstance(probe.test, Condition) and probe.test.relation == "<" else 1
