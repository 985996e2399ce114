"""Fresh rows for a classifier that is not provefit's own, or that has no sketch."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from provefit._base.errors import CertificateWarning, InputError
from provefit._certify.certificate import Certificate
from provefit._certify.goal import Goal
from provefit._certify.issue import Issuer
from provefit._certify.statements.placing import Observed
from provefit._certify.statements.subgroups import Subgroups
from provefit._estimators.black_box import CertifiedClassifier
from provefit._estimators.foreign import (
    draw_for,
    fingerprint_of,
    predicted_row_by_row,
    sliceable,
    table_of,
)
from provefit._estimators.outside import certify_outside, said_by
from provefit._rules.rule import Rule
from provefit._store.model import Schema
from provefit._store.overlap import Met, refuse_met_rows
from provefit._store.rows import fingerprint, require_same_length, subgroup_columns
from provefit._tables import as_groups, as_labels, code_labels, digest
from provefit._tables.sample import Sample

NEEDS_FRESH = "certify needs fresh rows"
_FITTED_ON = "the rows the model was fitted on"


def certify_foreign(
    model: Any, X: Any, y: Any, groups: Any, subgroups: Any, delta: float, seed: int
) -> Certificate:
    """The statements about a classifier of which only its predictions and scores are known."""
    if not hasattr(model, "predict"):
        raise InputError(f"model must be a fitted classifier, not {model!r}")
    X = sliceable(X)
    table = table_of(X)
    if isinstance(model, CertifiedClassifier):
        check_is_fitted(model)
        require_groups(model.certificate_.groups is not None, groups)
        if model._fingerprint and model._fingerprint == fingerprint_of(X, table):
            raise InputError(f"these are {_FITTED_ON}; {NEEDS_FRESH}")
        if table is not None:
            met = Met(_FITTED_ON, getattr(model, "_sketch", None))
            refuse_met_rows(table, as_groups(groups, len(table)), None, [met], NEEDS_FRESH)
    predicted, truth = as_labels(predicted_row_by_row(model, X)), as_labels(y)
    require_same_length(len(predicted.codes), truth.codes)
    known = np.asarray(getattr(model, "classes_", ())).tolist()
    if len({isinstance(label, str) for label in (*predicted.classes, *truth.classes)}) > 1:
        raise InputError("the model's labels and y differ in kind: one is text, the other is not")
    classes = tuple(sorted({*known, *predicted.classes, *truth.classes}))
    labels = code_labels(y, classes)
    groups = as_groups(groups, len(labels))
    by = subgroup_columns(subgroups, X, len(labels))
    issuer = Issuer(
        draw_for(X, table, labels, groups, seed),
        0,
        labels,
        classes,
        delta,
        None,
        "fresh",
        foreign=True,
    )
    codes = code_labels(predicted.array, classes)[predicted.codes]
    said = said_by(model, X, classes, np.array(classes, dtype=object)[codes])
    about = (hasattr(model, "predict_proba"), Goal(_positive(model, classes)))
    scored = Observed(said, labels).take(issuer.rows).said
    return certify_outside(issuer, scored, *about, subgroups=Subgroups(by) if by else None)[0]


def _positive(model: Any, classes: tuple[Any, ...]) -> int:
    asked = model.pos_label if isinstance(model, CertifiedClassifier) else None
    return classes.index(asked) if asked in classes else min(len(classes) - 1, 1)


def require_groups(grouped: bool, groups: Any) -> None:
    if grouped and groups is None:
        raise InputError(
            "the model was made from groups of rows, so these rows need theirs too: give groups "
            "(--group), with a different one for each row if no subject has several"
        )


def check_unsketched(rule: Rule, schema: Schema, known: str | None, sample: Sample) -> None:
    """What can be told without a sketch, which format 1 and precomputed matrices lack."""
    same_values = schema.fingerprint == fingerprint(sample.table, schema.precomputed) != ""
    if same_values or known == digest(sample.table, sample.labels, sample.groups):
        raise InputError(f"these are {_FITTED_ON}; {NEEDS_FRESH}")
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
