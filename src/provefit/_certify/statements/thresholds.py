"""Meeting a sensitivity or specificity target by moving a rule's threshold on scored rows."""

from bisect import bisect_left
from collections.abc import Callable
from decimal import Decimal
from typing import assert_never

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats
from provefit._certify.issue import TARGET_SHARE
from provefit._certify.statements.cuts import cuts_at
from provefit._certify.statements.layout import Ladder
from provefit._certify.statements.limits import Limits
from provefit._certify.statements.placing import Observed, part_labels
from provefit._certify.statements.records import Threshold
from provefit._certify.statements.risks import part_errors, total_range
from provefit._rules.decision import NO_PART, Decision
from provefit._rules.linear import Linear
from provefit._rules.pairs import Planes
from provefit._rules.rule import Hypothesis, Rule
from provefit._rules.rule_list import RuleList
from provefit._rules.scorecard import Scorecard
from provefit._rules.spheres import Spheres
from provefit._rules.trees import Leaf, Tree

# A rung between two rows of the other class gives up about 1 / this of that class.
_RUNGS_AMONG_OTHERS, _RUNGS_AMONG_OWN = 160, 24
_MOST_TOTALS = 1000


def ladder_of(rule: Rule, design: Observed | None, label: int) -> Ladder:
    hypothesis, labels = rule.hypothesis, part_labels(rule)
    if not rule.size or rule.constant:
        return Ladder(label)
    if labels is not None:
        errors = dict.fromkeys(labels, 0.0) if design is None else part_errors(labels, design)
        doubt = {part: e if labels[part] == label else 1 - e for part, e in errors.items()}
        return Ladder(label, parts=tuple(sorted(labels, key=doubt.__getitem__)[:-1]))
    if isinstance(hypothesis, Scorecard):
        least, most = total_range(hypothesis)
        sign = 1 if hypothesis.toward == label else -1
        firsts = range(least + 1, most + 1, 1 + (most - least) // _MOST_TOTALS)
        return Ladder(label, tuple(sorted(float(sign * (1 - first)) for first in firsts)))
    if design is None or not _shifts_nest(hypothesis):
        return Ladder(label, (0.0,))
    return Ladder(label, shifts_among(design, label))


def shifts_among(design: Observed, label: int) -> tuple[float, ...]:
    scores, own = signed_margins(design.said, label), design.truth == label
    cuts = cuts_at(scores[~own], np.linspace(0, 1, _RUNGS_AMONG_OTHERS))
    cuts += cuts_at(scores[own], np.linspace(0, 0.5, _RUNGS_AMONG_OWN))
    return tuple(sorted({0.0, *(-cut for cut in cuts)}))


def signed_margins(said: Decision, label: int) -> Floats:
    return np.where(said.labels == label, said.margins, -said.margins)


def strictest(
    misses_at: Callable[[int], int], ladder: Ladder, target: float, n_rows: int, limits: Limits
) -> tuple[int, Threshold]:
    """The first rung that misses few enough of the class's `n_rows` scored rows.

    It reads no row of the other class, which therefore stays a plain test set. Where even no miss
    cannot certify the target, none is allowed, and the bound falls short.
    """
    own = limits.shared(1 / TARGET_SHARE)
    enough = bisect_left(range(n_rows), True, key=lambda k: 1 - own.upper(k, n_rows) < target)
    allowed = max(enough - 1, 0)
    rung = bisect_left(range(ladder.rungs - 1), True, key=lambda i: misses_at(i) <= allowed)
    return rung, Threshold(ladder.label, target, ladder.rungs, allowed)


def at_rung(rule: Rule, ladder: Ladder, rung: int) -> Rule:
    if rung == ladder.rungs - 1:
        return replace(rule, hypothesis=_constant(rule.hypothesis, ladder.label))
    if ladder.parts:
        moved = _relabelled(rule.hypothesis, set(ladder.parts[: rung + 1]), ladder.label)
    else:
        moved = _shifted(rule.hypothesis, ladder.shifts[rung], ladder.label)
    return replace(rule, hypothesis=moved)


def _shifts_nest(hypothesis: Hypothesis) -> bool:
    if isinstance(hypothesis, Spheres):
        return all(sphere.label != hypothesis.default for sphere in hypothesis.spheres)
    return isinstance(hypothesis, Linear)


def _shifted(hypothesis: Hypothesis, shift: float, label: int) -> Hypothesis:
    def moved(value: float, up: bool) -> float:
        """In decimal, so that short numbers stay short."""
        return float(Decimal(repr(value)) + Decimal(repr(shift if up else -shift)))

    if isinstance(hypothesis, Scorecard):
        return replace(
            hypothesis, base=(int(moved(hypothesis.base[0], hypothesis.toward == label)),)
        )
    if isinstance(hypothesis, Linear):
        return replace(hypothesis, intercepts=(moved(hypothesis.intercepts[0], label == 1),))
    if isinstance(hypothesis, Spheres) and shift:
        spheres = tuple(
            replace(
                sphere, radius=max(moved(sphere.radius, sphere.label == label), 0.0), border=None
            )
            for sphere in hypothesis.spheres
        )
        return replace(hypothesis, spheres=spheres)
    return hypothesis


def _relabelled(hypothesis: Hypothesis, parts: set[int], label: int) -> Hypothesis:
    def label_of(part: int) -> int:
        return label if part in parts else 1 - label

    if isinstance(hypothesis, RuleList):
        clauses = tuple(replace(c, label=label_of(i)) for i, c in enumerate(hypothesis.clauses))
        return replace(hypothesis, clauses=clauses, default=label_of(NO_PART))
    assert isinstance(hypothesis, Tree)
    leaves = (Leaf(label_of(part)) for part in range(hypothesis.size))
    nodes = tuple(next(leaves) if isinstance(node, Leaf) else node for node in hypothesis.nodes)
    return replace(hypothesis, nodes=nodes)


def _constant(hypothesis: Hypothesis, label: int) -> Hypothesis:
    match hypothesis:
        case Scorecard():
            return replace(hypothesis, lines=(), base=(int(hypothesis.toward == label),))
        case Linear():
            return Linear(((0.0,) * len(hypothesis.weights[0]),), (1.0 if label else -1.0,))
        case RuleList():
            return RuleList((), label)
        case Tree():
            return replace(hypothesis, nodes=(Leaf(label),))
        case Spheres():
            return replace(hypothesis, spheres=(), default=label)
        case Planes():
            return replace(hypothesis, planes=(), default=label)
        case _:
            assert_never(hypothesis)
