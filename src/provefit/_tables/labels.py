"""Class labels and groups, as integer codes."""

import decimal
import math
import numbers
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.errors import DataWarning, InputError
from provefit._base.limits import MAX_CLASSES
from provefit._tables.spelling import (
    TRUTH,
    YES_NO,
    level_text,
    listed,
    lookalikes,
    quoted,
    suggestion,
)
from provefit._tables.table import Label

# With a leading zero it is a code, such as 007, and stays text.
_WHOLE = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]*)?(?:[eE][-+]?0*1?[0-9])?")
_PLAIN_PAIRS = (("no", "yes"), ("n", "y"), ("false", "true"), ("0", "1"), ("-1", "1"))


@dataclass(frozen=True)
class Labels:
    """`codes` index the sorted `classes`; `array` holds the classes in the user's own dtype."""

    classes: tuple[Label, ...]
    codes: Ints
    array: np.ndarray

    @property
    def type_name(self) -> str:
        """The name by which NumPy makes that dtype again."""
        dtype = self.array.dtype
        return dtype.name if dtype.kind in "biufO" and dtype.itemsize <= 8 else "str"


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating | np.datetime64 | decimal.Decimal):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_labels(y: Any) -> Labels:
    vector = _vector(y, "y")
    values, codes = _distinct(vector, "y")
    found = [_label(value) for value in values]
    if len({isinstance(label, str) for label in found}) > 1:
        examples = [next(v for v in found if isinstance(v, str) is side) for side in (True, False)]
        raise InputError(f"Unknown label type: y mixes text and numbers, as in {listed(examples)}")
    check_class_count(len(found), "y")
    if pair := lookalikes(label for label in found if isinstance(label, str)):
        message = f"{listed(pair)} differ only in case, spaces or a full stop, and are two classes"
        warnings.warn(message, DataWarning, stacklevel=2)
    order = sorted(range(len(found)), key=found.__getitem__)
    classes = tuple(found[i] for i in order)
    # scikit-learn's metrics refuse numbers in an array of objects.
    keep_dtype = vector.dtype != object or all(isinstance(label, str) for label in classes)
    array = np.array(classes, dtype=vector.dtype if keep_dtype else None)
    return Labels(classes, np.argsort(order).astype(np.int64)[codes], array)


def check_class_count(count: int, where: str, advice: str = "") -> None:
    if count > MAX_CLASSES:
        limit = f"the limit is {MAX_CLASSES:,} classes"
        raise InputError(f"{where} has {count:,} different labels; {limit}{advice}")


def code_labels(y: Any, classes: Sequence[Label]) -> Ints:
    """The index of each label in `classes`, where 1, 1.0 and "1" are the same label."""
    values, codes = _distinct(_vector(y, "y"), "y")
    return recode(values, codes, classes, lambda row: f"y, row {row}")


def recode(
    values: Sequence[Any], codes: Ints, classes: Sequence[Label], where: Callable[[int], str]
) -> Ints:
    """Turn codes into `values` into codes into `classes`."""
    exact = {label: code for code, label in enumerate(classes)}
    loose: dict[Label, int | None] = {}
    for code, label in enumerate(classes):
        loose[_meaning(label)] = None if _meaning(label) in loose else code
    found = [exact[value] if value in exact else loose.get(_meaning(value)) for value in values]
    answers = {YES_NO.get(str(label).lower()): code for code, label in enumerate(classes)}
    if len(classes) == 2 and answers.keys() == {False, True} and _are_words(classes):
        spelt = (answers.get(YES_NO.get(level_text(value).lower())) for value in values)
        found = [own if code is None else code for code, own in zip(found, spelt, strict=True)]
    if None in found:
        index = found.index(None)
        near = suggestion(str(values[index]), [c for c in classes if isinstance(c, str)])
        raise InputError(
            f"{where(int(np.argmax(codes == index)))}: the label {quoted(values[index])} is not "
            f"one of the model's classes, {listed(classes)}{near}"
        )
    return np.array(found, dtype=np.int64)[codes]


def _are_words(classes: Sequence[Label]) -> bool:
    """Whether these are no and yes in words. N and T may be anything, and so may 0 and 1."""
    return any(str(label).lower() in ("yes", "no", *TRUTH) for label in classes)


