"""From a rule file to a rule on a table's columns and classes."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, cast

from provefit._base.errors import InputError
from provefit._certify.goal import Goal
from provefit._certify.layout import at_points
from provefit._certify.zones import Zone
from provefit._rules.branches import Clause, Fork, Leaf, Node, RuleList, Tree
from provefit._rules.conditions import Condition, Steps, Test
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, InputList, Levels, Missing
from provefit._rules.rule import Hypothesis, Rule
from provefit._rules.scorecard import Line, Scorecard
from provefit._store.written.keys import LABEL, Keys
from provefit._store.written.phrases import Among, Compared, Phrase, Stepped
from provefit._store.written.reading import (
    GOAL_KEYS,
    TARGETS,
    TRUTH_LEVELS,
    WrittenRule,
    phrases_of,
)
from provefit._tables import Column, Label, code_labels
from provefit._tables.labels import plain_positive
from provefit._tables.spelling import listed, locate, quoted, suggestion

_MOST_DECIMALS = 4
_RANGES = {"horizon": (0, math.inf), "versus_cut": (-math.inf, math.inf)}


def build_rule(written: WrittenRule, columns: Sequence[Column], classes: Sequence[Label]) -> Rule:
    builder, keys = (
        _Builder(columns, classes, points_scale(written)),
        written.keys.table(written.section),
    )
    build: dict[str, Callable[[Keys], Hypothesis]] = {
        "scorecard": builder.scorecard,
        "rules": builder.rule_list,
        "tree": builder.tree,
    }
    with keys.blaming(""):
        hypothesis = build[written.section](keys)
        rule = Rule(Features(builder.inputs.inputs), hypothesis)
        rule.check(columns, len(classes))
    return rule


def build_goal(written: WrittenRule, rule: Rule, classes: Sequence[Label]) -> Goal:
    """Unless a class is named as positive, it is the one that a scorecard's points count toward."""
    keys = written.keys
    positive = rule.one_total.toward if rule.one_total else plain_positive(classes)
    if "positive" in keys.values:
        positive = _Builder((), classes).label(keys, "positive")
    numbers = {key: keys.get(key, float, int) for key in GOAL_KEYS if key in keys.values}
    targets = numbers.keys() & set(TARGETS)
    for key, value in numbers.items():
        lowest, highest = _RANGES.get(key, (0, 1))
        if not lowest < value < highest:
            kind = "number" if key in _RANGES else "share"
            raise keys.mistake(key, f"this is a {kind} between {lowest} and {highest}, not {value}")
        if len(classes) > 2 and key != "max_error":
            raise keys.mistake(key, f"this needs two classes, not {len(classes)}")
        if positive is None and key not in ("max_error", "versus_cut"):
            raise keys.mistake(key, 'this depends on the positive class; add positive = "..."')
        if key in targets and len(targets) > 1 and targets != {"min_npv", "min_ppv"}:
            raise keys.mistake(key, "give one target, or min_npv with min_ppv")
        if key == "horizon" and (targets or "prevalence" in numbers):
            raise keys.mistake(key, "this goes with no target and no prevalence")
    if (criterion := keys.get("criterion", str, default="bound")) not in ("bound", "auc"):
        raise keys.mistake("criterion", 'this is "bound" or "auc"')
    named, ranks = positive is not None, criterion == "auc"
    return Goal(1 if positive is None else positive, **numbers, named=named, ranks=ranks)


def build_costs(written: WrittenRule, classes: Sequence[Label]) -> tuple[int, ...] | None:
    """What an error costs in each class, for a rule that is judged by its class rates."""
    if "costs" not in written.keys.values:
        return None
    table, costs = written.keys.table("costs"), [1] * len(classes)
    for label in table.values:
        if not 0 <= (cost := table.get(label, int)) <= 10**6:
            raise table.mistake(label, "a cost is a whole number from 0 to 1,000,000")
        costs[_Builder((), classes).code(table, label, label)] = cost
    return tuple(costs)


