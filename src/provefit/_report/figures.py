"""The report's plots as images, for Word and for a journal."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from provefit._base.plots import colour
from provefit._report.charts import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 300
INCHES = 3.9


def figure_of(chart: Chart) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(INCHES, INCHES), layout="constrained")
    axes, lines = figure.subplots(), []
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], color="#8892a0", linestyle="--", linewidth=0.8)
    for series in chart.series:
        ink = colour(series.colour)
        lines += axes.plot([x for x, _ in series.line], [y for _, y in series.line], color=ink)
        for dot in series.dots:
            axes.vlines(dot.x, dot.low, dot.high, color=ink, linewidth=1)
            axes.plot(dot.x, dot.y, "o", color=ink, markersize=3.5)
            if dot.ringed:
                axes.plot(dot.x, dot.y, "o", color="black", markersize=9, fillstyle="none")
    for axis, scale in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_ticks([at for at, _ in scale.ticks], [text for _, text in scale.ticks], size=8)
        axis.set_label_text(scale.title, size=9)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.grid(color="#dde2e8", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    names = [series.name for series in chart.series]
    legend = figure.legend(
        lines, names, loc="outside lower center", ncols=2, fontsize=8, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a label may hold dollar signs
    return figure


def as_png(chart: Chart) -> io.BytesIO:
    image = io.BytesIO()
    figure_of(chart).savefig(image, format="png", dpi=DPI)
    return image
