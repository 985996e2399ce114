"""Meeting a sensitivity or specificity target by moving a rule's threshold on scored rows."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from provefit._base.arrays import Floats
from provefit._certify.issue import TARGET_SHARE
from provefit._certify.statements.cuts import cuts_at
from provefit._certify.statements.layout import Ladder
from provefit._certify.statements.limits import Limits
from provefit._certify.statements.placing import Observed
from provefit._certify.statements.records import Threshold
from provefit._certify.statements.risks import part_errors
from provefit._rules.decision import Decision
from provefit._rules.rule import Rule

# A rung between two rows of the other class gives up about 1 / this of that class.
_RUNGS_AMONG_OTHERS, _RUNGS_AMONG_OWN = 160, 24
_MOST_TOTALS = 1000


def ladder_of(rule: Rule, design: Observed | None, label: int) -> Ladder:
    card, labels = rule.one_total, rule.part_labels
    if not rule.size or rule.constant:
        return Ladder(label)
    if labels is not None:
        errors = dict.fromkeys(labels, 0.0) if design is None else part_errors(labels, design)
        doubt = {part: e if labels[part] == label else 1 - e for part, e in errors.items()}
        return Ladder(label, parts=tuple(sorted(labels, key=doubt.__getitem__)[:-1]))
    if card is not None:
        least, most = card.total_range
        sign = 1 if card.toward == label else -1
        firsts = range(least + 1, most + 1, 1 + (most - least) // _MOST_TOTALS)
        return Ladder(label, tuple(sorted(float(sign * (1 - first)) for first in firsts)))
    if design is None or not rule.hypothesis.shifts_nest:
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
        return rule.as_constant(ladder.label)
    if ladder.parts:
        return rule.relabelled(set(ladder.parts[: rung + 1]), ladder.label)
    return rule.shifted(ladder.shifts[rung], ladder.label)
