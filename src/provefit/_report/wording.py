"""Numbers and labels as a reader sees them. A guarantee is only ever rounded to its safe side."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Literal

from provefit._base.text import exact
from provefit._certify.certificate import Certificate
from provefit._store.model import Schema
from provefit._tables import Column, Label, printable
from provefit._tables.spelling import counted

count = counted  # the templates reach it through this module

_EPOCH = dt.datetime(1970, 1, 1)
_DAY = dt.timedelta(days=1)
_MOST_PLACES = 12
_YEARS = frozenset(range(1900, 2100))


def number(value: float, column: Column | None = None) -> str:
    """`value` exactly, as a card writes it: 1,200 or 0.00005, but the year 1997."""
    usual = column and column.profile and column.profile.extent
    year = value in _YEARS and (not usual or min(_YEARS) <= usual[0] <= usual[1] <= max(_YEARS))
    if 1e-4 <= abs(value) < 1000 or year or not 1e-9 < abs(value) < 1e15:
        return exact(value)
    return f"{Decimal(exact(value)):,f}"


def rounded(value: float, digits: int | None) -> str:
    return exact(value if digits is None else float(f"{value:.{digits}g}"))


def rounded_beside(value: float, scale: float, digits: int | None) -> str:
    """`value` to the decimal place at which `scale` is rounded, however large `value` is."""
    if digits is None:
        return exact(value)
    return exact(round(value, digits - 1 - math.floor(math.log10(abs(scale)))))


def date(days: float) -> str:
    """A date, or its day number if no date reads back as exactly `days`."""
    try:
        moment = _EPOCH + days * _DAY
    except OverflowError:
        return f"day {exact(days)}"
    if (moment - _EPOCH) / _DAY != days:
        return f"day {exact(days)}"
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def at_most(share: float) -> str:
    """An upper bound as a percentage, rounded up."""
    return _percent(share, ROUND_CEILING)


def at_least(share: float) -> str:
    """A lower bound as a percentage, rounded down."""
    return _percent(share, ROUND_FLOOR)


def _percent(share: float, rounding: str) -> str:
    percent = 100 * Decimal(repr(float(share)))
    # Two digits of the distance to 0% or to 100%, so that 0.04% does not become 0.1%.
    distance = min(percent, 100 - percent)
    places = min(max(1, 1 - distance.adjusted()), _MOST_PLACES) if distance > 0 else 0
    return f"{percent.quantize(Decimal(10) ** -places, rounding):f}%"


def span(lower: float, upper: float) -> str:
    """A range of shares, rounded outward, to whole percents where they say enough."""
    parts = 10 if upper - lower < 0.05 else 1
    low, high = math.floor(100 * parts * lower) / parts, math.ceil(100 * parts * upper) / parts
    return f"{low:g} to {high:g}%"


def risk(share: float) -> str:
    """An estimated risk, to a whole percent unless it is within 10% of either end."""
    if math.isnan(share):
        return "-"
    distance = min(share, 1 - share)
    places = 0 if distance >= 0.1 or not distance else 1 if distance >= 0.001 else 3
    return f"{share:.{places}%}"


def confidence(delta: float) -> str:
    risk = (100 * Decimal(repr(float(delta)))).quantize(Decimal(10) ** -_MOST_PLACES, ROUND_CEILING)
    risk = risk.quantize(Decimal(10) ** (risk.adjusted() - 2), ROUND_CEILING)
    return f"{(100 - risk).normalize():f}%"


def ratio(above: float, below: float, side: Literal["down", "up", "nearest"] = "nearest") -> str:
    """To three digits. A limit is rounded to its safe side."""
    if not below:
        return "infinity" if above else "-"
    rounding = {"down": ROUND_FLOOR, "up": ROUND_CEILING, "nearest": ROUND_HALF_EVEN}[side]
    return f"{Context(3, rounding).divide(Decimal(above), Decimal(below)):,f}"


def given(share: float) -> str:
    """A share that the user stated."""
    return f"{100 * share:.10g}%"


def observed(errors: int, rows: int) -> str:
    """A rate that was counted, which promises nothing and so is rounded to the nearest."""
    return f"{errors / rows:.1%}" if rows else "-"


def bare(label: Label) -> str:
    return printable(str(label))


def named(label: Label) -> str:
    """A label inside a sentence."""
    return f'"{bare(label)}"'


def in_quotes(text: str) -> str:
    """A user's text where it could be taken for ours. A quote inside it is doubled."""
    return '"' + text.replace('"', '""') + '"'


def target(schema: Schema) -> str:
    """The name of the column of labels, or nothing if it had none."""
    # The column that a file's labels are read from counts for more than what the file calls it.
    read = schema.reading.target if schema.reading and schema.named else None
    return printable(read or schema.target)


def heading(column: Column) -> str:
    """A column as a chart names it."""
    title, unit = column.label or column.name, column.unit
    return printable(f"{title} ({unit})" if unit and unit not in title else title)


def described_target(schema: Schema) -> str:
    """What the user or the file calls the labels, if anything."""
    reading = schema.reading
    return printable(dict(reading.descriptions).get(reading.target or "", "")) if reading else ""


def numbering(column: Column) -> str:
    """How the levels of an ordered column count as numbers."""
    if column.banded:
        return f"A band of {heading(column)} counts as its lower end."
    levels = ", ".join(f"{printable(level)} as {exact(value)}" for level, value in column.order)
    return f"For {heading(column)}, count {levels}."


def is_yes_or_no(classes: Sequence[Label]) -> bool:
    """Whether the labels mean nothing without the name of their column."""
    words = [str(label).lower().removesuffix(".0") for label in classes]
    return words in (["0", "1"], ["false", "true"], ["no", "yes"], ["n", "y"])


def outcome(schema: Schema, code: int) -> str:
    """A class as the thing that a risk is of: `"malignant"`, or `died: yes`."""
    if target(schema) and is_yes_or_no(schema.classes):
        return f"{target(schema)}: {('no', 'yes')[code]}"
    return named(schema.classes[code])


def scope(certificate: Certificate) -> str:
    """What follows each figure of a certificate that is about groups."""
    return "" if certificate.groups is None else " for a random row of a new group"


def where(certificate: Certificate, prevalence: float | None) -> str:
    """The shares of the classes that a figure is for."""
    if prevalence is None:
        return "where the classes are as common as in these rows"
    positive = certificate.per_class[certificate.positive].label
    return f"where {given(prevalence)} of rows are {named(positive)}"


def assurance(certificate: Certificate) -> str:
    """What ends a certified statement."""
    groups = scope(certificate)
    return f"{groups and groups + ','} with {confidence(certificate.delta)} confidence"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(items: Sequence[str], most: int = 12, word: str = "and") -> str:
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence(text: str) -> str:
    """A clause written elsewhere, as a sentence. A file name at its start keeps its case."""
    text = printable(text)
    if text.partition(" ")[0].isalpha():
        text = text[0].upper() + text[1:]
    return text + ("" if text.endswith((".", "?", "!")) else ".")


def sentences(texts: Iterable[str]) -> list[str]:
    return [sentence(text) for text in texts]
