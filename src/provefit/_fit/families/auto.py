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

# Their rules hold training rows, so they compete only when they are named.
_MADE_OF_ROWS = ("spheres", "pairs")


def enter(task: Task, settings: AutoSettings, sample: Sample) -> Task:
    names = _names(settings.families)
    if include := included(settings.include, task, sample):
        if "scorecard" not in names:
            raise InputError("include needs the family 'scorecard'")
        task, names = replace(task, include=include), ["scorecard"]
    learned = tuple(name for name in names if name in LEARNED and task.may_learn)
    task = replace(task, learned=learned, max_size=settings.max_size)
    if learned and settings.families is None:
        # A search of the scored rows pays for its rule, and all but never beats a learned one.
        return task
    searched = tuple(filter(None, (family_module(name).searched(task) for name in names)))
    if not searched and not learned:
        raise InputError(
            f"the families {names} need design rows, and criterion='bound'; "
            f"design_size is {settings.design_size!r} and criterion {settings.criterion!r}"
        )
    return replace(task, searched=searched)


def _names(families: Any) -> list[str]:
    if families is None:
        return [name for name in FAMILY_NAMES if name not in _MADE_OF_ROWS]
    asked = list(families) if isinstance(families, list | tuple | set) and families else [families]
    known = {checks.one_of("each of families", name, FAMILY_NAMES) for name in asked}
    return [name for name in FAMILY_NAMES if name in known]
