"""Certificates for classifiers of any kind, from rows that they never saw."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from provefit._arrays import Ints
from provefit._certificate.certificate import Certificate
from provefit._certificate.issue import Issuer
from provefit._certificate.price import Price
from provefit._certificate.roles import Draw
from provefit._errors import CertificateWarning, InputError
from provefit._estimators import checks
from provefit._estimators.base import ProvenClassifier
from provefit._estimators.data import new_rows, require_same_length, training_labels
from provefit._modelfile.model import Model
from provefit._report.guarantee_text import describe_certificate
from provefit._rules.pairs import Planes
from provefit._rules.spheres import Spheres
from provefit._selection.assumptions import assumptions
from provefit._selection.sample import Sample
from provefit._selection.signs import warning_signs
from provefit._selection.transformers import seeded_clone
from provefit._tables import Label, as_groups, as_labels, as_table, code_labels, digest

# An even split certifies lower than the customary 70/30 on most of the benchmark's sets.
_DESIGN_SHARE = 0.5
_ONE_MODEL = Price({}, {}, log_shatter=0.0)


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


@dataclass(repr=False, eq=False)
class CertifiedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Any scikit-learn classifier, fitted on design rows and certified on the others.

    Pipelines and parameter searches are welcome inside it. It has no model file.

    Parameters
    ----------
    estimator : classifier
    delta : float, default=0.05
    design_size : int, float or "auto", default="auto"
        The number or fraction of rows (or groups) to fit on; half by default.
    random_state : int or None, default=0

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy. Fitting it again on all rows gives another model, with no certificate.
    certificate_ : Certificate
    classes_ : ndarray of shape (n_classes,)
    """

    estimator: Any
    _: KW_ONLY
    delta: float = 0.05
    design_size: int | float | str = "auto"
    random_state: Any = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit a copy of `estimator` on the design rows, and count its errors on the others."""
        if not hasattr(self.estimator, "predict") or get_tags(self).input_tags.pairwise:
            raise InputError(f"estimator must be a classifier of rows, not {self.estimator!r}")
        labels, delta = training_labels(y), checks.between("delta", self.delta, 0, 1)
        X = _sliceable(X)
        require_same_length(X.shape[0] if hasattr(X, "shape") else len(X), labels.codes)
        groups = as_groups(groups, len(labels.codes))
        draw = Draw(checks.seed(self.random_state), labels.codes, groups)
        units = checks.design_size(self.design_size, draw.n_units)
        units = math.floor(_DESIGN_SHARE * draw.n_units) if units is None else units
        if not units:
            raise InputError("CertifiedClassifier needs design rows to fit on, and there are none")
        _warn_of_signs(X, labels.codes, labels.classes, groups)

        design = draw.design_rows(units)
        fitted = seeded_clone(self.estimator, draw.seed)
        self.estimator_ = fitted.fit(_safe_indexing(X, design), labels.array[labels.codes[design]])
        issuer = _issuer(draw, units, labels.codes, labels.classes, delta, None, "design")
        predicted = self.estimator_.predict(_safe_indexing(X, issuer.rows))
        self.certificate_ = issuer.issue(code_labels(predicted, labels.classes), (), _ONE_MODEL)
        self.classes_ = labels.array
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(fitted, name):
                setattr(self, name, getattr(fitted, name))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row."""
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict(X))

    @_inner_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        """The inner estimator's scores. The certificate covers `predict` alone."""
        check_is_fitted(self)
        return self._for_all_classes(self.estimator_.decision_function(X), -np.inf)

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The inner estimator's probabilities. The certificate covers `predict` alone."""
        check_is_fitted(self)
        return self._for_all_classes(self.estimator_.predict_proba(X), 0.0)

    def describe(self, *, prevalence: float | None = None) -> str:
        """The guarantee in plain words."""
        check_is_fitted(self)
        return describe_certificate(self.certificate_, prevalence=prevalence)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _for_all_classes(self, scores: np.ndarray, absent: float) -> np.ndarray:
        """A rare class may be missing from the design rows, and so from the inner scores."""
        seen = np.isin(self.classes_, self.estimator_.classes_)
        if seen.all():
            return scores
        whole = np.full((len(scores), len(seen)), absent)
        whole[:, seen] = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return whole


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
        table = new_rows(X, record, type(model).__name__)
        labels = code_labels(y, record.schema.classes)
        require_same_length(len(table), labels)
        sample = Sample(table, labels, record.schema.classes, as_groups(groups, len(table)))
        return certify_model(record, sample, delta, random_state)
    predicted, truth = as_labels(model.predict(X)), as_labels(y)
    require_same_length(len(predicted.codes), truth.codes)
    known = np.asarray(getattr(model, "classes_", ())).tolist()
    if len({isinstance(label, str) for label in (*predicted.classes, *truth.classes)}) > 1:
        raise InputError("the model's labels and y differ in kind: one is text, the other is not")
    classes = tuple(sorted({*known, *predicted.classes, *truth.classes}))
    labels = code_labels(y, classes)
    draw = Draw(checks.seed(random_state), labels, as_groups(groups, len(labels)))
    issuer = _issuer(draw, 0, labels, classes, checks.between("delta", delta, 0, 1), None, "fresh")
    codes = code_labels(predicted.array, classes)[predicted.codes]
    return issuer.issue(codes[issuer.rows], (), _ONE_MODEL)


