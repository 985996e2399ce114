"""Scorecards. They are learned on design rows; no search covers their class."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from provefit._base import checks
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._fit.settings import ScorecardSettings
from provefit._fit.task import Task
from provefit._rules.rule import CARD_TERMS, Rule
from provefit._tables.labels import positive_needed
from provefit._tables.sample import Rows, Sample
from provefit._tables.spelling import counted


def enter(task: Task, settings: ScorecardSettings, sample: Sample) -> Task:
    if not task.may_learn:
        raise InputError("a scorecard needs design rows, and criterion='bound'")
    monotonic, include = (
        _directions(task, settings, sample),
        included(settings.include, task, sample),
    )
    return replace(task, learned=("scorecard",), monotonic=monotonic, include=include)


def searched(task: Task) -> None:
    return None


def among(rule: Rule, rows: Rows) -> str:
    return f"scorecards of at most {counted(rule.terms, 'term')}"


def lower_bound(rule: Rule, rows: Rows, budget: Budget) -> int:
    return 0


def included(given: Any, task: Task, sample: Sample) -> tuple[int, ...]:
    """The positions of the columns that the card must have, from their names or positions."""
    names = [column.name for column in sample.table.columns]
    positions = set()
    for column in () if given is None else np.array(given, dtype=object).ravel():
        if isinstance(column, str):
            positions.add(names.index(checks.one_of("each of include", column, names)))
        else:
            positions.add(checks.whole("each of include", column, 0, len(names) - 1, " or a name"))
    if positions and task.transformer is not None:
        raise InputError("include names columns of the table, so it cannot go with preprocess")
    if len(positions) > (task.most_terms or CARD_TERMS):
        raise InputError(
            f"include names {len(positions)} columns; raise max_terms (--terms) to that"
        )
    return tuple(sorted(positions))


def _directions(task: Task, settings: ScorecardSettings, sample: Sample) -> tuple[int, ...] | None:
    given, columns = settings.monotonic_cst, sample.table.columns
    if given is None:
        return None
    if len(sample.classes) != 2 or settings.preprocess is not None:
        raise InputError("monotonic_cst needs two classes, and no preprocess")
    names = [column.name for column in columns]
    if not isinstance(given, Mapping):
        if np.shape(given) != (len(names),):
            raise InputError(
                f"monotonic_cst must be a dict of column names, or hold a number for each of "
                f"the {len(names)} columns that are used"
            )
        given = dict(zip(names, given, strict=True))
    directions = [0] * len(names)
    for name, direction in given.items():
        j = names.index(checks.one_of("a column with a direction", name, names))
        directions[j] = checks.whole(f"the direction of {name!r}", direction, -1, 1)
        if directions[j] and columns[j].kind == "category":
            raise InputError(f"{name!r} is a category, whose levels have no direction")
    if any(directions) and not task.goal.named:
        raise positive_needed("a column's direction", sample.classes)
    return tuple(directions)
