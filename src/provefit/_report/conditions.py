"""The tests that cards are made of, in the user's columns and units. Nothing is rounded."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from provefit._report import wording
from provefit._report.axes import Axis
from provefit._report.feature_text import FeatureText
from provefit._rules.conditions import Condition, Steps, Test
from provefit._rules.inputs import Cell, Level, Levels, Number
from provefit._rules.rule import Rule
from provefit._tables import Column

_NUMBER_WORDS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}
_DATE_WORDS = {"<": "before", "<=": "not after", ">": "after", ">=": "not before"}
_JOINING_WORDS = re.compile(r' (and|or|is|if|times) |, |  |^"')


class Words:
    """Words for the tests of one rule. A test is silent about a missing cell that fails it."""

    def __init__(self, rule: Rule, columns: Sequence[Column]) -> None:
        self._features = FeatureText(rule, columns, None)

    def test(self, test: Test) -> str:
        """Such as "Income below 90, or missing" or "Seniority, each full 3 up to 15"."""
        if isinstance(test, Steps):
            return self._steps(test)
        return self.comparison(test) + f", {self._or_missing(test)}" * self.takes_missing(test)

    def all_of(self, tests: Sequence[Test]) -> str:
        """The tests of a scorecard's line, or the conditions of a clause or of a leaf."""
        if len(tests) == 1:
            return self.test(tests[0])
        counts = ", times ".join(self._steps(test) for test in tests if isinstance(test, Steps))
        conditions = self.joined((c, True) for c in tests if isinstance(c, Condition))
        return ", if ".join(filter(None, [counts, conditions]))

    def joined(self, conditions: Iterable[tuple[Condition, bool]]) -> str:
        """Conditions that all hold, each with whether a missing cell can get as far as it."""
        parts = [
            self.comparison(c) + f" ({self._or_missing(c)})" * (open_ and self.takes_missing(c))
            for c, open_ in conditions
        ]
        lists = any(re.search(r" n?or ", part) for part in parts[:-1])
        return (", and " if lists else " and ").join(parts)

    def comparison(self, condition: Condition) -> str:
        """What a condition asks of a cell that is not missing."""
        axis = self.axis(condition.feature)
        if axis is None:
            name = self._features.names[condition.feature]
            return f"{name} {_NUMBER_WORDS[condition.relation]} {wording.number(condition.value)}"
        off, on = (_meets(condition, value) for value in (0.0, 1.0))
        if axis.two_valued and on != off:
            state = axis.state if on else axis.other_state
            state = state if axis.kind == "flag" else axis.show(on)
            return f"{_subject(axis)} is {state}"
        relation = (_DATE_WORDS if axis.kind == "date" else _NUMBER_WORDS)[condition.relation]
        name = axis.term if axis.kind == "flag" else _subject(axis)
        return f"{name} {relation} {axis.written(condition.value)}"

    def takes_missing(self, condition: Condition) -> bool:
        """Whether a missing cell meets the condition, where its words would not say so."""
        value = self._missing_value(condition.feature)
        return value is not None and _meets(condition, value)

    def axis(self, feature: int) -> Axis | None:
        """The column that a feature reads as it is, if it does."""
        axis = None if self._features.steps else self._features.axes[feature]
        return axis if axis and not axis.scalings else None

    def notes(self, tests: Iterable[Test], missing: str) -> list[str]:
        """The conventions that these tests rest on. `missing` is the one for missing cells."""
        tests = list(tests)
        axes = [axis for test in tests if (axis := self.axis(test.feature))]
        notes = [self._example(test) for test in tests if isinstance(test, Steps)][:1]
        if any(self._missing_value(test.feature) is not None for test in tests):
            notes.append(missing)
        if any(isinstance(axis.source, Level | Levels) for axis in axes):
            notes.append("A new category counts as none of those listed.")
        if any(axis.kind == "date" for axis in axes):
            notes.append("A date without a time is the start of that day.")
        return notes

    def _or_missing(self, condition: Condition) -> str:
        """After "is not red", a plain "or missing" could be taken to fall under the "not"."""
        axis = self.axis(condition.feature)
        negated = axis is not None and axis.kind == "flag" and _meets(condition, 0.0)
        return "or is missing" if negated else "or missing"

    def _missing_value(self, feature: int) -> float | None:
        axis = self.axis(feature)
        match axis and axis.source:
            case Cell() | Levels():
                return np.nan
            case Number(fill=fill):
                return fill
            case Level():
                return 0.0
        return None

    def _steps(self, steps: Steps) -> str:
        axis, ends = self.axis(steps.feature), self._ends(steps)
        name = _subject(axis) if axis else self._features.names[steps.feature]
        dated = axis is not None and axis.kind == "date"
        text = f"{name}, each full {wording.number(steps.width)}{' days' * dated}"
        if steps.start or dated:
            text += f" from {ends[0]}"
        text += f" up to {ends[-1]}"
        value = self._missing_value(steps.feature)
        if value is not None and (reached := int(steps.values(_row(steps, value))[0])):
            text += f" (missing counts as {ends[reached]})"
        return text

    def _example(self, steps: Steps) -> str:
        axis, ends = self.axis(steps.feature), self._ends(steps)
        name = _subject(axis) if axis else self._features.names[steps.feature]
        earned = [f"not at all below {ends[1]}", f"once from {ends[1]}"]
        earned += [f"twice from {ends[2]}"] if steps.count > 1 else []
        earned += [f"and so on to {steps.count} times from {ends[-1]}"] if steps.count > 2 else []
        return f'"Each full" counts steps: {name} earns its points {", ".join(earned)}.'

    def _ends(self, steps: Steps) -> list[str]:
        axis = self.axis(steps.feature)
        return [(axis.written if axis else wording.number)(x) for x in (steps.start, *steps.edges)]


def _subject(axis: Axis) -> str:
    return wording.in_quotes(axis.column) if _JOINING_WORDS.search(axis.column) else axis.column


@lru_cache(maxsize=4096)
def _meets(condition: Condition, value: float) -> bool:
    return bool(condition.values(_row(condition, value))[0])


def _row(test: Test, value: float) -> np.ndarray:
    return np.full((1, test.feature + 1), value)
