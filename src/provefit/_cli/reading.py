"""The flags that say how a table is read, and reading one for a model."""

import csv
import functools
import re
from collections.abc import Callable
from typing import Any

import click

from provefit._base.errors import InputError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_ROWS = re.compile(r" *([1-9][0-9]{0,11}) *(?:- *([1-9][0-9]{0,11}) *)?")
_MOST_SKIPPED = 10_000

_FORMAT_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "separator": (
        "--separator",
        {"metavar": "CHAR", "help": "Between cells; 'tab' and 'space' too."},
    ),
    "decimal": ("--decimal", {"type": click.Choice([".", ","]), "help": "The decimal mark."}),
    "encoding": ("--encoding", {"metavar": "NAME", "help": "Such as utf-8 or cp1252."}),
    "header": ("--header/--no-header", {"default": None, "help": "Whether columns have names."}),
    "skip_rows": (
        "--skip-rows",
        {
            "multiple": True,
            "metavar": "ROWS",
            "callback": lambda _, __, texts: _row_numbers(texts),
            "help": "Rows that are no data, by their numbers in the file: 2,3 or 1-4.",
        },
    ),
    "sheet": ("--sheet", {"metavar": "NAME", "help": "The sheet of a workbook."}),
    "missing": (
        "--missing",
        {"multiple": True, "metavar": "[COLUMN=]TEXT", "help": "Marks a missing cell."},
    ),
    "date_order": ("--date-order", {"type": click.Choice(["dmy", "mdy", "ymd"])}),
}
_ROLE_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "target": (
        "--target",
        {"metavar": "COLUMN", "help": "The labels: a name, a number, or 'last'."},
    ),
    "group": ("--group", {"metavar": "COLUMN", "help": "The patient or device that a row is of."}),
    "time": (
        "--time",
        {"metavar": "COLUMN", "help": "How long a row was followed; see --horizon."},
    ),
}
_COLUMN = {"multiple": True, "metavar": "COLUMN"}
_SCHEMA_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "ignore": ("--ignore", _COLUMN | {"help": "Leave this column out."}),
    "keep": ("--keep", _COLUMN | {"help": "Use this column though it looks like an identifier."}),
    "kinds": (
        "--type",
        {
            "multiple": True,
            "metavar": "COLUMN=KIND",
            "callback": lambda _, __, texts: tuple(assignment("--type", text) for text in texts),
            "help": "Declare a column a number, boolean, date or category.",
        },
    ),
    "orders": (
        "--order",
        {
            "multiple": True,
            "metavar": "COLUMN=LOW,...",
            "callback": lambda _, __, texts: tuple(map(_order, texts)),
            "help": "The levels of a column, from lowest to highest.",
        },
    ),
    "descriptions": (
        "--describe",
        {
            "multiple": True,
            "metavar": "COLUMN=TEXT",
            "callback": lambda _, __, texts: tuple(_split("--describe", text) for text in texts),
            "help": "What the card calls a column. For the target, this may be a question.",
        },
    ),
}


def _gathered(flags: dict[str, tuple[str, dict[str, Any]]]) -> Decorator:
    """Add the flags to a command, which gets those that were given as one dict, `reading`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def gather(**arguments: Any) -> Any:
            found = {name: arguments.pop(name) for name in flags}
            given = {name: value for name, value in found.items() if value not in (None, ())}
            return function(reading=given, **arguments)

        for name, (flag, settings) in reversed(flags.items()):
            click.option(flag, name, **settings)(gather)
        return gather

    return decorate


reading_new_rows = _gathered(_FORMAT_FLAGS)
reading_labelled_rows = _gathered(_ROLE_FLAGS | _FORMAT_FLAGS)
reading_training_rows = _gathered(_ROLE_FLAGS | _SCHEMA_FLAGS | _FORMAT_FLAGS)


def as_flags(reading: dict[str, Any]) -> list[str]:
    """The words that would give the same reading of labelled rows again."""
    words = []
    for name, value in reading.items():
        if name == "header":
            words.append("--header" if value else "--no-header")
            continue
        flag = (_ROLE_FLAGS | _FORMAT_FLAGS)[name][0]
        words += [f"{flag}={item}" for item in (value if isinstance(value, tuple) else [value])]
    return words


def assignment(flag: str, text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise InputError(f"{flag} takes NAME=VALUE, not {text!r}")
    return name, value


def _split(flag: str, text: str) -> tuple[str, str]:
    """At the first sign, where what follows is free text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{flag} takes COLUMN=TEXT, not {text!r}")
    return name, value


def _order(text: str) -> tuple[str, tuple[str, ...]]:
    name, levels = _split("--order", text)
    return name, tuple(next(csv.reader([" ".join(levels.splitlines())], skipinitialspace=True)))


def _row_numbers(texts: tuple[str, ...]) -> tuple[int, ...]:
    numbers: set[int] = set()
    for part in (part for text in texts for part in text.split(",")):
        span = _ROWS.fullmatch(part)
        rows = range(int(span[1]), int(span[2] or span[1]) + 1) if span else ()
        if not 0 < len(rows) <= _MOST_SKIPPED - len(numbers):
            raise InputError(
                f"--skip-rows takes up to {_MOST_SKIPPED:,} row numbers from 1, such as 2,3 or "
                f"1-4, not {part!r}"
            )
        numbers.update(rows)
    return tuple(sorted(numbers))
