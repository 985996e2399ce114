"""A certificate for any scikit-learn classifier, through design rows."""

import math
import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from provefit._base import checks
from provefit._base.arrays import Bools, Ints
from provefit._base.errors import CertificateWarning, InputError
from provefit._certify.certificate import Certificate, missed_targets
from provefit._certify.follow_up import require_follow_up
from provefit._certify.goal import Goal
from provefit._certify.trial import Trial
from provefit._certify.zones import positions, signed_margins
from provefit._estimators import decisions
from provefit._estimators.pickling import PicklesByName
from provefit._fit.outside import (
    Shift,
    certify_outputs,
    draw_for,
    fingerprint_of,
    group_arguments,
    outputs_of,
    outside_rule,
    placed,
    predicted_row_by_row,
    sliceable,
    table_of,
)
from provefit._fit.signs import warning_signs
from provefit._fit.subjects import as_separate_draws
from provefit._fit.task import goal_of, subgroup_cuts
from provefit._fit.transformers import seeded_clone
from provefit._report.guarantee_text import describe_certificate
from provefit._rules.decision import Decision
from provefit._store.history import Sketch
from provefit._store.overlap import FITTED_ON, NEEDS_FRESH, Met, refuse_met_rows, require_groups
from provefit._store.rows import (
    require_same_length,
    subgroup_columns,
    training_labels,
    with_columns,
    with_groups,
)
from provefit._tables import Label, Labels, Table, as_labels, code_labels
from provefit._tables.labels import by_first_appearance
from provefit._tables.sample import Sample
from provefit._workflows.certify import Certification

if TYPE_CHECKING:
    import pandas as pd

