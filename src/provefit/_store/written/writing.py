"""A rule as the text of a rule file, which reads back as a rule that predicts the same."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from provefit._base.errors import InputError
from provefit._certify.goal import Goal
from provefit._certify.layout import Layout
from provefit._certify.zones import Zone, totals_in
from provefit._rules.branches import Fork, RuleList, Tree
from provefit._rules.conditions import Condition, Steps, Test
from provefit._rules.inputs import Cell, Level, Levels, Missing, Number
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Scorecard
from provefit._store.model import Schema
from provefit._store.written.phrases import Among, Compared, Phrase, Stepped
from provefit._store.written.reading import GOAL_KEYS, NOT_IN_READING, TARGETS, TRUTH_LEVELS

_OPENING = """\
# A rule for provefit, to be edited freely. It has no certificate until you run: provefit certify
# Conditions: "age >= 65", "job is a or b", "job is not a", "income is missing".
# A missing cell fails a condition unless it ends in "or missing". Put odd names in `backticks`.
"""
_UNWRITABLE = (
    "only a scorecard, a rule list or a tree on the table's own columns can be written as TOML; "
    "ask for one with --family scorecard, rules or tree"
)


def is_writable(rule: Rule) -> bool:
    return rule.constant or (
        rule.on_own_columns and isinstance(rule.hypothesis, Scorecard | RuleList | Tree)
    )


def rule_as_toml(
    rule: Rule,
    schema: Schema,
    goal: Goal,
    layout: Layout,
    costs: Sequence[int] | None,
    grouped: bool,
    made_from: str | None,
) -> str:
    writer = _Writer(rule, schema)
    body = list(writer.body(layout.bands))
    reading = msgspec.to_builtins(schema.reading) or {}
    top = {
        "target": reading.get("target", schema.target or None),
        "group": reading.get("group", grouped or None),
        "positive": schema.classes[goal.positive] if goal.named else None,
        "made_from": made_from,
        **{key: getattr(goal, key) for key in GOAL_KEYS if key not in TARGETS},
        "criterion": "auc" if goal.ranks else None,
        "costs": costs and dict(zip(map(str, schema.classes), costs, strict=True)),
    }
    reading = {key: value for key, value in reading.items() if key not in NOT_IN_READING}
    if kinds := [*reading.get("kinds", ()), *writer.categories_of_truth()]:
        reading["kinds"] = list(dict(kinds).items())
    why = "moves the threshold" if goal.recall else "leaves rows to a person"
    targets = _pairs({key: getattr(goal, key) for key in TARGETS})
    targets = [f"{line}  # certify {why} to meet this" for line in targets]
    lines = [_OPENING, *_pairs(top), *targets, "", *writer.numberings(), *body]
    if reading:
        lines += ["", "[reading]", *_pairs(reading)]
    return "\n".join(lines) + "\n"


class _Writer:
    def __init__(self, rule: Rule, schema: Schema) -> None:
        self.rule, self.schema = rule, schema
        if not is_writable(rule):
            raise InputError(_UNWRITABLE)
        self.inputs = () if rule.constant else rule.features.own_inputs

    def body(self, bands: Sequence[Zone]) -> Iterator[str]:
        hypothesis, constant = self.rule.hypothesis, self.rule.constant_label
        match hypothesis if constant is None else RuleList((), constant):
            case Scorecard() as card:
                return self._scorecard(card, bands)
            case RuleList() as rules:
                return self._rule_list(rules)
            case Tree() as tree:
                return self._tree(tree, 0, "tree")
        raise InputError(_UNWRITABLE)

    def numberings(self) -> Iterator[str]:
        """Comments on the numbers that stand for ordered levels."""
        for j in self.rule.used_columns(len(self.schema.columns)):
            if (column := self.schema.columns[j]).ordered:
                numbers = "each band's lower end" if column.banded else _toml(dict(column.order))
                yield f"# The numbers of {_toml(column.name)}: {numbers}"

    def categories_of_truth(self) -> Iterator[tuple[str, str]]:
        """Category columns that a reader of the rule alone would take for true and false."""
        for item in self.inputs:
            if isinstance(item, Level | Levels) and set(_levels(item)) <= TRUTH_LEVELS:
                yield self.schema.columns[item.column].name, "category"

    def _scorecard(self, card: Scorecard, bands: Sequence[Zone]) -> Iterator[str]:
        yield "[scorecard]"
        yield from _listed(
            [self._tests(line.tests) | {"points": self._points(line.points)} for line in card.lines]
        )
        if len(card.base) > 1:
            yield from _pairs({"start": self._points(card.base)})
            return
        yield f"predict = {_toml(self.schema.classes[card.toward])}"
        yield "# The chart starts each column at 0, which shifts its totals from these."
        yield f"at = {1 - card.base[0]}  # points or more"
        firsts = (totals_in(zone, card)[0] for zone in bands)
        if starts := sorted(first - card.base[0] for first in firsts if first is not None):
            yield f"bands = {_toml(starts)}  # a band of risk starts at each of these totals"

    def _rule_list(self, rules: RuleList) -> Iterator[str]:
        classes = self.schema.classes
        yield "[rules]"
        yield from _listed(
            [self._tests(c.conditions) | {"then": classes[c.label]} for c in rules.clauses]
        )
        yield f"else = {_toml(classes[rules.default])}"

    def _tree(self, tree: Tree, position: int, path: str) -> Iterator[str]:
        fork = tree.nodes[position]
        assert isinstance(fork, Fork)
        sides = {"then": fork.right, "else": position + 1}
        nodes = {side: tree.nodes[place] for side, place in sides.items()}
        leaves = {
            s: self.schema.classes[n.label] for s, n in nodes.items() if not isinstance(n, Fork)
        }
        yield f"[{path}]"
        yield from _pairs(self._tests([fork.goes_right]) | leaves)
        for side in (side for side in sides if side not in leaves):
            yield ""
            yield from self._tree(tree, sides[side], f"{path}.{side}")

    def _points(self, points: tuple[int, ...]) -> Any:
        by_class = zip(self.schema.classes, points, strict=False)
        return points[0] if len(points) == 1 else {str(k): point for k, point in by_class if point}

    def _tests(self, tests: Sequence[Test]) -> dict[str, Any]:
        found: dict[str, list[str]] = {}
        for test in tests:
            key = "steps" if isinstance(test, Steps) else "if"
            found.setdefault(key, []).append(str(self._phrase(test)))
        return {key: texts[0] if len(texts) == 1 else texts for key, texts in found.items()}

    def _phrase(self, test: Test) -> Phrase:
        item = self.inputs[test.feature]
        if not isinstance(item, Number | Cell | Level | Levels | Missing):
            raise InputError(_UNWRITABLE)
        name, kind = (getattr(self.schema.columns[item.column], key) for key in ("name", "kind"))
        when_missing = (
            item.fill if isinstance(item, Number) else 0 if type(item) is Level else np.nan
        )
        cells = np.repeat([[0.0], [1.0], [when_missing]], test.feature + 1, axis=1)
        off, on, missing = test.values(cells).tolist()
        if isinstance(item, Number | Cell) and kind != "boolean":
            if isinstance(test, Steps):
                return Stepped(name, kind, test.start, test.width, test.count, missing)
            return Compared(name, kind, test.relation, test.value, missing)
        if not isinstance(test, Condition) or on == off:
            raise InputError(f"the rule tests the column {name!r} in a way that TOML cannot say")
        if isinstance(item, Level | Levels):
            return Among(name, _levels(item), off, missing)
        if isinstance(item, Missing):
            return Among(name, (), off, False)
        return Among(name, (str(on),), False, missing)


def _levels(item: Level | Levels) -> tuple[str, ...]:
    return (item.level,) if isinstance(item, Level) else item.levels


def _listed(lines: list[dict[str, Any]]) -> list[str]:
    return ["lines = [", *(f"  {_toml(line)}," for line in lines), "]"]


def _pairs(values: dict[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_toml(value)}" for key, value in values.items() if value is not None]


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _toml(key)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pairs(value)) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in text)
