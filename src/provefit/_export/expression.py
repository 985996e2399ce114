"""The expression tree that every target prints, and a model as a list of named expressions.

Arithmetic is in doubles, from left to right, with one rounding for each operation. It never meets
a missing cell. There is no negation, so a target may let a test of a missing cell be unknown.
"""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from provefit._rules.conditions import Relation
from provefit._tables import Column, Kind, Label

Operator: TypeAlias = Literal["+", "-", "*", "/"]
# "halved" is 0.5 to a whole power; "floor" is only taken of numbers that are not negative.
Function: TypeAlias = Literal["abs", "sqrt", "floor", "halved", "max", "min"]


@dataclass(frozen=True)
class Node:
    def children(self) -> Iterator["Expr"]:
        return _nodes_in(tuple(vars(self).values()))

    def mapped(self, change: Callable[["Expr"], "Expr"]) -> Any:
        """The same node with `change` applied to each child."""
        return type(self)(*(_changed(value, change) for value in vars(self).values()))


@dataclass(frozen=True)
class Field(Node):
    """A column as it is read: a number, 0 or 1, days since 1970, or a category's text."""

    name: str
    column: int
    meaning: Column = field(compare=False)

    @property
    def heading(self) -> str:
        return self.meaning.name

    @property
    def kind(self) -> Kind:
        return self.meaning.kind


@dataclass(frozen=True)
class Const(Node):
    """An int is a count, and takes part in no division."""

    value: float


@dataclass(frozen=True)
class Answer(Node):
    """A label or another value that is only ever handed out. None is an empty cell."""

    value: Label | None


@dataclass(frozen=True)
class Ref(Node):
    name: str


@dataclass(frozen=True)
class Filled(Node):
    field: Field
    fill: float


@dataclass(frozen=True)
class Flag(Node):
    """1.0 where the test is met, and 0.0 elsewhere."""

    test: "Expr"


@dataclass(frozen=True)
class Absent(Node):
    field: Field
    negated: bool = False


@dataclass(frozen=True)
class Among(Node):
    """Whether a category is one of `levels`, or if `negated` another. A missing one is neither."""

    field: Field
    levels: tuple[str, ...]
    negated: bool = False


@dataclass(frozen=True)
class Compare(Node):
    """`left` may be a field; a missing cell then fails the test. Only counts are ever equal."""

    left: "Expr"
    relation: Relation | Literal["="]
    right: "Expr"


@dataclass(frozen=True)
class Junction(Node):
    word: Literal["and", "or"]
    tests: tuple["Expr", ...]


@dataclass(frozen=True)
class Chain(Node):
    """`first`, and then each operator with its operand, in order."""

    first: "Expr"
    rest: tuple[tuple[Operator, "Expr"], ...]


@dataclass(frozen=True)
class Call(Node):
    function: Function
    arguments: tuple["Expr", ...]


@dataclass(frozen=True)
class Cases(Node):
    """The value of the first test that is met."""

    cases: tuple[tuple["Expr", "Expr"], ...]
    otherwise: "Expr"


@dataclass(frozen=True)
class Lookup(Node):
    """`values[index - start]`"""

    index: Ref
    values: tuple[Label | None, ...]
    start: int = 0


@dataclass(frozen=True)
class ExpMinus(Node):
    """exp(-argument) as the model format defines it. It may be 0 past the argument `cut`."""

    argument: "Expr"
    cut: float


@dataclass(frozen=True)
class Dot(Node):
    intercept: float
    terms: tuple[tuple[float, Ref], ...]


@dataclass(frozen=True)
class Highest(Node):
    """The position, from 0, of the first of the sums whose exact value is the largest."""

    sums: tuple[Dot, ...]


# What every target prints by itself, and what `lowering` can spell out for it.
Plain: TypeAlias = (
    Field
    | Const
    | Answer
    | Ref
    | Filled
    | Flag
    | Absent
    | Among
    | Compare
    | Junction
    | Chain
    | Call
    | Cases
    | Lookup
)
Expr: TypeAlias = Plain | ExpMinus | Dot | Highest

ALWAYS = Compare(Const(1), ">", Const(0))
NEVER = Compare(Const(0), ">", Const(1))


def walk(node: Expr) -> Iterator[Expr]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.children()


def all_of(*tests: Expr) -> Expr:
    return tests[0] if len(tests) == 1 else Junction("and", tests)


def any_of(*tests: Expr) -> Expr:
    return tests[0] if len(tests) == 1 else Junction("or", tests)


def first_of(cases: list[tuple[Expr, Expr]], otherwise: Expr) -> Expr:
    while cases and cases[-1][1] == otherwise:
        cases = cases[:-1]
    return Cases(tuple(cases), otherwise) if cases else otherwise


def call(function: Function, *arguments: Expr | float) -> Expr:
    nodes = tuple(map(_node, arguments))
    return nodes[0] if function in ("max", "min") and len(nodes) == 1 else Call(function, nodes)


def add(*terms: Expr | float) -> Expr:
    """The sum. A negative constant or multiple is subtracted, which gives the same bits."""
    first, *rest = [node for node in map(_node, terms) if node != Const(0)] or [_node(terms[0])]
    return _chain(first, [_signed(term) for term in rest])


