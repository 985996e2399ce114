"""Results as JSON, for programs."""

import json
from typing import Any

import click
import msgspec

from provefit._certificate.certificate import Certificate
from provefit._modelfile.model import Model
from provefit._report.guarantee_text import positive_label
from provefit._tables import Label


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(msgspec.to_builtins(content), indent=2))


def of_certificate(
    certificate: Certificate, positive: Label, prevalence: float | None
) -> dict[str, Any]:
    content = msgspec.structs.asdict(certificate)
    content |= {roles: len(content[roles]) for roles in ("design_rows", "anchor_rows")}
    content["class_bounds"] = {str(label): b for label, b in certificate.class_bounds.items()}
    if len(certificate.per_class) == 2:
        content["positive"] = positive
        content["sensitivity"] = certificate.sensitivity(positive)
        content["specificity"] = certificate.specificity(positive)
    if prevalence is not None:
        content["at_prevalence"] = certificate.at_prevalence(prevalence, positive)._asdict()
    return content


def of_model(model: Model, prevalence: float | None) -> dict[str, Any]:
    search = model.search
    return {
        "family": model.rule.family,
        "size": model.rule.size,
        "terms": model.rule.terms,
        "card": model.rule.is_card,
        **of_certificate(model.certificate, positive_label(model), prevalence),
        "search": msgspec.structs.asdict(search) | {"optimal": search.optimal},
        "notices": (*model.notices, *model.warnings),
        "warnings": model.warnings,
        "row": model.row,
        "frontier": model.frontier,
    }
