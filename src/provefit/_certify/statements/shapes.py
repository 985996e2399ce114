"""Whether the statements in a file fit its rule and classes, so that using them cannot fail."""

from provefit._base.record import require
from provefit._certify.certificate import Certificate
from provefit._certify.statements.records import PartRates, Risks
from provefit._certify.statements.subgroups import by_group
from provefit._rules.rule import Rule


def check_statements(certificate: Certificate, rule: Rule) -> None:
    """Raise ValueError unless they do."""
    n_classes, risks, referral = len(certificate.per_class), certificate.risks, certificate.referral
    parts = rule.part_labels
    for zone in (*(risks.zones if risks else ()), *(referral.zones if referral else ())):
        require(zone.label < n_classes, "a zone names no class")
        known = zone.parts is None if parts is None else set(zone.parts or [None]) <= set(parts)
        require(known, "a zone names parts that the rule does not have, or lacks them")
        require(min(zone.low or 0, zone.high or 0) >= 0, "a margin is negative")
    if risks is not None:
        _check_risks(risks, parts, n_classes)
    if referral is not None:
        labels = [each.walk.label or 0 for each in referral.decided]
        require(labels and max(labels) < n_classes, "a referral has no target, or names no class")
    wanted = {None, 0, 1} if n_classes == 2 else {None}
    groups = by_group(certificate.subgroups).values()
    require(all(set(stated) == wanted for stated in groups), "a subgroup lacks a statement")
    require(not certificate.threshold or certificate.threshold.label < 2, "no such class")


def _check_risks(risks: Risks, parts: dict[int, int] | None, n_classes: int) -> None:
    estimates = risks.estimates
    require(risks.positive < n_classes, "the risks are of no class")
    if isinstance(estimates, PartRates):
        fits = sorted(estimates.parts) == sorted(parts or ()) and len(estimates.rates) == len(
            parts or ()
        )
        fits = fits and parts is not None and all(len(row) == n_classes for row in estimates.rates)
    else:
        fits = len(estimates.bias) == n_classes and estimates.scale > 0
    require(fits, "the estimates do not fit the rule")
