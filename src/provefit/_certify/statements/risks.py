"""Bands of a rule's score, and the risk in each."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from provefit._base.errors import InputError
from provefit._base.record import Count, Record, require
from provefit._certify.statements import Evidence, Limits, Statement
from provefit._certify.statements.estimates import Curve, PartRates, check_estimates, fit_estimates
from provefit._certify.zones import (
    Observed,
    Zone,
    check_zones,
    cuts_at,
    inside,
    part_errors,
)
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Scorecard

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate

_MOST_PARTS = 16
_FEWEST_BANDS, _MOST_BANDS = 2, 7


class Risks(Record, frozen=True):
    """`bands` hold at once. Each has one zone, and every row lies in exactly one of them.

    With two classes their event is "positive", and they run from low risk to high, or by leaf or
    clause. With more it is "wrong". `estimates` give probabilities and guarantee nothing; if
    `agree`, they are held to the side of the predicted class.
    """

    positive: Count
    bands: tuple[Statement, ...]
    estimates: PartRates | Curve
    agree: bool

    def __post_init__(self) -> None:
        one_each = all(len(band.zones or ()) == 1 for band in self.bands)
        require(self.bands and one_each, "each risk band needs one zone")

    @property
    def zones(self) -> tuple[Zone, ...]:
        return tuple(zone for band in self.bands for zone in band.zones or ())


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


def state(evidence: Evidence, _: "Certificate") -> Risks:
    seen, positive = evidence.seen, evidence.goal.positive
    limits = evidence.limits.shared(2 * len(evidence.bands))
    two = evidence.n_classes == 2
    happened = seen.truth == positive if two else seen.wrong
    bands = tuple(
        limits.state("positive" if two else "wrong", happened[inside([z], seen.said)], zones=(z,))
        for z in evidence.bands
    )
    estimates = fit_estimates(evidence.rule, evidence.table, seen, evidence.n_classes)
    return Risks(positive, bands, estimates, evidence.agree)


def check(certificate: "Certificate", rule: Rule) -> None:
    if (risks := certificate.risks) is not None:
        n_classes = len(certificate.per_class)
        check_zones(risks.zones, rule, n_classes)
        require(risks.positive < n_classes, "the risks are of no class")
        check_estimates(risks.estimates, rule, n_classes)


def ranges(certificate: "Certificate", risks: Risks, prevalence: float | None) -> list[Range]:
    """Each band's risk as it was certified, or where the positive class has that share.

    The latter rests on the share of each class that falls in the band, so it holds under
    case-control sampling too. It is a statement of its own.
    """
    if prevalence is None:
        return [Range(band.rate, band.lower, band.upper) for band in risks.bands]
    if len(certificate.per_class) != 2:
        raise InputError("risk bands can be restated at a prevalence for two classes only")
    if not 0 < prevalence < 1:
        raise InputError(f"the prevalence must be between 0 and 1, not {prevalence}")
    limits = Limits.of(certificate).shared(4 * len(risks.bands))
    cases = certificate.per_class[risks.positive].scored
    others = certificate.scored - cases

    def risk(among_cases: float, among_others: float, otherwise: float) -> float:
        total = prevalence * among_cases + (1 - prevalence) * among_others
        return prevalence * among_cases / total if total else otherwise

    found = []
    for band in risks.bands:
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
