"""Signs that one column gives the answer away."""

import math
import re
from collections.abc import Iterator

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.errors import InputError
from provefit._certify.statements.ranking import auc_of
from provefit._tables.identifiers import words
from provefit._tables.labels import plain_positive
from provefit._tables.sample import Sample
from provefit._tables.spelling import flag, listed, quoted

# Of the errors that the commonest label alone makes, a leak leaves no more than this share.
_LEFT = 0.02
# With fewer such errors than this, plus one for each doubling of the columns, it may be luck.
_ENOUGH = 10
_ROWS_PER_VALUE = 4
_FEW_VALUES = 10
_SIEVE = 8
_TIME = re.compile(
    r"(.* )?(time|times|fu|futime|follow ?up|lenfol|stop|tte|os|pfs|rfs|dfs|surv\w*)( .*)?"
    r"|[a-z]{1,4}time|days|(days|months|years|weeks) (to|until) .*"
)
_EVENT = re.compile(
    r"\b(status|event|death|died|dead|deceased|relapse\w*|recur\w*|censor\w*|fustat)\b"
)
_SOONER = 0.17


def leak_signs(sample: Sample) -> list[str]:
    table, labels, groups = sample.table, sample.labels, sample.groups
    units = labels if groups is None else np.unique([groups, labels], axis=1)[1]
    misses = len(units) - np.bincount(units).max()
    if misses < _ENOUGH + math.log2(len(table.columns)):
        return []
    allowed = int(_LEFT * (len(labels) - np.bincount(labels).max()))
    leaks, many = [], False
    for j in _suspects(sample, allowed):
        values, places = np.unique(table.values[:, j], return_inverse=True)
        few = len(values) <= _FEW_VALUES
        seen = len(labels) if groups is None else len(np.unique(groups * len(values) + places))
        by_value = _ROWS_PER_VALUE * len(values) <= seen and (few or not sample.independent)
        by_value = by_value and _errors_by_value(places, labels) <= allowed
        by_range = _errors_by_range(values, places, labels, j in table.levels) <= allowed
        # Arrays are often made up, with labels that follow one column; there only a copy counts.
        counts = table.named or table.levels or len(values) == len(sample.classes)
        if counts and (by_value or by_range):
            leaks.append(table.columns[j].name)
            many |= not (few or by_range) and groups is None
    # With nothing else to learn from, it is what the user means.
    if len(leaks) in (0, len(table.columns)):
        return []
    which = f"column {listed(leaks)}" if len(leaks) == 1 else f"each of {listed(leaks, 5)}"
    return [
        f"{which} gives the answer away: the label follows from it alone; if it is not known at "
        "the time of prediction, the guarantee says nothing of new rows, so leave it out "
        f"({flag('--ignore', leaks[0])})"
        + (", or give it as groups (--group) if it names subjects" if many else "")
    ]


def _suspects(sample: Sample, allowed: int) -> Iterator[int]:
    """A quick sieve. Errors among some rows are errors among all, so it loses no leak."""
    table, labels = sample.table, sample.labels
    if table.sparse is not None:
        # Its zeros all get one label, so a leak is stored for about every row of the others.
        needed = len(labels) - np.bincount(labels).max() - allowed
        stored = np.bincount(table.sparse.indices, minlength=len(table.columns))
        yield from np.flatnonzero(stored >= needed).tolist()
        return
    some = slice(None, None, _SIEVE if allowed > _SIEVE else 1)
    for j in range(len(table.columns)):
        values, places = np.unique(table.values[some, j], return_inverse=True)
        by_value = _ROWS_PER_VALUE * len(np.unique(table.values[:, j])) <= len(labels)
        if (by_value and _errors_by_value(places, labels[some]) <= allowed) or (
            _errors_by_range(values, places, labels[some], j in table.levels) <= allowed
        ):
            yield j


def _errors_by_value(places: Ints, labels: Ints) -> int:
    """The fewest errors of a label for each value."""
    n_classes = int(labels.max()) + 1
    pairs, counts = np.unique(places * n_classes + labels, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // n_classes, prepend=-1))
    return len(labels) - int(np.maximum.reduceat(counts, starts).sum())


def _errors_by_range(values: Floats, places: Ints, labels: Ints, unordered: bool) -> int:
    """The fewest errors of one range for each class, and one label for missing cells."""
    missing = np.isnan(values)[places]
    right = np.bincount(labels[missing]).max(initial=0)
    places, others = places[~missing] * (not unordered), labels[~missing]
    sizes = np.bincount(others)
    best = np.zeros(len(values) + 1, int)
    for label in np.argsort(np.bincount(others, places) / np.maximum(sizes, 1), kind="stable"):
        below = np.bincount(places[others == label] + 1, minlength=len(best)).cumsum()
        best = np.maximum.accumulate(best - below) + below
    return len(labels) - int(right + best[-1])


def follow_up_column(sample: Sample) -> str | None:
    """A column that looks like the time until the label was seen, which is not known beforehand."""
    table, kept = sample.table, (*sample.options.keep, *dict(sample.options.kinds))
    if len(sample.classes) != 2 or table.sparse is not None or not table.named:
        return None
    event = plain_positive(sample.classes)
    for j, column in enumerate(table.columns):
        if (
            column.kind != "number"
            or column.name in kept
            or not _TIME.fullmatch(words(column.name))
        ):
            continue
        filled = table.values[:, j] >= 0
        cells, labels = table.values[filled, j], sample.labels[filled]
        if len(np.unique(cells)) < _ENOUGH or np.nanmin(table.values[:, j]) < 0:
            continue
        # Follow-up ends with the event, so it is shorter for the rows that had one.
        sooner = 0.5 - auc_of(cells, labels == (1 if event is None else event))
        if (
            _EVENT.search(words(sample.target))
            or (abs(sooner) if event is None else sooner) > _SOONER
        ):
            return column.name
    return None


def follow_up_sign(name: str) -> str:
    return (
        f"column {quoted(name)} looks like the follow-up time of the target, which is not known "
        f"when a prediction is made; give it as the time ({flag('--time', name)} --horizon N) or "
        f"leave it out ({flag('--ignore', name)}). If it is known beforehand, add "
        f"{flag('--keep', name)}"
    )


def refuse_follow_up(sample: Sample) -> None:
    if (name := follow_up_column(sample)) is not None:
        raise InputError(follow_up_sign(name))
