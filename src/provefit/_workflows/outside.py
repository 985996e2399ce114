"""An outside model, known by its scores alone, as a rule that reads their column."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from provefit._base.environment import versions
from provefit._base.errors import InputError
from provefit._base.work import NO_WORK
from provefit._certify.goal import Goal
from provefit._certify.layout import Layout
from provefit._certify.statements.risks import margin_bands
from provefit._rules.features import Features
from provefit._rules.inputs import Number
from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._store.history import Origin
from provefit._store.model import Run
from provefit._store.rows import schema_of
from provefit._tables import Sample
from provefit._tables.spelling import quoted
from provefit._workflows.drafts import Draft

# Where the bands of a probability begin. They must not depend on the rows.
_EDGES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.9)


def scored_draft(
    sample: Sample, goal: Goal, cut: float, edges: Sequence[float] = (), above: bool = False
) -> Draft:
    """The rule that says positive at a score of `cut` or more, or only `above` it.

    `sample` has the one column of scores. Bands of risk begin at `edges`.
    """
    if len(sample.classes) != 2:
        raise InputError(f"a column of scores needs two classes, not {len(sample.classes)}")
    if missing := int(np.isnan(sample.table.values).sum()):
        name = quoted(sample.table.columns[0].name)
        raise InputError(f"the score {name} is missing in {missing:,} rows; each needs one")
    if not all(map(math.isfinite, (cut, *edges))):
        raise InputError("the cut and the bands of a score must be finite numbers")
    # A linear rule gives its second class above 0, and its first at 0.
    sign, border = 1.0 if goal.positive else -1.0, cut
    if goal.positive != above:
        border = math.nextafter(cut, -math.inf if goal.positive else math.inf)
    rule = Rule(Features((Number(0, cut),)), Linear(((sign,),), (-sign * border,)))
    edges = edges or (_EDGES if 0 < cut < 1 else ())
    gaps = [float(f"{edge - cut:.12g}") for edge in edges]
    cuts = {
        goal.positive: sorted({gap for gap in gaps if gap > 0}),
        1 - goal.positive: sorted({-gap for gap in gaps if gap < 0}),
    }
    return Draft(
        rule,
        schema_of(replace(sample, left_out={})),
        goal,
        Layout(margin_bands(cuts, 2, goal.positive)),
        Origin("outside"),
        Run("LinearClassifier", {}, versions(), NO_WORK),
        grouped=sample.groups is not None,
    )
