"""What all the estimators with a model file share."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from provefit._base import checks
from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.errors import CertificateWarning, DataWarning, InputError
from provefit._certify.certificate import Certificate
from provefit._certify.statements.estimates import probabilities
from provefit._certify.zones import positions
from provefit._estimators import decisions
from provefit._estimators.decisions import scores_of
from provefit._estimators.pickling import PicklesByName
from provefit._export.outcomes import gap_remarks
from provefit._fit.leaks import follow_up_column, follow_up_sign
from provefit._fit.settings import Settings, is_precomputed
from provefit._fit.transformers import addresses_columns
from provefit._report.lending import evidence_rows
from provefit._report.screen import summary
from provefit._store.document import packed, unpickled
from provefit._store.drift import drift_notices
from provefit._store.model import Model
from provefit._store.rows import labelled, new_rows, training_sample, with_columns, without_roles
from provefit._store.validations import fresh_certificates
from provefit._tables import Table
from provefit._workflows.predict import explanations, signed_margins

if TYPE_CHECKING:
    import pandas as pd

# What a pickle leaves out, since it follows from the records.
_FROM_RECORDS = ("_model", "_on_offer", "certificate_", "search_")


class ProvenClassifier(Settings, PicklesByName, ClassifierMixin, BaseEstimator):
    """The methods that all families share. `AutoClassifier` documents their settings."""

    estimator_: Any

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        subgroups: Any = None,
        versus: Any = None,
        time: Any = None,
    ) -> Self:
        """Find a model and certify it.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Missing values and categorical, boolean and date columns are allowed.
        y : array of shape (n_samples,)
        groups : array of shape (n_samples,), optional
            The subject of each row, where a subject has several. The certificate then covers
            a random row of a new subject.
        subgroups : data frame, column, or names of columns of `X`, optional
            Columns to break the errors down by, in `subgroup_table_`. They need not be features.
        versus : array of shape (n_samples,) or name of a column of `X`, optional
            The score in use, to compare with in `certificate_.auc_gain`. The model never sees it.
        time : array of shape (n_samples,) or name of a column of `X`, optional
            With a `horizon`: how long each row was followed. `y` then says whether that ended
            with the event.
        """
        from provefit._workflows.fit import fit

        whole = addresses_columns(checks.transformer("preprocess", self.preprocess))
        sample = training_sample(
            X, y, groups, subgroups, precomputed=is_precomputed(self), whole=whole
        )
        sample = without_roles(with_columns(sample, X, versus, time))
        if (name := follow_up_column(sample)) is not None:
            warnings.warn(follow_up_sign(name), CertificateWarning, stacklevel=2)
        offers = fit(self, sample)
        return self._adopt(offers.chosen, offers)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row."""
        table = self._table(X)
        return self.classes_[self._model.rule.decide(table).labels]

    def predict_proba(self, X: Any, *, prevalence: float | None = None) -> Floats:
        """Each class's estimated chance, calibrated on the scored rows. It guarantees nothing.

        These are true risks under `class_weight` and a sensitivity target too, so there the
        likeliest class need not be the one predicted. `prevalence` restates them for a population
        with that share of `pos_label`, in place of the one given to the estimator.
        """
        table, model = self._table(X), self._model.restated(prevalence)
        return probabilities(model.rule, model.certificate, table)

    def risk_band(self, X: Any) -> Ints:
        """Each row's position in `risk_table_`."""
        table = self._table(X)
        return positions(decisions.risks_of(self.certificate_).zones, self._model.rule.place(table))

    def refers(self, X: Any) -> Bools:
        """Whether each row is left to a person.

        That is so under `max_error` or its like, and for a gap that training never had.
        """
        table = self._table(X, warn_of_gaps=False)
        referred = decisions.referred(self.certificate_, self._model.rule.place(table))
        return referred | gap_remarks(self._model, table).astype(bool)

    def risk_table(self, *, prevalence: float | None = None) -> "pd.DataFrame":
        """`risk_table_`, or the same for a population with that share of `pos_label`."""
        check_is_fitted(self)
        return decisions.risk_table(self._model.restated(prevalence).certificate, self._model)

    @property
    def risk_table_(self) -> "pd.DataFrame":
        """The risk in each band: its `rate`, from `lower` to `upper`. All ranges hold at once."""
        return self.risk_table()

    @property
    def subgroup_table_(self) -> "pd.DataFrame":
        """Each subgroup's error, sensitivity and specificity. All ranges hold at once."""
        check_is_fitted(self)
        return decisions.subgroup_table(self.certificate_)

    @property
    def decision_curve_(self) -> "pd.DataFrame":
        """The `net_benefit` at each risk `threshold`, with a `lower` limit. Each stands alone."""
        check_is_fitted(self)
        return decisions.decision_curve(self.certificate_)

    @property
    def validations_(self) -> dict[str, Certificate]:
        """The model's certificates from fresh rows, by name."""
        check_is_fitted(self)
        return {each.name: each.certificate for each in fresh_certificates(self._model)}

    def decision_function(self, X: Any) -> Floats:
        """Each row's margin, signed to agree with `predict`. It is no probability.

        With two classes it is positive exactly where `classes_[1]` is predicted, whatever
        `pos_label` is, and it is the score whose AUC is certified; a tree or a list ranks rows by
        the risk in their leaf or clause. With more classes there is a column for each, and only
        the predicted one is positive.
        """
        table = self._table(X)
        signed = signed_margins(self._model, table)
        return signed[:, 1] if len(self.classes_) == 2 else signed

    def explain(self, X: Any) -> "pd.DataFrame":
        """For each row: the `prediction`, the part it was `decided_by`, the `margin`, `reasons`.

        The reasons are the lines, conditions or columns that drove it, strongest first.
        """
        import pandas as pd

        table = self._table(X)
        labels = self.classes_[self._model.rule.decide(table).labels]
        found = {"prediction": labels} | explanations(self._model, table)
        return pd.DataFrame(found, index=X.index if isinstance(X, pd.DataFrame) else None)

    def weights_of_evidence(self, X: Any, y: Any) -> "pd.DataFrame":
        """For each range of a scorecard: its `rows` and `events` here, its `woe` and its `iv`."""
        import pandas as pd

        sample = labelled(self._table(X, warn_of_gaps=False), y, None, self._model.schema)
        return pd.DataFrame(evidence_rows(self._model, sample))

    def describe(self, *, prevalence: float | None = None, digits: int | None = 6) -> str:
        """The rule in the user's columns, units and labels, and its guarantee, in plain words.

        `prevalence` adds the guarantees at that share of positives. `digits=None` rounds nothing.
        """
        check_is_fitted(self)
        return summary(self._model.restated(prevalence), digits=digits)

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
        table["chosen"] = table.index == self._model.row
        table = table.assign(terms=[row.terms for row in rows], card=[row.card for row in rows])
        if self._model.goal.errors:
            table["decided_share"] = [row.decided_share for row in rows]
        return table

    def select(self, row: int) -> Self:
        """The model in that row of `frontier_`, with its certificate, as a fitted estimator."""
        check_is_fitted(self)
        row = checks.whole("the frontier's row", row, 0, len(self._model.frontier) - 1)
        if row not in self._on_offer:
            raise InputError("a model file holds one row of the frontier; fit again to get another")
        return copy.copy(self)._adopt(self._on_offer[row], self._on_offer)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_precomputed(self)
        tags.input_tags.allow_nan = not is_precomputed(self)
        tags.input_tags.sparse = True
        return tags

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key not in _FROM_RECORDS}
        if hasattr(self, "_model"):
            others = [model for model in self._on_offer.values() if model is not self._model]
            state["_records"] = packed([self._model, *others])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes, models = unpickled(state, self.ESTIMATOR)
        self.__dict__.update(attributes)
        if models:
            self._adopt(models[0], models[::-1])

    def _repr_html_inner(self) -> str:
        if not hasattr(self, "_model"):
            return str(super()._repr_html_inner())
        from provefit._report.page import render_card

        return render_card(self._model)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle = dict(super()._repr_mimebundle_(**kwargs))
        return bundle | {"text/html": self._repr_html_inner()} if "text/html" in bundle else bundle

    def _adopt(self, model: Model, on_offer: Sequence[Model] | Mapping[int, Model]) -> Self:
        schema = model.schema
        self._model = model
        if not isinstance(on_offer, Mapping):
            on_offer = dict(sorted({offer.row: offer for offer in on_offer}.items()))
        self._on_offer = on_offer
        self.classes_ = schema.labels()
        self.certificate_ = model.certificate
        self.search_ = model.search
        self.family_ = model.rule.family
        self.size_ = model.rule.size
        self.terms_ = model.rule.terms
        self.n_features_in_ = len(schema.columns) - 2 * schema.precomputed
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array([c.name for c in schema.columns], dtype=object)
        return self

    def _rows(self, X: Any) -> Any:
        """Where this holds an outside classifier, the model reads that one's scores."""
        outside = getattr(self, "estimator_", None)
        return X if outside is None else scores_of(outside, X, self._model.goal.positive)

    def _table(self, X: Any, warn_of_gaps: bool = True) -> Table:
        check_is_fitted(self)
        table = new_rows(self._rows(X), self._model, type(self).__name__)
        remarks = [self._model.remark_on(table), *drift_notices(self._model, table)]
        if warn_of_gaps and (count := np.count_nonzero(gap_remarks(self._model, table))):
            remarks.append(
                f"{count:,} of {len(table):,} rows have a gap that training never had; nothing is "
                "guaranteed of them, and refers() marks them"
            )
        for remark in filter(None, remarks):
            warnings.warn(remark, DataWarning, stacklevel=3)
        return table
