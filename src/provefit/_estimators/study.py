"""A study in Python: split, draft, certify."""

import dataclasses
import os
import warnings
from contextlib import suppress
from typing import Any, NamedTuple, cast

import numpy as np
from sklearn.utils import _safe_indexing

from provefit._base import checks
from provefit._base.errors import CertificateWarning, DataWarning, InputError
from provefit._base.files import PathLike
from provefit._certify.certificate import Certificate
from provefit._estimators.base import ProvenClassifier
from provefit._estimators.black_box import certify_foreign
from provefit._estimators.decisions import scores_of
from provefit._estimators.storage import estimator_of, model_of
from provefit._fit.outside import sliceable, table_of
from provefit._fit.settings import is_precomputed
from provefit._fit.subjects import as_separate_draws
from provefit._fit.task import goal_of
from provefit._store.document import read_record
from provefit._store.model import Model
from provefit._store.rows import (
    labelled,
    new_rows,
    same_data,
    subgroup_columns,
    training_sample,
    with_columns,
    without_roles,
)
from provefit._store.written.reading import WrittenRule, is_rule_file, read_written
from provefit._tables import as_table
from provefit._tables.content import row_keys
from provefit._tables.memory import as_frame
from provefit._tables.sample import Sample
from provefit._workflows.certify import Certification, Certified, read_source, unmet
from provefit._workflows.drafting import learn_draft
from provefit._workflows.drafts import Draft, require_rows
from provefit._workflows.outside import scored_draft
from provefit._workflows.split import LOCKED_SHARE, lock
from provefit._workflows.written import design_of, draft_of, forgotten, to_certify

_PATH = (str, os.PathLike)


class _Beside(NamedTuple):
    """The columns that come with the rows, and that no model reads."""

    subgroups: Any
    versus: Any
    time: Any

    def on(self, sample: Sample, X: Any) -> Sample:
        by = subgroup_columns(self.subgroups, X, len(sample.labels))
        return with_columns(dataclasses.replace(sample, subgroups=by), X, self.versus, self.time)


