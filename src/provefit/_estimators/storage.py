"""Saving, loading, verifying and exporting estimators."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn.utils.validation import check_is_fitted

from provefit import _export
from provefit._base.errors import InputError
from provefit._base.files import PathLike, check_output
from provefit._estimators.base import ProvenClassifier
from provefit._estimators.classifiers import (
    BY_FAMILY,
)
from provefit._fit.settings import settings_of
from provefit._store.document import read_model, write_model
from provefit._store.model import Model
from provefit._store.outputs import over_model
from provefit._store.rows import same_data, subgroup_columns, with_columns
from provefit._verify import Verdict
from provefit._workflows.verify import Claimed, verify_sample


def save(model: Any, path: PathLike, *, force: bool = False) -> None:
    """Write a fitted model, with its certificate, as JSON. A failed save leaves `path` as it was.

    The file may be handed over. What only its author needs goes to a second file, which for
    "m.json" is "m.private.json". A rule that is made of rows, as spheres are, comes with a warning.
    Without `force`, only a model file that holds no other certificate from fresh rows is replaced.
    """
    record = model_of(model)
    check_output(path, (), over_model(record), force=force)
    write_model(record, path)


def load(path: PathLike) -> Any:
    """The fitted estimator in a model file. Loading runs no code from the file."""
    return estimator_of(read_model(path))


def verify(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    replay: bool = False,
    subgroups: Any = None,
    versus: Any = None,
    time: Any = None,
) -> Verdict:
    """Check a model's certificate against the rows it was fitted on.

    Parameters
    ----------
    model : path of a model file, or a fitted estimator
    X, y, groups, subgroups, versus, time : as given to `fit`, with the rows in any order
        Without `subgroups` or `versus`, what is said of them stays unchecked.
    replay : bool, default=False
        Also fit again with the recorded settings, seed and work. That confirms what was learned
        on design rows and the optimality claim.

    Returns
    -------
    Verdict
        `outcome` says whether the certificate holds; printing it lists the checks and their limits.
    """
    is_path = isinstance(model, str | os.PathLike)
    claimed = Claimed.in_file(model) if is_path else Claimed.of(model_of(model))
    schema = claimed.model.schema
    sample = same_data(X if is_path else model._rows(X), y, groups, schema)
    sample = with_columns(sample, X, versus, time)
    used = {column.name for column in schema.columns}
    given = getattr(X, "columns", ()) if schema.named else ()
    sample = replace(
        sample,
        subgroups=subgroup_columns(subgroups, X, len(sample.labels)),
        by_name=schema.named and hasattr(X, "columns"),
        left_out={str(name): "not read" for name in given if str(name) not in used},
    )
    return verify_sample(claimed, sample, replay=replay).verdict


def export(
    model: Any,
    to: str,
    path: PathLike | None = None,
    *,
    dialect: str | None = None,
    table: str | None = None,
    keep: Sequence[str] | str = (),
    force: bool = False,
    decide_gaps: bool = False,
) -> str | bytes:
    """A fitted model, with its guarantee, in a form that runs without provefit.

    Parameters
    ----------
    model : fitted estimator
    to : {"sql", "xlsx", "html", "python", "onnx"}
    path : str or path, optional
        Also write the export to this file.
    dialect : str, default "sqlite"
        For SQL: "postgres", "duckdb" or another of sqlglot's dialects.
    table : str, default "data"
        For SQL: the table to read, perhaps as "schema.table".
    keep : str or list of str, optional
        For SQL: columns to copy into the result, such as a key.
    force : bool, default=False
        Replace a file at `path` even if it is no export of provefit's.
    decide_gaps : bool, default=False
        Also decide a row with a gap in a column that training had complete. Nothing is
        guaranteed of such rows.

    Returns
    -------
    str or bytes
        Bytes for "xlsx" and "onnx".
    """
    return _export.export(
        model_of(model),
        to,
        path,
        dialect=dialect,
        table=table,
        keep=keep,
        force=force,
        decide_gaps=decide_gaps,
    )


def model_of(estimator: Any) -> Model:
    if not isinstance(estimator, ProvenClassifier):
        raise InputError(
            f"a {type(estimator).__name__} has no model file; only provefit's own families have. "
            "To keep a transformer with a model, pass it as preprocess"
        )
    check_is_fitted(estimator)
    return estimator._model


def estimator_of(model: Model) -> ProvenClassifier:
    """The fitted estimator that holds `model`, with the settings of its fit."""
    settings = settings_of(model)
    return BY_FAMILY[settings.FAMILY](**vars(settings))._adopt(model, [model])
