"""The look that the lab's plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from provefit._base.plots import COLOURS
from provefit._tables import printable


def panels(title: str, count: int, *, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(max(4.9 * count, 7.5), 4.6), layout="constrained")
    figure.suptitle(printable(title), fontweight="bold", parse_math=False, wrap=True)
    row = list(figure.subplots(1, count, squeeze=False, sharey=sharey)[0])
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#E6E6E6", linewidth=0.7)
        axes.set_axisbelow(True)
        axes.set_prop_cycle(color=COLOURS)
    return figure, row


def label(axes: Axes, title: str, x: str, y: str = "") -> None:
    axes.set_title(printable(title), loc="left", fontsize=11, parse_math=False)
    axes.set(xlabel=x, ylabel=y)


def legend(axes: Axes, **options: Any) -> None:
    axes.legend(fontsize=9, frameon=False, **options)


def legend_below(figure: Figure, axes: Axes, columns: int) -> None:
    handles, names = axes.get_legend_handles_labels()
    figure.legend(
        handles, names, loc="outside lower center", ncols=columns, fontsize=9, frameon=False
    )


def log_x(axes: Axes, ticks: Sequence[float] | None = None) -> None:
    axes.set_xscale("log")
    if ticks is not None:
        axes.set_xticks(ticks)
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")


def percent(share: float, _position: object = None) -> str:
    return f"{round(100 * share, 10):g}%"


def percent_y(axes: Axes, bottom: float = 0, top: float | None = None) -> None:
    axes.set_ylim(bottom, top)
    axes.yaxis.set_major_formatter(percent)
