"""What can be seen from outside of a classifier that is not provefit's own."""

import warnings
from typing import Any

import joblib
import numpy as np
from sklearn.utils import _safe_indexing, indexable

from provefit._errors import CertificateWarning
from provefit._estimators.data import fingerprint
from provefit._tables import Table, as_table

_PROBES_PER_LABEL = 5
_MOST_PROBES = 20


def sliceable(X: Any) -> Any:
    if not hasattr(X, "shape") and not isinstance(X, list | tuple):
        X = np.asarray(X)
    return indexable(X)[0]


def table_of(X: Any) -> Table | None:
    """None for what is no dense table, such as texts or images."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return None if hasattr(X, "toarray") else as_table(X)
    except (ValueError, TypeError):
        return None


def fingerprint_of(X: Any, table: Table | None) -> str:
    """`table` is `table_of(X)`."""
    return joblib.hash(X) if table is None else fingerprint(table)


def predicted_row_by_row(model: Any, X: Any) -> np.ndarray:
    """The model's labels, with a warning if a few of the rows get others when they come alone."""
    predicted = np.asarray(model.predict(X))
    labels = dict.fromkeys(predicted.ravel().tolist())
    probes = [i for y in labels for i in np.flatnonzero(predicted.ravel() == y)[:_PROBES_PER_LABEL]]
    for row in probes[:_MOST_PROBES] if predicted.ndim == 1 else ():
        if model.predict(_safe_indexing(X, [int(row)]))[0] != predicted[row]:
            message = (
                "the model gives a row another label alone than among other rows, which voids "
                "the guarantee; let its steps learn in fit, and not from the rows they transform"
            )
            warnings.warn(message, CertificateWarning, stacklevel=3)
            break
    return predicted
