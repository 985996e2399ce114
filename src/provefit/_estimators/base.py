"""What all the estimators with a model file share."""

import copy
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import joblib
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from provefit._arrays import Floats
from provefit._errors import CertificateWarning, DataWarning, InputError
from provefit._estimators import checks
from provefit._estimators.data import new_rows, training_data
from provefit._estimators.fitting import Fit, Means
from provefit._estimators.settings import recorded
from provefit._modelfile.model import Model, Schema
from provefit._report.guarantee_text import summary
from provefit._report.rule_text import part_names
from provefit._rules.decision import Decision
from provefit._search.budget import WORK_PER_SECOND, Trace
from provefit._selection.families.trees import TreeFamily
from provefit._selection.sample import Sample
from provefit._selection.signs import sorted_by_label, warning_signs
from provefit._selection.task import Strategy, Task

if TYPE_CHECKING:
    import pandas as pd

READABLE_SIZE = 64
# Beside models from design rows, only a small model can repay a search of the scored rows.
_SEARCHED_BESIDE_LEARNING = 16
FIXED_SIZE_WORK = 60 * WORK_PER_SECOND

_SORTED = (
    "the rows are sorted by label; the guarantee treats the seeded draw of design rows as "
    "random, which random_state=None (--seed random) makes exact"
)


