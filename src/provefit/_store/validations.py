"""A model as one of its certificates from fresh rows shows it."""

from typing import Any

from msgspec.structs import replace

from provefit._base.errors import InputError
from provefit._certify.certificate import Certificate
from provefit._certify.plan import Claim, Option
from provefit._certify.zones import Zone
from provefit._rules.rule import Rule
from provefit._store.history import Origin, Validation, order_digest
from provefit._store.model import FrontierRow, Model, Search, WeightedSearch
from provefit._store.overlap import Met


def fresh_fields(
    rule: Rule, certificate: Certificate, costs: tuple[int, ...] | None
) -> dict[str, Any]:
    """The fields of a `Model` that tell of a choice, where none was made."""
    errors, scored, per_class = certificate.errors, certificate.scored, certificate.per_class
    weighted = None
    if costs is not None:
        total = sum(cost * entry.errors for cost, entry in zip(costs, per_class, strict=False))
        weighted = WeightedSearch(costs, total, 0)
    row = FrontierRow(
        family=rule.family,
        size=rule.size,
        route="fresh",
        errors=errors,
        scored=scored,
        gap=errors,
        bound=certificate.bound,
        class_bounds=tuple(entry.bound for entry in per_class),
        terms=rule.terms,
        card=rule.is_card,
        kind=rule.kind,
        decided_share=certificate.decided_share,
    )
    return {
        "certificate": certificate,
        "search": Search(errors, 0, scored, "fresh", "", weighted),
        "plan": (Option("fresh", 1),),
        "claim": Claim(0),
        "frontier": (row,),
        "row": 0,
    }


def costs_of(model: Model) -> tuple[int, ...] | None:
    return model.search.weighted.costs if model.search.weighted else None


def origin_of(model: Model) -> Origin:
    order = order_digest(model.positions) if model.order else ""
    digest, rows = model.certificate.digest, model.certificate.rows
    return model.origin or Origin("fitted", model.sketch, digest, order=order, rows=rows)


def validated(model: Model, validation: Validation) -> Model:
    """The model with this validation as its certificate. The others stay, to be listed."""
    others = [other for other in fresh_certificates(model) if other.name != validation.name]
    return replace(
        model,
        **fresh_fields(model.rule, validation.certificate, costs_of(model)),
        notices=validation.notices,
        warnings=validation.warnings,
        order=b"",
        sketch=validation.sketch,
        origin=replace(origin_of(model), certified_on=validation.name),
        validations=tuple(others),
    )


def model_for(model: Model, digest: str) -> Model:
    """The model with whichever of its certificates is about the rows with this digest."""
    _require_one_model(model)
    for validation in model.validations:
        if validation.certificate.digest == digest != model.certificate.digest:
            return validated(model, validation)
    return model


def _require_one_model(model: Model) -> None:
    """A verifier sees one certificate at a time, and its verdict goes by the rows' digest."""
    digests = {model.certificate.digest}
    for validation in model.validations:
        found, damaged = validation.certificate, f"the validation {validation.name!r} is damaged"
        if found.digest in digests:
            raise InputError(f"{damaged}: another certificate in the file is about the same rows")
        if found.threshold or _decided(found) != _decided(model.certificate):
            raise InputError(f"{damaged}: it has a threshold or a referral of its own")
        digests.add(found.digest)


def _decided(certificate: Certificate) -> list[set[Zone]]:
    decided = certificate.referral.decided if certificate.referral else ()
    return [set(each.error.zones or ()) for each in decided]


def fresh_certificates(model: Model) -> list[Validation]:
    """The model's own certificate if it is from fresh rows, and then its validations."""
    if model.certificate.route != "fresh":
        return list(model.validations)
    name = origin_of(model).certified_on or "fresh rows"
    own = Validation(name, model.certificate, model.sketch, model.warnings, model.notices)
    return [own, *model.validations]


def made_from(origin: Origin) -> list[Met]:
    how = {"fitted": "was fitted on", "drafted": "was drafted from", "written": "was made from"}
    return [
        Met(
            f"the rows the model {how.get(origin.made, how['written'])}",
            origin.sketch,
            origin.digest,
        )
    ]


def met_by(model: Model) -> list[Met]:
    return made_from(origin_of(model)) + [
        Met(f"the rows of its certificate {each.name!r}", each.sketch, each.certificate.digest)
        for each in fresh_certificates(model)
    ]
