"""A rule's features and tests in the user's columns and units."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from provefit._report import wording
from provefit._report.axes import Axis, scalings_of, trace
from provefit._report.layout import Block, Grid
from provefit._rules.conditions import Condition, Steps, Test
from provefit._rules.inputs import Cell, Level, Levels, Number, Transformed
from provefit._rules.rule import Rule
from provefit._rules.steps import Mapped, Project, Prototypes, Root, Standardize, Step, UnitLength
from provefit._tables import Column


class FeatureText:
    """Describes the features at the positions `used`, or all of them.

    `differences` says that the rule only subtracts features, so that their offsets cancel.

    Attributes
    ----------
    axes, steps : what `trace` returns. Without `steps`, the features are the axes.
    names : the name of every feature.
    read : the axes that the used features depend on.
    """

    def __init__(
        self,
        rule: Rule,
        columns: Sequence[Column],
        digits: int | None,
        used: Iterable[int] | None = None,
        differences: bool = False,
    ) -> None:
        self.digits = digits
        self.axes, self.steps = trace(rule.features, columns)
        if differences and not self.steps:
            self.axes = [axis.without_offset() for axis in self.axes]
        self._stages = [[axis.term for axis in self.axes]]
        for step in self.steps:
            self._stages.append([wording.bare(name) for name in step.names(self._stages[-1])])
        self.names = self._stages[-1]
        self._needed = [list(range(len(self.names)) if used is None else used)]
        for step, names in zip(self.steps[::-1], self._stages[-2::-1], strict=True):
            self._needed.insert(0, _sources(step, self._needed[0], len(names)))
        self.read = [self.axes[j] for j in self._needed[0]]

    @property
    def scaled(self) -> bool:
        return any(axis.scalings for axis in self.read)

    @property
    def noun(self) -> str:
        """What the rule adds up or compares."""
        return "feature" if self.steps else "scaled value" if self.scaled else "value"

    def blocks(self, extra: Mapping[str, Sequence[str]] | None = None) -> Iterator[Block]:
        """The table of the columns read, with `extra` cells for each, and then the steps."""
        cells: dict[str, Sequence[str]] = {}
        if self.scaled:
            cells["scaled value z"] = [axis.formula(self.digits) for axis in self.read]
        left = 1 + len(cells)
        if not self._one_fill:
            cells["if missing"] = [axis.fill for axis in self.read]
        if cells := cells | dict(extra or {}):
            rows = list(zip((axis.name for axis in self.read), *cells.values(), strict=True))
            rows = [row for row in rows if any(row[1:])]
            yield Grid(
                ["column x", *cells] if self.scaled else ["column", *cells], rows, "column", left
            )
        for i, step in enumerate(self.steps):
            yield from self._step_blocks(step, i)

    def points(self, points: Mapping[str, Sequence[float]]) -> dict[str, list[str]]:
        """Points in the user's units, as `extra` cells."""
        return {
            name: [axis.show(point[axis.position]) for axis in self.read]
            for name, point in points.items()
        }

    def origins(self) -> list[str]:
        """Says so if the columns named are not the table's own."""
        sources = (axis.source for axis in self.read)
        return [
            f"The columns named here are the outputs of your fitted {wording.bare(name)}."
            for name in {s.transformer.name for s in sources if isinstance(s, Transformed)}
        ]

    def rounding(self, exact: str, computed: bool = False) -> str:
        """What is rounded. `exact` names what is not, and `computed` says that weights are."""
        if not (computed or self.scaled or self.steps):
            return f"{exact} are exact."
        if self.digits is None:
            return (
                "Numbers are in full. For a row on a border, the last bit of the arithmetic "
                "decides, and predict has the last word."
            )
        return (f"{exact} are exact. " if exact else "") + (
            f"Scales and weights are rounded to {wording.count(self.digits, 'digit')}, which "
            "can matter for a row next to a border; predict does not round."
        )

    def notes(self, arithmetic: bool, fills: bool = True) -> list[str]:
        """The conventions that a reader needs; more of them if the rule computes with values."""
        arithmetic = arithmetic or self.scaled or bool(self.steps)
        sources = [axis.source for axis in self.read]
        notes = self.origins()
        if fills and any(isinstance(source, Number) for source in sources):
            fill = "0" if self._one_fill else 'the value under "if missing"'
            notes.append(f"A missing cell counts as {fill}.")
        if any(isinstance(source, Level) for source in sources):
            notes.append(
                "A category that is missing, new or not named here is none of those named."
            )
        if arithmetic and any(axis.two_valued for axis in self.read):
            notes.append("What is true counts as 1, and what is false as 0.")
        columns = (axis.meaning for axis in self.read if arithmetic)
        notes += [wording.numbering(column) for column in columns if column and column.ordered]
        if any(axis.kind == "date" for axis in self.read):
            notes.append("A date is a number of days, and day 0 is 1970-01-01.")
        rooted = any(scaling.roots for axis in self.read for scaling in axis.scalings)
        if rooted or any(isinstance(step, Root) for step in self.steps):
            notes.append("For a negative x, sqrt(x) means -sqrt(-x).")
        return notes

    @property
    def _one_fill(self) -> bool:
        return all(axis.fill == "0" for axis in self.read if isinstance(axis.source, Number))

    def _step_blocks(self, step: Step, i: int) -> Iterator[Block]:
        names, outputs = self._stages[i], self._stages[i + 1]
        sources, needed = self._needed[i], self._needed[i + 1]
        match step:
            case Standardize() | Root():
                scalings = scalings_of(step)
                rows = [
                    (outputs[j], scalings[j].formula(names[j], self.digits))
                    for j in needed
                    if outputs[j] != names[j]
                ]
                if rows:
                    yield Grid(["feature", "is"], rows, "feature", 2)
            case UnitLength():
                yield (
                    f"unit(f) is f divided by the root of the sum of squares of all {len(names)} "
                    "features so far; it is 0 if they all are."
                )
            case Project():
                yield "A component is the sum of each feature times its weight below."
                weights = [
                    (
                        names[j],
                        *(wording.rounded(step.directions[k][j], self.digits) for k in needed),
                    )
                    for j in sources
                ]
                yield Grid(["feature", *(outputs[k] for k in needed)], weights, "feature")
            case Prototypes():
                yield from self._prototype_blocks(step, i)
            case Mapped():
                yield (
                    f"Your function {wording.bare(step.function.name)} turns a row x of these "
                    f"values into {wording.count(step.width, 'feature')}."
                )

    def _prototype_blocks(self, step: Prototypes, i: int) -> Iterator[Block]:
        names, needed = self._stages[i], sorted(self._needed[i + 1])
        yield (
            "Closeness to a prototype p is exp(-gamma * sum(((f - p) / scale)^2)), summed over "
            "the features f below: 1 at the prototype, and near 0 far from it. Prototypes are "
            "rounded like their scales."
        )
        gammas = [wording.rounded(step.gammas[k], self.digits) for k in needed]
        rows = [("(gamma)", "", *gammas)]
        for j, scale in enumerate(step.scales):
            as_date = i == 0 and self.axes[j].kind == "date" and not self.axes[j].scalings
            place = (
                wording.date(x) if as_date else wording.rounded_beside(x, scale, self.digits)
                for x in (step.points[k][j] for k in needed)
            )
            rows.append((names[j], wording.rounded(scale, self.digits), *place))
        yield Grid(["feature", "scale", *(f"prototype {k + 1}" for k in needed)], rows, "feature")


def _sources(step: Step, outputs: Sequence[int], width: int) -> list[int]:
    """The inputs of `step` on which these outputs depend."""
    if isinstance(step, UnitLength | Mapped):
        return list(range(width))
    if isinstance(step, Project):
        return [j for j in range(width) if any(step.directions[k][j] for k in outputs)]
    sources = step.sources(width)
    return sorted({j for k in outputs for j in sources[k]})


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
        text = self.comparison(test)
        return f"{text}, {self._or_missing(test)}" if self.takes_missing(test) else text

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
            f"{self.comparison(c)} ({self._or_missing(c)})"
            if open_ and self.takes_missing(c)
            else self.comparison(c)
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
        if axis.meaning and axis.meaning.binary and on != off:
            return f"{_subject(axis)} is {'yes' if on else 'no'}"
        order = axis.meaning.order if axis.meaning else ()
        if met := [level for level, number in order if _meets(condition, number)]:
            side, end = ("least", met[0]) if ">" in condition.relation else ("most", met[-1])
            return f"{_subject(axis)} at {side} {wording.bare(end)}"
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
        text = f"{name}, each full {wording.number(steps.width)}{' days' if dated else ''}"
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
