"""Short if / else-if lists, grown a few terms at a time and repaired after each step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import CardProblem
from provefit._learners.trees.questions import Questions
from provefit._rules.branches import Clause, RuleList
from provefit._rules.inputs import InputList
from provefit._rules.rule import Rule

_MAX_CONDITIONS = 4
# How many first questions a new clause is tried with, and how many classes it is tried for.
_OPENINGS, _MAX_LABELS = 3, 4
_MAX_TERMS = 32


class _Clause(NamedTuple):
    asked: tuple[int, ...]
    label: int


class _List(NamedTuple):
    clauses: tuple[_Clause, ...]
    default: int

    @property
    def asked(self) -> list[int]:
        return [question for clause in self.clauses for question in clause.asked]

    def spliced(self, start: int, end: int, *clauses: _Clause) -> "_List":
        return _List((*self.clauses[:start], *clauses, *self.clauses[end:]), self.default)


def rule_list_cards(problem: CardProblem, budget: Budget) -> Iterator[Rule]:
    """A list for each number of terms at which one more is worth its place."""
    if not len(problem.columns):
        return
    questions = Questions(problem)
    grower, record = _Grower(questions, min(problem.max_terms, _MAX_TERMS)), -np.inf
    for terms, (merit, found) in sorted(grower.grow(budget).items()):
        if merit > record and terms:
            yield _rule(found, questions, problem.sample.classes)
        record = max(record, merit)


class _Grower:
    """A list's merit is what it earns, less the prices of its questions."""

    def __init__(self, questions: Questions, max_terms: int) -> None:
        self._questions, self._max_terms = questions, max_terms
        self._worth = np.ascontiguousarray(questions.worth.T)
        self._commonest = np.argsort(-self._worth.sum(axis=1), kind="stable").tolist()
        self._offers: dict[int, tuple[float, _List]] = {}

    def grow(self, budget: Budget) -> dict[int, tuple[float, _List]]:
        """For each number of terms, the best list met that no small change improves."""
        commonest = self._commonest
        for default in commonest[:2]:
            self._extend(_List((), default))
        settled = {0: (self._worth[commonest[0]].sum(), _List((), commonest[0]))}
        while self._offers and (len(settled) == 1 or self._questions.charge(budget)):
            found = self._settled(self._offers.pop(min(self._offers))[1])
            terms, merit = self._terms(found), self._merit(found)
            if terms not in settled or merit > settled[terms][0]:
                settled[terms] = merit, found
                self._extend(found)
        return settled

    def _offer(self, found: _List, merit: float) -> None:
        terms = self._terms(found)
        if terms <= self._max_terms and merit > self._offers.get(terms, (-np.inf,))[0]:
            self._offers[terms] = merit, found

    def _extend(self, found: _List) -> None:
        """Offer the list with one more condition, or with a new clause at either end."""
        room, merit, end = self._max_terms - self._terms(found), self._merit(found), len(found[0])
        if not room:
            return
        reaching, earned = self._flow(found)
        for i, (asked, label) in enumerate(found.clauses):
            if len(asked) < _MAX_CONDITIONS:
                rows = np.flatnonzero(reaching[i] & self._meets(asked))
                gains = self._worth[label, rows] - earned[i + 1][rows]
                merits = self._merits(rows, gains, room) - gains.sum()
                if merits[best := int(merits.argmax())] > 0:
                    longer = _Clause((*asked, best), label)
                    self._offer(found.spliced(i, i + 1, longer), merit + merits[best])
        regrets = np.maximum(self._worth - earned[0], 0).sum(axis=1)
        for label in np.argsort(-regrets, kind="stable")[:_MAX_LABELS].tolist():
            # At the end a clause can only take rows from the default; in front, from any clause.
            place = 0 if label == found.default else end
            gains = (self._worth[label] - earned[place]) * reaching[place]
            rows = np.flatnonzero(gains)
            for gain, asked in self._conjunctions(rows, gains[rows], room, _OPENINGS):
                self._offer(found.spliced(place, place, _Clause(asked, label)), merit + gain)

    def _conjunctions(
        self, rows: Ints, gains: Floats, room: int, tries: int, depth: int = 1
    ) -> Iterator[tuple[float, tuple[int, ...]]]:
        """Questions that together gain more than they cost, with that surplus."""
        questions = self._questions
        if not (gains > 0).any():
            return
        sums = questions.sums(rows, np.column_stack([gains, np.abs(gains)]))
        net, stakes = sums[:, 0], sums[:, 1]
        merits = np.where(questions.terms <= room, net - questions.prices, -np.inf)
        if merits[best := int(merits.argmax())] > 0:
            yield float(merits[best]), (best,)
        if depth == _MAX_CONDITIONS - 1 or room == 1:
            return
        # An opening need not gain by itself: it has to gather the rows that stand to gain.
        total = np.abs(gains).sum()
        excess = net - stakes * (gains.sum() / total) - questions.prices
        promise = excess / np.sqrt((stakes + 1) * (total - stakes + 1)) * (questions.terms < room)
        for first in questions.leaders(promise, tries):
            kept, left = questions.holds(first).take(rows), room - questions.terms[first]
            for gain, rest in self._conjunctions(rows[kept], gains[kept], left, 1, depth + 1):
                if gain > questions.prices[first]:
                    yield gain - questions.prices[first], (first, *rest)

    def _settled(self, found: _List) -> _List:
        """Every repair raises the merit or shortens the list, so this ends."""
        while True:
            before, found = found, self._ending_in_the_commonest(found)
            for i in reversed(range(len(found.clauses))):
                found = self._with_repaired_clause(found, i)
            left = self._worth[:, self._flow(found)[0][-1]].sum(axis=1)
            if left.max() > left[found.default]:
                found = found._replace(default=int(left.argmax()))
            if found == before:
                return found

    def _ending_in_the_commonest(self, found: _List) -> _List:
        """Write "if a and b then usual, else rare" as "if not a then rare, if not b then rare"."""
        usual, last = self._commonest[0], len(found.clauses) - 1
        if last < 0 or found.default == usual or found.clauses[last].label != usual:
            return found
        opposites = map(self._questions.opposite, found.clauses[last].asked)
        clauses = (_Clause((question,), found.default) for question in opposites)
        return found.spliced(last, last + 1, *clauses)._replace(default=usual)

    def _with_repaired_clause(self, found: _List, i: int) -> _List:
        """Each question of the clause is swapped for the best given the others, or is dropped."""
        questions, (reaching, earned) = self._questions, self._flow(found)
        asked, label = found.clauses[i]
        gains = (self._worth[label] - earned[i + 1]) * reaching[i]
        swayed = gains != 0
        for k in reversed(range(len(asked))):
            others = asked[:k] + asked[k + 1 :]
            rows = np.flatnonzero(swayed & self._meets(others))
            merits = self._merits(rows, gains[rows], questions.terms[asked[k]])
            best = int(merits.argmax()) if merits.max() > merits[asked[k]] else asked[k]
            needed = merits[best] > gains[rows].sum()
            asked = (*asked[:k], best, *asked[k + 1 :]) if needed else others
        if not asked:
            return _List(found.clauses[:i], label)
        if gains[self._meets(asked)].sum() <= questions.prices[list(asked)].sum():
            return found.spliced(i, i + 1)
        return found.spliced(i, i + 1, _Clause(asked, label))

    def _merits(self, rows: Ints, gains: Floats, room: int) -> Floats:
        questions = self._questions
        merits = questions.sums(rows, gains) - questions.prices
        return np.where(questions.terms <= room, merits, -np.inf)

    def _flow(self, found: _List) -> tuple[list[Bools], list[Floats]]:
        """For each place in the list, the rows that reach it, and what the rest would earn."""
        met = [self._meets(clause.asked) for clause in found.clauses]
        reaching, earned = [self._meets(())], [self._worth[found.default]]
        for caught in met:
            reaching.append(reaching[-1] & ~caught)
        for clause, caught in zip(found.clauses[::-1], met[::-1], strict=True):
            earned.append(earned[-1] + caught * (self._worth[clause.label] - earned[-1]))
        return reaching, earned[::-1]

    def _meets(self, asked: tuple[int, ...]) -> Bools:
        return _meets(asked, self._questions)

    def _terms(self, found: _List) -> int:
        return int(self._questions.terms[found.asked].sum())

    def _merit(self, found: _List) -> float:
        return float(self._flow(found)[1][0].sum() - self._questions.prices[found.asked].sum())


def _meets(asked: tuple[int, ...], questions: Questions) -> Bools:
    met = np.ones(len(questions.everyone), dtype=bool)
    for question in asked:
        met &= questions.holds(question)
    return met


def _rule(found: _List, questions: Questions, classes: Ints) -> Rule:
    inputs, clauses, left = InputList(), [], _meets((), questions)
    for asked, label in found.clauses:
        rows, conditions = np.flatnonzero(left), []
        for question in asked:
            conditions.append(questions.condition(question, rows, inputs))
            rows = questions.divide(question, rows)[1]
        clauses.append(Clause(tuple(conditions), int(classes[label])))
        left[rows] = False
    return Rule(questions.features(inputs), RuleList(tuple(clauses), int(classes[found.default])))
