"""The error and the class rates by a horizon, which follow from the risk in each band."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.record import Chance, Count, Record
from provefit._certify.statements import Evidence, Limits, Statement
from provefit._certify.statements.risks import BANDS_SHARE
from provefit._certify.zones import positions

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate


class Horizon(Record, frozen=True):
    """Risks are of the event by `time`, in the unit of `column`.

    The outcome of `censored` of the rows tested is not known. The counts of errors, the AUC, a
    comparison and subgroups are about the others. `error` is an estimate for all of them.
    """

    time: float
    column: str
    censored: Count
    error: Chance


def horizon_of(evidence: Evidence, column: str) -> Horizon:
    assert evidence.followed is not None
    follow_up = evidence.followed[1]
    weights = follow_up.weights()[follow_up.known]
    error = np.average(evidence.seen.wrong, weights=weights) if len(weights) else 0.5
    censored = int(np.count_nonzero(~follow_up.known))
    return Horizon(follow_up.horizon, column, censored, round(float(error), 3))


def error_bounds(evidence: Evidence, certificate: "Certificate") -> tuple[float, list[float]]:
    """On the error and on each class's. They hold at once with the risk bands."""
    assert evidence.followed is not None
    assert certificate.risks is not None
    risks, said = certificate.risks, evidence.followed[0]
    rows = np.bincount(positions(risks.zones, said), minlength=len(risks.zones)).tolist()
    sharing = risks.sharing(certificate)
    limits = [evidence.limits.shared(2 * among / (1 - BANDS_SHARE)) for among in sharing]
    least, most = (
        np.array([limit(each, n, sum(rows)) for each, n in zip(limits, rows, strict=True)])
        for limit in (Limits.lower, Limits.upper)
    )
    flagged = np.array([zone.label == risks.positive for zone in risks.zones])
    low, high = _risk_limits(risks.bands)
    error = _largest_mean(np.where(flagged, 1 - low, high), least, most)
    missed = _ratio((most * high)[~flagged].sum(), (least * low)[flagged].sum())
    alarms = _ratio((most * (1 - low))[flagged].sum(), (least * (1 - high))[~flagged].sum())
    return min(error * (1 + 1e-12), 1.0), [alarms, missed] if risks.positive else [missed, alarms]


def _risk_limits(bands: Sequence[Statement]) -> Floats:
    return np.array([(band.lower, band.upper) for band in bands]).T


def _largest_mean(values: Floats, least: Floats, most: Floats) -> float:
    """Over shares that lie between their limits and add up to 1."""
    shares, left = least.copy(), 1 - least.sum()
    for band in np.argsort(-values, kind="stable"):
        added = min(most[band] - least[band], left)
        shares[band], left = shares[band] + added, left - added
    return float(shares @ values)


def _ratio(wrong: float, right: float) -> float:
    return min(float(wrong / (wrong + right)) * (1 + 1e-12), 1.0) if wrong + right else 1.0
