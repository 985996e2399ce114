"""The yes-or-no questions that short trees and rule lists are made of, all judged at once.

Cells are put in bins, so that one pass over some rows tells what each question would gain there.
Every amount is a whole number, so no choice hangs on the order of a sum.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import CardProblem
from provefit._rules.conditions import Condition
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, InputList, Levels, Missing, terms_of

_MAX_ROWS, _MAX_SCORES, _MAX_COLUMNS = 20_000, 200_000, 32
_QUANTILES = 80
_MAX_DIGITS = 15
_FEW_LEVELS, _MOST_SINGLES, _MOST_LISTED = 6, 64, 25
# A level's rate is pulled toward the table's with the strength of this many rows.
_PRIOR_ROWS = 5
_UNITS_PER_ROW = 4096
# A term must put right this many rows, times the root of the number of design rows.
_TERM_PRICE = 0.02
# What one more digit, one more level, or a word on missing cells costs, as a part of a term.
_DIGIT_PRICE, _LEVEL_PRICE, _MISSING_PRICE = 0.5, 0.5, 0.02


class _Column(NamedTuple):
    """A column's bins, the last of them for missing cells, and its questions.

    Question i holds in the bins from `runs[j, 1]` to before `runs[j, 2]`, wherever `runs[j, 0]`
    is i. `cuts` are the upper ends of a number's bins, and `clutter` is in terms.
    """

    position: int
    bins: Ints
    n_bins: int
    cuts: Floats
    runs: Ints
    terms: Ints
    clutter: Floats


def whole_worth(problem: CardProblem, some: slice) -> Floats:
    """What predicting each class earns on each of some rows, in whole units."""
    weights = problem.rows.weights[some]
    scale = _UNITS_PER_ROW * _evidence(problem, some) / weights.sum()
    return np.rint(scale * weights[:, None] * problem.rows.targets[some])


def term_price(problem: CardProblem, some: slice) -> float:
    """What a term must earn on those rows to be worth reading."""
    return _UNITS_PER_ROW * _TERM_PRICE * math.sqrt(_evidence(problem, some))


def _evidence(problem: CardProblem, some: slice) -> int:
    return min(len(problem.sample), len(problem.rows.weights[some]))


class Questions:
    """Question `q` and `opposite(q)` part the rows in the same way.

    `worth[row, class]` is what predicting the class earns on the row. `prices` say what a question
    must earn to be worth reading.
    """

    def __init__(self, problem: CardProblem) -> None:
        some = slice(min(_MAX_ROWS, _MAX_SCORES // problem.sample.n_classes))
        self._sample, self._table = problem.sample, problem.rows.table.take(some)
        self.worth = whole_worth(problem, some)
        self.weights: Floats = self.worth.sum(axis=1)
        self.everyone = np.arange(len(self.worth))
        self._work = 2e5 * len(problem.columns[:_MAX_COLUMNS])

        columns = self._columns = [self._column(int(j)) for j in problem.columns[:_MAX_COLUMNS]]
        counts = [len(column.terms) for column in columns]
        self._first_bins = np.cumsum([0, *(column.n_bins for column in columns)])
        firsts = np.cumsum([0, *counts])
        shifts = np.column_stack([firsts, self._first_bins, self._first_bins])
        self._runs = np.vstack([c.runs + shift for c, shift in zip(columns, shifts, strict=False)])
        self._bins = np.column_stack([c.bins for c in columns]) + self._first_bins[:-1]
        self._bins = (self._bins + 1).astype(np.int32)  # after an empty bin, where sums start
        self._ones = np.ones(self._bins.size)
        self._half = int(firsts[-1])
        ends = self._runs[:, 0].repeat(2), self._runs[:, 1:].ravel()
        shape = self._half, self._first_bins[-1] + 1
        self._differences = csr_array((np.tile([-1.0, 1.0], len(self._runs)), ends), shape)
        self._answers: dict[int, Bools] = {}

        self.columns: Ints = np.tile(np.arange(len(columns)).repeat(counts), 2)
        self.terms: Ints = np.tile(np.concatenate([column.terms for column in columns]), 2)
        lengths = self.terms + np.tile(np.concatenate([column.clutter for column in columns]), 2)
        self.prices: Floats = np.ceil(lengths * term_price(problem, some))

    def opposite(self, question: int) -> int:
        return (question + self._half) % (2 * self._half)

    def holds(self, question: int) -> Bools:
        if question not in self._answers:
            self._answers[question] = self._held_bins(question)[self._of(question).bins]
        return self._answers[question]

    def divide(self, question: int, rows: Ints) -> tuple[Ints, Ints]:
        """The rows that answer no, and those that answer yes."""
        yes = self.holds(question).take(rows)
        return rows.compress(~yes), rows.compress(yes)

    def sums(self, rows: Ints, amounts: Floats) -> Floats:
        """For each question, the sum of the rows' `amounts` where it holds."""
        bins, width = self._bins.take(rows, axis=0).ravel(), len(self._columns)
        starts = np.arange(0, len(bins) + 1, width, dtype=np.int32)
        shape = self._first_bins[-1] + 1, len(rows)
        in_bin = csc_array((self._ones[: len(bins)], bins, starts), shape)
        below = np.cumsum(in_bin @ amounts, axis=0)
        held = self._differences @ below
        self._work += 1e5 + 4 * len(bins) + 20 * held.size
        return np.concatenate([held, below[self._first_bins[1]] - held])

    def charge(self, budget: Budget) -> bool:
        """Count the work done since the last call, and say whether to go on."""
        work, self._work = self._work, 0.0
        return budget.spend(work)

    def leaders(self, merits: Floats, count: int) -> list[int]:
        """The best question on each of a few columns, where its merit is positive."""
        merits, found = merits.copy(), list[int]()
        while len(found) < count and merits[best := int(merits.argmax())] > 0:
            found.append(best)
            merits[self.columns[: len(merits)] == self.columns[best]] = 0
        return found

    def condition(self, question: int, rows: Ints, inputs: InputList) -> Condition:
        """The shortest way to ask the question of `rows`. It must part them.

        If they have no missing cell, one does not meet the condition.
        """
        column, held = self._of(question), self._held_bins(question)
        met, j = np.bincount(column.bins[rows], minlength=column.n_bins) > 0, column.position
        missing = bool(held[-1] and met[-1])
        yes, no = (np.flatnonzero((side & met)[:-1]) for side in (held, ~held))
        if not len(yes) or not len(no):
            return Condition(inputs.feature(Missing(j)), ">" if missing else "<=", 0.0, False)
        if j in self._table.levels:
            common = self._sample.common_levels(j)
            listed = min(yes, no, key=lambda side: (not np.isin(side, common).all(), len(side)))
            item = Levels(j, tuple(self._table.levels[j][code] for code in listed))
            return Condition(inputs.feature(item), ">" if listed is yes else "<=", 0.0, missing)
        feature = j if self._sample.preprocessed else inputs.feature(Cell(j))
        cut = float(column.cuts[np.argmax(held != held[0]) - 1])
        return Condition(feature, "<=" if held[0] else ">", cut, missing)

    def features(self, inputs: InputList) -> Features:
        return self._sample.features if self._sample.preprocessed else Features(inputs.inputs)

    def _of(self, question: int) -> _Column:
        return self._columns[self.columns[question]]

    def _held_bins(self, question: int) -> Bools:
        held = np.zeros(self._of(question).n_bins, dtype=bool)
        runs = self._runs[self._runs[:, 0] == question % self._half, 1:]
        for start, end in runs - self._first_bins[self.columns[question]]:
            held[start:end] = True
        return held ^ (question >= self._half)

    def _column(self, j: int) -> _Column:
        cells = self._table.values[:, j]
        missing = np.isnan(cells)
        if j in self._table.levels:
            last, cuts = len(self._table.levels[j]), np.empty(0)
            bins = np.where(missing, last, cells).astype(np.int64)
            common = set(self._sample.common_levels(j).tolist())
            named = (
                tuple(c for c in codes if c in common) for codes in self._level_sets(bins, last)
            )
            sets = [codes for codes in dict.fromkeys(named) if codes]
            runs = np.array([(i, b, b + 1) for i, codes in enumerate(sets) for b in codes], int)
            terms = np.array([terms_of(Levels(j, ("",) * len(codes))) for codes in sets], int)
            clutter = _LEVEL_PRICE * (np.array([len(codes) for codes in sets]) - 1)
        else:
            own = self._sample.cells.values[:, j]
            cuts, digits = round_cuts(own[~np.isnan(own)])
            last, places = len(cuts) + 1, np.arange(len(cuts))
            bins = np.where(missing, last, cuts.searchsorted(cells))
            runs = np.column_stack([places, places + 1, np.full_like(places, last)])
            terms, clutter = np.ones_like(places), _DIGIT_PRICE * (digits - 1)
        runs = runs.reshape(-1, 3)
        if missing.any():  # each question again, with missing cells on its side
            again = np.array([(len(terms) + i, last, last + 1) for i in range(len(terms))], int)
            runs = np.vstack([runs, runs + np.array([len(terms), 0, 0]), again.reshape(-1, 3)])
            terms, clutter = np.tile(terms, 2), np.append(clutter, clutter + _MISSING_PRICE)
        runs = np.vstack([runs, (len(terms), last, last + 1)])  # "is missing"
        return _Column(j, bins, last + 1, cuts, runs, np.append(terms, 1), np.append(clutter, 0))

    def _level_sets(self, bins: Ints, n_levels: int) -> Iterator[tuple[int, ...]]:
        if n_levels <= _FEW_LEVELS:
            for size in range(1, n_levels // 2 + 1):
                yield from combinations(range(n_levels), size)
            return
        totals = np.array([np.bincount(bins, worth, n_levels + 1) for worth in self.worth.T])
        shares, totals = totals.sum(axis=1) / totals.sum(), totals[:, :-1]
        sizes, prior = totals.sum(axis=0), _PRIOR_ROWS * _UNITS_PER_ROW
        yield from ((code,) for code in np.argsort(-sizes, kind="stable")[:_MOST_SINGLES].tolist())
        for total, share in zip(totals, shares, strict=True):
            order = np.argsort(-(total + prior * share) / (sizes + prior), kind="stable").tolist()
            for size in range(2, min(n_levels // 2, _MOST_LISTED) + 1):
                yield tuple(sorted(order[:size]))


def round_cuts(values: Floats) -> tuple[Floats, Floats]:
    """The roundest number between each two neighbouring quantiles, and its digits.

    A final 5 counts as half a digit.
    """
    distinct, marks = np.unique(values), np.linspace(0, 1, _QUANTILES + 1)
    if len(distinct) > _QUANTILES:
        # Quantiles of the distinct values reach into tails that ties leave with few rows.
        by_rows = np.quantile(values, marks[::2], method="nearest")
        distinct = np.union1d(by_rows, np.quantile(distinct, marks[1::2], method="nearest"))
    low, high = distinct[:-1, None], distinct[1:, None]
    sizes = np.maximum(np.abs(low), np.abs(high))
    lengths = np.arange(0, _MAX_DIGITS, 0.5)
    with np.errstate(all="ignore"):
        steps = 10.0 ** (np.floor(np.log10(sizes)) + 1 - np.ceil(lengths))
        steps *= np.where(lengths % 1, 5, 1)
        nearest = np.floor((low / 2 + high / 2) / steps + 0.5 - 1e-9) * steps
        fits = (nearest >= low - 1e-15 * sizes) & (nearest < high - 1e-15 * sizes)
    first = fits.argmax(axis=1)
    cuts = np.array([float(f"{x:.{_MAX_DIGITS}g}") for x in nearest[np.arange(len(low)), first]])
    found = (low[:, 0] <= cuts) & (cuts < high[:, 0])
    digits = np.where(found, np.maximum(lengths[first], 1), _MAX_DIGITS)
    return np.where(found, cuts, low[:, 0]) + 0.0, digits
