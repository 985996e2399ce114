"""Keeping watch over a certified model."""

import os
from typing import TYPE_CHECKING, Any

from provefit._errors import InputError
from provefit._estimators import checks
from provefit._estimators.data import labelled, new_rows
from provefit._estimators.fresh import require_groups
from provefit._estimators.storage import model_of
from provefit._files import PathLike, check_output
from provefit._modelfile.document import read_model
from provefit._modelfile.model import Model
from provefit._modelfile.validations import fresh_certificates, validated
from provefit._report.layout import as_text
from provefit._selection.sample import Sample
from provefit._study.drafts import require_rows
from provefit._study.shifts import shifts
from provefit._study.watch import Batch, open_log, sole_writer, write_log
from provefit._study.watch_text import log_as_data, log_blocks
from provefit._tables.spelling import listed, quoted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Monitor:
    """Raises an alarm when new rows show an error rate above its certified bound.

    It watches the error, each class's error, and the error among decided rows if some are
    referred. Look as often as you like: while the bounds hold, the chance of ever seeing an alarm
    is at most `delta`.

    Parameters
    ----------
    model : a fitted estimator, or the path of a model file
    log : path, optional
        A file that keeps the batches between runs. Without it they are kept in memory.
    delta : float, optional
        That of the log; 0.05 for a new one.
    against : str, optional
        The name of the validation whose bounds are watched; by default the model's own.
    """

    def __init__(
        self,
        model: Any,
        log: PathLike | None = None,
        *,
        delta: float | None = None,
        against: str | None = None,
    ) -> None:
        found = read_model(model) if isinstance(model, str | os.PathLike) else model_of(model)
        require_rows(found.schema, "a monitor")
        if log is not None:
            check_output(log, [model] if isinstance(model, str | os.PathLike) else [])
        self._model, self._path = found if against is None else _named(found, against), log
        level = None if delta is None else checks.between("delta", delta, 0, 1)
        self._log = open_log(log, self._model, level)

    def __repr__(self) -> str:
        return f"Monitor(batches={len(self._log.batches)}, alarm={self.alarm})"

    @property
    def alarm(self) -> bool:
        """Whether an alarm was raised, by the last batch or by an earlier one."""
        return self._log.alarm

    @property
    def history(self) -> "pd.DataFrame":
        """For each `batch` and `rate`: its `errors`, `rows` and `bound`, and the `alarm` so far."""
        import pandas as pd

        state = log_as_data(self._log, self._model)
        rows = [
            (name, rate["rate"], rate["errors"][i], rate["rows"][i], rate["bound"], alarmed[i])
            for rate, alarmed in zip(
                state["rates"], (course.alarmed for course in self._log.courses()), strict=True
            )
            for i, name in enumerate(state["batches"])
        ]
        return pd.DataFrame(rows, columns=["batch", "rate", "errors", "rows", "bound", "alarm"])

    def update(self, X: Any, y: Any, groups: Any = None, *, name: str | None = None) -> bool:
        """Count a batch of newly labelled rows, and return `alarm`.

        The same rows given again count once, and rows that overlap recent ones are refused.
        Where batches are so small and plain that they can be equal by chance, give each a `name`.
        """
        table = new_rows(X, self._model, "the model")
        self._add(labelled(table, y, groups, self._model.schema), name)
        return self.alarm

    def hints(self, X: Any) -> list[str]:
        """What has shifted in rows that have no labels yet. It is no evidence about errors."""
        return shifts(self._model, new_rows(X, self._model, "the model"))

    def describe(self) -> str:
        """The alarm and each rate, in plain words."""
        return as_text(log_blocks(self._log, self._model))

    def plot(self) -> "Figure":
        """Each batch's errors against the bounds, and the evidence so far."""
        from provefit._study.watch_plot import plot_log

        return plot_log(self._log, self._model)

    def _add(self, sample: Sample, name: str | None) -> Batch | None:
        """The batch that these rows were counted as before, if they were."""
        require_groups(self._model.certificate.groups is not None, sample.groups)
        with sole_writer(self._path):
            if self._path is not None:
                self._log = open_log(self._path, self._model, self._log.delta)
            name = f"batch {len(self._log.batches) + 1}" if name is None else str(name)
            if earlier := self._log.earlier(self._model, sample, name):
                return earlier
            log = self._log.with_batch(self._model, sample, name)
            if self._path is not None:
                write_log(log, self._path)
            self._log = log
        return None


def _named(model: Model, name: str) -> Model:
    known = {each.name: each for each in fresh_certificates(model)}
    if name not in known:
        others = f"it has {listed(known)}" if known else "it has none"
        raise InputError(f"the model has no validation named {quoted(name)}; {others}")
    return validated(model, known[name])
