"""How every export reads a cell: as `predict` would, for the usual ways of writing one."""

import contextlib
import math
import re
from typing import NamedTuple

from provefit._store.model import Schema
from provefit._tables.spelling import MISSING, MISSING_VALUE, TRUTH, clean

TRUE_WORDS = ("1", "1.0", "yes", "y", "t", *(word for word, truth in TRUTH.items() if truth))
FALSE_WORDS = ("0", "0.0", "no", "n", "f", *(word for word, truth in TRUTH.items() if not truth))
MICROSECONDS_A_DAY = 86_400_000_000.0


class Markers(NamedTuple):
    """What means "missing": among categories, among other cells as text, and as a number."""

    categories: tuple[str, ...]
    values: tuple[str, ...]
    numbers: tuple[float, ...]


def markers_of(schema: Schema) -> Markers:
    declared = [clean(marker) for marker in schema.reading.missing] if schema.reading else []
    numbers = []
    for marker in declared:
        with contextlib.suppress(ValueError):
            numbers.append(float(marker.replace(",", ".")))
    anywhere = tuple(dict.fromkeys(["", *MISSING, *declared]))
    return Markers(anywhere, (*anywhere, *MISSING_VALUE), tuple(filter(math.isfinite, numbers)))


def spellings(levels: tuple[str, ...]) -> list[str]:
    """The texts that a typed cell of one of these levels is turned into."""
    found = []
    for level in levels:
        found.append(level)
        if level in ("True", "False"):
            found += [level.lower(), level.upper()]
        elif re.fullmatch("0|-?[1-9][0-9]*", level):
            found.append(f"{level}.0")
    return found