_DESIGN_SHARE = 0.5
_FOLDS = 3
_RECORDS: dict[str, Any] = {
    "certificate_": Certificate,
    "_sketch": Sketch | None,
    "_shift": Shift | None,
}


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
    min_sensitivity, min_specificity, max_error, min_npv, min_ppv : float, optional
        As in `AutoClassifier`, by the estimator's probabilities or scores. A target costs three
        more fits, which show how it scores rows that it has not seen.
    pos_label, prevalence, independent : as in `AutoClassifier`
    subgroup_cuts : dict, optional

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy. Fitting it again on all rows gives another model, with no certificate.
    certificate_ : Certificate
    risk_table_, subgroup_table_, decision_curve_ : DataFrame
    classes_ : ndarray of shape (n_classes,)
    """

    estimator: Any
    _: KW_ONLY
    delta: float = 0.05
    design_size: int | float | str = "auto"
    random_state: Any = 0
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    max_error: float | None = None
    min_npv: float | None = None
    min_ppv: float | None = None
    pos_label: Any = None
    prevalence: float | None = None
    independent: bool = False
    subgroup_cuts: Any = None

    def fit(
        self, X: Any, y: Any, groups: Any = None, *, subgroups: Any = None, versus: Any = None
    ) -> Self:
        """Fit a copy of `estimator` on the design rows, and count its errors on the others."""
        if not hasattr(self.estimator, "predict") or get_tags(self).input_tags.pairwise:
            raise InputError(f"estimator must be a classifier of rows, not {self.estimator!r}")
        labels, delta = training_labels(y), checks.between("delta", self.delta, 0, 1)
        goal = goal_of(vars(self), labels.classes)
        X = sliceable(X)
        require_same_length(X.shape[0] if hasattr(X, "shape") else len(X), labels.codes)
        table, by = table_of(X), subgroup_columns(subgroups, X, len(labels.codes))
        sample = _checked(table, labels.codes, labels.classes, groups, self.independent)
        groups = sample.groups
        cuts = subgroup_cuts(self.subgroup_cuts, by.columns) if by else {}
        draw = draw_for(X, table, labels.codes, groups, checks.seed(self.random_state))
        units = checks.design_size(self.design_size, draw.n_units)
        units = math.floor(_DESIGN_SHARE * draw.n_units) if units is None else units
        if not units:
            raise InputError("CertifiedClassifier needs design rows to fit on, and there are none")
        if table:
            for sign in warning_signs(sample, scale_matters=True):
                warnings.warn(sign, CertificateWarning, stacklevel=2)

        design = draw.design_rows(units)
        self.estimator_ = fitted = self._fitted(
            X, labels.array[labels.codes], groups, design, draw.seed
        )
        others = np.setdiff1d(np.arange(draw.n_rows), design)
        probabilistic = hasattr(fitted, "predict_proba")
        scored = _safe_indexing(X, others)
        said = outputs_of(fitted, scored, labels.classes, predicted_row_by_row(fitted, scored))
        outputs = placed(said, others, draw.n_rows)
        trial = Trial(
            with_columns(replace(sample, table=outputs, subgroups=by), None, versus, None),
            draw,
            goal,
            delta,
            route="design",
            design_units=units,
            subgroup_cuts=cuts,
            foreign=True,
        )
        seen = None
        if goal.has_targets or not probabilistic:
            seen = self._on_design(X, labels, groups, design, draw.seed, goal.has_targets)
        self.certificate_, self._shift = certify_outputs(trial, probabilistic, seen)
        for shortfall in missed_targets(self.certificate_, goal):
            warnings.warn(shortfall, CertificateWarning, stacklevel=2)
        self._sketch = Sketch.of(sample) if table else None
        self.classes_ = labels.array
        self._fingerprint = fingerprint_of(X, table)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(fitted, name):
                setattr(self, name, getattr(fitted, name))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row."""
        check_is_fitted(self)
        if self.certificate_.threshold is None:
            return np.asarray(self.estimator_.predict(X))
        return self.classes_[self._said(X).labels]

    def risk_band(self, X: Any) -> Ints:
        """Each row's position in `risk_table_`."""
        said = self._said(X)
        return positions(decisions.risks_of(self.certificate_).zones, said)

    def refers(self, X: Any) -> Bools:
        """Whether each row is left to a person."""
        said = self._said(X)
        return decisions.referred(self.certificate_, said)

    def risk_table(self, *, prevalence: float | None = None) -> "pd.DataFrame":
        """`risk_table_`, or the same for a population with that share of `pos_label`."""
        check_is_fitted(self)
        return decisions.risk_table(self._restated(prevalence), None)

    @property
    def risk_table_(self) -> "pd.DataFrame":
        return self.risk_table()

    @property
    def subgroup_table_(self) -> "pd.DataFrame":
        check_is_fitted(self)
        return decisions.subgroup_table(self.certificate_)

    @property
    def decision_curve_(self) -> "pd.DataFrame":
        check_is_fitted(self)
        return decisions.decision_curve(self.certificate_)

    @_inner_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        """The inner estimator's scores, or the margins around a threshold set for a target."""
        check_is_fitted(self)
        if self.certificate_.threshold is not None:
            return signed_margins(self._said(X), 1)
        return self._for_all_classes(self.estimator_.decision_function(X), -np.inf)

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The inner estimator's probabilities. The certificate covers `predict` alone."""
        check_is_fitted(self)
        return self._for_all_classes(self.estimator_.predict_proba(X), 0.0)

    def describe(self, *, prevalence: float | None = None) -> str:
        """The guarantee in plain words."""
        check_is_fitted(self)
        return describe_certificate(self._restated(prevalence))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        for name in _RECORDS.keys() & state.keys():
            state[name] = msgspec.to_builtins(state[name])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        for name in _RECORDS.keys() & state.keys():
            setattr(self, name, msgspec.convert(state[name], _RECORDS[name]))

    def _restated(self, prevalence: float | None) -> Certificate:
        certificate = self.certificate_
        if prevalence is None:
            return certificate
        goal_of(vars(self) | {"prevalence": prevalence}, self.classes_.tolist())  # for its checks
        return certificate.restated(prevalence, certificate.positive)

    def _fitted(self, X: Any, y: np.ndarray, groups: Ints | None, rows: Ints, seed: int) -> Any:
        fitted = seeded_clone(self.estimator, seed)
        passed = {} if groups is None else group_arguments(fitted, groups[rows])
        return fitted.fit(_safe_indexing(X, rows), y[rows], **passed)

    def _on_design(
        self, X: Any, labels: Labels, groups: Ints | None, rows: Ints, seed: int, held_out: bool
    ) -> Sample:
        """With `held_out`, what copies say of design rows that they were not fitted on."""
        truth, y = labels.codes[rows], labels.array[labels.codes]
        folds = (
            np.arange(len(rows)) if groups is None else by_first_appearance(groups[rows])
        ) % _FOLDS
        if not held_out or any(
            len(set(truth[folds != k])) < 2 or k not in folds for k in range(_FOLDS)
        ):
            outputs = outputs_of(self.estimator_, _safe_indexing(X, rows), labels.classes)
            return Sample(outputs, truth, labels.classes, None)
        parts = []
        for k in range(_FOLDS):
            copy = self._fitted(X, y, groups, rows[folds != k], seed)
            parts.append(outputs_of(copy, _safe_indexing(X, rows[folds == k]), labels.classes))
        outputs = Table(parts[0].columns, np.concatenate([part.values for part in parts]))
        return Sample(outputs, truth[np.argsort(folds, kind="stable")], labels.classes, None)

    def _said(self, X: Any) -> Decision:
        check_is_fitted(self)
        classes = [entry.label for entry in self.certificate_.per_class]
        shift = self._shift if self.certificate_.threshold else None
        return outside_rule(shift).place(outputs_of(self.estimator_, X, classes))

    def _for_all_classes(self, scores: np.ndarray, absent: float) -> np.ndarray:
        """A rare class may be missing from the design rows, and so from the inner scores."""
        seen = np.isin(self.classes_, self.estimator_.classes_)
        if seen.all():
            return scores
        whole = np.full((len(scores), len(seen)), absent)
        whole[:, seen] = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return whole


