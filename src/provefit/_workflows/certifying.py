"""Certifying a draft, or a model once more, on rows that it has never met."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from provefit._base.errors import CertificateWarning, InputError
from provefit._base.files import PathLike
from provefit._certify.certificate import missed_targets
from provefit._certify.trial import Trial
from provefit._fit.signs import warning_signs
from provefit._fit.task import subgroup_cuts
from provefit._rules.rule import Rule
from provefit._store.document import as_model, read_sealed, with_private_part
from provefit._store.history import Origin, Sketch, order_digest
from provefit._store.model import Model, Schema, as_order
from provefit._store.overlap import (
    FALSE_REFUSALS,
    FITTED_ON,
    NEEDS_FRESH,
    chance_of_recurring,
    refuse_met_rows,
    require_groups,
)
from provefit._store.rows import fingerprint
from provefit._store.validations import fresh_certificates, fresh_fields, made_from, met_by
from provefit._tables import digest
from provefit._tables.content import row_keys
from provefit._tables.sample import Sample
from provefit._workflows.drafts import Draft, as_draft
from provefit._workflows.files import record_in


class Certified(NamedTuple):
    """`whole` is the model to save, and `view` shows it with the new certificate as its own."""

    whole: Model
    view: Model


@dataclass(frozen=True)
class Certification:
    """`name` is what the user calls these rows, and `label` is a name for them if there is none."""

    sample: Sample
    delta: float
    seed: int
    name: str | None = None
    label: str = ""
    notices: Sequence[str] = ()
    cuts: Mapping[str, Any] | None = None

    def of(self, source: Draft | Model) -> Certified:
        if self.name is not None and not self.name.strip():
            raise InputError("the name of a validation must not be empty")
        sample = self.sample
        draft = as_draft(source) if isinstance(source, Model) else source
        require_groups(draft.grouped, sample.groups)
        met = met_by(source) if isinstance(source, Model) else made_from(draft.origin)
        doubts = []
        # No two certificates of one model may have the same digest.
        if not adds_validation(source, self.name) and _equal_by_chance(sample, draft.origin):
            met[0] = met[0]._replace(digest=None)
            doubts.append(
                f"these rows equal {met[0].what}, in another order; with so few kinds of row that "
                "can be chance, but if they are those rows, the guarantee is void"
            )
        refuse_met_rows(sample.table, sample.groups, sample.content.digest, met, NEEDS_FRESH)
        if draft.origin.made == "fitted" and draft.origin.sketch is None:
            check_unsketched(draft.rule, draft.schema, draft.origin.digest, sample)
        if isinstance(source, Draft) or not adds_validation(source, self.name):
            model = self._model(draft, self.name or self.label, doubts)
            return Certified(model, model)
        view = self._model(draft, self._new_name(source))
        whole = replace(source, validations=(*source.validations, *fresh_certificates(view)))
        return Certified(whole, view)

    def _new_name(self, model: Model) -> str:
        taken = [each.name for each in fresh_certificates(model)]
        name = self.name or self.label or f"validation {len(taken) + 1}"
        if name in taken:
            raise InputError(
                f"the model has a certificate named {name!r} already; give these rows another "
                "name (--name)"
            )
        return name

    def _model(self, draft: Draft, name: str, doubts: Sequence[str] = ()) -> Model:
        sample, draw = self.sample, self.sample.draw(self.seed)
        trial = Trial(
            sample,
            draw,
            draft.goal,
            self.delta,
            digest=sample.content.digest,
            subgroup_cuts=subgroup_cuts(self.cuts, sample.subgroups.columns)
            if sample.subgroups
            else {},
            foreign=draft.rule.features.foreign,
        )
        certified = trial.certify(draft.rule, layout=draft.layout)
        rule, certificate = certified.rule, certified.completed()
        found = () if draft.schema.precomputed else warning_signs(sample, scale_matters=False)
        signs = (*found, *doubts)
        shortfalls = list(missed_targets(certificate, draft.goal))
        for text in (*signs, *shortfalls):
            warnings.warn(text, CertificateWarning, stacklevel=4)
        # A written rule's warnings are about its text, and so outlast the rows it was made from.
        unseen = draft.warnings if draft.origin.made == "written" else ()
        return Model(
            **fresh_fields(rule, certificate, draft.costs),
            schema=draft.schema,
            rule=rule,
            goal=draft.goal,
            notices=(*self.notices, *unseen, *shortfalls),
            run=draft.run,
            warnings=signs,
            order=as_order(draw.order),
            sketch=Sketch.of(sample.table),
            origin=replace(draft.origin, certified_on=name),
        )


def _equal_by_chance(sample: Sample, origin: Origin) -> bool:
    """With very few kinds of row, a fresh sample may have the same counts in another order."""
    content = sample.content
    if content.digest != origin.digest or origin.order in ("", order_digest(content.order)):
        return False
    return (
        chance_of_recurring(row_keys(sample.table, sample.labels), origin.sketch) > FALSE_REFUSALS
    )


def adds_validation(source: object, name: str | None) -> bool:
    """Whether a model keeps its certificate beside the new one. A plain fitted one gives it up."""
    if not isinstance(source, Model):
        return False
    return name is not None or bool(fresh_certificates(source))


def read_source(path: PathLike) -> Draft | Model:
    document = read_sealed(path)
    if "draft" in document:
        return record_in(document, "draft", Draft, path)
    return with_private_part(as_model(document, path), path)


def check_unsketched(rule: Rule, schema: Schema, known: str | None, sample: Sample) -> None:
    """What can be told without a sketch, which format 1 and precomputed matrices lack."""
    same_values = schema.fingerprint == fingerprint(sample.table, schema.precomputed) != ""
    if same_values or known == digest(sample.table, sample.labels, sample.groups):
        raise InputError(f"these are {FITTED_ON}; {NEEDS_FRESH}")
    if _holds_model_rows(rule, sample):
        text = "some of these rows are not fresh: they went into the model, so the bound is void"
        warnings.warn(text, CertificateWarning, stacklevel=4)


def _holds_model_rows(rule: Rule, sample: Sample) -> bool:
    """Whether a centre or a pair's end recurs here, in values too fine to recur by chance."""
    points = rule.hypothesis.held_points
    fine = [point for point in points if np.count_nonzero(np.array(point) % 1) > 2]
    if not fine:
        return False
    rows = rule.features.encode(sample.table)
    return any((rows == point).all(axis=1).any() for point in fine)
