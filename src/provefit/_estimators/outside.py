"""The statements about a classifier that is not provefit's own, from its scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from provefit._base.arrays import Floats
from provefit._certify.certificate import Certificate
from provefit._certify.goal import Goal
from provefit._certify.issue import Issuer, with_threshold
from provefit._certify.price import ONE_MODEL
from provefit._certify.statements.estimates import chances, fit_curve, spread_over
from provefit._certify.statements.layout import Ladder
from provefit._certify.statements.limits import Limits
from provefit._certify.statements.placing import Observed
from provefit._certify.statements.records import Risks, Threshold
from provefit._certify.statements.referral import referral_of, steps_of, walk_along
from provefit._certify.statements.risks import (
    band_count,
    band_statements,
    margin_bands,
    margin_cuts,
)
from provefit._certify.statements.stating import subgroup_statements
from provefit._certify.statements.subgroups import Subgroups
from provefit._certify.statements.thresholds import shifts_among, signed_margins, strictest
from provefit._rules.decision import Decision
from provefit._tables import Label, code_labels

# Leads in probability, by the number of bands. With two classes 0.8 parts the risks at 10% and 90%.
_LEADS = {2: (), 3: (0.6,), 4: (0.6,), 5: (0.4, 0.8), 6: (0.4, 0.8), 7: (0.4, 0.8, 0.94)}
_EVERY_ROW = 1e300


class Shift(NamedTuple):
    """What a target adds to the margin of class `label`."""

    label: int
    amount: float

    def moved(self, said: Decision) -> Decision:
        scores = signed_margins(said, self.label) + self.amount
        labels = np.where(scores > 0, self.label, 1 - self.label)
        return Decision(labels, labels, np.abs(scores))


def said_by(model: Any, X: Any, classes: Sequence[Label], predicted: Any = None) -> Decision:
    """A margin is the predicted class's lead in probability, or else in score, or else 1."""
    labels = code_labels(model.predict(X) if predicted is None else predicted, classes)
    margins, known = np.ones(len(labels)), np.asarray(getattr(model, "classes_", ()))
    method = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
    if method is not None and len(known) > 1:
        found = np.nan_to_num(np.asarray(method(X), dtype=float))
        found = np.column_stack([np.zeros(len(found)), found]) if found.ndim == 1 else found
        own = code_labels(known, classes) == labels[:, None]
        if found.shape == own.shape:  # one score for each pair of classes gives no lead
            lead = np.where(own, found, 0).sum(axis=1) - np.where(own, -np.inf, found).max(axis=1)
            margins = np.clip(lead, 0, _EVERY_ROW / 2)
    return Decision(labels, labels, margins)


def certify_outside(
    issuer: Issuer,
    said: Decision,
    probabilistic: bool,
    goal: Goal,
    design: Observed | None = None,
    subgroups: Subgroups | None = None,
) -> tuple[Certificate, Shift | None]:
    """`said` is about the issuer's rows. A goal with targets needs `design`."""
    truth, n_classes = issuer.labels[issuer.rows], len(issuer.classes)
    shift = threshold = None
    if goal.recall is not None and design is not None:
        shift, threshold = _set_threshold(Observed(said, truth), design, *goal.recall, issuer.delta)
        said, design = shift.moved(said), design._replace(said=shift.moved(design.said))
    scored = Observed(said, truth)
    limits = Limits(with_threshold(ONE_MODEL, threshold), issuer.delta, len(truth))
    count, cuts = band_count(len(truth)), {}
    if probabilistic and shift is None:
        cuts = {label: list(_LEADS[count if n_classes == 2 else 2]) for label in range(n_classes)}
    elif design is not None:
        cuts = margin_cuts(design, count, n_classes)
    zones = margin_bands(cuts, n_classes, goal.positive)
    bands = band_statements(zones, scored, limits, n_classes, goal.positive)
    some = scored.take(spread_over(len(truth), n_classes))
    referral = None
    if goal.errors and design is not None:
        steps, delta = (
            steps_of(design, _doubts(design, n_classes), None),
            issuer.delta / len(goal.errors),
        )
        walks = [walk_along(steps, *target, len(truth), delta) for target in goal.errors.items()]
        referral = referral_of(walks, scored, limits)
    certificate = replace(
        issuer.issue(said.labels, (), ONE_MODEL, threshold),
        risks=Risks(goal.positive, bands, fit_curve(some.said.scores(n_classes), some), False),
        subgroups=subgroup_statements(subgroups, issuer, np.arange(len(truth)), scored, limits),
        referral=referral,
    )
    return certificate, shift


def _set_threshold(
    scored: Observed, design: Observed, label: int, target: float, delta: float
) -> tuple[Shift, Threshold]:
    ladder = Ladder(label, shifts_among(design, label))
    shifts = [Shift(label, amount) for amount in (*ladder.shifts, _EVERY_ROW)]
    own = scored.take(scored.truth == label).said

    def misses_at(rung: int) -> int:
        return int((shifts[rung].moved(own).labels != label).sum())

    limits = Limits(ONE_MODEL, delta, len(own.labels))
    rung, threshold = strictest(misses_at, ladder, target, len(own.labels), limits)
    return shifts[rung], threshold


def _doubts(design: Observed, n_classes: int) -> Floats:
    scores, labels = design.said.scores(n_classes), design.said.labels
    found = chances(fit_curve(scores, design), design.said, scores)
    return 1 - found[np.arange(len(labels)), labels]
