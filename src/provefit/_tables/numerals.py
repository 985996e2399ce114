"""Numbers written as text: decimal and thousands marks, currency signs and percentages."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._tables.cells import Cells, doubles, first
from provefit._tables.spelling import Place, flag, quoted

_SIGN = "[-+\u2212]?"
_SPACE = " \u00a0\u202f\u2009"
_CURRENCY = "$€£¥₹"
_GROUPING = {".": f",'\u2019{_SPACE}", ",": f".'\u2019{_SPACE}"}
_BLOCK = 1 << 14
_matches = pc.match_substring_regex
# A cast is slow to fail, so it is tried on this many cells first.
_TRIAL = 100


def _dressed(digits: str) -> str:
    before = f"(?:{_SIGN}(?:[{_CURRENCY}][{_SPACE}]?)?|[{_CURRENCY}][{_SPACE}]?{_SIGN})"
    after = f"(?:[{_SPACE}]?[%{_CURRENCY}])?"
    # Accountants put a negative amount in brackets.
    return rf"(?:{before}(?:{digits}){after}|\([{_CURRENCY}]?(?:{digits}){after}\))"


def _pattern(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_GROUPING[mark]}][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = f"(?:[0-9]+|{grouped}{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    scientific = f"{_SIGN}(?:(?:{digits})[eE][-+]?[0-9]+|(?i:inf|infinity))"
    return f"^(?:{_dressed(digits)}|{scientific})$"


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


def parse_numbers(cells: Cells, mark: str, place: Place) -> Floats:
    """The nearest double to each trimmed cell; anything that is not a number is refused."""
    if mark == "." and (values := plain_numbers(cells)) is not None:
        return values
    if (index := first(pc.invert(_matches(cells, _NUMBER[mark])))) is not None:
        raise _not_a_number(cells[index].as_py(), index, place)
    _check_one_unit(cells, place)
    bare = pc.replace_substring_regex(cells, f"[+){_GROUPING[mark]}{_CURRENCY}]", "")
    for old, new in ((mark, "."), ("\u2212", "-"), ("(", "-"), ("%", "e-2")):
        bare = pc.replace_substring(bare, old, new)
    return doubles(bare)


def _not_a_number(text: str, index: int, place: Place) -> InputError:
    if _matches(pa.array([text]), ANY_NUMBER).true_count:
        advice = place.advice(
            "its decimal mark is not that of the rest; correct it, or use --decimal or "
            + place.type_flag("category"),
            "convert the column to numbers, or to a categorical type",
        )
    else:
        advice = place.advice(
            f"correct it, or use {flag('--missing', text[:60])}, "
            f"{place.type_flag('category')}, {flag('--ignore', place.column)} or "
            f"--skip-rows {place.row(index)}",
            "correct it, or give the column a categorical type before fitting",
        )
    return InputError(f"{place.cell(index)}: {quoted(text)} is not a number{advice}")


def _check_one_unit(cells: Cells, place: Place) -> None:
    if not _matches(cells, f"[%{_CURRENCY}]").true_count:
        return
    units = pc.replace_substring_regex(cells, f"[^%{_CURRENCY}]", "")
    # A cell with two signs, such as $5%, differs from the first sign even if it is that cell.
    if (index := first(pc.not_equal(units, units.drop_null()[0].as_py()[:1]))) is not None:
        text, top = quoted(cells[index].as_py()), quoted(cells.drop_null()[0].as_py())
        raise place.refusal(index, f"{text} is not in the one unit of {top}, the column's first")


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