def subtract(left: Expr | float, right: Expr | float) -> Expr:
    right = _node(right)
    if isinstance(right, Const):
        return add(left, -right.value)
    return _chain(_node(left), [("-", right)])


def multiply(*factors: Expr | float) -> Expr:
    first, *rest = [node for node in map(_node, factors) if node != Const(1)] or [_node(factors[0])]
    return _chain(first, [("*", factor) for factor in rest])


def divide(left: Expr, right: Expr | float) -> Expr:
    return left if right == 1 else _chain(left, [("/", _node(right))])


def rounded_sum(dot: Dot) -> Expr:
    return add(dot.intercept, *(multiply(weight, feature) for weight, feature in dot.terms))


def lead(scores: Sequence[Expr]) -> Expr:
    """The highest score minus the next."""
    runners_up = [call("min", scores[k], call("max", *scores[:k])) for k in range(1, len(scores))]
    return subtract(call("max", *scores), call("max", *runners_up))


def is_sum(chain: Chain) -> bool:
    """A chain holds either + and -, or * and /."""
    return chain.rest[0][0] in "+-"


def _chain(first: Expr, rest: list[tuple[Operator, Expr]]) -> Expr:
    if not rest:
        return first
    if isinstance(first, Chain) and is_sum(first) == (rest[0][0] in "+-"):
        return Chain(first.first, (*first.rest, *rest))
    return Chain(first, tuple(rest))


def _signed(term: Expr) -> tuple[Operator, Expr]:
    match term:
        case Const(value) if value < 0:
            return "-", Const(-value)
        case Chain(Const(value), (("*", factor),)) if value < 0:
            return "-", multiply(-value, factor)
    return "+", term


def _node(value: Expr | float) -> Expr:
    return Const(value) if isinstance(value, int | float) else value


def _nodes_in(value: Any) -> Iterator[Any]:
    if isinstance(value, Node):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _nodes_in(item)


def _changed(value: Any, change: Callable[[Expr], Expr]) -> Any:
    if isinstance(value, tuple):
        return tuple(_changed(item, change) for item in value)
    return change(value) if isinstance(value, Node) else value  # type: ignore[arg-type]


# PostgreSQL cuts a name at 63 bytes, and a number may be added.
_LONGEST_NAME = 48
_UNAVAILABLE = {*keyword.kwlist, *vars(builtins), "row", "details", "said"}
_UNAVAILABLE |= {"math", "datetime", "re", "unicodedata"}


class Definition(NamedTuple):
    """`note` says in words what the value is. A `whole` one is a count."""

    name: str
    value: Expr
    note: str = ""
    whole: bool = False


class Program:
    """Names are lower-case identifiers, so that every target can use them as they are.

    A row with a gap in a field that is `needed` gets no decision: of its outputs, a target hands
    out `remark` alone, and `referred` as true.
    """

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.definitions: list[Definition] = []
        self.outputs: list[str] = []
        self.needed: list[Field] = []
        self._taken = {*_UNAVAILABLE, *reserved}

    def name(self, hint: str) -> str:
        """A new name that looks like `hint`."""
        letters = "".join(
            char if f"x{char}".isidentifier() else " "
            for char in unicodedata.normalize("NFKC", hint).lower()
        )
        stem = "_".join(re.findall(r"[^\s_]+", unicodedata.normalize("NFKC", letters)))
        stem = stem.encode()[:_LONGEST_NAME].decode(errors="ignore")
        stem = stem if stem.isidentifier() else f"x{stem}"
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name

    def let(self, hint: str, value: Expr, note: str = "", whole: bool = False) -> Ref:
        if isinstance(value, Ref) and not note:
            return value
        self.definitions.append(Definition(self.name(hint), value, note, whole))
        return Ref(self.definitions[-1].name)

    def shared(self, hint: str, value: Expr) -> Expr:
        """A value in a form that is short enough to repeat."""
        return value if isinstance(value, Const) else self.let(hint, value)

    def output(self, name: str, value: Expr, note: str = "", whole: bool = False) -> Ref:
        """Hand out a value under a name that was reserved, or that came from `name`."""
        self.definitions.append(Definition(name, value, note, whole))
        self.outputs.append(name)
        return Ref(name)

    def rewritten(self, change: Callable[["Program", Expr], Expr]) -> "Program":
        """With `change` applied to every node, children first. It may define further values."""
        new = Program(self._taken)
        new.outputs, new.needed = list(self.outputs), self.needed

        def visit(node: Expr) -> Expr:
            return change(new, node.mapped(visit))

        for definition in self.definitions:
            value = visit(definition.value)
            new.definitions.append(definition._replace(value=value))
        return new

    def prune(self) -> None:
        """Drop the values that no output needs."""
        needed, kept = set(self.outputs), []
        for definition in reversed(self.definitions):
            if definition.name in needed:
                needed.update(names_in(definition.value))
                kept.append(definition)
        self.definitions = kept[::-1]

    def nodes(self) -> Iterator[Expr]:
        for definition in self.definitions:
            yield from walk(definition.value)

    def fields(self) -> list[Field]:
        """In the order of the table's columns."""
        found = {node for node in self.nodes() if isinstance(node, Field)}
        return sorted({*found, *self.needed}, key=lambda each: each.column)


def names_in(value: Expr) -> set[str]:
    return {node.name for node in walk(value) if isinstance(node, Ref)}
