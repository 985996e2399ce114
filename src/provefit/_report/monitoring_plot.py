"""A log as a picture: each batch's errors against the bounds, and the evidence so far."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from provefit._base.plots import colour
from provefit._report.monitoring import rate_name
from provefit._store.model import Model
from provefit._tables import printable

if TYPE_CHECKING:
    from provefit._workflows.monitor import Log


_MOST_RATES, _MOST_NAMES = 5, 12


def plot_log(log: Log, model: Model) -> Figure:
    """With many classes it shows all rows, and the rates that are nearest to an alarm."""
    pooled, *others = log.courses()
    nearest = sorted(others, key=lambda c: -c.evidence.max(initial=0))[: _MOST_RATES - 1]
    courses = [pooled, *(course for course in others if any(course is c for c in nearest))]
    figure = Figure(figsize=(7.5, 1.5 * len(courses) + 2.4), layout="constrained")
    *panels, bottom = figure.subplots(
        len(courses) + 1, sharex=True, height_ratios=[*[1] * len(courses), 1.4]
    )
    batches = np.arange(1, len(log.batches) + 1)
    for i, (ax, course) in enumerate(zip(panels, courses, strict=True)):
        rates = course.errors / np.where(course.rows, course.rows, np.nan)
        # Ever smaller marks, so that lines which coincide all show.
        style: dict[str, Any] = {"color": colour(i), "marker": "o", "clip_on": False}
        style |= {"markersize": max(8 - 2 * i, 3) if len(batches) <= _MOST_NAMES else 2}
        ax.plot(batches, rates, **style)
        ax.axhline(course.watched.bound, color="0.3", linestyle="--", label="certified bound")
        title = f"Error on {rate_name(course.watched, model)}"
        ax.set_title(title, loc="left", fontsize="medium", color=colour(i), parse_math=False)
        ax.set_ylim(0, 1.25 * max(np.nanmax(rates, initial=0.01), course.watched.bound))
        way = np.clip(course.evidence / course.limit, 0, 1.1)
        bottom.plot(batches, way, **style)
    panels[0].legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 0.95))
    bottom.axhline(1, color="0.3", linestyle=":")
    bottom.text(0.01, 1.02, "alarm", color="0.3", transform=bottom.get_yaxis_transform())
    bottom.set_title("Way to an alarm, from all batches so far", loc="left", fontsize="medium")
    bottom.set(ylim=(0, 1.15), xlabel="batch")
    bottom.xaxis.set_major_locator(MaxNLocator(integer=True))
    if len(batches) <= _MOST_NAMES:
        names = [printable(batch.name)[:24] for batch in log.batches]
        bottom.set_xticks(batches, names, rotation=25, ha="right", parse_math=False)
    for ax in (*panels, bottom):
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.spines[["top", "right"]].set_visible(False)
    return figure
