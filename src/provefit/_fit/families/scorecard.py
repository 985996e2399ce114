"""Scorecards. They are learned on design rows; no search covers their class."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from provefit._base import checks
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._fit.settings import ScorecardSettings
from provefit._fit.task import Task
from provefit._rules.rule import Rule
from provefit._tables.sample import Rows, Sample
from provefit._tables.spelling import counted


def enter(task: Task, settings: ScorecardSettings, sample: Sample) -> Task:
    if not task.may_learn:
        raise InputError("a scorecard needs design rows, and criterion='bound'")
    return replace(task, learned=("scorecard",), monotonic=_directions(settings, sample))


def searched(task: Task) -> None:
    return None


def among(rule: Rule, rows: Rows) -> str:
    return f"scorecards of at most {counted(rule.terms, 'term')}"


def lower_bound(rule: Rule, rows: Rows, budget: Budget) -> int:
    return 0


def _directions(settings: ScorecardSettings, sample: Sample) -> tuple[int, ...] | None:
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
    return tuple(directions)
