"""A paper's Table 1: a cohort's columns by outcome, without any group of few rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.limits import FEWEST_ROWS
from provefit._certify.zones import positions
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
    by = {each.subgroup.column.name for each in model.certificate.subgroups if each.subgroup}
    parts = _counted_parts(model, cohort.table)
    for j in used_first(model, cohort.table)[:_MOST_COLUMNS]:
        column, values = model.schema.columns[j], np.asarray(cohort.table.values[:, j])
        cells = [values[own] for own in groups.values()]
        if (levels := _levels(column, cohort.table, j)) is None:
            rows += _quartiles(column, cells)
        elif _given_back(values, column.name in by, parts):
            rows.append([wording.heading(column), *[_WITHHELD] * len(cells)])
        else:
            rows += _counts(column, levels, cells)
    header = [f"{name} (n = {own.sum():,})" for name, own in groups.items()]
    return Grid(["", *header], rows)


def _levels(column: Column, table: Table, j: int) -> dict[float, str] | None:
    """The name of each value, or None for a column of measurements."""
    if column.kind == "category":
        return dict(enumerate(table.levels[j]))
    if column.order:
        return {number: level for level, number in column.order}
    cells = np.asarray(table.values[:, j])
    return {0: "no", 1: "yes"} if np.isin(cells[~np.isnan(cells)], (0, 1)).all() else None


def _counted_parts(model: Model, table: Table) -> list[Bools]:
    """The sets of rows whose outcomes are counted elsewhere: by prediction, and by risk band."""
    said, risks = model.rule.place(table), model.certificate.risks
    parts = [said.labels == label for label in np.unique(said.labels)]
    if risks is not None:
        bands = positions(risks.zones, said)
        parts += [side for k in np.unique(bands) for side in (bands == k, bands <= k)]
    return parts


def _given_back(cells: Floats, has_subgroups: bool, parts: list[Bools]) -> bool:
    """Whether another table counts nearly the same rows, so that the difference is a few."""
    _, places, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    rare = sizes < FEWEST_ROWS
    if has_subgroups and rare.any():
        return True
    for part in parts:
        within = np.bincount(places[part], minlength=len(sizes))
        if len(np.unique((2 * within > sizes)[~rare])) < 2:
            continue  # no set of levels is like this part
        apart = np.minimum(within, sizes - within)[~rare].sum()
        # Rare levels are printed with some other level, which may lie on either side.
        if _few(apart + np.array([within[rare].sum(), (sizes - within)[rare].sum()])):
            return True
    return False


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
    if (gaps := np.array([np.isnan(own).sum() for own in cells])).any():
        # A 0 beside "under 10" would tell the outcome of the few.
        said = [_WITHHELD] * len(cells) if _few(gaps) else map(missing_cells, cells)
        yield [f"{_INDENT}not known", *said]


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
