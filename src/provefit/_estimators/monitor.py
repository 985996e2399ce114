"""Keeping watch over a certified model."""

import os
from typing import TYPE_CHECKING, Any

from provefit._base import checks
from provefit._base.files import PathLike, check_output
from provefit._estimators.storage import model_of
from provefit._report.layout import as_text
from provefit._report.monitoring import log_as_data, log_blocks
from provefit._store.document import read_model
from provefit._store.rows import labelled, new_rows
from provefit._workflows.monitor import Watch
from provefit._workflows.shifts import shifts, stability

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
    independent : bool, default=False
        Declare that rows which look alike, or have the name of an earlier subject, are new draws.
    """

    def __init__(
        self,
        model: Any,
        log: PathLike | None = None,
        *,
        delta: float | None = None,
        against: str | None = None,
        independent: bool = False,
    ) -> None:
        found = read_model(model) if isinstance(model, str | os.PathLike) else model_of(model)
        if log is not None:
            check_output(log, [model] if isinstance(model, str | os.PathLike) else [])
        level = None if delta is None else checks.between("delta", delta, 0, 1)
        self._independent = checks.yes_or_no("independent", independent)
        self._watch = Watch(found, log, level, against)

    def __repr__(self) -> str:
        return f"Monitor(batches={len(self._watch.log.batches)}, alarm={self.alarm})"

    @property
    def alarm(self) -> bool:
        """Whether an alarm was raised, by the last batch or by an earlier one."""
        return self._watch.log.alarm

    @property
    def history(self) -> "pd.DataFrame":
        """For each `batch` and `rate`: its `errors`, `rows` and `bound`, and the `alarm` so far."""
        import pandas as pd

        state = log_as_data(self._watch.log, self._watch.model)
        rows = [
            (name, rate["rate"], rate["errors"][i], rate["rows"][i], rate["bound"], alarmed[i])
            for rate, alarmed in zip(
                state["rates"],
                (course.alarmed for course in self._watch.log.courses()),
                strict=True,
            )
            for i, name in enumerate(state["batches"])
        ]
        return pd.DataFrame(rows, columns=["batch", "rate", "errors", "rows", "bound", "alarm"])

    def update(self, X: Any, y: Any, groups: Any = None, *, name: str | None = None) -> bool:
        """Count a batch of newly labelled rows, and return `alarm`.

        The same rows given again count once, and rows that overlap recent ones are refused.
        Where batches are so small and plain that they can be equal by chance, give each a `name`.
        """
        table = new_rows(X, self._watch.model, "the model")
        self._watch.add(
            labelled(table, y, groups, self._watch.model.schema), name, self._independent
        )
        return self.alarm

    def hints(self, X: Any) -> list[str]:
        """What has shifted in rows that have no labels yet. It is no evidence about errors."""
        return shifts(self._watch.model, new_rows(X, self._watch.model, "the model"))

    def stability(self, X: Any) -> float | None:
        """The population stability index of these rows over the model's risk bands."""
        return stability(self._watch.model, new_rows(X, self._watch.model, "the model"))

    def describe(self) -> str:
        """The alarm and each rate, in plain words."""
        return as_text(log_blocks(self._watch.log, self._watch.model))

    def plot(self) -> "Figure":
        """Each batch's errors against the bounds, and the evidence so far."""
        from provefit._report.monitoring_plot import plot_log

        return plot_log(self._watch.log, self._watch.model)
