"""The kind of a column, from the form of its cells alone."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from provefit._tables.cells import Cells, among, is_text
from provefit._tables.dates import readings
from provefit._tables.numerals import ANY_NUMBER, LIMIT_SIGN, plain_numbers
from provefit._tables.spelling import MISSING_VALUE, TRUTH, Place, flag, quoted
from provefit._tables.table import Kind

_SAMPLE = 2_000
# Up to this many different whole numbers can be the names of categories, as in 1, 2, 3, 4+.
_FEW = 10
_NUMBER = re.compile(ANY_NUMBER)
# As in postcodes and diagnosis codes. Two digits are more often a month or an hour.
_ZERO_CODE = "^0[0-9]{2}"
_WITH_UNIT = re.compile(r"(-?[0-9]+(?:[.,][0-9]+)*) ?([^\s0-9]{1,12})")


def is_value(cell: str) -> bool:
    return bool(_NUMBER.match(cell) or cell.lower() in TRUTH or readings(cell))


def infer_kind(cells: Cells, place: Place, literal: bool) -> tuple[Kind, str | None]:
    """The kind of plain cells whose missing markers are null, and any doubt about it.

    A column that is mostly numbers or dates counts as such, so that parsing refuses the rest.
    """
    if not is_text(cells):
        if pa.types.is_boolean(cells.type):
            return "boolean", None
        return "date" if pa.types.is_timestamp(cells.type) else "number", None
    if not len(filled := cells.drop_null()):
        return "number", None
    present = filled.filter(pc.invert(among(filled, MISSING_VALUE)))
    if len(present) and (values := plain_numbers(present)) is not None:
        padded = present.filter(pc.starts_with(present, "0"))  # far quicker than the pattern
        if not literal and pc.match_substring_regex(padded, _ZERO_CODE).true_count > 1:
            advice = place.advice(f"if they are amounts, use {place.type_flag('number')}")
            return "category", f"{place} has leading zeros, and is read as codes{advice}"
        advice = place.advice(f"if they are the same, use {place.type_flag('number')}")
        pair = _one_number(present, values)
        doubt = pair and f"{place} has {pair}, and is read as categories{advice}"
        return "category" if pair else "number", doubt
    sample = present
    if len(present) > _SAMPLE:  # Sorted, so that the order of the rows changes nothing.
        spaced = (2 * np.arange(_SAMPLE) + 1) * len(present) // (2 * _SAMPLE)
        sample = present.take(pc.sort_indices(present).take(spaced))
    numeric = pc.match_substring_regex(sample, ANY_NUMBER)
    if not literal and len(sample.filter(numeric).unique()) > _FEW:
        unsigned = pc.replace_substring_regex(sample, LIMIT_SIGN, "")
        numeric = pc.match_substring_regex(unsigned, ANY_NUMBER)
    if numeric.true_count and _are_measurements(sample, numeric):
        return "number", None
    texts = sample.to_pylist()
    dated = {text for text in set(texts) if readings(text, short=not literal)}
    if 2 * sum(text in dated for text in texts) > len(texts):
        return "date", None
    if texts and among(pc.utf8_lower(filled), [*TRUTH, *MISSING_VALUE]).false_count == 0:
        return "boolean", None
    _check_no_unit(texts, cells, place)
    if not numeric.true_count:
        return "category", None
    number, word = (sample.filter(side)[0].as_py() for side in (numeric, pc.invert(numeric)))
    return "category", (
        f"{place} mixes numbers such as {quoted(number)} with words such as {quoted(word)} and "
        f"is read as categories{place.advice('if a word means missing, use --missing')}"
    )


def _one_number(numerals: Cells, values: np.ndarray) -> str | None:
    """Two codes that would be one number: 038 and 38, or two that are too long for a double."""
    codes = np.sum((np.asarray(pc.starts_with(numerals, "0")) & (values >= 1)) | (values > 2**53))
    # Among measurements, one such cell is a slip.
    if not codes or codes <= pc.any(pc.match_substring(numerals, ".")).as_py():
        return None
    seen: dict[tuple[float, str], str] = {}
    for text in sorted(numerals.unique().to_pylist()):
        other = seen.setdefault((float(text), text.partition(".")[2]), text)
        if other != text and float(text):
            return f"both {quoted(other)} and {quoted(text)}"
    return None


def _are_measurements(sample: Cells, numeric: Cells) -> bool:
    if 10 * numeric.true_count >= 9 * len(sample):
        return True
    numbers = sample.filter(numeric).unique().to_pylist()
    words = sample.filter(pc.invert(numeric)).unique()
    varied = len(numbers) > _FEW or any("." in text or "," in text for text in numbers)
    return varied and len(words) <= max(min(3, len(numbers)), len(numbers) // _FEW)


def _check_no_unit(texts: list[str], cells: Cells, place: Place) -> None:
    """Refuse measurements such as "39.1 mm", which would otherwise pass for categories."""
    matches = [match for text in texts if (match := _WITH_UNIT.fullmatch(text))]
    if 2 * len(matches) <= len(texts) or len({match[2] for match in matches}) > 2:
        return
    if len({match[1] for match in matches}) > _FEW:
        text, flags = matches[0][0], (place.type_flag("category"), flag("--ignore", place.column))
        advice = place.advice(f"or use {' or '.join(flags)}", "or give it a categorical type")
        problem = f"{quoted(text)} is a number with a unit; remove the unit{advice}"
        raise place.refusal(cells.index(text).as_py(), problem)


def is_plainly(kind: Kind, cells: Cells) -> bool:
    """Whether text in a frame, which could have had another type, still cannot be categories."""
    if kind == "date":
        return bool(pc.match_substring_regex(cells, r"^\d{4}-\d\d-\d\d").true_count)
    return kind == "number" and pc.match_substring_regex(cells, "^[0-9]+$").false_count > 0
