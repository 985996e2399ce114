"""Columns that name a row or comment on it, told by their heading and the form of their cells."""

import re
from collections.abc import Collection

import numpy as np

from provefit._errors import InputError
from provefit._tables.spelling import listed
from provefit._tables.table import Table

_THINGS = (
    "account|case|client|customer|employee|hospital|invoice|order|patient|phone|record|row|"
    "sample|serial|subject|ticket"
)
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|({_THINGS}|user) ?(id|number|num|no|nr|#)"
    r"|index|idx|row|row ?names?|#|unnamed \d+|index level \d+|"
)
_REMARK = re.compile(r"(.* )?(comments?|notes?|remarks?|description|text)")
# A column with no more values than this is a usable category, whatever it is called.
_FEW = 20


def drop_unusable(table: Table, keep: Collection[str] = ()) -> tuple[Table, dict[str, str]]:
    """The table without identifier and free-text columns, and the reason for each left out."""
    reasons = {
        column.name: reason
        for j, column in enumerate(table.columns)
        if column.name not in keep and (reason := _reason(table, j))
    }
    if len(reasons) == len(table.columns):
        raise InputError(
            f"no usable column is left: {listed(reasons)} can only be identifiers or free text"
        )
    kept = [j for j, column in enumerate(table.columns) if column.name not in reasons]
    return table.select(kept), reasons


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def _reason(table: Table, j: int) -> str | None:
    column = table.columns[j]
    heading = _words(column.name)
    called_identifier = bool(_IDENTIFIER.fullmatch(heading))
    if column.kind != "category" and not (column.kind == "number" and called_identifier):
        return None
    cells = table.values[:, j]
    filled = cells[~np.isnan(cells)]
    distinct = np.unique(filled)
    if len(distinct) < 3 or (distinct % 1).any():
        return None
    mostly_unique = len(distinct) > _FEW and 2 * len(distinct) > len(filled)
    if column.kind == "category":
        length = np.mean([len(table.levels[j][int(code)].split()) for code in distinct[:1000]])
        if (mostly_unique and length >= 4) or (_REMARK.fullmatch(heading) and length >= 3):
            return "free text"
    if called_identifier and (len(distinct) > _FEW or len(distinct) == len(filled)):
        return "an identifier"
    return "an identifier" if mostly_unique else None
