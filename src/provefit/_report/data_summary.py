"""The table that a model was certified on, a line for each column."""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._report import wording
from provefit._report.layout import Grid
from provefit._store.model import Model
from provefit._tables import Table, printable

_MOST_COLUMNS = 60
_MOST_LEVELS = 3
_DIGITS = 5


def class_shares(model: Model, labels: Ints) -> str:
    counts = np.bincount(labels, minlength=len(model.schema.classes)).tolist()
    shares = [
        f"{n:,} {wording.named(label)} ({wording.observed(n, len(labels))})"
        for label, n in zip(model.schema.classes, counts, strict=True)
    ]
    return wording.joined(shares)


def columns_grid(model: Model, table: Table) -> Grid:
    """The columns that the rule reads come first. Of a wide table the rest are cut."""
    used = _used(model, table)
    order = sorted(range(len(table.columns)), key=lambda j: j not in used)
    rows = []
    for j in order[:_MOST_COLUMNS]:
        cells = table.values[:, j]
        present = cells[~np.isnan(cells)]
        missing = len(cells) - len(present)
        rows.append(
            (
                printable(table.columns[j].name),
                "yes" if j in used else "no",
                _values(table, j, present) if len(present) else "",
                f"{missing:,} ({wording.observed(missing, len(cells))})" if missing else "0",
            )
        )
    return Grid(["column", "in the rule", "values", "missing"], rows, "column", left=3)


def columns_read(model: Model, table: Table) -> str:
    total, used = len(table.columns), len(_used(model, table))
    cut = f" The table shows {_MOST_COLUMNS} columns." if total > _MOST_COLUMNS else ""
    return f"The rule reads {used:,} of the {wording.count(total, 'column')} on offer.{cut}"


def _used(model: Model, table: Table) -> set[int]:
    return set() if model.rule.constant else set(model.rule.used_columns(len(table.columns)))


def _values(table: Table, j: int, present: Floats) -> str:
    kind = table.columns[j].kind
    if kind == "boolean":
        return f"true {present.mean():.0%}"
    if kind == "category":
        codes, counts = np.unique(present.astype(int), return_counts=True)
        ranked = sorted(zip(-counts, (table.levels[j][code] for code in codes), strict=True))
        shares = [f"{printable(level)} {-n / len(present):.0%}" for n, level in ranked]
        rest = len(shares) - _MOST_LEVELS
        return ", ".join(shares if rest < 2 else [*shares[:_MOST_LEVELS], f"{rest:,} more"])
    low, middle, high = (
        wording.date(float(np.floor(x))) if kind == "date" else _rough(x)
        for x in np.quantile(present, [0, 0.5, 1], method="lower").tolist()
    )
    return f"{low} to {high}, median {middle}"


def _rough(value: float) -> str:
    whole = 10**_DIGITS <= abs(value) < 1e15
    return wording.number(round(value) if whole else float(f"{value:.{_DIGITS}g}"))
