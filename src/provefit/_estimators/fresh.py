"""Certifying a fitted classifier on rows that it never saw."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from provefit._certificate.certificate import Certificate
from provefit._certificate.issue import Issuer
from provefit._certificate.price import ONE_MODEL
from provefit._errors import CertificateWarning, InputError
from provefit._estimators import checks
from provefit._estimators.base import ProvenClassifier
from provefit._estimators.black_box import CertifiedClassifier
from provefit._estimators.data import fingerprint, labelled, new_rows, require_same_length
from provefit._estimators.foreign import (
    draw_for,
    fingerprint_of,
    predicted_row_by_row,
    sliceable,
    table_of,
)
from provefit._modelfile.model import Model
from provefit._rules.pairs import Planes
from provefit._rules.spheres import Spheres
from provefit._selection.sample import Sample
from provefit._tables import as_groups, as_labels, code_labels, digest

_NOT_FRESH = "some of these rows are not fresh: they went into the model, so the bound is void"


def certify(
    model: Any, X: Any, y: Any, groups: Any = None, *, delta: float = 0.05, random_state: Any = 0
) -> Certificate:
    """Bound the error of any fitted classifier from labelled rows that it never saw.

    The rows must have played no part in fitting or choosing the model. With `groups`, one row
    of each group is drawn by `random_state` and scored.
    """
    if not hasattr(model, "predict"):
        raise InputError(f"model must be a fitted classifier, not {model!r}")
    if isinstance(model, ProvenClassifier):
        check_is_fitted(model)
        record = model._model
        sample = labelled(new_rows(X, record, type(model).__name__), y, groups, record.schema)
        return certify_model(record, sample, delta, random_state)
    X = sliceable(X)
    if isinstance(model, CertifiedClassifier):
        check_is_fitted(model)
        if model._fingerprint and model._fingerprint == fingerprint_of(X, table_of(X)):
            warnings.warn(_NOT_FRESH, CertificateWarning, stacklevel=2)
    predicted, truth = as_labels(predicted_row_by_row(model, X)), as_labels(y)
    require_same_length(len(predicted.codes), truth.codes)
    known = np.asarray(getattr(model, "classes_", ())).tolist()
    if len({isinstance(label, str) for label in (*predicted.classes, *truth.classes)}) > 1:
        raise InputError("the model's labels and y differ in kind: one is text, the other is not")
    classes = tuple(sorted({*known, *predicted.classes, *truth.classes}))
    labels = code_labels(y, classes)
    groups = as_groups(groups, len(labels))
    draw = draw_for(X, table_of(X), labels, groups, checks.seed(random_state))
    level = checks.between("delta", delta, 0, 1)
    issuer = Issuer(draw, 0, labels, classes, level, None, "fresh", foreign=True)
    codes = code_labels(predicted.array, classes)[predicted.codes]
    return issuer.issue(codes[issuer.rows], (), ONE_MODEL)


def certify_model(model: Model, sample: Sample, delta: float, random_state: Any) -> Certificate:
    found = sample.content.digest
    if model.certificate.digest in (found, digest(sample.table, sample.labels, sample.groups)):
        raise InputError("these are the rows the model was fitted on; certify needs fresh rows")
    known = model.schema.fingerprint
    same_values = known and known == fingerprint(sample.table, model.schema.precomputed)
    if same_values or _holds_model_rows(model, sample):
        warnings.warn(_NOT_FRESH, CertificateWarning, stacklevel=3)
    draw = sample.draw(checks.seed(random_state))
    level = checks.between("delta", delta, 0, 1)
    issuer = Issuer(
        draw,
        0,
        sample.labels,
        sample.classes,
        level,
        found,
        "fresh",
        foreign=model.rule.features.foreign,
    )
    return issuer.issue(model.rule.decide(sample.table).labels[issuer.rows], (), ONE_MODEL)


def _holds_model_rows(model: Model, sample: Sample) -> bool:
    """Whether a centre or a pair's end recurs here, in values too fine to recur by chance."""
    hypothesis = model.rule.hypothesis
    points = [s.centre for s in hypothesis.spheres] if isinstance(hypothesis, Spheres) else []
    points += [p.head for p in hypothesis.planes] if isinstance(hypothesis, Planes) else []
    fine = [point for point in points if np.count_nonzero(np.array(point) % 1) > 2]
    if not fine:
        return False
    rows = model.rule.features.encode(sample.table)
    return any((rows == point).all(axis=1).any() for point in fine)
