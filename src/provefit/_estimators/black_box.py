"""A certificate for any scikit-learn classifier, through design rows."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import msgspec
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from provefit._certificate.certificate import Certificate
from provefit._certificate.issue import Issuer
from provefit._certificate.price import ONE_MODEL
from provefit._errors import CertificateWarning, InputError
from provefit._estimators import checks
from provefit._estimators.data import require_same_length, training_labels
from provefit._estimators.foreign import (
    draw_for,
    fingerprint_of,
    group_arguments,
    predicted_row_by_row,
    sliceable,
    table_of,
)
from provefit._estimators.pickling import PicklesByName
from provefit._report.guarantee_text import describe_certificate
from provefit._selection.sample import Sample
from provefit._selection.signs import warning_signs
from provefit._selection.transformers import seeded_clone
from provefit._tables import as_groups, code_labels

_DESIGN_SHARE = 0.5


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


@dataclass(repr=False, eq=False)
class CertifiedClassifier(PicklesByName, ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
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
        X = sliceable(X)
        require_same_length(X.shape[0] if hasattr(X, "shape") else len(X), labels.codes)
        groups = as_groups(groups, len(labels.codes))
        table = table_of(X)
        draw = draw_for(X, table, labels.codes, groups, checks.seed(self.random_state))
        units = checks.design_size(self.design_size, draw.n_units)
        units = math.floor(_DESIGN_SHARE * draw.n_units) if units is None else units
        if not units:
            raise InputError("CertifiedClassifier needs design rows to fit on, and there are none")
        if table:
            sample = Sample(table, labels.codes, labels.classes, groups)
            for sign in warning_signs(sample, scale_matters=True):
                warnings.warn(sign, CertificateWarning, stacklevel=2)

        design = draw.design_rows(units)
        fitted = seeded_clone(self.estimator, draw.seed)
        passed = {} if groups is None else group_arguments(fitted, groups[design])
        truth = labels.array[labels.codes[design]]
        self.estimator_ = fitted.fit(_safe_indexing(X, design), truth, **passed)
        issuer = Issuer(
            draw, units, labels.codes, labels.classes, delta, None, "design", foreign=True
        )
        predicted = predicted_row_by_row(fitted, _safe_indexing(X, issuer.rows))
        self.certificate_ = issuer.issue(code_labels(predicted, labels.classes), (), ONE_MODEL)
        self.classes_ = labels.array
        self._fingerprint = fingerprint_of(X, table)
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

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "certificate_" in state:
            state["certificate_"] = msgspec.to_builtins(state["certificate_"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "certificate_" in state:
            self.certificate_ = msgspec.convert(state["certificate_"], Certificate)

    def _for_all_classes(self, scores: np.ndarray, absent: float) -> np.ndarray:
        """A rare class may be missing from the design rows, and so from the inner scores."""
        seen = np.isin(self.classes_, self.estimator_.classes_)
        if seen.all():
            return scores
        whole = np.full((len(scores), len(seen)), absent)
        whole[:, seen] = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return whole
