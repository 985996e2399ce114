"""Risks and subgroups as plain rows, for data frames and JSON."""

from typing import Any

from provefit._certify.certificate import Certificate
from provefit._certify.statements.risks import ranges
from provefit._certify.statements.subgroups import by_group, served_worse, too_small
from provefit._report.families.view import Described
from provefit._report.zone_text import subgroup_name, zone_name


def risk_rows(
    certificate: Certificate, model: Described | None, prevalence: float | None = None
) -> list[dict[str, Any]]:
    if (risks := certificate.risks) is None:
        return []
    found = zip(risks.zones, risks.bands, ranges(certificate, risks, prevalence), strict=True)
    return [
        {
            "band": zone_name(model, zone),
            "prediction": certificate.per_class[zone.label].label,
            "rows": band.rows,
            "events": band.events,
            **risk._asdict(),
        }
        for zone, band, risk in found
    ]


def subgroup_rows(certificate: Certificate) -> list[dict[str, Any]]:
    positive = certificate.risks.positive if certificate.risks else 1
    worse = {statement.subgroup for statement, _ in served_worse(certificate.subgroups)}
    rows = []
    for group, stated in by_group(certificate.subgroups).items():
        row = {
            "column": group.column.name,
            "group": subgroup_name(group),
            "rows": stated[None].rows,
        }
        for name, label in (
            ("error", None),
            ("sensitivity", positive),
            ("specificity", 1 - positive),
        ):
            if (said := stated.get(label)) is None:
                continue
            figures = (said.rate, said.lower, said.upper)
            if label is not None:
                figures = (1 - said.rate, 1 - said.upper, 1 - said.lower)
                row["positives" if label == positive else "negatives"] = said.rows
            row |= dict(zip((name, f"{name}_lower", f"{name}_upper"), figures, strict=True))
        rows.append(row | {"worse": group in worse, "too_small": too_small(stated)})
    return rows
