"""Results as JSON, for programs."""

import json
from typing import Any

import click
import msgspec

from provefit._certify.certificate import Certificate
from provefit._report.goal import positive_label
from provefit._report.statement_rows import risk_rows, subgroup_rows
from provefit._store.model import Model
from provefit._tables import Label

_DERIVED = ("decided_error", "decided_share", "excess_error")


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(msgspec.to_builtins(content), indent=2))


def of_certificate(
    certificate: Certificate, positive: Label, prevalence: float | None, model: Model | None = None
) -> dict[str, Any]:
    content = msgspec.structs.asdict(certificate)
    content |= {roles: content.pop(f"n_{roles}") for roles in ("design_rows", "anchor_rows")}
    content["class_bounds"] = {str(label): b for label, b in certificate.class_bounds.items()}
    if len(certificate.per_class) == 2:
        content["positive"] = positive
        content["sensitivity"] = certificate.sensitivity(positive)
        content["specificity"] = certificate.specificity(positive)
    content |= {name: getattr(certificate, name) for name in _DERIVED}
    if certificate.risks is not None:
        content["risk_table"] = _without_nan(risk_rows(certificate, model))
    content["subgroup_table"] = _without_nan(subgroup_rows(certificate))
    if prevalence is not None:
        content["at_prevalence"] = certificate.at_prevalence(prevalence, positive)._asdict()
        if certificate.risks is not None and len(certificate.per_class) == 2:
            restated = risk_rows(certificate, model, prevalence)
            content["at_prevalence"]["risk_table"] = _without_nan(restated)
    return content


def _without_nan(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A rate of no rows is null."""
    return [{key: None if value != value else value for key, value in row.items()} for row in rows]


def of_model(model: Model, prevalence: float | None) -> dict[str, Any]:
    search = model.search
    return {
        "family": model.rule.family,
        "size": model.rule.size,
        "terms": model.rule.terms,
        "card": model.rule.is_card,
        **of_certificate(model.certificate, positive_label(model), prevalence, model),
        "search": msgspec.structs.asdict(search) | {"optimal": search.optimal},
        "notices": (*model.notices, *model.warnings),
        "warnings": model.warnings,
        "row": model.row,
        "frontier": model.frontier,
        "goal": model.goal,
        "validations": [
            {
                "name": each.name,
                **of_certificate(each.certificate, positive_label(model), prevalence, model),
            }
            for each in model.validations
        ],
    }
