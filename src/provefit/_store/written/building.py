"""From a rule file to a rule on a table's columns and classes."""

from collections.abc import Callable, Sequence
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
from provefit._store.written.reading import TARGETS, TRUTH_LEVELS, WrittenRule, phrases_of
from provefit._tables import Column, Label, code_labels
from provefit._tables.spelling import listed, locate, quoted, suggestion


def build_rule(written: WrittenRule, columns: Sequence[Column], classes: Sequence[Label]) -> Rule:
    builder, keys = _Builder(columns, classes), written.keys.table(written.section)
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
    positive = rule.one_total.toward if rule.one_total else 1
    if "positive" in keys.values:
        positive = _Builder((), classes).label(keys, "positive")
    targets = {key: keys.get(key, float, int) for key in TARGETS if key in keys.values}
    for key, value in targets.items():
        if not 0 < value < 1:
            raise keys.mistake(key, f"this is a share between 0 and 1, not {value}")
        if len(classes) > 2 and key != "max_error":
            raise keys.mistake(key, f"this needs two classes, not {len(classes)}")
        if len(targets) > 1 and targets.keys() != {"min_npv", "min_ppv"}:
            raise keys.mistake(key, "give one target, or min_npv with min_ppv")
    return Goal(positive, **targets)


def build_bands(written: WrittenRule, rule: Rule, goal: Goal) -> tuple[Zone, ...]:
    """The bands of risk that a scorecard's file asks for, if any."""
    card, totals = rule.one_total, written.keys.table(written.section).items("bands", int)
    if not totals or card is None:
        return ()
    return at_points(card, [total + card.base[0] for total in totals], goal.positive).bands


class _Builder:
    def __init__(self, columns: Sequence[Column], classes: Sequence[Label]) -> None:
        self.columns, self.classes = columns, classes
        self.inputs = InputList()

    def scorecard(self, keys: Keys) -> Scorecard:
        if len(self.classes) > 2:
            keys.only("lines", "start")
            start = self._by_class(keys, "start") if "start" in keys.values else None
            return Scorecard(self._lines(keys), start or (0,) * len(self.classes))
        keys.only("lines", "predict", "at", "bands")
        base = 1 - _whole_points(keys, "at")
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
        return self._code(keys, key, keys.get(key, *LABEL))

    def _code(self, keys: Keys, key: str, label: Label) -> int:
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
        return Line(tests, (_whole_points(keys, "points"),))

    def _by_class(self, keys: Keys, key: str) -> tuple[int, ...]:
        if not isinstance(keys.values.get(key, {}), dict):
            cause = f"the table has the labels {listed(self.classes)}, so points go to each"
            raise keys.mistake(key, cause + ', as in { "a" = 2, "b" = -1 }')
        table, points = keys.table(key), [0] * len(self.classes)
        for label in table.values:
            points[self._code(table, label, label)] = _whole_points(table, label)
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


def _whole_points(keys: Keys, key: str) -> int:
    if type(points := keys.get(key, int, float)) is not int:
        raise keys.mistake(key, f"{points} is not whole; multiply all points by the same number")
    return points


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
