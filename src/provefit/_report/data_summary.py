"""The table that a model was certified on, a line for each column."""

import math
from dataclasses import replace

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.limits import FEWEST_ROWS
from provefit._report import wording
from provefit._report.layout import Grid
from provefit._store.drift import profiled
from provefit._store.model import Model
from provefit._tables import Column, Table, printable

_MOST_COLUMNS = 60
_MOST_LEVELS = 3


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
    order = used_first(model, table)[:_MOST_COLUMNS]
    shown = table.select(order)
    columns = profiled(replace(shown, values=np.asarray(shown.values[:, :])))[0]
    rows = [
        (
            wording.heading(model.schema.columns[j]),
            "yes" if j in used else "no",
            usual_values(column),
            missing_cells(table.values[:, j]),
        )
        for j, column in zip(order, columns, strict=True)
    ]
    return Grid(["column", "in the rule", "usual values", "missing"], rows, "column", left=3)


def used_first(model: Model, table: Table) -> list[int]:
    used = _used(model, table)
    return sorted(range(len(table.columns)), key=lambda j: j not in used)


def missing_cells(cells: Floats) -> str:
    missing = int(np.isnan(cells).sum())
    if 0 < missing < FEWEST_ROWS:
        return f"under {FEWEST_ROWS}"
    if 0 < len(cells) - missing < FEWEST_ROWS:
        return "nearly all"
    return f"{missing:,} ({wording.observed(missing, len(cells))})" if missing else "0"


def columns_read(model: Model, table: Table) -> str:
    total, used = len(table.columns), len(_used(model, table))
    cut = f" The table shows {_MOST_COLUMNS} columns." if total > _MOST_COLUMNS else ""
    return f"The rule reads {used:,} of the {wording.count(total, 'column')} on offer.{cut}"


def _used(model: Model, table: Table) -> set[int]:
    return set() if model.rule.constant else set(model.rule.used_columns(len(table.columns)))


def usual_values(column: Column) -> str:
    """From the profile that may be handed over, so without extremes and rare values."""
    profile = column.profile
    assert profile is not None
    if column.kind == "boolean":
        return f"true {1 - profile.shares[0]:.0%}" if profile.shares else ""
    if column.kind == "category":
        ranked = sorted(zip(profile.shares, profile.levels or (), strict=False), reverse=True)
        shares = [f"{printable(level)} {share:.0%}" for share, level in ranked[:_MOST_LEVELS]]
        others = profile.pooled or len(ranked) > _MOST_LEVELS
        return ", ".join([*shares, "others" if shares else "many"] if others else shares)
    if profile.extent is None:
        return ""
    if column.kind == "date":
        return " to ".join(wording.date(math.floor(end)) for end in profile.extent)
    return " to ".join(dict.fromkeys(map(wording.number, profile.extent)))
