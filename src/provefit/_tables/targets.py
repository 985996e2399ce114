"""The labels and groups of a file, and the rows that have none."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from provefit._arrays import Bools, Ints
from provefit._errors import InputError
from provefit._tables.cells import Cells, among, as_text, is_text, mask, plain, trimmed
from provefit._tables.header import is_value
from provefit._tables.labels import (
    Labels,
    by_first_appearance,
    check_class_count,
    recode,
    whole_number,
)
from provefit._tables.numerals import ANY_NUMBER
from provefit._tables.place import Place
from provefit._tables.source import Chunk, is_empty
from provefit._tables.spelling import (
    MISSING,
    TRUTH,
    clean,
    counted,
    fold,
    level_text,
    listed,
    lookalikes,
    quoted,
)
from provefit._tables.table import Label

_TOTALS = ("total", "totals", "sum", "grandtotal", "gesamt", "summe")
_CODE = re.compile(r"0[0-9]+|[0-9]{19,}")


def data_rows(chunk: Chunk, name: str) -> tuple[Bools, list[str]]:
    """The rows that are neither empty nor a closing row of totals."""
    empty = np.arange(len(chunk.rows))
    for cells in chunk.columns:
        if len(empty):
            empty = empty[is_empty(cells.take(empty))]
    chosen = np.ones(len(chunk.rows), dtype=bool)
    chosen[empty] = False
    if not chosen.any():
        return chosen, []
    last = int(np.flatnonzero(chosen)[-1])
    cells = next(cells for cells in chunk.columns if not is_empty(cells[last : last + 1])[0])
    text = cells[last].as_py() if is_text(cells) else ""
    if fold(text).rstrip(":") not in _TOTALS or among(cells, [text]).true_count > 1:
        return chosen, []
    chosen[last] = False
    return chosen, [f"left out row {chunk.rows[last]} of {name}, which is headed {quoted(text)}"]


def check_no_descriptions(chunk: Chunk, target: int, name: str) -> None:
    """Refuse first rows of words that occur nowhere else, as the questions of a survey do."""

    def describes(index: int) -> bool:
        for cells in (chunk.columns[target], *chunk.columns):
            text = cells[index].as_py() if is_text(cells) else None
            if text and (is_value(clean(text)) or among(cells, [text]).true_count > 1):
                return False
        return True

    if len(chunk.rows) < 16 or not all(map(is_text, chunk.columns)):
        return
    if 0 < len(rows := list(takewhile(describes, range(5)))) < 5:
        numbers = ",".join(map(str, chunk.rows[rows]))
        raise InputError(
            f"{name}, row{'s' * (len(rows) > 1)} {numbers}: {listed(chunk.texts(0), 3)} reads as "
            f"a description of the columns, and not as data; use --skip-rows {numbers}"
        )


def unlabelled_rows(cells: Cells, place: Place, markers: Sequence[str]) -> tuple[Bools, list[str]]:
    texts = trimmed(as_text(plain(cells, place))).fill_null("")
    flags = among(texts, ["", *markers])
    absent = mask(flags)
    if absent.all():
        raise InputError(f"{place} holds no labels")
    if not absent.any():
        return absent, []
    found = [text for text in texts.filter(flags).unique().to_pylist() if text]
    notice = (
        f"left out {counted(int(absent.sum()), 'row')} without a label in {quoted(place.column)}"
    )
    if found:
        notice += f" (if {listed(found)} is a class, use {place.type_flag('category')})"
    return absent, [notice]


def _distinct(cells: Cells, place: Place) -> tuple[list[str], Ints]:
    coded = as_text(plain(cells, place)).fill_null("").dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.int64)


def _labels(classes: Sequence[Label], codes: Ints) -> Labels:
    return Labels(tuple(classes), codes, np.array(classes))


def infer_labels(cells: Cells, place: Place, mark: str, *, as_is: bool) -> tuple[Labels, list[str]]:
    """Whole numbers, booleans or else text; always text if the labels are to be taken `as_is`."""
    raw, codes = _distinct(cells, place)
    texts = [clean(text) for text in raw]

    def where(text: str) -> str:
        return place.cell(int(np.argmax(codes == texts.index(text))))

    notices = []
    found: Sequence[Label] = texts
    numeric = [t for t in texts if re.match(ANY_NUMBER, t) and not _CODE.fullmatch(t)]
    remedy = f"to take the labels as they are, use {place.type_flag('category')}"
    if as_is:
        pass
    elif len(numeric) == len(texts):
        whole = [whole_number(level_text(text, mark)) for text in texts]
        if None in whole:
            text = texts[whole.index(None)]
            raise InputError(
                f"{where(text)}: {quoted(text)} is a continuous value, not a class; check "
                f"--target or, {remedy}"
            )
        found = [number for number in whole if number is not None]
    elif all(text.lower() in TRUTH for text in texts):
        found = [TRUTH[text.lower()] for text in texts]
    elif pair := lookalikes(texts):
        raise InputError(
            f"{where(pair[1])}: the labels {quoted(pair[0])} and {quoted(pair[1])} differ only "
            f"in case, spaces or a full stop; correct one or, {remedy}"
        )
    elif numeric:
        word = next(text for text in texts if text not in numeric)
        notices.append(
            f"{where(word)}: {quoted(word)} is read as a class, beside numbers such as "
            f"{quoted(numeric[0])}; if it means that there is no label, use --missing"
        )
    classes = sorted(set(found))
    check_class_count(len(classes), str(place), "; check --target")
    rank = {label: code for code, label in enumerate(classes)}
    spellings: dict[Label, str] = {}
    for label, text in zip(found, raw, strict=True):
        if (other := spellings.setdefault(label, text)) != text:
            notices.append(f"{place}: read {quoted(other)} and {quoted(text)} as the same label")
            break
    return _labels(classes, np.array([rank[label] for label in found], np.int64)[codes]), notices


def known_labels(cells: Cells, place: Place, mark: str, classes: Sequence[Label]) -> Labels:
    raw, codes = _distinct(cells, place)
    exact = set(classes)
    texts = [
        next((form for form in (text, clean(text)) if form in exact), level_text(text, mark))
        for text in raw
    ]
    return _labels(classes, recode(texts, codes, classes, place.cell))


def read_groups(cells: Cells, place: Place, missing: Sequence[str]) -> Ints:
    raw, codes = _distinct(cells, place)
    markers = {"", *MISSING, *missing}
    if (absent := np.array([clean(text) in markers for text in raw])[codes]).any():
        raise InputError(
            f"{place.cell(int(absent.argmax()))}: the group is missing; each row needs one"
        )
    seen: dict[str, int] = {}
    merged = np.array([seen.setdefault(level_text(text), len(seen)) for text in raw], np.int64)
    return by_first_appearance(merged[codes])
