"""A classifier that is not provefit's own, as far as it can be seen from outside.

What it says of rows becomes a table, and a rule that reads that table goes through the same `Trial`
as any other.
"""

import warnings
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple, Self, cast

import joblib
import numpy as np
from msgspec import structs
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from provefit._base.arrays import Floats, Ints
from provefit._base.errors import CertificateWarning
from provefit._certify.certificate import Certificate
from provefit._certify.layout import Labelled, lay_out
from provefit._certify.statements.risks import band_count, margin_bands
from provefit._certify.trial import Trial
from provefit._certify.zones import signed_margins
from provefit._rules.decision import BaseHypothesis, Decision
from provefit._rules.features import Features
from provefit._rules.inputs import Cell
from provefit._rules.rule import Rule
from provefit._store.rows import fingerprint
from provefit._tables import Label, as_table, code_labels
from provefit._tables.content import content_of, row_keys
from provefit._tables.sample import Draw
from provefit._tables.table import Column, Table

# Leads in probability, by the number of bands. With two classes 0.8 parts the risks at 10% and 90%.
_LEADS = {2: (), 3: (0.6,), 4: (0.6,), 5: (0.4, 0.8), 6: (0.4, 0.8), 7: (0.4, 0.8, 0.94)}
_EVERY_ROW = 1e300
_OUTPUTS = (Column("label"), Column("margin"))
_PROBES_PER_LABEL = 5
_MOST_PROBES = 20


class Shift(NamedTuple):
    """What a target adds to the margin of class `label`."""

    label: int
    amount: float


class Outputs(BaseHypothesis, frozen=True):
    """Reads the table that `outputs_of` gives."""

    shift: Shift | None = None

    @property
    def size(self) -> int:
        return 1

    @property
    def constant_label(self) -> None:
        return None

    @property
    def shifts_nest(self) -> bool:
        return True

    def decide(self, X: Floats, features: Features) -> Decision:
        labels = X[:, 0].astype(np.int64)
        said = Decision(labels, labels, X[:, 1])
        if self.shift is None:
            return said
        scores = signed_margins(said, self.shift.label) + self.shift.amount
        labels = np.where(scores > 0, self.shift.label, 1 - self.shift.label)
        return Decision(labels, labels, np.abs(scores))

    def shifted(self, shift: float, label: int) -> Self:
        return structs.replace(self, shift=Shift(label, shift))

    def as_constant(self, label: int) -> Self:
        return self.shifted(_EVERY_ROW, label)


def outside_rule(shift: Shift | None = None) -> Rule:
    # No model file can hold it, so it is not among the hypotheses that a `Rule` declares.
    return Rule(Features(tuple(map(Cell, range(len(_OUTPUTS))))), cast(Any, Outputs(shift)))


def outputs_of(model: Any, X: Any, classes: Sequence[Label], predicted: Any = None) -> Table:
    """A margin is the predicted class's lead in probability, or else in score, or else 1."""
    labels = code_labels(model.predict(X) if predicted is None else predicted, classes)
    margins, known = np.ones(len(labels)), np.asarray(getattr(model, "classes_", ()))
    method = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
    if method is not None and len(known) > 1:
        found = np.nan_to_num(np.asarray(method(X), dtype=float))
        found = np.column_stack([np.zeros(len(found)), found]) if found.ndim == 1 else found
        own = code_labels(known, classes) == labels[:, None]
        if found.shape == own.shape:  # one score for each pair of classes gives no lead
            lead = np.where(own, found, 0).sum(axis=1) - np.where(own, -np.inf, found).max(axis=1)
            margins = np.clip(lead, 0, _EVERY_ROW / 2)
    return Table(_OUTPUTS, np.column_stack([labels, margins]))


def placed(outputs: Table, positions: Ints, n_rows: int) -> Table:
    """A table of `n_rows` with these outputs at `positions`. No trial reads the other rows."""
    values = np.zeros((n_rows, len(_OUTPUTS)))
    values[positions] = outputs.values
    return Table(_OUTPUTS, values)


def certify_outputs(
    trial: Trial, probabilistic: bool, design: Labelled | None = None
) -> tuple[Certificate, Shift | None]:
    """The trial's table holds outputs, and so does `design`, which a goal with targets needs."""
    rule, n_rows, n_classes = outside_rule(), len(trial.rows), len(trial.sample.classes)
    layout = lay_out(rule, trial.goal, design, n_rows, trial.delta, n_classes=n_classes)
    if probabilistic:
        leads = _LEADS[band_count(n_rows) if n_classes == 2 else 2]
        bands = margin_bands(dict.fromkeys(range(n_classes), leads), n_classes, trial.goal.positive)
        layout = structs.replace(layout, bands=bands)
    certified = trial.certify(rule, design=design, layout=layout)
    return certified.completed(), cast(Outputs, certified.rule.hypothesis).shift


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
