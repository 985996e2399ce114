"""A model as named values, each an expression of the fields and of the values before it."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from provefit._export.expression import Const, Expr, Field, Ref, walk

# PostgreSQL cuts a name at 63 bytes, and a number may be added.
_LONGEST_NAME = 48
_UNAVAILABLE = {*keyword.kwlist, *vars(builtins), "row", "details", "math", "datetime", "re"}


class Definition(NamedTuple):
    """`note` says in words what the value is. A `whole` one is a count."""

    name: str
    value: Expr
    note: str = ""
    whole: bool = False


class Program:
    """Names are lower-case identifiers, so that every target can use them as they are."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.definitions: list[Definition] = []
        self.outputs: list[str] = []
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
        new.outputs = list(self.outputs)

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
        return sorted(found, key=lambda field: field.column)


def names_in(value: Expr) -> set[str]:
    return {node.name for node in walk(value) if isinstance(node, Ref)}
