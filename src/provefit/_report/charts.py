"""The page's plots, as points in a unit square. templates/blocks.html draws them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.limits import FEWEST_ROWS
from provefit._certify.statements.risks import Range
from provefit._report import frontier_text, goal, wording
from provefit._store.model import Model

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


def roc_series(
    name: str, colour: int, scores: Floats, positive: Bools, said: Bools, bands: Ints
) -> Series:
    """The curve of a score, with a ring where the model's own predictions lie.

    A step for each row would spell out the labels, so each step has many rows of one of `bands`.
    """
    places = np.unique(-scores, return_inverse=True)[1]
    alarms, found = (
        np.cumsum(np.bincount(places + 1, rows)) / rows.sum() for rows in (~positive, positive)
    )
    reached = np.cumsum(np.bincount(places + 1))
    edges = np.unique([0, *(places[bands == band].max() + 1 for band in np.unique(bands))])
    least, kept = max(2 * FEWEST_ROWS, len(scores) * _GRAIN), [0]
    for edge in edges[1:].tolist():
        while (at := int(reached.searchsorted(reached[kept[-1]] + least))) < edge:
            if reached[edge] - reached[at] < least:
                break
            kept.append(at)
        if min(reached[edge] - reached[kept[-1]], reached[-1] - reached[edge]) >= FEWEST_ROWS:
            kept.append(edge)
    line = [*zip(alarms[kept].tolist(), found[kept].tolist(), strict=True), (1.0, 1.0)]
    own = Dot(float(said[~positive].mean()), float(said[positive].mean()), ringed=True)
    return Series(f"{name}: area {np.trapezoid(found, alarms):.3f}", colour, line, [own])


def roc(series: Sequence[Series]) -> Chart:
    return Chart(_percent("false alarms (1 - specificity)"), _percent("sensitivity"), series, True)


def calibration(event: str, colour: int, stated: Sequence[float], found: Sequence[Range]) -> Chart:
    """A point for each risk band: what the model says of it, and what these rows show."""
    pairs = zip(stated, found, strict=True)
    dots = sorted(Dot(risk, *seen) for risk, seen in pairs if not math.isnan(risk + seen.rate))
    series = Series(event, colour, [(dot.x, dot.y) for dot in dots], dots)
    return Chart(_percent("the model's risk"), _percent("observed share"), [series], True)


def decision_curve(points: Sequence[dict[str, float]]) -> Chart:
    top = min(top for top in _TOPS if top >= max(point["net_benefit"] for point in points))

    def line(key: str) -> list[tuple[float, float]]:
        return [(point["threshold"], max(point[key], 0) / top) for point in points]

    dots = [
        Dot(x, y, low, y)
        for (x, y), (_, low) in zip(line("net_benefit"), line("lower"), strict=True)
    ]
    series = [
        Series("this model", 0, line("net_benefit"), dots),
        Series("act on all", 7, line("treat_all"), []),
    ]
    return Chart(_percent("risk at which you would act"), _percent("net benefit", top), series)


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
