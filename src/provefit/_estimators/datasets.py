"""Fitting an estimator to a table that was read from a file."""

from pathlib import Path

from msgspec.structs import replace

from provefit._estimators.base import ProvenClassifier
from provefit._estimators.data import from_file
from provefit._store.model import Model
from provefit._tables import Dataset


def fit_dataset(estimator: ProvenClassifier, dataset: Dataset, path: str, row: int | None) -> Model:
    """The model chosen, or the one in that row of the frontier."""
    sample, schema = from_file(dataset)
    # The model file travels, and should not show the user's folders.
    notices = [notice.replace(path, Path(path).name) for notice in dataset.notices]
    estimator._fit(sample, replace(schema, target=dataset.options.target or ""), notices)
    return (estimator if row is None else estimator.select(row))._model
