"""Results as plain data, for JSON and data frames."""

from typing import Any

import msgspec

from provefit._certify.certificate import Certificate
from provefit._certify.statements.risks import ranges
from provefit._certify.statements.subgroups import by_group, flagged_share, served_worse, too_small
from provefit._report.families.view import Described
from provefit._report.goal import positive_label
from provefit._report.validation_text import contradictions
from provefit._report.zone_text import subgroup_name, zone_name
from provefit._store.model import Model
from provefit._store.private import published
from provefit._tables import Label

_DERIVED = ("auc", "auc_gain", "decided_error", "decided_share", "excess_error")


def of_certificate(certificate: Certificate, positive: Label, model: Model) -> dict[str, Any]:
    content = msgspec.structs.asdict(certificate)
    content |= {roles: content.pop(f"n_{roles}") for roles in ("design_rows", "anchor_rows")}
    content["class_bounds"] = {str(label): b for label, b in certificate.class_bounds.items()}
    del content["positive"]
    if len(certificate.per_class) == 2:
        content["positive"] = positive
        content["sensitivity"] = certificate.sensitivity(positive)
        content["specificity"] = certificate.specificity(positive)
    content |= {name: getattr(certificate, name) for name in _DERIVED}
    if (ranking := certificate.ranking) is not None:
        gini = {key: 2 * value - 1 for key, value in msgspec.structs.asdict(ranking.auc).items()}
        content |= {"gini": gini, "ks": ranking.ks}
    if len(certificate.precisions) == 2:
        negative = next(entry.label for entry in certificate.per_class if entry.label != positive)
        content |= {
            "precision": certificate.precision(positive),
            "npv": certificate.precision(negative),
        }
    if certificate.benefit is not None:
        content |= {"decision_curve": curve_rows(certificate), "useful": certificate.benefit.useful}
    if certificate.unlabelled:
        content["error_with_unlabelled"] = certificate.error_with_unlabelled
    if certificate.risks is not None:
        content["risk_table"] = _without_nan(risk_rows(certificate, model))
    content["subgroup_table"] = _without_nan(subgroup_rows(certificate))
    if (prevalence := certificate.prevalence) is not None:
        content["at_prevalence"] = certificate.at_prevalence(prevalence, positive)._asdict()
        content["at_prevalence"]["risk_table"] = content.get("risk_table", [])
    return content


def _without_nan(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A rate of no rows is null."""
    return [{key: None if value != value else value for key, value in row.items()} for row in rows]


def of_model(model: Model) -> dict[str, Any]:
    model, search = published(model), model.search
    return {
        "family": model.rule.family,
        "size": model.rule.size,
        "terms": model.rule.terms,
        "card": model.rule.is_card,
        **of_certificate(model.certificate, positive_label(model), model),
        "search": msgspec.structs.asdict(search) | {"optimal": search.optimal},
        "notices": (*model.notices, *model.warnings),
        "warnings": model.warnings,
        "contradictions": contradictions(model),
        "row": model.row,
        "frontier": model.frontier,
        "goal": model.goal,
        "validations": [
            {
                "name": each.name,
                **of_certificate(each.certificate, positive_label(model), model),
            }
            for each in model.validations
        ],
    }


def risk_rows(certificate: Certificate, model: Described | None) -> list[dict[str, Any]]:
    if (risks := certificate.risks) is None:
        return []
    found = zip(risks.zones, risks.bands, ranges(certificate), strict=True)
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
    positive = certificate.positive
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
        if positive in stated:
            row["flagged"] = flagged_share(stated, positive)
        rows.append(row | {"worse": group in worse, "too_small": too_small(stated)})
    return rows


def curve_rows(certificate: Certificate) -> list[dict[str, Any]]:
    """`treat_all` is the net benefit of acting on every row."""
    own = certificate.per_class[certificate.positive].scored / max(certificate.scored, 1)
    share = certificate.prevalence or own
    return [
        {
            "threshold": point.threshold,
            "net_benefit": point.net_benefit,
            "lower": point.lower,
            "treat_all": share - (1 - share) * point.threshold / (1 - point.threshold),
        }
        for point in (certificate.benefit.curve if certificate.benefit else ())
    ]
