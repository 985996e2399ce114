"""What acting on a rule brings: how often each prediction is right, and the net benefit."""

from typing import TYPE_CHECKING

import numpy as np

from provefit._base.limits import FEWEST_ROWS
from provefit._base.record import Chance, Count, Record, require
from provefit._certify.statements import Evidence, Limits
from provefit._certify.statements.risks import steps_tested
from provefit._certify.zones import inside
from provefit._rules.rule import Rule

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

THRESHOLDS = (0.01, 0.02, 0.03, *(step / 20 for step in range(1, 20)))


class Point(Record, frozen=True):
    """The net benefit at a risk `threshold` of treating the rows in the risk bands `treated`.

    It is true positives less false positives times the threshold's odds, as a share of all rows.
    Each `lower` limit is a statement of its own.
    """

    threshold: Chance
    treated: tuple[Count, ...]
    net_benefit: float
    lower: float


class Cut(Record, frozen=True):
    """Treating the bands `treated` beats treating all and none at thresholds between two ends."""

    treated: tuple[Count, ...]
    low: Chance
    high: Chance


class Benefit(Record, frozen=True):
    """A decision curve, and the cuts that are worth using. The `cuts` hold at once."""

    curve: tuple[Point, ...]
    cuts: tuple[Cut, ...]

    @property
    def useful(self) -> tuple[float, float] | None:
        """The widest unbroken range of thresholds at which some cut is worth using."""
        ranges: list[tuple[float, float]] = []
        for cut in sorted(self.cuts, key=lambda cut: cut.low):
            if ranges and cut.low < ranges[-1][1]:
                ranges[-1] = ranges[-1][0], max(ranges[-1][1], cut.high)
            else:
                ranges.append((cut.low, cut.high))
        return max(ranges, key=lambda ends: ends[1] - ends[0], default=None)


def precisions(evidence: Evidence, _: "Certificate") -> tuple[float, ...]:
    """For each class, a lower limit on the share of its predictions that are right."""
    if evidence.followed is not None:
        return ()
    seen, limits = evidence.seen, evidence.limits.shared(evidence.n_classes)
    said = np.bincount(seen.said.labels, minlength=evidence.n_classes).tolist()
    right = np.bincount(seen.said.labels[~seen.wrong], minlength=evidence.n_classes).tolist()
    return tuple(
        limits.lower(k, n, zoned=True) if n >= FEWEST_ROWS else 0.0
        for k, n in zip(right, said, strict=True)
    )


def state(evidence: Evidence, certificate: "Certificate") -> Benefit | None:
    """It reads only the counts of the risk bands, so it tells of no smaller group of rows."""
    risks, limits = certificate.risks, evidence.limits
    if risks is None or evidence.n_classes != 2 or evidence.followed or limits.price.log_growth:
        return None
    totals = (
        certificate.per_class[risks.positive].scored,
        certificate.per_class[1 - risks.positive].scored,
    )
    if not all(totals):
        return None
    by_parts = risks.zones[0].parts is not None
    order = list(range(len(risks.bands)))
    # The scored rows choose the bands to treat, so all that they might have chosen share delta.
    choices = len(risks.planned) + 1.0 + steps_tested(certificate)
    if by_parts:
        order.sort(key=lambda i: risks.bands[i].events / max(risks.bands[i].rows, 1))
        choices = 2.0 ** min(len(evidence.rule.part_labels or ()), 900)
    within = [evidence.seen.truth[inside([z], evidence.seen.said)] for z in risks.zones]
    bands = [(int((y == risks.positive).sum()), int((y != risks.positive).sum())) for y in within]
    counts = _Counts(bands, totals, certificate.prevalence, limits.shared(choices))
    sets = [tuple(sorted(order[start:])) for start in reversed(range(len(order) + 1))]
    curve = []
    for threshold in THRESHOLDS:
        odds = threshold / (1 - threshold)
        treated = max(sets, key=lambda bands: round(counts.net_benefit(bands, odds), 12))
        curve.append(
            Point(
                threshold, treated, counts.net_benefit(treated, odds), counts.lower(treated, odds)
            )
        )
    cuts = (Cut(treated, *counts.worth_using(treated)) for treated in sets[1:-1])
    return Benefit(tuple(curve), tuple(cut for cut in cuts if cut.low < cut.high))


class _Counts:
    """The scored positives and negatives, in each of `bands` and as `totals`."""

    def __init__(
        self,
        bands: list[tuple[int, int]],
        totals: tuple[int, int],
        prevalence: float | None,
        limits: Limits,
    ) -> None:
        self.bands, self.totals, self.prevalence, self.limits = bands, totals, prevalence, limits

    def net_benefit(self, treated: tuple[int, ...], odds: float) -> float:
        (found, alarms), (positives, negatives) = self._within(treated), self.totals
        share = self.prevalence or positives / (positives + negatives)
        return share * found / positives - (1 - share) * odds * alarms / negatives

    def lower(self, treated: tuple[int, ...], odds: float) -> float:
        if not treated:
            return 0.0
        found, alarms = self._within(treated)
        if self.prevalence is not None:
            least, most = self._shares(found, alarms, self.limits.shared(2))
            return least - odds * most
        counts = np.array([found, sum(self.totals) - found - alarms, alarms])
        return -self.limits.mean_upper(np.array([-1.0, 0.0, odds]), odds, counts)

    def worth_using(self, treated: tuple[int, ...]) -> tuple[float, float]:
        """Above the risk of the rows left alone, and below that of the rows treated."""
        (found, alarms), (positives, negatives) = self._within(treated), self.totals
        missed, cleared = positives - found, negatives - alarms
        if self.prevalence is None:
            each = self.limits.shared(2)
            return each.upper(missed, missed + cleared), each.lower(found, found + alarms)
        least, most = self._shares(found, alarms, self.limits.shared(2))
        missing = self.prevalence - least
        return missing / (1 - least - most) if least + most < 1 else 1.0, least / (least + most)

    def _shares(self, found: int, alarms: int, limits: Limits) -> tuple[float, float]:
        """The least share of all rows that are found, and the most that are false alarms."""
        share, (positives, negatives) = self.prevalence or 0.0, self.totals
        return share * limits.lower(found, positives), (1 - share) * limits.upper(alarms, negatives)

    def _within(self, treated: tuple[int, ...]) -> tuple[int, int]:
        return sum(self.bands[i][0] for i in treated), sum(self.bands[i][1] for i in treated)


def check(certificate: "Certificate", _: Rule) -> None:
    require(len(certificate.precisions) in (0, len(certificate.per_class)), "a class lacks a limit")
    if (benefit := certificate.benefit) is not None:
        bands = range(len(certificate.risks.bands) if certificate.risks else 0)
        named = [*(point.treated for point in benefit.curve), *(c.treated for c in benefit.cuts)]
        require(all(i in bands for treated in named for i in treated), "no such band is treated")
