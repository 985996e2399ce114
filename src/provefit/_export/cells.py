"""How every export reads a cell: as `predict` would, for the usual ways of writing one."""

import re
import unicodedata
from collections.abc import Iterable

from provefit._export.expression import Field
from provefit._tables.spelling import MISSING, MISSING_VALUE, YES_NO

TRUE_WORDS = tuple(word for word, truth in YES_NO.items() if truth)
FALSE_WORDS = tuple(word for word, truth in YES_NO.items() if not truth)
MICROSECONDS_A_DAY = 86_400_000_000.0


def markers(field: Field) -> tuple[str, ...]:
    """The texts that mean missing."""
    more = () if field.kind == "category" else MISSING_VALUE
    found = dict.fromkeys(["", *MISSING, *field.meaning.missing, *more])
    return tuple(text for text in found if text not in field.meaning.words)


def with_codes(field: Field, levels: Iterable[str]) -> list[str]:
    """These levels, and the codes that stand for them."""
    named = list(levels)
    return named + [code for code, level in field.meaning.codes if level in named]


def spellings(levels: Iterable[str]) -> list[str]:
    """The texts that a cell of one of these levels may have, or be turned into."""
    found = []
    for level in levels:
        found += [level, unicodedata.normalize("NFD", level)]
        if level in ("True", "False"):
            found += [level.lower(), level.upper()]
        elif re.fullmatch("0|-?[1-9][0-9]*", level):
            found.append(f"{level}.0")
    return list(dict.fromkeys(found))


def words(field: Field) -> dict[float, list[str]]:
    """For each number that a text stands for in this field, its spellings."""
    found: dict[float, list[str]] = {}
    for text, number in field.meaning.words.items():
        cased = [text, text.capitalize()] if field.meaning.binary else [text]
        found[number] = spellings([*found.get(number, ()), *cased])
    return found


def ordered_level(field: Field, number: float) -> str:
    """The level that a number stands for, or a text for a band that the model does not list."""
    return next((level for level, x in field.meaning.order if x == number), f"{number:g}+")
