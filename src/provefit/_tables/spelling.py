"""One spelling for each value, so that a file and a frame of the same data agree."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

# What is trimmed from both ends of a cell. Fixed-width exports pad with NUL.
PADDING = " \t\r\n\v\f\0\u00a0\u200b\u202f\u3000\ufeff"

MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>", "NaT", "\\N")
# These can be real categories, so they mean "missing" only among numbers, dates and booleans.
MISSING_VALUE = ("-", "--", "\u2013", "\u2014", ".", "None", "none", "na", "NAN", "Null")

# Spreadsheets write booleans in the language of their user.
TRUTH = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False),
}

_DECIMAL = {mark: re.compile(rf"(-?(?:0|[1-9][0-9]*))[{mark}]([0-9]+)") for mark in ".,"}


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip(PADDING)).replace("\u00a0", " ")


def fold(text: str) -> str:
    """What is left of a text when case, spacing and letter width do not count."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def cell_text(value: object) -> str:
    """A typed value as a CSV file would hold it, without loss."""
    if isinstance(value, float | np.floating):
        number = float(value)
        return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)
    if isinstance(value, dt.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def level_text(value: object, decimal: str = ".") -> str:
    """The name of a category: 1, 1.0 and "1.0" are "1", and True and "TRUE" are "True"."""
    text = clean(cell_text(value))
    if text.lower() in ("true", "false"):
        return text.capitalize()
    if number := _DECIMAL[decimal].fullmatch(text):
        return f"{number[1]}.{number[2]}".rstrip("0").removesuffix(".")
    return text


def lookalikes(texts: Iterable[str]) -> tuple[str, str] | None:
    """Two different texts that differ only in case, spacing or a full stop, if there are any."""
    seen: dict[str, str] = {}
    for text in texts:
        if (other := seen.setdefault(fold(text).removesuffix("."), text)) != text:
            return other, text
    return None


def quoted(value: object) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    return repr(value[:57] + "..." if isinstance(value, str) and len(value) > 60 else value)


def listed(values: Iterable[object], most: int = 12) -> str:
    items = list(values)
    shown = ", ".join(map(quoted, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
