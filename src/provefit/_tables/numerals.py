"""Numbers written as text: decimal and thousands marks, currency signs and percentages."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._tables.cells import Cells, doubles, first
from provefit._tables.spelling import Place, flag, listed, quoted

_SIGN = "[-+\u2212]?"
_SPACE = " \u00a0\u202f\u2009"
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_CODES = "AUD BRL CAD CHF CNY CZK DKK HKD HUF IDR KES KRW MXN NGN NOK NZD PLN RUB SEK SGD TRY ZAR"
_CURRENCY = f"(?:[$€£¥₹₩₽₺₦]|R[$]|kr|zł|{'|'.join([*_SYMBOLS, *_CODES.split()])})"
_UNIT = f"(?:%|{_CURRENCY})"
# Accountants write a dash for no amount.
_NIL = f"^{_CURRENCY}[{_SPACE}]*-$|^-[{_SPACE}]*{_CURRENCY}$"
# What marks a value beyond a limit, as in <5, ≥90 or 90+.
LIMIT_SIGN = r"^(?:[<>]=?|[≤≥]) ?|\+$"
_GROUPING = {".": f",'\u2019{_SPACE}", ",": f".'\u2019{_SPACE}"}
_BLOCK = 1 << 14
_matches = pc.match_substring_regex
# A cast is slow to fail, so it is tried on this many cells first.
_TRIAL = 100
_MOST_NAMED = 8


def _dressed(digits: str) -> str:
    before = f"(?:{_SIGN}(?:{_CURRENCY}[{_SPACE}]?)?|{_CURRENCY}[{_SPACE}]?{_SIGN})"
    after = f"(?:[{_SPACE}]?{_UNIT})?"
    # Accountants put a negative amount in brackets.
    return rf"(?:{before}(?:{digits}){after}|\({_CURRENCY}?(?:{digits}){after}\))"


def _pattern(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_GROUPING[mark]}][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = f"(?:[0-9]+|{grouped}{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    scientific = f"{_SIGN}(?:(?:{digits})[eE][-+]?[0-9]+|(?i:inf|infinity))"
    return f"^(?:{_dressed(digits)}|{scientific})$|{_NIL}"


_NUMBER = {mark: _pattern(mark) for mark in ".,"}
_EITHER_WAY = f"^{_dressed('[1-9][0-9]{0,2}[.,][0-9]{3}')}$"
# A number under either decimal mark. Python's `re` and Arrow's RE2 both take this pattern.
ANY_NUMBER = "|".join(_NUMBER.values())


def plain_numbers(cells: Cells) -> Floats | None:
    """The cells as doubles, if all are written as programs write them. It needs no pattern."""
    try:
        doubles(cells[:_TRIAL])
        return doubles(cells)
    except pa.ArrowInvalid:
        return None


def parse_numbers(cells: Cells, mark: str, place: Place, literal: bool) -> tuple[Floats, str]:
    """The nearest double to each trimmed cell, and their unit. Anything else is refused.

    Read `literal`ly, a percentage is a fraction.
    """
    if mark == "." and (values := plain_numbers(cells)) is not None:
        return values, ""
    if (strays := pc.invert(_matches(cells, _NUMBER[mark]))).true_count:
        raise _not_numbers(cells, strays, place)
    unit = _one_unit(cells, place)
    bare = pc.replace_substring_regex(cells, _NIL, "0")
    bare = pc.replace_substring_regex(bare, f"[+){_GROUPING[mark]}]|{_CURRENCY}", "")
    for old, new in ((mark, "."), ("\u2212", "-"), ("(", "-"), ("%", "e-2" if literal else "")):
        bare = pc.replace_substring(bare, old, new)
    return doubles(bare), unit


def same_unit(one: str, other: str) -> bool:
    return _SYMBOLS.get(one, one) == _SYMBOLS.get(other, other)


def _not_numbers(cells: Cells, strays: Cells, place: Place) -> InputError:
    index, words = first(strays) or 0, cells.filter(strays).unique().to_pylist()
    if _matches(pa.array(words[:1]), ANY_NUMBER).true_count:
        flags = place.remedies("--decimal", place.type_flag("category"))
        advice = place.advice(
            f"its decimal mark is not that of the rest; correct it, or use {flags}",
            "convert the column to numbers, or to a categorical type",
        )
    else:
        markers = (flag("--missing", f"{place.column}={word[:60]}") for word in words[:_MOST_NAMED])
        skip = [f"--skip-rows {place.row(index)}"] if strays.true_count == 1 else []
        flags = place.remedies(
            " ".join(markers), place.type_flag("category"), flag("--ignore", place.column), *skip
        )
        advice = place.advice(
            f"correct it, or use {flags}",
            "correct it, or give the column a categorical type before fitting",
        )
    others = f" (nor is {listed(words[1:], _MOST_NAMED - 1)})" if words[1:] else ""
    return place.refusal(index, f"{quoted(words[0])} is not a number{others}{advice}")


def _one_unit(cells: Cells, place: Place) -> str:
    if not _matches(cells, _UNIT).true_count:
        return ""
    units = pc.replace_substring_regex(cells, f"[-+0-9()\u2212.,'\u2019{_SPACE}]", "")
    found = re.match(_UNIT, units.drop_null()[0].as_py())
    unit = found[0] if found else ""
    # A cell with two signs, such as $5%, differs from the first sign even if it is that cell.
    if (index := first(pc.not_equal(units, unit))) is not None:
        text, top = quoted(cells[index].as_py()), quoted(cells.drop_null()[0].as_py())
        raise place.refusal(index, f"{text} is not in the one unit of {top}, the column's first")
    return unit


def decimal_mark(
    columns: Sequence[tuple[Cells, Place]], given: str | None, usual: str | None
) -> str | None:
    """The decimal mark that these columns of numbers show, or None if they leave it open.

    `given` settles a doubt or a conflict. Without it, 1.234 is taken at face value where a point
    is `usual`, and is otherwise refused, as 1,234 always is.
    """
    proofs = {mark: proof for mark in ".," if (proof := _proof(columns, mark))}
    if len(proofs) == 1:
        return next(iter(proofs))
    if given:
        return given
    if proofs:
        (point, _), (comma, place) = proofs["."], proofs[","]
        advice = place.advice(f"correct one, or use --decimal or {place.type_flag('category')}")
        raise InputError(f"{comma} has a decimal comma, but {point} has a decimal point{advice}")
    for cells, place in columns:
        if usual == "." and not pc.match_substring(cells, ",").true_count:
            continue
        doubtful = _matches(cells, _EITHER_WAY)
        if usual == ".":
            doubtful = pc.and_(doubtful, pc.match_substring(cells, ","))
        if (index := first(doubtful)) is not None:
            advice = place.advice("use --decimal . or --decimal ,", "convert the column to numbers")
            mark = f"the mark in {quoted(cells[index].as_py())}"
            raise place.refusal(index, f"{mark} could be a decimal or a thousands mark{advice}")
    return None


def _proof(columns: Sequence[tuple[Cells, Place]], mark: str) -> tuple[str, Place] | None:
    """The first cell that is a number only if `mark` is the decimal mark."""
    other = "," if mark == "." else "."
    for cells, place in columns:
        for start in range(0, len(cells), _BLOCK):
            block = cells[start : start + _BLOCK]
            marked = pc.match_substring(block, mark).true_count
            # Without the mark only a cell like 1.234.567 is proof, and the first block is enough.
            if not marked and (start or plain_numbers(block) is not None):
                continue
            only = pc.and_not(_matches(block, _NUMBER[mark]), _matches(block, _NUMBER[other]))
            if (index := first(only)) is not None:
                return f"{quoted(block[index].as_py())} ({place.cell(start + index)})", place
    return None
