"""Fitting an estimator to a table that was read from a file."""

from pathlib import Path

from provefit._estimators.base import ProvenClassifier
from provefit._store.model import Model
from provefit._store.rows import schema_of
from provefit._tables import Sample


def fit_dataset(estimator: ProvenClassifier, sample: Sample, path: str, row: int | None) -> Model:
    """The model chosen, or the one in that row of the frontier."""
    # The model file travels, and should not show the user's folders.
    notices = [notice.replace(path, Path(path).name) for notice in sample.notices]
    estimator._fit(sample, schema_of(sample), notices)
    return (estimator if row is None else estimator.select(row))._model