def _meaning(label: object) -> Label:
    text = level_text(label)
    number = whole_number(text)
    return TRUTH.get(text.lower(), text) if number is None else number


def whole_number(text: str) -> int | None:
    """The integer that text such as "+1", "1.0" or "1.00e+00" stands for."""
    number = decimal.Decimal(text) if _WHOLE.fullmatch(text) else None
    return int(number) if number is not None and number == int(number) else None


def as_groups(groups: Any, n: int) -> Ints | None:
    """Group numbers in order of first appearance."""
    if groups is None:
        return None
    if len(vector := _vector(groups, "groups")) != n:
        raise InputError(f"groups has {len(vector):,} entries, but there are {n:,} rows")
    return by_first_appearance(_distinct(vector, "groups")[1])


def by_first_appearance(codes: Ints) -> Ints:
    _, starts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(starts)).astype(np.int64)[inverse]


def _vector(data: Any, name: str) -> np.ndarray:
    if data is None:
        raise InputError("this classifier requires y to be passed, but the target y is None")
    if hasattr(data, "toarray"):
        raise InputError(f"{name} is sparse; pass a dense array with one entry for each row")
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        data = data.tolist()
    try:
        vector = np.asarray(data)
    except ValueError:
        raise InputError(f"{name} should be a 1d array, with one value for each row") from None
    if vector.dtype.kind == "U" and isinstance(data, list | tuple):
        # NumPy would turn a number or a NaN among strings into text.
        objects = np.asarray(data, dtype=object)
        vector = vector if all(isinstance(value, str) for value in objects.flat) else objects
    if not vector.ndim or vector.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} should be a 1d array, but its shape is {vector.shape}")
    if name == "y" and vector.dtype.kind in "cmMV":
        cause = "Complex data not supported" if vector.dtype.kind == "c" else "use text or integers"
        raise InputError(f"Unknown label type: {vector.dtype}; {cause}")
    return vector.reshape(-1)


def _distinct(vector: np.ndarray, name: str) -> tuple[list[Any], Ints]:
    """The different values and each row's index among them. A missing value is refused."""
    if vector.dtype.kind in "OT":
        seen: dict[Any, int] = {}
        try:
            codes = np.array([seen.setdefault(v, len(seen)) for v in vector.tolist()], np.int64)
        except TypeError as error:
            raise InputError(f"Unknown label type in {name}: {error}") from None
        values = [value.item() if isinstance(value, np.generic) else value for value in seen]
    else:
        unique, codes = np.unique(vector, return_inverse=True)
        values = unique.tolist()
    if (absent := np.array([is_missing(value) for value in values], dtype=bool)[codes]).any():
        raise InputError(
            f"{name} is missing (NaN or None) in {absent.sum():,} of {len(absent):,} rows, first "
            f"in row {absent.argmax()}; fill in or remove those rows"
        )
    return values, codes


def _label(value: Any) -> Label:
    if isinstance(value, bool | str):
        return str.__str__(value) if isinstance(value, str) else value
    if isinstance(value, bytes) and value.isascii():
        return value.decode()
    if isinstance(value, numbers.Integral):
        return int(value)
    if not isinstance(value, numbers.Real | decimal.Decimal):
        raise InputError(f"Unknown label type: {type(value).__name__}; use text or integers")
    if math.isinf(value):
        raise InputError("y contains infinity, which is not a label")
    if not float(value).is_integer():
        raise InputError(
            f"Unknown label type: continuous. y holds values such as {value}, but a classifier "
            "needs classes: text, whole numbers or booleans"
        )
    return float(value)


def plain_positive(classes: Sequence[Label]) -> int | None:
    """The code of the positive class where the labels say which it is, as yes and no do."""
    words = [str(label).lower().removesuffix(".0") for label in classes]
    for negative, positive in _PLAIN_PAIRS:
        if sorted(words) == sorted((negative, positive)):
            return words.index(positive)
    return None


def positive_needed(what: str, classes: Sequence[Label]) -> InputError:
    return InputError(
        f"{what} depends on which of {classes[0]!r} and {classes[1]!r} is the positive class; "
        "name it in the fit with pos_label (--positive)"
    )


def class_code(name: str, label: Any, classes: Sequence[Label]) -> int:
    try:
        return int(code_labels([label], classes)[0])
    except InputError:
        raise InputError(f"{name}: {label!r} is not one of the classes {list(classes)}") from None