def build_bands(written: WrittenRule, rule: Rule, goal: Goal) -> tuple[Zone, ...]:
    """The bands of risk that a scorecard's file asks for, if any."""
    card, totals = rule.one_total, written.keys.table(written.section).items("bands", int, float)
    if not totals or card is None:
        return ()
    if not all(map(math.isfinite, totals)):
        raise written.keys.table(written.section).mistake("bands", "these are totals of points")
    firsts = [round(total * points_scale(written)) + card.base[0] for total in totals]
    return at_points(card, firsts, goal.positive).bands


class _Builder:
    def __init__(self, columns: Sequence[Column], classes: Sequence[Label], scale: int = 1) -> None:
        self.columns, self.classes, self.scale = columns, classes, scale
        self.inputs = InputList()

    def scorecard(self, keys: Keys) -> Scorecard:
        if len(self.classes) > 2:
            keys.only("lines", "start")
            start = self._by_class(keys, "start") if "start" in keys.values else None
            return Scorecard(self._lines(keys), start or (0,) * len(self.classes))
        keys.only("lines", "predict", "at", "bands")
        base = 1 - _whole_points(keys, "at", self.scale)
        return Scorecard(self._lines(keys), (base,), self.label(keys, "predict"))

    def rule_list(self, keys: Keys) -> RuleList:
        lines = (line.only("if", "then") for line in keys.only("lines", "else").tables("lines"))
        clauses = (Clause(self._conditions(line), self.label(line, "then")) for line in lines)
        return RuleList(tuple(clauses), self.label(keys, "else"))

    def tree(self, keys: Keys) -> Tree | RuleList:
        """A fork asks one question with <= or >; any other tree is kept as the equal list."""
        root = self._branch(keys)
        if _has_plain_forks(root):
            return Tree(tuple(_nodes(root, 0)))
        *leaves, (_, default) = _leaves(root, ())
        return RuleList(tuple(Clause(*leaf) for leaf in leaves), default)

    def label(self, keys: Keys, key: str) -> int:
        return self.code(keys, key, keys.get(key, *LABEL))

    def code(self, keys: Keys, key: str, label: Label) -> int:
        try:
            return int(code_labels([label], self.classes)[0])
        except InputError:
            near = suggestion(str(label), [str(other) for other in self.classes])
            cause = f"{quoted(label)} is not one of the table's labels, {listed(self.classes)}"
            raise keys.mistake(key, cause + near) from None

    def _lines(self, keys: Keys) -> tuple[Line, ...]:
        return tuple(
            self._line(line.only("if", "steps", "points")) for line in keys.tables("lines")
        )

    def _line(self, keys: Keys) -> Line:
        tests = (*self._tests(keys, "steps"), *self._tests(keys, "if"))
        if not 1 <= len(tests) <= 2:
            cause = f'a line has one test or two, under "if" or "steps", but this has {len(tests)}'
            raise keys.mistake("", cause)
        if len(self.classes) > 2:
            return Line(tests, self._by_class(keys, "points"))
        return Line(tests, (_whole_points(keys, "points", self.scale),))

    def _by_class(self, keys: Keys, key: str) -> tuple[int, ...]:
        if not isinstance(keys.values.get(key, {}), dict):
            cause = f"the table has the labels {listed(self.classes)}, so points go to each"
            raise keys.mistake(key, cause + ', as in { "a" = 2, "b" = -1 }')
        table, points = keys.table(key), [0] * len(self.classes)
        for label in table.values:
            points[self.code(table, label, label)] = _whole_points(table, label, self.scale)
        return tuple(points)

    def _branch(self, keys: Keys) -> "_Branch":
        keys.only("if", "then", "else")
        conditions = self._conditions(keys)
        then, otherwise = (
            self._branch(keys.table(key))
            if isinstance(keys.values.get(key), dict)
            else self.label(keys, key)
            for key in ("then", "else")
        )
        return conditions, then, otherwise

    def _conditions(self, keys: Keys) -> tuple[Condition, ...]:
        if not (tests := self._tests(keys, "if")):
            raise keys.mistake("if", "a condition is needed, but is missing")
        return cast(tuple[Condition, ...], tests)

    def _tests(self, keys: Keys, key: str) -> tuple[Test, ...]:
        with keys.blaming(key):
            return tuple(map(self._test, phrases_of(keys, key)))

    def _test(self, phrase: Phrase) -> Test:
        j = locate([phrase.column], [column.name for column in self.columns])[0]
        if j is None:
            raise ValueError(f"{quoted(phrase.column)} is not among the columns that are read")
        kind, feature = self.columns[j].kind, self.inputs.feature
        match phrase:
            case Compared(_, asked, relation, value, missing) if asked == kind:
                return Condition(feature(Cell(j)), relation, value, missing)
            case Stepped(_, asked, start, width, count, missing_steps) if asked == kind:
                return Steps(feature(Cell(j)), start, width, count, missing_steps)
            case Among(_, (), negated, _):
                return _flag(feature(Missing(j)), not negated, False)
            case Among(_, levels, negated, missing) if kind == "category":
                return _flag(feature(Levels(j, levels)), not negated, missing)
            case Among(_, (level,), negated, missing) if (
                kind == "boolean" and level in TRUTH_LEVELS
            ):
                return _flag(feature(Cell(j)), (level == "True") != negated, missing)
        raise ValueError(f"{quoted(str(phrase))} does not suit a column that is read as a {kind}")


