"""Meeting a sensitivity or specificity target by moving a rule's threshold on scored rows."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from provefit._base.record import Chance, Count, Record, require
from provefit._certify.goal import Goal
from provefit._certify.statements import Limits
from provefit._certify.zones import (
    Observed,
    cuts_at,
    part_errors,
    signed_margins,
)
from provefit._rules.rule import Rule
from provefit._rules.steps import Vector

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

# Under a sensitivity target, this part of delta goes to the class that must be found. Its limit
# sets the threshold, so its width costs far more specificity than the other class's does.
TARGET_SHARE = 0.8
# A rung between two rows of the other class gives up about 1 / this of that class.
_RUNGS_AMONG_OTHERS, _RUNGS_AMONG_OWN = 160, 24
_MOST_TOTALS = 1000


class Ladder(Record, frozen=True):
    """Nested rules made from one, each of which gives class `label` to more rows than the last.

    A rule of margins has each of `shifts` added to that class's score. A tree or a list gives
    the class to the first of `parts`, to the first two, and so on. A last rung gives it to all.
    """

    label: int
    shifts: Vector = ()
    parts: tuple[int, ...] = ()

    @property
    def rungs(self) -> int:
        return len(self.shifts) + len(self.parts) + 1


class Threshold(Record, frozen=True):
    """The rule is the strictest of `rungs` nested ones to miss at most `allowed` rows of `label`.

    That class's bound counts `allowed` errors, and has most of delta. Neither class's bound pays
    for the choice of the rung; every other statement does.
    """

    label: Count
    target: Chance
    rungs: Count
    allowed: Count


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


def check(certificate: "Certificate", _: Rule) -> None:
    require(not certificate.threshold or certificate.threshold.label < 2, "no such class")


def shortfalls(certificate: "Certificate", goal: Goal) -> Iterator[str]:
    """A sensitivity or specificity target that these rows could not support, in words."""
    if goal.recall is None:
        return
    code, target = goal.recall
    entry = certificate.per_class[code]
    if 1 - entry.bound >= target:
        return
    name = "sensitivity" if code == goal.positive else "specificity"
    paid = sum(e.log_cost for e in certificate.ledger if e.name != "threshold")
    level = math.log(certificate.delta * TARGET_SHARE) - paid
    scope = one_each = ""
    if certificate.groups is not None:
        scope, one_each = " for a random row of a new group", ", one from each group,"
    yield (
        f"this model does not certify a {name} of {100 * target:g}% for the class "
        f"{certificate.per_class[goal.positive].label!r}, only "
        f"{math.floor(1000 * (1 - entry.bound)) / 10:g}%{scope}; that target takes at least "
        f"{math.ceil(level / math.log(target)):,} scored rows{one_each} of the class "
        f"{entry.label!r} with none missed, and there are {entry.scored:,}"
    )
