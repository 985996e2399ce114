"""Conditions as short phrases, such as "Income < 90 or missing", and back."""

import datetime as dt
import math
import re
from decimal import Decimal
from typing import NamedTuple, TypeAlias, cast

from provefit._base.text import exact
from provefit._rules.conditions import Relation
from provefit._tables import Kind
from provefit._tables.spelling import level_text, quoted

_LONGEST = 20_000
_IN_BACKTICKS = re.compile(r"`((?:[^`]|``)*+)`")
_SPELLINGS = {"≤": "<=", "≥": ">=", "=": "is", "==": "is", "!=": "is not", "≠": "is not"}
_CONDITION = re.compile(r"(.+?) ?(<=|>=|==|!=|[<>=≤≥≠]| is not | is ) ?(.+)", re.IGNORECASE)
_STEPS = re.compile(r"(.+) from (\S+) to (\S+) by (\S+?)(?:,? missing as (\S+))?", re.IGNORECASE)
_AND = re.compile(r",? and ", re.IGNORECASE)
_OR = re.compile(r",? or |, ", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+)?", re.ASCII)
_NEEDS_BACKTICKS = re.compile(
    r"[`<>=≤≥≠,]|(^| )(is|not|or|and|missing)( |$)|^ | $|  |[^\S ]", re.IGNORECASE
)
_EPOCH = dt.datetime(1970, 1, 1)
_FORMS = (
    'write "age >= 65", "job is a or b", "job is not a" or "income is missing", with backticks '
    'round a name that holds a comma, a sign, or "and", "or" or "is"'
)


class BadPhrase(ValueError):
    """The cause alone; the reader of the file adds the key."""


class Compared(NamedTuple):
    column: str
    kind: Kind
    relation: Relation
    value: float
    missing: bool

    def __str__(self) -> str:
        text = f"{_name(self.column)} {self.relation} {_written(self.value, self.kind)}"
        return f"{text} or missing" if self.missing else text


class Among(NamedTuple):
    """Without `levels`, this asks only whether the cell is missing, or if `negated` is not."""

    column: str
    levels: tuple[str, ...]
    negated: bool
    missing: bool

    def __str__(self) -> str:
        items = [*map(_name, self.levels), *["missing"] * (self.missing or not self.levels)]
        return f"{_name(self.column)} is {'not ' * self.negated}{' or '.join(items)}"


class Stepped(NamedTuple):
    column: str
    kind: Kind
    start: float
    width: float
    steps: int
    missing: int

    def __str__(self) -> str:
        start, end, missing = (
            _written(float(_decimal(self.start) + k * _decimal(self.width)), self.kind)
            for k in (0, self.steps, self.missing)
        )
        text = f"{_name(self.column)} from {start} to {end} by {exact(self.width)}"
        return f"{text}, missing as {missing}" if self.missing else text


Phrase: TypeAlias = Compared | Among | Stepped


def parse_conditions(text: str) -> list[Compared | Among]:
    """The conditions that "and" joins in `text`."""
    masked = _Masked(text)
    return [_condition(part, masked) for part in _AND.split(masked.text)]


def parse_steps(text: str) -> Stepped:
    masked = _Masked(text)
    if not (found := _STEPS.fullmatch(masked.text)):
        raise BadPhrase(f'{quoted(text)} is not of the form "age from 40 to 80 by 10"')
    (kind, start), (_, end), (_, width) = (_value(masked.plain(found[i])) for i in (2, 3, 4))
    if not (width > 0 and end > start):
        raise BadPhrase("steps go upward, so the step must be positive and the end above the start")

    def steps_to(value: float) -> int:
        steps = (_decimal(value) - _decimal(start)) / _decimal(width)
        if abs(steps - round(steps)) > Decimal("1e-9"):
            raise BadPhrase(f"no whole number of steps reaches {_written(value, kind)}")
        return round(steps)

    missing = steps_to(_value(masked.plain(found[5]))[1]) if found[5] else 0
    return Stepped(masked.plain(found[1]), kind, start, width, steps_to(end), missing)


class _Masked:
    """A phrase in which each name in backticks is one word that means nothing."""

    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST or "\0" in text:
            raise BadPhrase(f"a condition is plain text of at most {_LONGEST:,} characters")
        pieces = _IN_BACKTICKS.split(text)
        self._names = [name.replace("``", "`") for name in pieces[1::2]]
        pieces[1::2] = [f"\0{i}\0" for i in range(len(self._names))]
        self.text = " ".join("".join(pieces).split())
        if "`" in self.text:
            raise BadPhrase(f"a backtick in {quoted(text)} is not closed")

    def plain(self, part: str) -> str:
        return re.sub(r"\0(\d+)\0", lambda found: self._names[int(found[1])], part)


def _condition(text: str, masked: _Masked) -> Compared | Among:
    if not (found := _CONDITION.fullmatch(text)):
        raise BadPhrase(f"{quoted(masked.plain(text))} is not a condition; {_FORMS}")
    column, verb = masked.plain(found[1]), found[2].strip().lower()
    verb = _SPELLINGS.get(verb, verb)
    items = _OR.split(found[3])
    values = [item for item in items if item.lower() != "missing"]
    missing = len(values) < len(items)
    if any(re.search(r". (is|[<>=≤≥]=?) ", value) for value in values):
        raise BadPhrase(
            f'{quoted(masked.plain(text))} asks two things. Join conditions with "and", as in '
            '"age > 40 and age < 60"; "or" joins only categories and "missing"'
        )
    if verb.startswith("is"):
        # As a category, "age => 60" would never hold, and yet read like a threshold on the card.
        if any(re.search("[<>=≤≥≠]", value) for value in values):
            raise BadPhrase(f"{quoted(masked.plain(text))} has a sign too many; {_FORMS}")
        levels = tuple(dict.fromkeys(level_text(masked.plain(value)) for value in values))
        return Among(column, levels, verb == "is not", missing)
    kind, value = _value(masked.plain(" or ".join(values)))
    return Compared(column, kind, cast(Relation, verb), value, missing)


def _value(text: str) -> tuple[Kind, float]:
    text = text.replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return "number", float(text)
    if _DATE.fullmatch(text):
        try:
            return "date", (dt.datetime.fromisoformat(text) - _EPOCH) / dt.timedelta(days=1)
        except ValueError as error:
            raise BadPhrase(f"{quoted(text)} is not a date: {error}") from None
    raise BadPhrase(
        f"{quoted(text)} is not a number or a date; write 1200.5 or 2024-01-31, with no unit "
        "and no comma"
    )


def _written(value: float, kind: Kind) -> str:
    if kind != "date":
        return exact(value)
    return (_EPOCH + dt.timedelta(days=value)).isoformat().removesuffix("T00:00:00")


def _decimal(value: float) -> Decimal:
    return Decimal(repr(float(value)))


def _name(text: str) -> str:
    return f"`{text.replace('`', '``')}`" if _NEEDS_BACKTICKS.search(text) else text
