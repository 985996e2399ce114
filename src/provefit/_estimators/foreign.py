"""What can be seen from outside of a classifier that is not provefit's own."""

import warnings
from hashlib import sha256
from typing import Any

import joblib
import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from provefit._base.arrays import Ints
from provefit._base.errors import CertificateWarning
from provefit._store.rows import fingerprint
from provefit._tables import Table, as_table
from provefit._tables.content import content_of, row_keys
from provefit._tables.sample import Draw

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


def draw_for(X: Any, table: Table | None, labels: Ints, groups: Ints | None, seed: int) -> Draw:
    """The draw of rows of any kind. `table` is `table_of(X)`."""
    if table is not None:
        return Draw.of(seed, content_of(row_keys(table, labels), groups))
    rows = (_safe_indexing(X, [i]) for i in range(len(labels)))
    keys = b"".join(map(_key, rows, labels.tolist()))
    return Draw.of(seed, content_of(np.frombuffer(keys, "S32"), groups))


def _key(row: Any, label: int) -> bytes:
    if hasattr(row, "sorted_indices"):
        row = row.sorted_indices()
        cells = row.indices.tolist(), row.data.tolist()
    else:
        cells = np.asarray(row).tolist()  # without a frame's index, which is a position
    return sha256(f"{label} {joblib.hash(cells)}".encode()).digest()


def group_arguments(estimator: Any, groups: Ints, prefix: str = "") -> dict[str, Ints]:
    """The arguments of `fit` that hand the groups to each splitter inside that wants them."""
    if get_config()["enable_metadata_routing"]:
        wanted = get_routing_for_object(estimator).consumes("fit", ["groups"])
        return dict.fromkeys(wanted, groups)
    if isinstance(estimator, Pipeline):
        steps = (
            group_arguments(step, groups, f"{prefix}{name}__") for name, step in estimator.steps
        )
        return {key: value for step in steps for key, value in step.items()}
    splitter = get_routing_for_object(getattr(estimator, "cv", None))
    return {f"{prefix}groups": groups} if splitter.consumes("split", ["groups"]) else {}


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
