"""What the form of a column's training cells says beyond its kind. No label has a say in it."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.limits import FEWEST_ROWS
from provefit._tables.cells import Cells, is_text, plain
from provefit._tables.identifiers import words
from provefit._tables.spelling import Place, beyond, cell_text, flag, level_text, quoted
from provefit._tables.table import Table

Order = tuple[tuple[str, float], ...]

_END = r"[$€£]?(\d+(?:,\d{3})*(?:\.\d+)?)"
_CLOSED = re.compile(rf"{_END}(?:( ?[-\u2013] ?| to ){_END})?")
_OPEN = {
    "<": re.compile(rf"(?i)(?:<|under|less than|below) ?{_END}"),
    ">": re.compile(rf"(?i)(?:>|over|more than|above) ?{_END}"),
    "≤": re.compile(rf"(?i)(?:<=|≤|up to) ?{_END}"),
    "≥": re.compile(rf"(?i)(?:>=|≥) ?{_END}|{_END}(?: ?\+| (?:or|and) (?:more|over|older|above))"),
}
_MOST_BANDS = 500
_HIGH_CODE = re.compile(r"9+[6-9]|99+\.9+|7{3,}|8{3,}")
_LOW_CODE = re.compile(r"-(?:[6-9]|9+[6-9]|6+|7+|8+|99+\.9+)")
# A code is saved with the model, so it must not be the value of one or two rows.
_FEWEST_CODED = 3
_DATE_WORDS = {"date", "datum", "fecha", "day", "dob", "born", "opened", "closed", "issued"}
_WEIGHTS = re.compile(r"(sample|sampling|survey|case|freq|frequency) ?(weights?|wt)|[pf]weight")
_FEWEST_CELLS, _MOST_CLASSES = 8, 5
_COUNTS = ("freq", "frequency", "count", "counts", "n")


def declared_order(cells: Cells, place: Place) -> Order:
    """The levels of an ordered categorical. They count from 1, unless they are rising numbers."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if not pa.types.is_dictionary(cells.type) or not cells.type.ordered:
        return ()
    levels = plain(cells.dictionary, place)
    values = levels.to_pylist()
    rising = pa.types.is_integer(levels.type) and values == sorted(values)
    return tuple((level_text(x), float(x if rising else i)) for i, x in enumerate(values, 1))


def band_of(text: str) -> tuple[float, float] | None:
    """The ends of a band such as "660-664", "<30" or "65+". An open one is given one point."""
    if found := _CLOSED.fullmatch(text):
        return _amount(found[1]), _amount(found[3] or found[1])
    for sign, form in _OPEN.items():
        if found := form.fullmatch(text):
            return (beyond(f"{sign} ", _amount(found[found.lastindex or 1])),) * 2
    return None


def _amount(text: str) -> float:
    return float(text.replace(",", ""))


def band_order(cells: Cells) -> Order | None:
    """The bands that may be named, if these cells are bands that do not overlap."""
    if not is_text(cells) or not (cells := cells.drop_null()) or not band_of(cells[0].as_py()):
        return None
    if not any(band[0] < band[1] for x in cells[:1000].to_pylist() if (band := band_of(x))):
        return None
    counts = {x["values"]: x["counts"] for x in cells.value_counts()[: _MOST_BANDS + 1].to_pylist()}
    bands = sorted((band, text) for text in counts if (band := band_of(text)))
    ends = [band for band, _ in bands]
    apart = all(a[1] <= b[0] and a[0] < b[0] for a, b in pairwise(ends))
    if not (3 <= len(bands) == len(counts) <= _MOST_BANDS and apart) or any(a > b for a, b in ends):
        return None
    named = {low: text for (low, _), text in bands if counts[text] >= FEWEST_ROWS}
    return tuple((text, low) for low, text in sorted((_grid(list(counts)) | named).items()))