def certify_model(model: Model, sample: Sample, delta: float, random_state: Any) -> Certificate:
    found = digest(sample.table, sample.labels, sample.groups)
    if found == model.certificate.digest:
        raise InputError("these are the rows the model was fitted on; certify needs fresh rows")
    if _holds_model_rows(model, sample):
        message = (
            "some of these rows are part of the model, so they are not fresh: the bound is void"
        )
        warnings.warn(message, CertificateWarning, stacklevel=3)
    draw = Draw(checks.seed(random_state), sample.labels, sample.groups)
    level = checks.between("delta", delta, 0, 1)
    issuer = _issuer(draw, 0, sample.labels, sample.classes, level, found, "fresh")
    return issuer.issue(model.rule.decide(sample.table).labels[issuer.rows], (), _ONE_MODEL)


def _issuer(
    draw: Draw,
    design_units: int,
    labels: Ints,
    classes: tuple[Label, ...],
    delta: float,
    data_digest: str | None,
    route: Literal["design", "fresh"],
) -> Issuer:
    said = assumptions(route, grouped=draw.groups is not None)
    return Issuer(draw, design_units, labels, classes, delta, data_digest, route, said)


def _holds_model_rows(model: Model, sample: Sample) -> bool:
    """Whether a centre or a pair's end recurs here, in values too fine to recur by chance."""
    hypothesis = model.rule.hypothesis
    points = [s.centre for s in hypothesis.spheres] if isinstance(hypothesis, Spheres) else []
    points += [p.head for p in hypothesis.planes] if isinstance(hypothesis, Planes) else []
    fine = [point for point in points if np.count_nonzero(np.array(point) % 1) > 2]
    rows = model.rule.features.encode(sample.table)
    return any((rows == point).all(axis=1).any() for point in fine)


def _sliceable(X: Any) -> Any:
    if not hasattr(X, "shape") and not isinstance(X, list | tuple):
        X = np.asarray(X)
    return indexable(X)[0]


def _warn_of_signs(X: Any, labels: Ints, classes: tuple[Label, ...], groups: Ints | None) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            table = None if hasattr(X, "toarray") else as_table(X)
    except (ValueError, TypeError):  # the estimator may take texts or images, which are no table
        return
    signs = warning_signs(Sample(table, labels, classes, groups), True) if table else []
    for sign in signs:
        warnings.warn(sign, CertificateWarning, stacklevel=3)