def split(
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    locked: float = LOCKED_SHARE,
    random_state: Any = 0,
    independent: bool = False,
) -> list[Any]:
    """Lock rows away at random, to certify one draft on later.

    Parameters
    ----------
    X, y, groups : as for `fit`. All the rows of a group go the same way.
    locked : int or float, default=0.5
        The number or share of the rows, or groups, to lock away.
    random_state : int or None, default=0
    independent : bool, default=False
        As for `AutoClassifier`.

    Returns
    -------
    X_design, X_locked, y_design, y_locked, and then the same for `groups` if they were given
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # a draft will give them
        sample = training_sample(X, y, groups)
    sample = as_separate_draws(sample, checks.yes_or_no("independent", independent))
    away = lock(sample, locked, checks.seed(random_state))
    given = (sliceable(part) for part in (X, y, groups) if part is not None)
    return [_safe_indexing(part, np.flatnonzero(side)) for part in given for side in (~away, away)]


def draft(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    locked: int | None = None,
    subgroups: Any = None,
    time: Any = None,
    refit: bool = False,
    independent: bool = False,
) -> Draft:
    """Learn a rule from all these rows, and claim nothing. Draft as often as you like.

    Parameters
    ----------
    model : one of provefit's estimators, or the path of a rule written as TOML
        An estimator is left as it is; its `design_size` does not apply.
    X, y, groups, subgroups, time : as for `fit`
    locked : int, optional
        The number of rows, or groups, that the draft is to be certified on; as many as here by
        default.
    refit : bool, default=False
        Keep the lines of a written scorecard, and learn their points.
    independent : bool, default=False
        For a written rule; an estimator has this setting itself.
    """
    locked = None if locked is None else checks.whole("locked", locked, 1, 10**12)
    if isinstance(model, _PATH) and is_rule_file(model):
        written = read_written(model)
        sample = _read_for(written, X, y, groups, alone=False)
        sample = as_separate_draws(_Beside(subgroups, None, time).on(sample, X), independent)
        with suppress(InputError):  # a draft does not need that table
            design = design_of(written, {"target": sample.target} if sample.target else {})
            if design and set(row_keys(design.table)) - set(row_keys(sample.table)):
                warnings.warn(forgotten(written), DataWarning, stacklevel=2)
        return draft_of(written, sample, met=True, locked=locked, delta=0.05, refit=refit)
    if not isinstance(model, ProvenClassifier):
        raise InputError(f"draft takes one of provefit's estimators or a .toml file, not {model!r}")
    sample = training_sample(X, y, groups, subgroups, precomputed=is_precomputed(model))
    return learn_draft(model, without_roles(with_columns(sample, X, None, time)), locked)


def load_draft(path: PathLike) -> Draft:
    """The draft in a JSON file. Loading runs no code from the file."""
    return read_record(path, "draft", Draft)


def certify(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    delta: float | None = None,
    random_state: Any = 0,
    subgroups: Any = None,
    versus: Any = None,
    versus_cut: float | None = None,
    time: Any = None,
    pos_label: Any = None,
    prevalence: float | None = None,
    independent: bool = False,
) -> Certificate:
    """Bound the error of any fitted classifier from labelled rows that it never saw.

    It takes what `certified` takes, or any other classifier, and returns the certificate alone.
    """
    asked = _certification(delta, random_state, prevalence, independent, versus_cut)
    beside = _Beside(subgroups, versus, time)
    if not isinstance(model, (ProvenClassifier, Draft, *_PATH)):
        return certify_foreign(model, X, y, groups, beside.on, asked, pos_label)
    return _certified(model, X, y, groups, beside, asked).view.certificate


def certified(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    name: str | None = None,
    subgroups: Any = None,
    delta: float | None = None,
    random_state: Any = 0,
    versus: Any = None,
    versus_cut: float | None = None,
    time: Any = None,
    pos_label: Any = None,
    prevalence: float | None = None,
    independent: bool = False,
) -> Any:
    """A fitted estimator with a certificate from these rows, ready to be saved and verified.

    The rows must have played no part in making or choosing the model, and serve once.

    Parameters
    ----------
    model : a `Draft`, a fitted estimator, or the path of either or of a rule written as TOML
        Any other fitted classifier of two classes is certified through its scores. The result
        holds it as `estimator_`, and its file is about a table with the column `score`.
    X, y, groups, subgroups, versus, time : as for `fit`
        With `groups`, one row of each is drawn by `random_state` and scored.
    name : str, optional
        What to call these rows. A model that is given a name for them, or that was certified on
        fresh rows before, keeps its certificate, and gains this one among its `validations_`.
    delta : float, optional
        By default that of a draft, and otherwise 0.05.
    random_state : int or None, default=0
    versus_cut, prevalence, independent : as for `AutoClassifier`
    pos_label : label, optional
        The positive class of an outside classifier.

    Raises
    ------
    InputError
        If the model has met more of these rows than chance explains; see `fresh_rows`.
    """
    if name is not None and not isinstance(name, str):
        raise InputError(f"name must be text, not {name!r}")
    asked = _certification(delta, random_state, prevalence, independent, versus_cut, name)
    beside = _Beside(subgroups, versus, time)
    if not isinstance(model, (ProvenClassifier, Draft, *_PATH)):
        return _by_its_scores(model, X, y, groups, beside, asked, pos_label)
    whole = _certified(model, X, y, groups, beside, asked).whole
    require_rows(whole.schema, "a model with a certificate from fresh rows")
    found = estimator_of(whole)
    if hasattr(model, "estimator_"):
        found.estimator_ = model.estimator_
    return found


def fresh_rows(model: Any, X: Any, y: Any, groups: Any = None, *, without: Any) -> np.ndarray:
    """True for each row that is not in `without`, the pair `(X, y)` that the model has met.

    With `groups`, a group goes as a whole if any of its rows does.
    """
    if not isinstance(without, tuple | list) or len(without) != 2:
        raise InputError("without must be the pair (X, y) of the rows that the model has met")
    source = _source(model)
    require_rows(source.schema, "fresh_rows")
    return unmet(_rows_for(source, X, y, groups), _rows_for(source, without[0], without[1], None))


def _rows_for(source: Draft | Model, X: Any, y: Any, groups: Any) -> Sample:
    return labelled(new_rows(X, cast(Model, source), "the model"), y, groups, source.schema)


def _source(model: Any) -> Draft | Model:
    if isinstance(model, _PATH):
        return read_source(model)
    return model if isinstance(model, Draft) else model_of(model)


def _certification(
    delta: Any,
    random_state: Any,
    prevalence: Any,
    independent: Any,
    versus_cut: Any,
    name: str | None = None,
) -> Certification:
    return Certification(
        delta=None if delta is None else checks.between("delta", delta, 0, 1),
        seed=checks.seed(random_state),
        name=name,
        versus_cut=None
        if versus_cut is None
        else checks.between("versus_cut", versus_cut, -np.inf),
        prevalence=prevalence,
        independent=checks.yes_or_no("independent", independent),
    )


def _certified(
    model: Any, X: Any, y: Any, groups: Any, beside: _Beside, asked: Certification
) -> Certified:
    source: Draft | Model
    if isinstance(model, _PATH) and is_rule_file(model):
        written = read_written(model)
        source, sample = to_certify(
            written,
            {},
            read_alone=lambda: _read_for(written, X, y, groups, alone=True),
            read_like=lambda schema: same_data(X, y, groups, schema),
            delta=asked.delta,
        )
        for notice in sample.notices:
            warnings.warn(notice, DataWarning, stacklevel=3)
    else:
        source = _source(model)
        sample = _rows_for(
            source, model._rows(X) if isinstance(model, ProvenClassifier) else X, y, groups
        )
    found = asked.of(source, beside.on(sample, X))
    if found.contradiction is not None:
        message = f"these rows contradict the model's certificate: {found.contradiction}"
        warnings.warn(message, CertificateWarning, stacklevel=3)
    return found


def _read_for(written: WrittenRule, X: Any, y: Any, groups: Any, *, alone: bool) -> Sample:
    names = as_frame(X).names
    asked = written.kinds(names, "X")
    kinds = {name: kind for name, kind in asked.items() if kind}
    table = as_table(X, kinds | {k: v for k, v in written.reading.kinds if k in names})
    if alone and asked and table.named:
        table = table.select([j for j, name in enumerate(names) if name in asked])
    return training_sample(table, y, groups)


def _by_its_scores(
    model: Any, X: Any, y: Any, groups: Any, beside: _Beside, asked: Certification, pos_label: Any
) -> ProvenClassifier:
    classes = np.asarray(getattr(model, "classes_", ())).tolist()
    if len(classes) != 2 or not (
        hasattr(model, "predict_proba") or hasattr(model, "decision_function")
    ):
        raise InputError(
            "certified needs a fitted classifier of two classes that gives scores; for any other, "
            "certify gives the certificate alone"
        )
    goal = goal_of({"pos_label": pos_label}, classes)
    scores = scores_of(model, X, goal.positive)
    sample = beside.on(training_sample(scores, y, groups), X)
    if list(sample.classes) != classes:
        raise InputError(f"y must hold both of the model's classes {classes}, and no other")
    if table := table_of(X):  # scores alone show neither subjects nor copies
        rows = as_separate_draws(dataclasses.replace(sample, table=table), asked.independent)
        sample = dataclasses.replace(rows, table=sample.table)
    # A tie goes to the first class.
    cut = 0.5 if hasattr(model, "predict_proba") else 0.0
    found = estimator_of(
        asked.of(scored_draft(sample, goal, cut, above=goal.positive == 1), sample).whole
    )
    if (found.predict(scores) != np.asarray(model.predict(X))).any():
        raise InputError(
            f"this classifier does not decide at a score of {cut}; write its scores to a table, "
            "and use provefit certify --score COLUMN --at CUT"
        )
    found.estimator_ = model
    return found
