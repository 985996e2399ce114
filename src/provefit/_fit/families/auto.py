"""A contest among several families."""

from dataclasses import replace
from typing import Any

from provefit._base import checks
from provefit._base.errors import InputError
from provefit._fit.families import LEARNED, family_module
from provefit._fit.families.scorecard import included
from provefit._fit.settings import AutoSettings
from provefit._fit.task import Task
from provefit._rules.decision import FAMILY_NAMES
from provefit._tables.sample import Sample


def enter(task: Task, settings: AutoSettings, sample: Sample) -> Task:
    names = _names(settings.families)
    if include := included(settings.include, task, sample):
        if "scorecard" not in names:
            raise InputError("include needs the family 'scorecard'")
        task, names = replace(task, include=include), ["scorecard"]
    learned = tuple(name for name in names if name in LEARNED and task.may_learn)
    task = replace(task, learned=learned, max_size=settings.max_size)
    searched = tuple(filter(None, (family_module(name).searched(task) for name in names)))
    if not searched and not learned:
        raise InputError(
            f"the families {names} need design rows, and criterion='bound'; "
            f"design_size is {settings.design_size!r} and criterion {settings.criterion!r}"
        )
    return replace(task, searched=searched)


def _names(families: Any) -> list[str]:
    asked = FAMILY_NAMES if families is None else families
    asked = list(asked) if isinstance(asked, list | tuple | set) and asked else [asked]
    known = {checks.one_of("each of families", name, FAMILY_NAMES) for name in asked}
    return [name for name in FAMILY_NAMES if name in known]
