"""The search for rule lists: grown and improved a few conditions at a time, then proved."""

from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._search.driver import Found, explore, resume
from provefit._search.rules.conditions import Comparison, Conditions
from provefit._search.rules.outlines import (
    Outline,
    OutlineSearch,
    outlines,
    shortened,
    with_a_free_slot,
    with_new_clause,
    with_new_condition,
)

_MOST_OUTLINES = 20_000
# New clauses are tried with the labels of this many of the heaviest classes.
_MOST_LABELS = 12
# When the optimum is out of reach, floors at these parts of the best list's errors are far cheaper.
_AIMS = (0.5, 0.7, 0.85, 0.95)
_NO_LIMIT = 1 << 62


class Clause(NamedTuple):
    comparisons: tuple[Comparison, ...]
    label: int


class DecisionList(NamedTuple):
    clauses: tuple[Clause, ...]
    default: int


def search_rules(
    X: Floats, labels: Ints, costs: Ints, max_terms: int, budget: Budget
) -> list[Found[DecisionList]]:
    """The best list of at most k conditions in all, for k = 0 to `max_terms`.

    No list has a condition or a clause to spare. The best single condition takes polynomial time,
    so only the clock or Ctrl-C keeps it from being found.
    """
    polynomial = budget.unmetered()
    labels, costs = np.asarray(labels, np.int64), np.asarray(costs, np.int64)
    search = _RuleSearch(Conditions(X, labels, costs, polynomial), max_terms)
    if len(search.conditions) and max_terms:
        search.prove(1, polynomial)
        budget.spend(polynomial.trace().work)
        search.grow(budget.part(0.3))
        for terms in range(2, max_terms + 1):
            search.prove(terms, budget.part(0.9))
        search.grow(budget)
    return [search.result(terms) for terms in range(max_terms + 1)]


class _RuleSearch:
    """`best[k]` is the best list known of at most k conditions, and among equals the shortest.

    `floors[k]` holds for lists of the conditions that were kept.
    """

    def __init__(self, conditions: Conditions, max_terms: int) -> None:
        self.conditions, self._lists = conditions, OutlineSearch(conditions)
        totals = conditions.counts * conditions.costs
        self._labels = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals) or 1].tolist()
        # A list of k conditions has at most k + 1 labels.
        left_out = totals.sum() - np.cumsum(np.sort(totals)[::-1])
        self._least = [
            max(int(left_out[min(k, len(totals) - 1)]), conditions.conflicts)
            for k in range(max_terms + 1)
        ]
        self.best = [Found(Outline((), self._labels[0]), int(left_out[0]))] * (max_terms + 1)
        self.floors = list(self._least)
        self._tried: set[Outline] = set()

    def grow(self, budget: Budget) -> None:
        labels, sizes = self._labels[:_MOST_LABELS], range(2, len(self.best))
        for terms in sizes:
            self._extend(terms, labels, budget)
        for terms, part in budget.shared_among(sizes):
            pairs = with_new_clause(self.best[terms - 2].solution, 2, labels)
            self._try(pairs, terms, part.part(0.8))
            self._extend(terms, labels, part)

    def prove(self, terms: int, budget: Budget) -> None:
        """Shorter lists are not searched again, so a floor cannot pass that of the size before."""
        if self.floors[terms] == self.best[terms].errors or not budget.spend():
            return
        free = list(islice(outlines(terms, self._labels), _MOST_OUTLINES + 1))
        if len(free) > _MOST_OUTLINES:
            return
        if self._reach(free, self.best[terms].errors, budget.part(0.7 if terms > 1 else 1)):
            return
        for aim in _AIMS:
            if not self._reach(free, int(aim * self.best[terms].errors), budget):
                return

    def result(self, terms: int) -> Found[DecisionList]:
        (slots, default), clauses, comparisons = self.best[terms].solution, [], []
        for condition, label, ends in slots:
            assert condition is not None
            comparisons.append(self.conditions.comparison(condition))
            if ends:
                clauses.append(Clause(tuple(comparisons), label))
                comparisons = []
        floor = max(self.floors[terms] - terms * self.conditions.slack, self._least[terms])
        return Found(_joined(clauses, default), self.best[terms].errors, floor)

    def _reach(self, free: list[Outline], aim: int, budget: Budget) -> bool:
        """Look for a list with fewer errors than `aim`, and say whether the search ended."""
        terms = len(free[0].slots)
        known, aim = self.best[terms], min(aim, self.floors[terms - 1])
        start = Found(known.solution, aim, min(self.floors[terms], aim))
        boxes = map(self._lists.boxes, free)
        found = resume(self._lists, deque(boxes), start, budget, quiet=aim < known.errors)
        if found.errors < aim:
            self._record(found)
        self.floors[terms] = max(self.floors[terms], found.lower_bound)
        return found.lower_bound == found.errors

    def _extend(self, terms: int, labels: list[int], budget: Budget) -> None:
        shorter = self.best[terms - 1].solution
        self._try(with_new_clause(shorter, 1, labels), terms, budget)
        self._try(with_new_condition(shorter), terms, budget)
        while self._try(with_a_free_slot(self.best[terms].solution), terms, budget):
            pass

    def _try(self, tried: Iterable[Outline], terms: int, budget: Budget) -> bool:
        """Fill the free slots of each outline in the best way, and say whether that gained."""
        known, new = self.best[terms], [outline for outline in tried if outline not in self._tried]
        start = Found(known.solution, known.errors, self.floors[terms])
        found = explore(self._lists, map(self._lists.boxes, new), start, budget.local())
        if found.lower_bound == found.errors:
            self._tried.update(new)
        if found.errors < known.errors:
            self._record(found)
        return found.errors < known.errors

    def _record(self, found: Found[Outline]) -> None:
        terms = len(found.solution.slots)
        if found.errors >= self.best[terms].errors:
            return
        for size in range(terms, len(self.best)):
            if found.errors <= self.best[size].errors:
                self.best[size] = found
        for outline in shortened(found.solution):
            counted = self._lists.advance(self._lists.boxes(outline), _NO_LIMIT, 1).better
            assert counted is not None
            self._record(counted)


def _joined(clauses: list[Clause], default: int) -> DecisionList:
    """Write "if not a then z, if b then y, else z" as "if a and b then y, else z"."""
    while len(clauses) > 1 and clauses[-2].label == default and len(clauses[-2].comparisons) == 1:
        ((first,), _), last = clauses[-2:]
        both = (first._replace(above=not first.above), *last.comparisons)
        clauses = [*clauses[:-2], Clause(both, last.label)]
    return DecisionList(tuple(clauses), default)