def certify_foreign(
    model: Any,
    X: Any,
    y: Any,
    groups: Any,
    beside: Callable[[Sample, Any], Sample],
    asked: Certification,
    pos_label: Any,
) -> Certificate:
    """The statements about a classifier of which only its predictions and scores are known."""
    if not hasattr(model, "predict"):
        raise InputError(f"model must be a fitted classifier, not {model!r}")
    X = sliceable(X)
    table = table_of(X)
    predicted, truth = as_labels(predicted_row_by_row(model, X)), as_labels(y)
    require_same_length(len(predicted.codes), truth.codes)
    known = np.asarray(getattr(model, "classes_", ())).tolist()
    if len({isinstance(label, str) for label in (*predicted.classes, *truth.classes)}) > 1:
        raise InputError("the model's labels and y differ in kind: one is text, the other is not")
    classes = tuple(sorted({*known, *predicted.classes, *truth.classes}))
    labels = code_labels(y, classes)
    sample = _checked(table, labels, classes, groups, asked.independent)
    if isinstance(model, CertifiedClassifier):
        require_groups(model.certificate_.groups is not None, sample.groups)
        if model._fingerprint and model._fingerprint == fingerprint_of(X, table):
            raise InputError(f"these are {FITTED_ON}; {NEEDS_FRESH}")
        if table is not None:
            met = Met(FITTED_ON, getattr(model, "_sketch", None))
            refuse_met_rows(sample, None, [met], NEEDS_FRESH)
    codes = code_labels(predicted.array, classes)[predicted.codes]
    outputs = outputs_of(model, X, classes, np.array(classes, dtype=object)[codes])
    positive = model.pos_label if isinstance(model, CertifiedClassifier) else pos_label
    goal = Goal(0)
    if len(classes) > 1:
        goal = goal_of(vars(asked) | {"pos_label": positive}, classes)
    draw = draw_for(X, table, labels, sample.groups, asked.seed)
    sample = beside(replace(sample, table=outputs), X)
    require_follow_up(sample, goal)
    trial = Trial(sample, draw, goal, asked.delta or 0.05, foreign=True)
    return certify_outputs(trial, hasattr(model, "predict_proba"))[0]


def _checked(
    table: Table | None, labels: Ints, classes: tuple[Label, ...], groups: Any, independent: Any
) -> Sample:
    """Rows that are no table, such as texts, have no columns to show dependence."""
    declared = checks.yes_or_no("independent", independent)
    rows = table or Table((), np.empty((len(labels), 0)))
    sample = with_groups(Sample(rows, labels, classes, None, independent=declared), groups)
    return as_separate_draws(sample, declared) if table else sample