def _grid(texts: Sequence[str]) -> dict[float, str]:
    """Where bands have one width: a run of them past each closed end, to hide the rare ones."""
    found = [x for text in texts if (x := re.fullmatch(r"([1-9]\d*|0)(\D+)(\d+)", text))]
    lows = sorted(int(x[1]) for x in found)
    forms = {(x[2], int(x[3]) - int(x[1])) for x in found}
    if len(forms) != 1 or len(lows) < 3:
        return {}
    (joint, length), step = forms.pop(), int(np.gcd.reduce(np.diff(lows)))
    if step not in (length, length + 1):
        return {}
    ends = [band[0] for text in texts if (band := band_of(text))]
    start, stop = lows[0], lows[-1] + 1
    if min(ends) == lows[0]:
        start = lows[0] // (10 * step) * 10 * step + lows[0] % step
    if max(ends) == lows[-1]:
        stop = (lows[-1] // (10 * step) + 1) * 10 * step
    run = range(start, stop, step)
    return {float(low): f"{low}{joint}{low + length}" for low in run[:_MOST_BANDS]}


def special_codes(values: Floats) -> tuple[str, ...]:
    """Usual codes for no answer, such as -9 or 999, that lie far outside the other values."""
    filled = values[~np.isnan(values)]
    if not len(filled) or not any(map(_is_code, (filled.min(), filled.max()))):
        return ()
    distinct, counts = np.unique(filled, return_counts=True)
    coded = np.array([_is_code(x) for x in distinct.tolist()])
    if len(others := distinct[~coded]) < 3:
        return ()
    low, high = others[0], others[-1]
    far = (distinct > 3 * high) | (distinct < (0 if low >= 0 else 3 * low))
    return tuple(map(cell_text, distinct[coded & far & (counts >= _FEWEST_CODED)]))


def _is_code(value: float) -> bool:
    return bool((_LOW_CODE if value < 0 else _HIGH_CODE).fullmatch(cell_text(value)))


def looks_like_serials(name: str, values: Floats) -> bool:
    """Whether a heading names a date, over numbers that a spreadsheet shows as 1930 to 2064."""
    if not _DATE_WORDS & set(words(name).split()) or np.isnan(values).all():
        return False
    return bool(np.nanmin(values) > 11_000 and np.nanmax(values) < 60_000)


def check_no_weights(table: Table, source: str, kept: Sequence[str]) -> None:
    """Refuse a table whose rows stand for several subjects, or for unequal shares of them."""
    for j, column in enumerate(table.columns):
        heading = words(column.name)
        if column.name in kept or column.kind != "number":
            continue
        if _WEIGHTS.fullmatch(heading):
            cause = "weights, and a guarantee is for rows that count equally; to certify them so, "
            cause += f"use {flag('--ignore', column.name)}"
        elif heading in _COUNTS and _is_cross_table(table, j):
            cause = "counts, and a guarantee needs one row for each subject; repeat each row "
            cause += "as often as its count says, and add --independent"
        else:
            continue
        raise InputError(
            f"{source}: the column {quoted(column.name)} seems to hold {cause}. If it is a "
            f"measurement, use {flag('--keep', column.name)}"
        )


def _is_cross_table(table: Table, j: int) -> bool:
    """Whole counts beside columns of few values, whose combinations are listed once a class."""
    counts, others = table.values[:, j], np.nan_to_num(np.delete(table.values, j, axis=1), nan=-1)
    if not others.size or not (counts >= 0).all() or (counts % 1).any():
        return False
    sizes = [len(np.unique(cells)) for cells in others.T]
    repeats = np.unique(others, axis=0, return_counts=True)[1]
    complete = math.prod(sizes) <= 4 * len(table) and len(table) >= _FEWEST_CELLS
    listed_once = repeats.max() <= _MOST_CLASSES and max(sizes) <= len(table) / 2
    return listed_once and (complete or table.columns[j].name == "Freq")
