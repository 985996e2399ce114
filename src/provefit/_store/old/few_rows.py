"""A certificate of format 2 may count a few rows. Without its table, those can only be withheld."""

from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from provefit._base.limits import FEWEST_ROWS
from provefit._certify.certificate import Certificate
from provefit._certify.statements.estimates import PartRates
from provefit._certify.statements.risks import Risks


def without_few_rows(certificate: Certificate) -> Certificate:
    whole = [said for said in certificate.subgroups if said.label is None and said.subgroup]
    hidden: set[Hashable] = set()
    for column in {said.subgroup.column for said in whole if said.subgroup}:
        rows = {s.subgroup: s.rows for s in whole if s.subgroup and s.subgroup.column == column}
        hidden |= _too_few(rows.items(), certificate.scored - sum(rows.values()))
    subgroups = tuple(said for said in certificate.subgroups if said.subgroup not in hidden)
    risks = _public_risks(certificate.risks) if certificate.risks else None
    return replace(certificate, subgroups=subgroups, risks=risks)


def _public_risks(risks: Risks) -> Risks:
    hidden: set[Hashable] = set()
    for label in {zone.label for zone in risks.zones}:
        pairs = zip(risks.zones, risks.bands, strict=True)
        hidden |= _too_few((z, band.rows) for z, band in pairs if z.label == label and band.rows)
    bands = tuple(
        replace(band, events=0, rows=0, lower=0.0, upper=1.0, withheld=True)
        if zone in hidden
        else band
        for zone, band in zip(risks.zones, risks.bands, strict=True)
    )
    estimates, parts = (
        risks.estimates,
        {p for z in risks.zones if z in hidden for p in z.parts or ()},
    )
    if isinstance(estimates, PartRates):
        pairs_of_rates = zip(estimates.parts, estimates.rates, strict=True)
        even = (1 / len(estimates.rates[0]),) * len(estimates.rates[0])
        estimates = replace(
            estimates, rates=tuple(even if p in parts else r for p, r in pairs_of_rates)
        )
    return replace(risks, bands=bands, estimates=estimates)


def _too_few(sizes: Iterable[tuple[Hashable, int]], hidden_rows: int = 0) -> set[Hashable]:
    """The small ones, and the next smallest while the total would give them back."""
    hidden = set()
    for key, rows in sorted(sizes, key=lambda pair: pair[1]):
        if rows < FEWEST_ROWS or 0 < hidden_rows < FEWEST_ROWS:
            hidden.add(key)
            hidden_rows += rows
    return hidden
