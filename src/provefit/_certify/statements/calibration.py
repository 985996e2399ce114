"""Whether the risks that a model states are right on other rows."""

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from provefit import bounds
from provefit._base.arrays import Floats, Ints
from provefit._base.record import Chance, Record
from provefit._certify.statements import Evidence
from provefit._certify.zones import positions

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

# Each group doubles the work, so neighbouring risks share one if there are more.
MOST_GROUPS = 8
_NEAREST_TO_CERTAIN = 0.005


class Calibration(Record, frozen=True):
    """The mean distance between a band's `stated` risk and its true risk is at most `upper`.

    With over `MOST_GROUPS` bands, that is the distance in so many groups of neighbouring bands.
    `stated` are for the planned bands. The rest are estimates: that mean `error` as observed, the
    share of positives that was `expected` and `observed`, and the `slope` and `intercept` of the
    outcome on the stated log odds, which are 1 and 0 for right risks.
    """

    stated: tuple[Chance, ...]
    upper: Chance
    error: Chance
    expected: Chance
    observed: Chance
    slope: float | None
    intercept: float | None


def state(evidence: Evidence, certificate: "Certificate") -> Calibration | None:
    stated, seen, limits = np.array(evidence.layout.stated), evidence.seen, evidence.limits
    applies = evidence.n_classes == 2 and not (certificate.prevalence or evidence.followed)
    if not len(stated) or not len(seen.truth) or not applies:
        return None
    bands = positions(evidence.layout.bands, seen.said)
    events = seen.truth == evidence.goal.positive
    counts = np.array(
        [np.bincount(bands[side], minlength=len(stated)) for side in (events, ~events)]
    )
    gaps = np.array([1 - stated, -stated])
    n_groups = min(len(stated), MOST_GROUPS)
    groups = np.argsort(np.argsort(stated, kind="stable")) * n_groups // len(stated)
    error = np.abs(np.bincount(groups, (gaps * counts).sum(axis=0))).sum() / len(events)
    # The true signs of the gaps are fixed, so the largest limit over all signs shares no delta.
    upper = float(error)
    for signs in product((1, -1), repeat=n_groups):
        values = gaps * np.array(signs)[groups]
        if not bounds.mean_within(values, values.max(), limits.log_level, upper, counts):
            upper = max(upper, limits.mean_upper(values, values.max(), counts))
    clipped = stated.clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)
    logits, ones = np.log(clipped / (1 - clipped)), np.ones(len(stated))
    # Few digits, so that no count of a small band can be worked out from them.
    return Calibration(
        stated=tuple(stated.tolist()),
        upper=min(float(np.ceil(upper * 1e4) / 1e4), 1.0),
        error=round(float(error), 3),
        expected=round(float(stated[bands].mean()), 3),
        observed=round(float(events.mean()), 3),
        slope=_last_weight(np.column_stack([ones, logits]), 0 * logits, counts),
        intercept=_last_weight(ones[:, None], logits, counts),
    )


def _last_weight(X: Floats, offsets: Floats, counts: Ints) -> float | None:
    """Of a logistic regression on each band's events and others. None if it does not settle."""
    weights, rows = np.zeros(X.shape[1]), counts.sum(axis=0)
    if np.linalg.matrix_rank(X[rows > 0]) < X.shape[1]:
        return None
    for _ in range(60):
        risks = 1 / (1 + np.exp(-np.clip(offsets + X @ weights, -30, 30)))
        curvature = X.T * (rows * risks * (1 - risks)) @ X + 1e-12 * np.eye(len(weights))
        step = np.linalg.solve(curvature, X.T @ (counts[0] - rows * risks))
        weights += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-9:
            return round(float(weights[-1]), 2) + 0.0 if np.abs(weights).max() < 20 else None
    return None
