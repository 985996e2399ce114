"""Columns that name a row or comment on it, told by their heading and the form of their cells."""

import math
import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np

from provefit._base.errors import InputError
from provefit._tables.sample import Sample
from provefit._tables.spelling import flag, level_text, listed, quoted
from provefit._tables.table import Table

_THINGS = (
    "account|case|client|customer|employee|hospital|invoice|order|patient|phone|record|row|"
    "sample|serial|subject|ticket"
)
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|({_THINGS}|user) ?(id|number|num|no|nr|#)"
    r"|index|idx|row|row ?names?|#|unnamed \d+|index level \d+|"
)
_PERSON = "patient|subject|participant|respondent|person"
_SUBJECT = re.compile(
    rf"(.* )?({_PERSON}|account|animal|client|customer|device|employee|member|student|user) ?"
    rf"(id|number|num|no|nr|code|#)|{_PERSON}|mrn|pid|u?subjid"
)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]")
_REMARK = re.compile(r"(.* )?(comments?|notes?|remarks?|description|text)")
# A column with no more values than this is a usable category, whatever it is called.
_FEW = 20
_UNLIKELY_TIES = 12
# With more rows for each subject than this, a fit groups them by itself.
_REPEATED = 1.2


def drop_unusable(table: Table, keep: Collection[str] = ()) -> tuple[Table, dict[str, str]]:
    """The table without identifier and free-text columns, and the reason for each left out."""
    judged = [(j, c.name) for j, c in enumerate(table.columns) if c.name not in keep]
    reasons = {name: reason for j, name in judged if (reason := _reason(table, j))}
    if len(reasons) == len(table.columns):
        raise InputError(f"no usable column is left: {listed(reasons)} are identifiers or prose")
    running = {name: "an identifier" for j, name in judged if is_running_number(table, j)}
    # With nothing else to learn from, it is what the user means.
    reasons |= running if len(reasons | running) < len(table.columns) else {}
    kept = [j for j, column in enumerate(table.columns) if column.name not in reasons]
    return table.select(kept), reasons


def left_out_notice(table: Table, name: str, reason: str, grouped: bool) -> str:
    codes = table.identifiers[name].codes if name in table.identifiers else np.empty(0)
    advice = f"to use it, add {flag('--keep', name)}"
    rows_each = np.isfinite(codes).sum() / max(len(np.unique(codes)), 1)
    if not grouped and names_subjects(name) and rows_each > _REPEATED:
        return f"left out column {quoted(name)}, which names subjects"
    if not grouped and rows_each > (1 if names_subjects(name) else 3):
        advice = f"if each value is one subject, add {flag('--group', name)}"
    return f"left out column {quoted(name)}, which looks like {reason}; {advice}"


@lru_cache(maxsize=4096)
def words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def names_subjects(heading: str) -> bool:
    return bool(_SUBJECT.fullmatch(words(heading)))


def names_identifiers(heading: str) -> bool:
    return names_subjects(heading) or bool(_IDENTIFIER.fullmatch(words(heading)))


def is_score_called_index(heading: str, values: Collection[object]) -> bool:
    """A column called "index" numbers rows, unless it has fractions: then it is a score."""
    return words(heading) == "index" and any(_FRACTION.fullmatch(str(value)) for value in values)


def subject_cells(sample: Sample) -> np.ndarray | None:
    """Each row's subject, if the table names its subjects so that another table could too."""
    if sample.subjects is not None:
        return sample.subjects
    for name, column in sample.table.identifiers.items():
        if names_subjects(name):
            texts = [str(value) for value in column.values]
            # Most studies count their subjects from 1, so such numbers name nobody elsewhere.
            counted = all(t.isdecimal() and int(t[:18]) <= 10 * len(texts) for t in texts)
            return None if counted else column.cells()
    return None


def subject_names(sample: Sample) -> set[str]:
    cells = subject_cells(sample)
    return set() if cells is None else {level_text(x) for x in set(cells.tolist()) - {None}}


def is_running_number(table: Table, j: int) -> bool:
    """Whole numbers that have far fewer ties than any measurement in their range would."""
    if table.columns[j].kind != "number" or table.sparse is not None or table.values[0, j] % 1 > 0:
        return False
    cells = table.values[:, j][~np.isnan(table.values[:, j])]
    if len(cells) < _UNLIKELY_TIES or (cells != np.rint(cells)).any():
        return False
    rows, low, high = len(cells), float(cells.min()), float(cells.max())
    # A small panel may well have one person of each age.
    if (low >= 10 and high <= 120) or not rows / 2 < (span := high - low + 1) < rows**2:
        return False
    ties, expected = rows - len(np.unique(cells)), rows + span * math.expm1(-rows / span)
    return (not ties and span == rows) or expected >= max(_UNLIKELY_TIES, 10 * ties)


def _reason(table: Table, j: int) -> str | None:
    column = table.columns[j]
    called_identifier = names_identifiers(column.name)
    if column.kind != "category" and not (column.kind == "number" and called_identifier):
        return None
    cells = table.values[:, j]
    filled = cells[~np.isnan(cells)]
    distinct = np.unique(filled)
    if len(distinct) < 3 or (distinct % 1).any():
        return None
    mostly_unique = len(distinct) > _FEW and 2 * len(distinct) > len(filled)
    if column.kind == "category":
        remark = _REMARK.fullmatch(words(column.name))
        length = np.mean([len(table.levels[j][int(code)].split()) for code in distinct[:1000]])
        if (mostly_unique and length >= 4) or (remark and length >= 3):
            return "free text"
    many = len(distinct) > _FEW or len(distinct) == len(filled)
    return "an identifier" if mostly_unique or (called_identifier and many) else None
