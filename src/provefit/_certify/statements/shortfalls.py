"""Targets that the rows could not support, in words."""

import math
from collections.abc import Iterator

from provefit._certify.certificate import Certificate
from provefit._certify.goal import Goal
from provefit._certify.issue import TARGET_SHARE


def missed_targets(certificate: Certificate, goal: Goal) -> Iterator[str]:
    grouped = certificate.groups is not None
    if goal.recall is not None:
        code, target = goal.recall
        entry = certificate.per_class[code]
        if 1 - entry.bound < target:
            name = "sensitivity" if code == goal.positive else "specificity"
            paid = sum(e.log_cost for e in certificate.ledger if e.name != "threshold")
            level = math.log(certificate.delta * TARGET_SHARE) - paid
            yield (
                f"this model does not certify a {name} of {100 * target:g}% for the class "
                f"{certificate.per_class[goal.positive].label!r}, only "
                f"{math.floor(1000 * (1 - entry.bound)) / 10:g}%"
                f"{' for a random row of a new group' * grouped}; that target takes at least "
                f"{math.ceil(level / math.log(target)):,} scored rows"
                f"{', one from each group,' * grouped} of the class "
                f"{entry.label!r} with none missed, and there are {entry.scored:,}"
            )
    for decided in certificate.referral.decided if certificate.referral else ():
        walk = decided.walk
        if decided.taken or (walk.steps and not walk.starts):
            continue
        wanted, verb = f"an error of {100 * walk.target:g}%", "decided"
        if walk.label is not None:
            kind, verb = ("positive", "in") if walk.label == goal.positive else ("negative", "out")
            wanted = f"a {kind} predictive value of {100 * (1 - walk.target):.10g}%"
            verb = f"ruled {verb}"
        remedy = "even the surest rows are wrong too often, so that takes a better model"
        if not walk.steps:
            remedy = "the model has no such rows to offer"
        elif decided.needed is not None:
            # More rows of the same groups would not help.
            units, unit = certificate.groups or certificate.rows, "groups" if grouped else "rows"
            needed = decided.needed * units / max(certificate.scored, 1)
            remedy = f"that would take about {float(f'{needed:.2g}'):,.0f} {unit} like these"
        yield f"these rows cannot certify {wanted}, so no row is {verb}; {remedy}"
