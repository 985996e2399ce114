"""Dates written as text, with or without a time of day."""

import datetime as dt
import re

import numpy as np
import pyarrow as pa

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._tables.cells import MICROSECONDS_A_DAY, MOMENT, Cells, doubles
from provefit._tables.spelling import Place, quoted
from provefit._tables.table import Column

ORDERS = ("dmy", "mdy", "ymd")

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH = {name[:size]: i for i, name in enumerate(_MONTHS, 1) for size in (3, 4, 9)}
_TIME = (
    r"(?:(?:T|:|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>\d\d))?)?)?"
)
_NAME = f"(?:{'|'.join(_MONTH)})"
# Each form, with the orders in which its three fields can be meant.
_FORMS = [
    (re.compile(form + _TIME, re.ASCII | re.IGNORECASE), orders)
    for form, orders in (
        (r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", ("ymd",)),
        (r"(\d\d?)\.(\d\d?)\.(\d{4})", ("dmy",)),
        (r"(\d\d)\.(\d\d)\.(\d\d)", ("dmy",)),
        (r"(\d\d?)[-/](\d\d?)[-/](\d{4})", ("dmy", "mdy")),
        (r"(\d\d?)/(\d\d?)/(\d\d)", ORDERS),
        (r"(\d\d)-(\d\d)-(\d\d)", ORDERS),
        (rf"(\d\d?)\.?[- ]({_NAME})[.,]?[- ](\d{{4}}|\d\d)", ("dmy",)),
        (rf"({_NAME})\.? (\d\d?),? (\d{{4}})", ("mdy",)),
    )
]
# As SAS and spreadsheets write them. A month is its first day.
_SHORT_FORMS = [
    (re.compile(form + _TIME, re.ASCII | re.IGNORECASE), (order,))
    for form, order in (
        (rf"(\d\d?)({_NAME})(\d{{4}}|\d\d)", "dmy"),
        (rf"({_NAME})[.,]?[-/ ]?(\d{{4}}|\d\d)", "my"),
        (rf"(\d{{4}})[-/ ]({_NAME}|0[1-9]|1[0-2])", "ym"),
        (r"(\d\d?)/((?:19|20)\d\d)", "my"),
    )
]
_PACKED = re.compile(r"(\d{4})(\d\d)(\d\d)" + _TIME)
# A spreadsheet's number for 1970-01-01, and those that every spreadsheet gives the same days.
_SERIAL_OF_1970, _SERIALS = 25569, (61, 200_000)
BARE_NUMBER = r"^\d+(\.\d+)?$"
_EPOCH = dt.datetime(1970, 1, 1)


def days(moments: Cells) -> Floats:
    return doubles(moments.cast(pa.int64())) / MICROSECONDS_A_DAY


def readings(text: str, last_year: int = 2068, short: bool = True) -> dict[str, int]:
    """Microseconds since 1970 under each order of day, month and year that makes `text` a date."""
    for form, orders in [*_FORMS, *_SHORT_FORMS] if short else _FORMS:
        if match := form.fullmatch(text):
            found = {o: t for o in orders if (t := _moment(match, o, last_year)) is not None}
            # A form that has one order means the same whatever the order of the column.
            return dict.fromkeys(ORDERS, *found.values()) if found and len(orders) == 1 else found
    return {}


def _numbered_day(text: str) -> dict[str, int]:
    """The same for 20200131, or for a spreadsheet's number of a day."""
    moment = None
    if match := _PACKED.fullmatch(text):
        moment = _moment(match, "ymd", 0)
    elif re.match(BARE_NUMBER, text) and _SERIALS[0] <= float(text) <= _SERIALS[1]:
        moment = 1000 * round((float(text) - _SERIAL_OF_1970) * MICROSECONDS_A_DAY / 1000)
    return {} if moment is None else dict.fromkeys(ORDERS, moment)


def last_year_for(found: Floats, otherwise: int) -> int:
    """The end of a hundred years around the middle decade of these days, if it holds them all."""
    if np.isnan(found).all():
        return otherwise
    marks = np.nanquantile(found, [0, 0.5, 1]).astype("M8[D]").astype("M8[Y]")
    first, middle, last = (marks.astype(int) + 1970).tolist()
    end = round(middle, -1) + 50
    return end if 0 < end - 100 < first and last <= end <= 9999 else otherwise


def _moment(match: re.Match[str], order: str, last_year: int) -> int | None:
    fields = dict(zip(order, match.groups(), strict=False))
    year = int(fields["y"])
    if len(fields["y"]) == 1:
        return None
    if len(fields["y"]) == 2:
        year = last_year - (last_year - year) % 100
    month = _MONTH.get(fields["m"].lower()) or int(fields["m"])
    parts = ("hour", "minute", "second", "hours", "minutes")
    hour, minute, second, hours, minutes = (int(match[part] or 0) for part in parts)
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].upper() == "PM" else 0)
    microsecond = int((match["part"] or "")[:6].ljust(6, "0"))
    try:
        local = dt.datetime(year, month, int(fields.get("d", 1)), hour, minute, second, microsecond)
    except ValueError:
        return None
    offset = dt.timedelta(hours=hours, minutes=minutes) * (-1 if match["sign"] == "-" else 1)
    return (local - _EPOCH - offset) // dt.timedelta(microseconds=1)


def parse_dates(
    cells: Cells, column: Column, orders: list[str], given: str | None, place: Place
) -> Floats:
    """Days since 1970. `orders` is narrowed, in place, to those that fit the column so far."""
    try:
        cells[:100].cast(MOMENT)
        return days(cells.cast(MOMENT))
    except pa.ArrowInvalid:
        pass
    coded = cells.dictionary_encode()
    texts = coded.dictionary.to_pylist()
    found = [(column.serials and _numbered_day(x)) or readings(x, column.last_year) for x in texts]

    def refusal(text: str, problem: str) -> InputError:
        return place.refusal(cells.index(text).as_py(), f"{quoted(text)} {problem}")

    for text, moments in zip(texts, found, strict=True):
        if not moments:
            kind = "date" if _numbered_day(text) else "category"
            flags = place.remedies("--missing", place.type_flag(kind))
            advice = place.advice(f"correct it, or use {flags}")
            raise refusal(text, f"is not a date{advice}")
        if not moments.keys() & orders:
            raise refusal(text, "has day, month and year in another order than the dates above it")
        orders[:] = [order for order in orders if order in moments]
    for text, moments in zip(texts, found, strict=True):
        if len({moments[order] for order in orders}) > 1:
            if given is None or given not in orders:
                flags = " or ".join(f"--date-order {order}" for order in orders)
                advice = place.advice(f"use {flags}", "convert the column to dates")
                raise refusal(text, f"could be more than one date{advice}")
            orders[:] = [given]
    chosen = np.array([moments[orders[0]] for moments in found], np.int64)
    return days(pa.array(chosen).take(coded.indices))
