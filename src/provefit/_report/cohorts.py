"""A paper's Table 1: a cohort's columns by outcome, without any group of few rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.limits import FEWEST_ROWS
from provefit._report import wording
from provefit._report.data_summary import missing_cells, used_first
from provefit._report.layout import Grid
from provefit._store.model import Model
from provefit._tables import Column, Table, printable

NOTE = (
    "Numbers are the median (quartiles), and categories the count (share). A category with "
    f"fewer than {FEWEST_ROWS} rows of an outcome is joined with others, and a figure that would "
    "rest on so few rows is withheld."
)
_MOST_COLUMNS, _MOST_LEVELS = 20, 8
_INDENT = "\N{EM SPACE}"
_WITHHELD = "withheld"


class Cohort(NamedTuple):
    name: str
    table: Table
    labels: Ints


def cohort_grid(model: Model, cohort: Cohort) -> Grid:
    """The columns that the rule reads come first."""
    members = {
        wording.bare(label): cohort.labels == k for k, label in enumerate(model.schema.classes)
    }
    # A rare outcome has no column, and no column of all rows gives it away by subtraction.
    groups = {name: rows for name, rows in members.items() if rows.sum() >= FEWEST_ROWS}
    rows: list[list[str]] = []
    for j in used_first(model, cohort.table)[:_MOST_COLUMNS]:
        cells = [np.asarray(cohort.table.values[:, j])[own] for own in groups.values()]
        column = model.schema.columns[j]
        if column.kind == "category":
            rows += _counts(column, dict(enumerate(cohort.table.levels[j])), cells)
        elif column.order:
            rows += _counts(column, {number: level for level, number in column.order}, cells)
        elif column.kind == "boolean" or _is_binary(np.asarray(cohort.table.values[:, j])):
            rows += _counts(column, {0: "no", 1: "yes"}, cells)
        else:
            rows += _quartiles(column, cells)
    header = [f"{name} (n = {own.sum():,})" for name, own in groups.items()]
    return Grid(["", *header], rows)


def _is_binary(cells: Floats) -> bool:
    return bool(np.isin(cells[~np.isnan(cells)], (0, 1)).all())


def _quartiles(column: Column, cells: list[Floats]) -> Iterator[list[str]]:
    def write(value: float) -> str:
        if column.kind == "date":
            return wording.date(int(value))
        return wording.number(float(f"{value:.4g}"), column)

    def summary(known: Floats) -> str:
        if len(known) < 2 * FEWEST_ROWS:
            return _WITHHELD
        low, middle, high = map(write, np.quantile(known, [0.25, 0.5, 0.75]).tolist())
        return f"{middle} ({low} to {high})" if len(known) >= 4 * FEWEST_ROWS else middle

    yield [wording.heading(column), *(summary(own[~np.isnan(own)]) for own in cells)]
    if any(np.isnan(own).any() for own in cells):
        yield [f"{_INDENT}not known", *map(missing_cells, cells)]


def _counts(column: Column, levels: dict[float, str], cells: list[Floats]) -> Iterator[list[str]]:
    def count(chosen: list[Bools]) -> Ints:
        return np.array([own.sum() for own in chosen], dtype=np.int64)

    sizes, gaps = np.array([len(own) for own in cells]), count([np.isnan(own) for own in cells])
    found = [(printable(name), count([own == k for own in cells])) for k, name in levels.items()]
    found = [(name, n) for name, n in [*found, ("not known", gaps)] if n.any() and not _few(n)]
    while found and (len(found) > _MOST_LEVELS or _few(sizes - sum(n for _, n in found))):
        del found[int(np.argmin([n.sum() for _, n in found]))]
    yield [wording.heading(column), *["" if found else _WITHHELD] * len(cells)]
    if found and (rest := sizes - sum(n for _, n in found)).any():
        apart = not gaps.any() or any(n is gaps for _, n in found)
        found.append(("any other" if apart else "any other, or not known", rest))
    for name, counts in found:
        pairs = zip(counts.tolist(), sizes.tolist(), strict=True)
        yield [_INDENT + name, *(f"{n:,} ({wording.observed(n, size)})" for n, size in pairs)]


def _few(counts: Ints) -> bool:
    return bool(((counts > 0) & (counts < FEWEST_ROWS)).any())
