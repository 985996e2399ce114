"""How values and names are spelt: to compare them across files and frames, and in messages."""

import datetime as dt
import difflib
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.errors import InputError
from provefit._base.limits import MAX_CELLS, MAX_COLUMNS, require_memory

# What is trimmed from both ends of a cell. Fixed-width exports pad with NUL.
PADDING = " \t\r\n\v\f\0\u00a0\u200b\u202f\u3000\ufeff"

MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>", "NaT", "\\N")
# These can be real categories, so they mean "missing" only among numbers, dates and booleans.
MISSING_VALUE = ("-", "--", "\u2013", "\u2014", ".", "None", "none", "na", "NAN", "Null")
SHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")

# Spreadsheets write booleans in the language of their user.
TRUTH = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False),
}
# These mean yes and no only where nothing else in the column says otherwise.
YES_NO = {
    **TRUTH,
    **dict.fromkeys(("1", "1.0", "yes", "y", "t"), True),
    **dict.fromkeys(("0", "0.0", "no", "n", "f"), False),
}
# In a notice, what follows this is for the author alone.
BY_COLUMN = "; by column: "
# How a value under the limit of a measurement starts.
BELOW = ("<", "≤")

_NO_AND_YES = (("no", "yes"), ("n", "y"), ("false", "true"), ("f", "t"))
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


def beyond(text: str, limit: float) -> float:
    """The number of a cell such as "<5" or "90+": just past its limit, unless it includes it."""
    if text[0] not in "<>" or text[1] == "=":
        return limit
    step = Decimal(1).scaleb(Decimal(repr(limit)).adjusted() - 3)
    return float(Decimal(repr(limit)) + (step if text[0] == ">" else -step))


def markers_for(name: str, declared: Iterable[str]) -> tuple[str, ...]:
    """Of the texts given to --missing, those for this column: TEXT, or COLUMN=TEXT."""
    found = []
    for text in map(clean, declared):
        column, equals, marker = text.rpartition("=")
        if equals and column and name_key(column) == name_key(name):
            found.append(clean(marker))
        elif not (equals and column and marker):
            found.append(text)
    return tuple(dict.fromkeys(found))


def truth_codes(levels: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """A database or a frame may hold a column of no and yes as booleans, or as 0 and 1."""
    ordered = sorted(levels, key=str.lower)
    if tuple(level.lower() for level in ordered) not in _NO_AND_YES:
        return ()
    pairs = zip(("0", "1", "False", "True"), ordered * 2, strict=True)
    return tuple((code, level) for code, level in pairs if code != level)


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


def made_up_names(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


def name_key(name: str) -> str:
    return fold(name).replace("_", "")


def locate(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """The position of each wanted name: as spelt, or else the only one that folds to the same."""
    exact, claimed = {name: j for j, name in enumerate(names)}, set(wanted)
    spare: dict[str, list[int]] = {}
    if not claimed <= exact.keys():
        for j, name in enumerate(names):
            if name not in claimed:
                spare.setdefault(name_key(name), []).append(j)

    def loosely(name: str) -> int | None:
        matches = spare.pop(name_key(name), [])
        return matches[0] if len(matches) == 1 else None

    return [exact[name] if name in exact else loosely(name) for name in wanted]


def suggestion(name: str, names: Sequence[str]) -> str:
    by_key = {name_key(other): other for other in names}
    near = difflib.get_close_matches(name_key(name), by_key, n=1)
    return f" (did you mean {quoted(by_key[near[0]])}?)" if near else ""


def positions(wanted: Sequence[str], names: Sequence[str], source: str, owner: str) -> list[int]:
    """Like `locate`, but every name must be found."""
    needed = set(wanted)
    check_distinct([name for name in names if name in needed], source)
    found = locate(wanted, names)
    if lacking := [name for name, j in zip(wanted, found, strict=True) if j is None]:
        used = set(found)
        spare = [name for j, name in enumerate(names) if j not in used]
        shown = ", ".join(quoted(name) + suggestion(name, spare) for name in lacking[:5])
        more = f" and {len(lacking) - 5} more" if len(lacking) > 5 else ""
        raise InputError(f"{source} lacks columns that {owner} needs: {shown}{more}")
    return [j for j in found if j is not None]


def check_distinct(names: Sequence[str], source: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source} has more than one column named {listed(repeated)}; rename them")


class CellTypeError(InputError, TypeError):
    """A cell holds an object that is no kind of value. scikit-learn expects a TypeError."""


@dataclass(frozen=True)
class Place:
    """A column of a file, with the file's number for each row, or of data in memory.

    It is read for `training`, or else for a model that is there.
    """

    source: str
    column: str
    rows: Ints | None = None
    training: bool = True

    def __str__(self) -> str:
        return f"{self.source}, column {quoted(self.column)}"

    def row(self, index: int) -> int:
        return index if self.rows is None else int(self.rows[index])

    def cell(self, index: int) -> str:
        return f"{self.source}, row {self.row(index)}, column {quoted(self.column)}"

    def advice(self, for_file: str, for_memory: str = "") -> str:
        """The end of a message. Flags are of use only to someone who is reading a file."""
        text = for_memory if self.rows is None else for_file
        return f"; {text}" if text else ""

    def remedies(self, *flags: str) -> str:
        """Those of these flags that the command has, since a model's columns are settled."""
        usable = [x for x in flags if self.training or not x.startswith(("--type", "--ignore"))]
        return " or ".join(filter(None, [", ".join(usable[:-1]), *usable[-1:]]))

    def refusal(self, index: int, problem: str) -> InputError:
        return InputError(f"{self.cell(index)}: {problem}")

    def infinite(self, index: int, text: str) -> InputError:
        advice = self.advice("correct it, or use --missing", "use NaN for a missing value")
        return self.refusal(index, f"{quoted(text)} is infinite or too large for a float64{advice}")

    def type_flag(self, kind: str) -> str:
        return flag("--type", f"{self.column}={kind}")


def flag(name: str, value: str) -> str:
    """A flag with its value, ready to paste into a shell."""
    return f"{name} {shlex.quote(value) if value.isprintable() else quoted(value)}"


def check_size(source: str, rows: int, columns: int, *, dense: bool = True) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    # The zeros of a sparse table take no memory, but each is hashed.
    limit, size = MAX_CELLS * (1 if dense else 16), f"{rows:,} rows of {columns:,} columns"
    if rows * columns > limit:
        raise InputError(f"{source} has {size}, a dense table past the limit of {limit:,} cells")
    require_memory(16 * rows * columns * dense, f"reading {source}, with {size},")