# The conditions, then what follows if they hold and if not: a class code, or another branch.
_Branch = tuple[tuple[Condition, ...], Any, Any]


def _flag(feature: int, on: bool, missing: bool) -> Condition:
    return Condition(feature, ">" if on else "<=", 0.0, missing)


def _whole_points(keys: Keys, key: str, scale: int) -> int:
    points = Decimal(repr(keys.get(key, int, float))) * scale
    if not points.is_finite() or points % 1:
        raise keys.mistake(key, f"points are numbers with at most {_MOST_DECIMALS} decimals")
    return int(points)


def points_scale(written: WrittenRule) -> int:
    """The power of ten that makes a scorecard's points whole. Published indices have fractions."""

    def decimals(value: object) -> int:
        if isinstance(value, dict | list):
            items = value.values() if isinstance(value, dict) else value
            return max(map(decimals, items), default=0)
        finite = isinstance(value, float) and math.isfinite(value)
        return max(-int(Decimal(repr(value)).normalize().as_tuple().exponent), 0) if finite else 0

    return int(10 ** min(decimals(written.keys.values.get("scorecard")), _MOST_DECIMALS))


def _has_plain_forks(branch: _Branch | int) -> bool:
    if isinstance(branch, int):
        return True
    (first, *others), *sides = branch
    return not others and first.relation in ("<=", ">") and all(map(_has_plain_forks, sides))


def _nodes(branch: _Branch | int, start: int) -> list[Node]:
    if isinstance(branch, int):
        return [Leaf(branch)]
    (test,), right, left = branch
    if test.relation == "<=":
        test, left, right = test.negated(), right, left
    first = _nodes(left, start + 1)
    middle = start + 1 + len(first)
    fork = Fork(test.feature, test.value, middle, missing_right=test.missing)
    return [fork, *first, *_nodes(right, middle)]


def _leaves(
    branch: _Branch | int, met: tuple[Condition, ...]
) -> list[tuple[tuple[Condition, ...], int]]:
    """In this order, a leaf needs only the conditions that hold on the way to it."""
    if isinstance(branch, int):
        return [(met, branch)]
    conditions, then, otherwise = branch
    return _leaves(then, met + conditions) + _leaves(otherwise, met)
