"""The page's plots, as points in a unit square. templates/blocks.html draws them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats
from provefit._report import frontier_text, goal, wording
from provefit._report.performance import Rate
from provefit._store.model import Model

_CALIBRATION_GROUPS = 10
_ROWS_PER_GROUP = 30
# Points of a curve closer than this look like one.
_GRAIN = 1 / 300
_MARKS = (0, 1, 3, 10, 100, 1000, 10_000)
_TOPS = (0.05, 0.1, 0.25, 0.5, 1.0)


class Scale(NamedTuple):
    """An axis's title, and its ticks by their place from 0 to 1."""

    title: str
    ticks: Sequence[tuple[float, str]]


class Dot(NamedTuple):
    """A point, with a whisker from `low` to `high`. The model's own is `ringed`."""

    x: float
    y: float
    low: float = 0.0
    high: float = 0.0
    ringed: bool = False


class Series(NamedTuple):
    name: str
    colour: int
    line: Sequence[tuple[float, float]]
    dots: Sequence[Dot]


class Chart(NamedTuple):
    x: Scale
    y: Scale
    series: Sequence[Series]
    diagonal: bool = False


def roc_series(name: str, colour: int, scores: Floats, positive: Bools, said: Bools) -> Series:
    """The curve of a score, with a ring where the model's own predictions lie."""
    places = np.unique(-scores, return_inverse=True)[1]
    alarms, found = (
        np.cumsum(np.bincount(places + 1, rows)) / rows.sum() for rows in (~positive, positive)
    )
    area = np.trapezoid(found, alarms)
    apart = np.unique((alarms + found) // _GRAIN, return_index=True)[1]
    line = [*zip(alarms[apart].tolist(), found[apart].tolist(), strict=True), (1.0, 1.0)]
    own = Dot(float(said[~positive].mean()), float(said[positive].mean()), ringed=True)
    return Series(f"{name}: area {area:.3f}", colour, line, [own])


def roc(series: Sequence[Series]) -> Chart:
    return Chart(_percent("false alarms (1 - specificity)"), _percent("sensitivity"), series, True)


def calibration(event: str, colour: int, risks: Floats, happened: Bools, delta: float) -> Chart:
    """A point for each estimated risk if they are few, or else for groups of about equal size."""
    n_groups = min(max(len(risks) // _ROWS_PER_GROUP, 2), _CALIBRATION_GROUPS)
    edges = np.unique(risks)
    if len(edges) > _CALIBRATION_GROUPS + 1:
        edges = np.quantile(risks, np.arange(1, n_groups) / n_groups)
    groups, dots = np.searchsorted(edges, risks), []
    for rows in (groups == group for group in np.unique(groups)):
        rate = Rate(int(happened[rows].sum()), int(rows.sum()))
        middle = float(risks[rows].mean()), rate.events / rate.rows
        dots.append(Dot(*middle, *rate.interval(math.log(delta))))
    series = Series(event, colour, [(dot.x, dot.y) for dot in dots], dots)
    return Chart(_percent("estimated chance"), _percent("observed share"), [series], True)


def frontier(model: Model) -> Chart:
    """The leading figure of each listed row, against its length on a logarithmic scale."""
    rows = {i: model.frontier[i] for i in frontier_text.unbeaten(model)}
    figures = [frontier_text.figures_of(model, row) for row in rows.values()]
    names = list(figures[0])[: 2 if goal.screens(model) else 1]
    heights = [[limits[name].share for limits in figures] for name in names]
    top = min(top for top in _TOPS if top >= max(map(max, heights)))
    lengths = [frontier_text.length(row) for row in rows.values()]
    last = min((n for n in _MARKS if n >= max(*lengths, 1)), default=max(lengths))
    span = math.log1p(last)
    xs = [math.log1p(length) / span for length in lengths]
    series = []
    for colour, (name, ys) in enumerate(zip(names, heights, strict=True)):
        dots = [
            Dot(x, y / top, ringed=i == model.row) for i, x, y in zip(rows, xs, ys, strict=True)
        ]
        series.append(Series(name, colour, [(dot.x, dot.y) for dot in dots], dots))
    marks = [n for n in _MARKS if n <= last]
    across = Scale(frontier_text.measure(model), [(math.log1p(n) / span, f"{n:,}") for n in marks])
    return Chart(across, _percent("certified limit", top), series)


def _percent(title: str, top: float = 1.0) -> Scale:
    return Scale(title, [(k / 5, wording.given(top * k / 5)) for k in range(6)])
