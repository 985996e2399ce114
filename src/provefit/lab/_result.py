"""What an experiment returns: tables, notes and a plot."""

import json
import logging
import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from provefit._base.files import PathLike
from provefit._base.plots import save_figure
from provefit._report.layout import Grid, as_text
from provefit._tables import printable

Row: TypeAlias = dict[str, Any]

progress = logging.getLogger("provefit.lab")

_WIDTH = 100


class Sheet(NamedTuple):
    title: str
    rows: list[Row]


@dataclass(frozen=True, repr=False)
class Result:
    """The outcome of an experiment. `print` shows its tables, and `result[name]` is one of them.

    A table is a list of dictionaries, which `pandas.DataFrame` accepts.

    Attributes
    ----------
    experiment : str
    settings : dict
    tables : dict
        Each table, by name.
    notes : tuple of str
        How to read the tables, and what in them is approximate.
    """

    experiment: str
    settings: Row
    _sheets: dict[str, Sheet]
    notes: tuple[str, ...]
    _draw: Callable[["Result"], Figure] = field(compare=False)

    @property
    def tables(self) -> dict[str, list[Row]]:
        return {name: sheet.rows for name, sheet in self._sheets.items()}

    def __getitem__(self, name: str) -> list[Row]:
        return self._sheets[name].rows

    def __repr__(self) -> str:
        return f"Result({self.experiment!r}, tables={list(self._sheets)})"

    def __str__(self) -> str:
        tables = (f"{_wrapped(title)}\n\n{_grid(rows)}" for title, rows in self._sheets.values())
        return "\n\n".join([*tables, "\n".join(_wrapped(note, "- ") for note in self.notes)])

    def to_json(self) -> str:
        """One object with `experiment`, `settings`, `tables` and `notes`."""
        names = ("experiment", "settings", "tables", "notes")
        return json.dumps({name: getattr(self, name) for name in names}, indent=2, allow_nan=False)

    def figure(self) -> Figure:
        """A new plot of the result."""
        return self._draw(self)

    def save_plot(self, path: PathLike) -> None:
        """Write the plot as PNG, SVG or PDF, by the ending of `path`."""
        save_figure(self.figure(), path)


def column(rows: Sequence[Row], name: str, **where: object) -> np.ndarray:
    """One column of the rows that match, with NaN for an empty cell."""
    matching = (row for row in rows if all(row[key] == value for key, value in where.items()))
    return np.array([row[name] for row in matching], dtype=float)


def mean_and_error(name: str, values: Sequence[float] | np.ndarray) -> Row:
    """The mean over trials, and its standard error."""
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return {name: float(np.mean(values)), f"{name}_se": error}


def _wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )


def _grid(rows: list[Row]) -> str:
    names = [name for name in rows[0] if not name.endswith("_se")]
    cells = [[_cell(row[name], row.get(f"{name}_se")) for name in names] for row in rows]
    left = len(list(takewhile(lambda name: isinstance(rows[0][name], str), names)))
    return as_text([Grid(names, cells, left=left, whole=True)])


def _cell(value: object, error: float | None) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() if error is not None:
            return f"{value:.3f}±{error:.3f}"
        case float():
            return f"{value:.4f}" if value == 0 or 5e-4 <= abs(value) < 1e4 else f"{value:.2e}"
    return printable(str(value))
