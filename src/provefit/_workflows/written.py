"""A written rule meets a table, which gives it columns and classes, and so becomes a draft."""

import dataclasses
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from provefit._base.environment import versions
from provefit._base.errors import DataWarning
from provefit._base.files import PathLike
from provefit._base.work import NO_WORK
from provefit._certify.follow_up import by_horizon, require_follow_up
from provefit._fit.settings import BY_FAMILY
from provefit._store.history import Origin
from provefit._store.model import Run, Schema
from provefit._store.rows import schema_of
from provefit._store.written.building import (
    build_bands,
    build_costs,
    build_goal,
    build_rule,
    points_scale,
)
from provefit._store.written.reading import WrittenRule
from provefit._tables import Sample, read_training
from provefit._tables.spelling import locate
from provefit._tables.verbatim import column_names
from provefit._workflows.drafting import Rehearsal, Shuffled
from provefit._workflows.drafts import Draft, origin_in, with_split_classes
from provefit._workflows.reading import with_flags

UNCHECKED = "the rule's file has no made_from, so nothing shows whether the rule has met these rows"


def read_for(written: WrittenRule, data: PathLike, given: dict[str, Any], *, alone: bool) -> Sample:
    """A table whose columns are read as the rule needs them; if `alone`, no others are."""
    options = replace(written.reading, **with_flags(written.reading, given))
    names = column_names(data, options, [mention.phrase.column for mention in written.mentions])
    asked = written.kinds(names, str(data))
    kinds = {name: kind for name, kind in asked.items() if kind} | dict(options.kinds)
    keep = tuple(dict.fromkeys([*options.keep, *(name for name in asked if name not in kinds)]))
    options = replace(options, kinds=tuple(kinds.items()), keep=keep)
    if alone:
        roles = locate([options.target or "", options.group or ""], names)
        others = (name for j, name in enumerate(names) if name not in asked and j not in roles)
        options = replace(options, ignore=tuple(others) if asked else ())
    return read_training(data, options)


def design_of(written: WrittenRule, given: dict[str, Any]) -> Sample | None:
    """The table that the file says the rule was made from."""
    if (path := written.made_from) is None:
        return None
    if not path.is_file():
        cause = f"{path} is not there; correct the path, or delete this line to go without"
        raise written.keys.mistake("made_from", cause + " the check for rows that the rule has met")
    unnamed = (
        role for role in ("target", "group", "time") if getattr(written.reading, role) is None
    )
    roles = {role: given[role] for role in unnamed if role in given}
    return with_split_classes(read_for(written, path, roles, alone=False), path)


def forgotten(written: WrittenRule) -> str:
    """For a draft of the rule on other rows than those it was made from."""
    return (
        f"this draft remembers only these rows, so certify cannot refuse {written.made_from}, "
        f"which the rule was made from; certify {written.keys.file} itself"
    )


def draft_of(
    written: WrittenRule,
    seen: Sample,
    *,
    met: bool,
    locked: int | None,
    delta: float,
    refit: bool = False,
) -> Draft:
    """If the rows `seen` were not `met` in making the rule, they only show misspelt categories.

    With `refit`, a scorecard keeps its lines and learns their points from those rows.
    """
    schema = schema_of(seen)
    rule = build_rule(written, schema.columns, schema.classes)
    goal = build_goal(written, rule, schema.classes)
    costs = build_costs(written, schema.classes)
    require_follow_up(seen, goal)
    doubts, file = list(written.unseen_levels(seen.table)), written.keys.file
    if refit:
        from provefit._learners.scorecards.refit import refitted

        known, _, weights = by_horizon(seen, goal)
        by_class = np.array(costs or [1] * len(schema.classes))[known.labels]
        rule = refitted(
            rule, known.table, known.labels, by_class * (1.0 if weights is None else weights)
        )
    elif (scale := points_scale(written)) > 1:
        doubts.append(f"the points of {Path(file).name} are multiplied by {scale:,}, to be whole")
    for doubt in doubts:
        warnings.warn(doubt, DataWarning, stacklevel=3)
    rows = Shuffled.of(seen, 0) if met else None
    rehearsal = Rehearsal(goal, delta, locked or seen.n_units)
    layout = rehearsal.lay_out(rule, rows.sample if rows else None, len(schema.classes))
    if not refit and (bands := build_bands(written, rule, goal)):
        # Without design rows, the rows to refer are then chosen among these bands.
        layout = replace(layout, bands=bands, walks=layout.walks if met else ())
    return Draft(
        rule,
        schema,
        goal,
        layout,
        origin_in(seen, "written") if met else Origin("written"),
        Run(BY_FAMILY[rule.family].ESTIMATOR, {}, versions(), NO_WORK),
        grouped=written.grouped or seen.groups is not None,
        costs=costs,
        estimate=rehearsal.estimate([(rule, layout, rows.spokesmen)], folds=0) if rows else None,
        # The model file travels, and should not show the user's folders.
        warnings=tuple(doubt.replace(file, Path(file).name, 1) for doubt in doubts),
        independent=seen.independent,
    )


def to_certify(
    written: WrittenRule,
    given: dict[str, Any],
    read_alone: Callable[[], Sample],
    read_like: Callable[[Schema], Sample],
    delta: float | None,
) -> tuple[Draft, Sample]:
    """A written rule as a draft, and the fresh rows.

    Those are read like the table that the rule was made from, or else for the rule alone.
    """
    design = design_of(written, given)
    rows = read_alone() if design is None else read_like(schema_of(design))
    if design is None:
        rows = dataclasses.replace(rows, notices=(*rows.notices, UNCHECKED))
    met = design is not None
    return draft_of(
        written, design or rows, met=met, locked=rows.n_units, delta=delta or 0.05
    ), rows