@dataclass(kw_only=True, repr=False, eq=False)
class ProvenClassifier(ClassifierMixin, BaseEstimator):
    """The settings and methods that `AutoClassifier` documents for every family."""

    delta: float = 0.05
    design_size: int | float | str = "auto"
    preprocess: Any = None
    criterion: str = "bound"
    class_weight: Any = None
    effort: float = 1.0
    time_limit: float | None = None
    n_jobs: int | None = -1
    random_state: Any = 0
    verbose: bool | int = False

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Find a model and certify it.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Missing values and categorical, boolean and date columns are allowed.
        y : array of shape (n_samples,)
        groups : array of shape (n_samples,), optional
            The subject of each row, where a subject has several. The certificate then covers
            a random row of a new subject.
        """
        return self._fit(*training_data(X, y, groups, self._precomputed()))

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row."""
        decision = self._decide(X)
        return self.classes_[decision.labels]

    def decision_function(self, X: Any) -> Floats:
        """Each row's margin, signed to agree with `predict`. It is no probability.

        With two classes it is positive exactly where `classes_[1]` is predicted. With more,
        there is a column for each class, and only the predicted one is positive.
        """
        labels, _, margins = self._decide(X)
        margins = np.maximum(margins, np.finfo(float).tiny)[:, None]
        signed = np.where(labels[:, None] == np.arange(len(self.classes_)), margins, -margins)
        return signed[:, 1] if len(self.classes_) == 2 else signed

    def explain(self, X: Any) -> "pd.DataFrame":
        """For each row: the `prediction`, the sphere or leaf it was `decided_by`, the `margin`."""
        import pandas as pd

        labels, parts, margins = self._decide(X)
        names = part_names(self._model)
        reasons = [names[part] for part in parts.tolist()]
        found = {"prediction": self.classes_[labels], "decided_by": reasons, "margin": margins}
        return pd.DataFrame(found, index=X.index if isinstance(X, pd.DataFrame) else None)

    def describe(self, *, prevalence: float | None = None, digits: int | None = 6) -> str:
        """The rule in the user's columns, units and labels, and its guarantee, in plain words.

        `prevalence` adds the guarantees at that share of positives. `digits=None` rounds nothing.
        """
        check_is_fitted(self)
        return summary(self._model, prevalence=prevalence, digits=digits)

    @property
    def frontier_(self) -> "pd.DataFrame":
        """Every model on offer, by family and size. All their bounds hold at once."""
        import pandas as pd

        check_is_fitted(self)
        fields = ("family", "size", "route", "errors", "scored", "gap", "bound")
        rows = self._model.frontier
        table = pd.DataFrame({name: [getattr(row, name) for row in rows] for name in fields})
        for code, label in enumerate(self._model.schema.classes):
            table[f"bound[{label}]"] = [row.class_bounds[code] for row in rows]
        return table.assign(chosen=table.index == self._model.row)

    def select(self, row: int) -> Self:
        """The model in that row of `frontier_`, with its certificate, as a fitted estimator."""
        check_is_fitted(self)
        row = checks.whole("the frontier's row", row, 0, len(self._model.frontier) - 1)
        if row not in self._on_offer:
            raise InputError("a model file holds one row of the frontier; fit again to get another")
        return copy.copy(self)._adopt(self._on_offer[row], list(self._on_offer.values()))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._precomputed()
        tags.input_tags.allow_nan = not self._precomputed()
        tags.input_tags.sparse = True
        return tags

    def _repr_html_inner(self) -> str:
        if not hasattr(self, "_model"):
            return str(super()._repr_html_inner())
        from provefit._report.page import render_card

        return render_card(self._model)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle = dict(super()._repr_mimebundle_(**kwargs))
        return bundle | {"text/html": self._repr_html_inner()} if "text/html" in bundle else bundle

    def _strategy(self, sample: Sample) -> Strategy:
        raise NotImplementedError

    def _goal(self, sample: Sample) -> tuple[int, float | None]:
        """The positive class, and the sensitivity to certify for it."""
        return 1, None

    def _precomputed(self) -> bool:
        return False

    def _may_use_design_rows(self) -> bool:
        return checks.is_word(self.design_size, "auto") or self.design_size != 0

    def _may_learn(self) -> bool:
        """Whether whole models from design rows may compete."""
        return self.criterion == "bound" and self._may_use_design_rows()

    def _scaled(self, scale: Any, by_default: bool = True) -> bool:
        free = self._may_use_design_rows() and self.preprocess is None and not self._precomputed()
        scaled = checks.scale(scale, by_default and free)
        if scaled and self._precomputed():
            raise InputError("a precomputed matrix has no columns to scale")
        return scaled

    def _fit(
        self,
        sample: Sample,
        schema: Schema,
        notices: Sequence[str] = (),
        replayed: Trace | None = None,
    ) -> Self:
        task, means = self._task(sample), self._means(replayed)
        signs = [] if schema.precomputed else self._signs(sample, task)
        for sign in signs:
            warnings.warn(sign, CertificateWarning, stacklevel=3)
        notices = [*notices, *signs]
        if self.random_state is not None and sorted_by_label(sample.labels, len(sample.classes)):
            notices.append(_SORTED)
        name = next(c.__name__ for c in type(self).__mro__ if c.__module__.startswith("provefit."))
        settings = recorded(self.get_params(deep=False) | {"random_state": task.seed})
        models, row = Fit(sample, schema, task, name, settings, tuple(notices)).run(means)
        category = UserWarning if task.min_sensitivity is None else CertificateWarning
        for shortfall in models[row].notices[len(notices) :] if not task.strategy.fixed else ():
            warnings.warn(shortfall, category, stacklevel=3)
        return self._adopt(models[row], models)

    def _signs(self, sample: Sample, task: Task) -> list[str]:
        only_trees = all(isinstance(family, TreeFamily) for family in task.strategy.families)
        return warning_signs(sample, scale_matters=not only_trees)

    def _task(self, sample: Sample) -> Task:
        n_units = len(sample.labels) if sample.groups is None else int(sample.groups.max()) + 1
        checks.transformer("preprocess", self.preprocess)
        if self._precomputed() and self.preprocess is not None:
            raise InputError("a precomputed matrix has no columns to preprocess")
        design_size = checks.design_size(self.design_size, n_units)
        positive, min_sensitivity = self._goal(sample)
        return Task(
            criterion=checks.one_of("criterion", self.criterion, ("bound", "classical")),
            delta=checks.between("delta", self.delta, 0, 1),
            seed=checks.seed(self.random_state),
            design_size=design_size,
            class_weights=checks.class_weights(self.class_weight, sample.classes),
            positive=positive,
            min_sensitivity=min_sensitivity,
            strategy=self._strategy(sample),
        )

    def _means(self, replayed: Trace | None) -> Means:
        jobs = 1 if self.n_jobs is None else checks.whole("n_jobs", self.n_jobs, -1024, 1024)
        if jobs == 0:
            raise InputError("n_jobs must be a number of threads, or -1 for all, not 0")
        limit = self.time_limit
        return Means(
            effort=checks.between("effort", self.effort, 0),
            seconds=None if limit is None else checks.between("time_limit", limit, 0),
            threads=jobs if jobs > 0 else max(joblib.cpu_count() + 1 + jobs, 1),
            verbose=bool(self.verbose),
            replayed=replayed,
        )

    def _adopt(self, model: Model, on_offer: Sequence[Model]) -> Self:
        schema = model.schema
        self._model = model
        self._on_offer = {offer.row: offer for offer in on_offer}
        self.classes_ = schema.labels()
        self.certificate_ = model.certificate
        self.search_ = model.search
        self.family_ = model.rule.family
        self.size_ = model.rule.size
        self.n_features_in_ = len(schema.columns) - 2 * schema.precomputed
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array([c.name for c in schema.columns], dtype=object)
        return self

    def _decide(self, X: Any) -> Decision:
        check_is_fitted(self)
        table = new_rows(X, self._model, type(self).__name__)
        if remark := self._model.remark_on(table):
            warnings.warn(remark, DataWarning, stacklevel=3)
        return self._model.rule.decide(table)


def auto_size(learning: bool, most: int = READABLE_SIZE) -> int:
    """The largest size to search on scored rows when the size is left to the fit."""
    return min(most, _SEARCHED_BESIDE_LEARNING) if learning else most


def auto_work(sample: Sample, learning: bool) -> float:
    """The work of that search. It grows with the table, and is small beside learning."""
    per_cell, least, most = (1e5, 0.05, 1.5) if learning else (1e6, 0.3, 10.0)
    seconds = per_cell * math.prod(sample.table.values.shape) / WORK_PER_SECOND
    return min(max(seconds, least), most) * WORK_PER_SECOND
