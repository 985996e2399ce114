"""The labels and groups of a file, from its cells."""

import re
from collections.abc import Sequence

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._base.errors import InputError
from provefit._tables.cells import Cells, as_text, plain
from provefit._tables.labels import (
    Labels,
    by_first_appearance,
    check_class_count,
    recode,
    whole_number,
)
from provefit._tables.numerals import ANY_NUMBER
from provefit._tables.spelling import (
    MISSING,
    PADDING,
    TRUTH,
    YES_NO,
    Place,
    clean,
    counted,
    level_text,
    lookalikes,
    quoted,
)
from provefit._tables.table import Kind, Label

_CODE = re.compile(r"0[0-9]+|[0-9]{19,}")


def distinct_texts(cells: Cells, place: Place) -> tuple[list[str], Ints]:
    coded = as_text(plain(cells, place)).fill_null("").dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.int64)


def row_texts(cells: Cells, place: Place) -> np.ndarray:
    raw, codes = distinct_texts(cells, place)
    return np.array(raw, dtype=object)[codes]


def unlabelled_rows(cells: Cells, place: Place, markers: Sequence[str]) -> tuple[Bools, list[str]]:
    raw, codes = distinct_texts(cells, place)
    texts = [text.strip(PADDING) for text in raw]
    if (absent := np.array([text in ("", *markers) for text in texts], bool)[codes]).all():
        raise InputError(f"{place} holds no labels")
    notice = f"left out {counted(absent.sum(), 'row')} without a label in {quoted(place.column)}"
    if found := next((text for text in texts if text and text in markers), None):
        notice += f" (if {quoted(found)} is a class, use {place.type_flag('category')})"
    return absent, [notice] if absent.any() else []


def infer_labels(
    cells: Cells, place: Place, mark: str, kind: Kind | None
) -> tuple[Labels, list[str]]:
    """Whole numbers, booleans or else text; always text if their `kind` is a category."""
    raw, codes = distinct_texts(cells, place)
    texts = [clean(text) for text in raw]

    def where(text: str) -> str:
        return place.cell(int(np.argmax(codes == texts.index(text))))

    notices = []
    found: Sequence[Label] = texts
    numeric = [t for t in texts if re.match(ANY_NUMBER, t) and not _CODE.fullmatch(t)]
    remedy = f"to take the labels as they are, use {place.type_flag('category')}"
    answers = [YES_NO.get(text.lower()) for text in texts]
    if kind == "category":
        pass
    elif kind == "boolean":
        if None in answers:
            text = texts[answers.index(None)]
            raise InputError(f"{where(text)}: {quoted(text)} is neither true nor false; {remedy}")
        found = [bool(answer) for answer in answers]
    elif len(numeric) == len(texts):
        if None in (whole := [whole_number(level_text(text, mark)) for text in texts]):
            text = texts[whole.index(None)]
            problem = f"{quoted(text)} is a continuous value, not a class"
            raise InputError(f"{where(text)}: {problem}; check --target or, {remedy}")
        found = [number for number in whole if number is not None]
    elif all(text.lower() in TRUTH for text in texts):
        found = [TRUTH[text.lower()] for text in texts]
    elif None not in answers and {"yes", "no", *TRUTH} & {text.lower() for text in texts}:
        # Yes and Y are one class, which goes by its longest spelling.
        ranked = sorted(zip(texts, answers, strict=True), key=lambda x: (-len(x[0]), x[0]))
        names = {answer: text for text, answer in reversed(ranked)}
        found = [names[answer] for answer in answers]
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
    codes = np.array([rank[label] for label in found], np.int64)[codes]
    return Labels(tuple(classes), codes, np.array(classes)), notices


def known_labels(cells: Cells, place: Place, mark: str, classes: Sequence[Label]) -> Labels:
    raw, codes = distinct_texts(cells, place)
    exact = set(classes)
    texts = [next((y for y in (x, clean(x)) if y in exact), level_text(x, mark)) for x in raw]
    codes = recode(texts, codes, classes, place.cell)
    return Labels(tuple(classes), codes, np.array(classes))


def read_groups(cells: Cells, place: Place, missing: Sequence[str]) -> Ints:
    raw, codes = distinct_texts(cells, place)
    markers = {"", *MISSING, *missing}
    if (absent := np.array([clean(text) in markers for text in raw])[codes]).any():
        raise place.refusal(int(absent.argmax()), "the group is missing; each row needs one")
    seen: dict[str, int] = {}
    merged = np.array([seen.setdefault(level_text(text), len(seen)) for text in raw], np.int64)
    return by_first_appearance(merged[codes])
