"""Bands of a rule's score, and the risk in each."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from provefit import bounds
from provefit._base.limits import FEWEST_ROWS
from provefit._base.record import Count, Record, require
from provefit._certify.follow_up import FollowUp
from provefit._certify.statements import Event, Evidence, Limits, Statement
from provefit._certify.statements.estimates import Curve, PartRates, check_estimates, fit_estimates
from provefit._certify.zones import (
    Observed,
    Zone,
    check_zones,
    cuts_at,
    inside,
    part_errors,
)
from provefit._rules.decision import Decision
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Scorecard

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

_MOST_PARTS = 16
_FEWEST_BANDS, _MOST_BANDS = 2, 7
# The planned bands' part of delta. The rest is for bands that come of pooling a small one, and of
# cutting one where a referral ends, which makes them the usual case.
_PLANNED_SHARE, _PLANNED_SHARE_WITH_CUTS = 0.9, 0.6
# Under a horizon, the rest of delta is for the share of the rows that each band holds.
BANDS_SHARE = 0.8


class Risks(Record, frozen=True):
    """`bands` hold at once. Each has one zone, and every row lies in exactly one of them.

    With two classes their event is "positive", and they run from low risk to high, or by leaf or
    clause. With more it is "wrong". `estimates` give probabilities and guarantee nothing; if
    `agree`, they are held to the side of the predicted class. `planned` are the zones that were
    fixed beforehand, which the bands are made from.
    """

    positive: Count
    bands: tuple[Statement, ...]
    estimates: PartRates | Curve
    agree: bool
    planned: tuple[Zone, ...] = ()

    def __post_init__(self) -> None:
        one_each = all(len(band.zones or ()) == 1 for band in self.bands)
        require(self.bands and one_each, "each risk band needs one zone")

    @property
    def zones(self) -> tuple[Zone, ...]:
        return tuple(zone for band in self.bands for zone in band.zones or ())

    def sharing(self, certificate: "Certificate") -> list[float]:
        """By how much each band divides delta."""
        if not self.planned:
            return [len(self.bands)] * len(self.bands)
        return [_sharing(zone, self.planned, certificate) for zone in self.zones]


class Range(NamedTuple):
    rate: float
    lower: float
    upper: float


def band_count(n_scored: int) -> int:
    """One more band for each doubling of the rows: 3 at 200, 5 at 800."""
    return min(max(round(math.log2(max(n_scored, 1) / 25)), _FEWEST_BANDS), _MOST_BANDS)


def bands_of(
    rule: Rule, design: Observed | None, n_scored: int, n_classes: int, positive: int
) -> tuple[Zone, ...]:
    """Zones that follow from the rule and the design rows, if there are any."""
    count, card = band_count(n_scored), rule.one_total
    if (labels := rule.part_labels) is not None:
        return _part_bands(labels, design, count)
    if not rule.size:
        return (Zone(rule.constant_label or 0),)
    cuts: Mapping[int, Sequence[float]] = {}
    if design is not None:
        cuts = margin_cuts(design, count, n_classes)
    elif card is not None:
        least, most = card.total_range
        # Totals crowd the middle of their range, so about half of these bands get rows.
        width = math.ceil((most - least + 1) / max(2 * count, 10))
        cuts = total_cuts(card, [t for t in range(least + 1, most + 1) if (t - 1) % width == 0])
    return margin_bands(cuts, n_classes, positive)


def margin_cuts(design: Observed, count: int, n_classes: int) -> dict[int, list[float]]:
    """About `count` zones with equal numbers of design rows."""
    cuts = {}
    for label in range(n_classes):
        margins = design.said.margins[design.said.labels == label]
        # Rounded up, since the rarer prediction is the one that people act on.
        pieces = max(math.ceil(count * len(margins) / len(design.truth) - 0.25), 1)
        cuts[label] = cuts_at(margins, np.arange(1, pieces) / pieces, 0.15 / pieces)
    return cuts


def margin_bands(
    cuts: Mapping[int, Sequence[float]], n_classes: int, positive: int
) -> tuple[Zone, ...]:
    def zones(label: int) -> list[Zone]:
        return [Zone(label, *ends) for ends in pairwise([None, *cuts.get(label, ()), None])]

    if n_classes == 2:
        return (*reversed(zones(1 - positive)), *zones(positive))
    return tuple(zone for label in range(n_classes) for zone in zones(label))


def total_cuts(card: Scorecard, firsts: Sequence[int]) -> dict[int, list[float]]:
    """The margins at which new bands begin with these totals."""
    return {
        card.toward: sorted({t - 1.0 for t in firsts if t > 1}),
        1 - card.toward: sorted({1.0 - t for t in firsts if t < 1}),
    }


def state(evidence: Evidence, certificate: "Certificate") -> Risks:
    seen, positive, planned = evidence.seen, evidence.goal.positive, evidence.layout.bands
    event: Event = "positive" if evidence.n_classes == 2 else "wrong"
    happened = seen.truth == positive if event == "positive" else seen.wrong
    decided = certificate.referral.zones if certificate.referral else ()
    cuts = decided if steps_tested(certificate) else ()
    pieces = [piece for zone in planned for piece in _cut(zone, cuts)]
    bands = []
    said, follow_up = evidence.followed or (seen.said, None)
    for zone in _pooled(pieces, said, decided):
        rows = inside([zone], said)
        limits = evidence.limits.shared(2 * _sharing(zone, planned, certificate))
        if 0 < rows.sum() < FEWEST_ROWS:
            bands.append(Statement(event, 0, 0, 0.0, 1.0, (zone,), withheld=True))
        elif follow_up is None:
            bands.append(limits.state(event, happened[rows], zones=(zone,)))
        else:
            bands.append(_by_horizon(zone, follow_up.take(rows), limits.shared(1 / BANDS_SHARE)))
    table = evidence.table
    if follow_up is not None and len(seen.truth):
        # Each row as often as its weight says, which makes up for the censored ones.
        reached = np.cumsum(follow_up.weights()[follow_up.known])
        again = reached.searchsorted(np.arange(0.5, reached[-1]))
        table, seen = table.take(again), seen.take(again)
    estimates = fit_estimates(evidence.rule, table, seen, evidence.n_classes, bands)
    return Risks(positive, tuple(bands), estimates, evidence.agree, planned)


def _by_horizon(zone: Zone, rows: FollowUp, limits: Limits) -> Statement:
    lower, upper = bounds.risk_limits(*rows, limits.log_level)
    estimate = round(bounds.kaplan_meier(*rows), 4) if len(rows.time) else None
    counts = int(rows.happened.sum()), len(rows.time)
    return Statement("positive", *counts, lower, upper, (zone,), estimate=estimate)


def steps_tested(certificate: "Certificate") -> int:
    decided = certificate.referral.decided if certificate.referral else ()
    return sum(len(each.walk.steps) for each in decided if each.walk.starts)


def _sharing(zone: Zone, planned: Sequence[Zone], certificate: "Certificate") -> float:
    """By how much a band divides delta. The scored rows chose it if it was not planned."""
    steps, count = steps_tested(certificate), len(planned)
    share = _PLANNED_SHARE_WITH_CUTS if steps else _PLANNED_SHARE
    if zone in planned:
        return count / share
    if zone.parts is None:  # it ends at two planned edges, or at one and at a step's
        return count * ((count + 1) / 2 + steps) / (1 - share)
    n_parts, size = sum(len(each.parts or ()) for each in planned), len(zone.parts)
    return min(math.comb(n_parts, size) * 2**size, 10**300) / (1 - share)


def _cut(zone: Zone, decided: Sequence[Zone]) -> list[Zone]:
    """The zone in two pieces, from the lower margins up, if only some of its rows are decided."""
    for other in (other for other in decided if other.label == zone.label):
        if zone.parts is not None:
            taken = set(other.parts or ())
            sides = [tuple(p for p in zone.parts if (p in taken) == side) for side in (False, True)]
            return [Zone(zone.label, parts=parts) for parts in sides if parts]
        if other.low is not None and (zone.low or 0) < other.low < (zone.high or math.inf):
            return [Zone(zone.label, zone.low, other.low), Zone(zone.label, other.low, zone.high)]
    return [zone]


def _pooled(zones: list[Zone], said: Decision, decided: Sequence[Zone]) -> list[Zone]:
    """Joins each zone of too few rows to a neighbour with its label, and if it can its action."""
    rows = {zone: int(inside([zone], said).sum()) for zone in zones}
    order = list(dict.fromkeys(zone.label for zone in zones))
    by_margins = zones[0].parts is None
    if by_margins:  # with two classes, the risk rises toward the border and on from it
        falls = order[0] if len(order) == 2 else None
        zones = sorted(zones, key=lambda z: (order.index(z.label), _start(z, z.label == falls)))
    for label in order:
        while len(own := [zone for zone in zones if zone.label == label]) > 1:
            at = min(range(len(own)), key=lambda i: rows[own[i]])
            if rows[small := own[at]] >= FEWEST_ROWS:
                break
            mate = min(
                (own[i] for i in (at - 1, at + 1) if 0 <= i < len(own)),
                key=lambda z: (_is_decided(z, decided) != _is_decided(small, decided), rows[z]),
            )
            both = _union(small, mate)
            rows[both] = rows[small] + rows[mate]
            zones = [both if zone == mate else zone for zone in zones if zone != small]
    return zones


def _start(zone: Zone, falling: bool) -> float:
    return -(zone.low or 0.0) if falling else zone.low or 0.0


def _is_decided(zone: Zone, decided: Sequence[Zone]) -> bool:
    return any(
        other.label == zone.label
        and set(zone.parts or ()) <= set(other.parts or ())
        and (zone.low or 0) >= (other.low or 0)
        for other in decided
    )


def _union(one: Zone, other: Zone) -> Zone:
    if one.parts is not None:
        return Zone(one.label, parts=tuple(sorted((*one.parts, *(other.parts or ())))))
    lower, upper = sorted((one, other), key=lambda zone: zone.low or 0.0)
    return Zone(one.label, lower.low, upper.high)


def check(certificate: "Certificate", rule: Rule) -> None:
    if (risks := certificate.risks) is not None:
        n_classes = len(certificate.per_class)
        check_zones((*risks.zones, *risks.planned), rule, n_classes)
        require(risks.positive < n_classes, "the risks are of no class")
        check_estimates(risks.estimates, rule, n_classes)


def ranges(certificate: "Certificate") -> list[Range]:
    """Each band's risk, at the certificate's prevalence if it has one.

    That rests on the share of each class that falls in the band, so it holds under case-control
    sampling too. It is a statement of its own.
    """
    risks, prevalence = certificate.risks, certificate.prevalence
    if risks is None:
        return []
    if prevalence is None:
        return [Range(band.rate, band.lower, band.upper) for band in risks.bands]
    cases = certificate.per_class[risks.positive].scored
    others = certificate.scored - cases

    def risk(among_cases: float, among_others: float, otherwise: float) -> float:
        total = prevalence * among_cases + (1 - prevalence) * among_others
        return prevalence * among_cases / total if total else otherwise

    found = []
    for sharing, band in zip(risks.sharing(certificate), risks.bands, strict=True):
        if band.withheld:
            found.append(Range(math.nan, 0.0, 1.0))
            continue
        limits = Limits.of(certificate).shared(4 * sharing)
        yes, no = (band.events, cases), (band.rows - band.events, others)
        rate = risk(yes[0] / cases, no[0] / others, math.nan) if cases and others else math.nan
        lower = risk(limits.lower(*yes), limits.upper(*no), 0.0)
        found.append(Range(rate, lower, risk(limits.upper(*yes), limits.lower(*no), 1.0)))
    return found


def _part_bands(labels: dict[int, int], design: Observed | None, count: int) -> tuple[Zone, ...]:
    if len(labels) <= _MOST_PARTS:
        return tuple(Zone(label, parts=(part,)) for part, label in labels.items())
    zones = []
    errors = dict.fromkeys(labels, 0.0) if design is None else part_errors(labels, design)
    for label in sorted(set(labels.values())):
        parts = sorted((part for part in labels if labels[part] == label), key=errors.__getitem__)
        pieces = 1 if design is None else math.ceil(count * len(parts) / len(labels))
        zones += [
            Zone(label, parts=tuple(sorted(p.tolist()))) for p in np.array_split(parts, pieces)
        ]
    return tuple(zones)
