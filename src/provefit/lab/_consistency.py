"""Theorems 15 and 16: what happens as the sample grows."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from provefit._base.budget import WORK_PER_SECOND
from provefit._base.plots import BLUE, GREY, RED, SKY
from provefit.bounds._checks import count, log_of_probability
from provefit.lab import _checks, _style
from provefit.lab._classes import DataDependentClass, resolve
from provefit.lab._distributions import (
    REFERENCE_POINTS,
    Distribution,
    Reference,
    resolve_distribution,
)
from provefit.lab._hypotheses import Examples, Hypotheses
from provefit.lab._minimize import fits, select
from provefit.lab._result import Result, Row, Sheet, column, mean_and_error, progress

# A search gets work in proportion to the square of its rows, as its distances take.
_WORK_PER_PAIR = 25
_LEAST_WORK = 0.1 * WORK_PER_SECOND
_REFERENCE_WORK = 2 * WORK_PER_SECOND


def consistency(
    family: str | DataDependentClass = "spheres",
    distribution: str | Distribution = "islands",
    *,
    max_size: int = 5,
    rows: Iterable[int] = (50, 100, 200, 400, 800, 1600, 3200),
    trials: int = 6,
    delta: float = 0.05,
    seed: int = 0,
) -> Result:
    """Follow structural risk minimisation, and the best error in the class, as samples grow.

    Parameters
    ----------
    family : {"spheres", "pairs", "fixed"} or DataDependentClass
    distribution : {"ball", "plane", "bowl", "islands"} or Distribution, default "islands"
    max_size : int, default 5
    rows : iterable of int
        Sample sizes. Within a trial, each sample extends the one before.
    trials : int, default 6
    delta : float, default 0.05
    seed : int, default 0

    Returns
    -------
    Result
        With the tables "srm" (Theorem 16) and "best_in_class" (Theorem 15).
    """
    chosen, source = resolve(family), resolve_distribution(distribution)
    rng, sizes = _checks.generator(seed), chosen.sizes(max_size)
    rows, trials = _checks.counts("rows", rows, 2, 100_000), count("trials", trials, 2, 10_000)
    log_of_probability("delta", delta)
    reference = Reference(source, rng)
    paths = [source.sample(rng, rows[-1]) for _ in range(trials)]
    samples = {n: [path.take(slice(n)) for path in paths] for n in rows}
    selected = [_selected(chosen, sizes, samples[n], reference, delta) for n in rows]
    compared = [chosen, resolve("fixed")] if chosen.name == "spheres" else [chosen]
    settled = [_settled(each, samples[n], reference) for each in compared for n in rows]
    sheets = {
        "srm": Sheet(
            f"Theorem 16: true error of the selected {chosen.name} on {source.name}, whose Bayes "
            f"error is {reference.bayes_error:.3f}: means of {trials} samples ± standard errors",
            selected,
        ),
        "best_in_class": Sheet(
            "Theorem 15: the lowest true error at size 1, across samples", settled
        ),
    }
    notes = (
        "classical selects by the paper's penalty, and tight by the lowest bound, whose mean is "
        "under bound. proved counts the samples in which both choices are proved to have the "
        "fewest errors at their size.",
        "The lowest error tends to one constant if the class is symmetric. A centre fixed at the "
        "first positive row (the family fixed) stays where its sample put it.",
        f"True errors and infima are taken on {REFERENCE_POINTS:,} reference points.",
    )
    settings = {
        "family": chosen.name,
        "distribution": source.name,
        "bayes_error": reference.bayes_error,
        "max_size": sizes[-1],
        "trials": trials,
        "delta": float(delta),
        "seed": int(seed),
    }
    return Result("consistency", settings, sheets, notes, _draw)


def _selected(
    family: Hypotheses, sizes: range, samples: list[Examples], reference: Reference, delta: float
) -> Row:
    progress.info("selecting on %d rows", n := len(samples[0].y))
    work = _LEAST_WORK + _WORK_PER_PAIR * n * n
    ladders = [fits(family, sample, sizes, delta, work) for sample in samples]
    classical = [select(ladder, "classical") for ladder in ladders]
    tight = [select(ladder, "bound") for ladder in ladders]
    row: Row = {"n": n}
    for name, chosen in (("classical", classical), ("tight", tight)):
        row |= mean_and_error(name, [reference.error(fit.classifier) for fit in chosen])
        row[f"{name}_size"] = float(np.mean([fit.size for fit in chosen]))
    proved = sum(a.optimal and b.optimal for a, b in zip(classical, tight, strict=True))
    return row | mean_and_error("bound", [fit.bound for fit in tight]) | {"proved": proved}


def _settled(family: Hypotheses, samples: list[Examples], reference: Reference) -> Row:
    progress.info("the best of %s on %d rows", family.name, n := len(samples[0].y))
    best = (
        family.best(sample, range(1, 2), reference.judge, _REFERENCE_WORK) for sample in samples
    )
    errors = [reference.error(members[0].classifier) for members in best]
    return {
        "family": family.name,
        "n": n,
        "lowest": min(errors),
        "mean": float(np.mean(errors)),
        "highest": max(errors),
        "deviation": float(np.std(errors, ddof=1)),
    }


def _draw(result: Result) -> Figure:
    title = "Consistency of {family}, on the distribution {distribution}"
    figure, (selected, settled) = _style.panels(title.format(**result.settings), 2)
    _draw_selected(selected, result["srm"], result.settings["bayes_error"])
    _draw_settled(settled, result["best_in_class"])
    for axes in (selected, settled):
        _style.log_x(axes, column(result["srm"], "n").tolist())
        _style.legend(axes, loc="upper right")
    return figure


def _draw_selected(axes: Axes, rows: list[Row], bayes_error: float) -> None:
    for name, style, colour, text in (
        ("classical", "s-", RED, "selected by the paper's penalty"),
        ("tight", "o-", BLUE, "selected by the tight bound"),
        ("bound", "o:", SKY, "the tight bound itself"),
    ):
        means, errors = column(rows, name), column(rows, f"{name}_se")
        axes.errorbar(
            column(rows, "n"), means, errors, fmt=style, c=colour, label=text, ms=4, capsize=2
        )
    axes.axhline(bayes_error, color=GREY, linestyle="--", label="Bayes error")
    _style.percent_y(axes, top=1.3 * axes.get_ylim()[1])  # room for the legend
    _style.label(axes, "Theorem 16: structural risk minimisation", "rows", "true error")


def _draw_settled(axes: Axes, rows: list[Row]) -> None:
    texts = {"spheres": "a searched centre", "fixed": "a centre at the first positive row"}
    for name in dict.fromkeys(row["family"] for row in rows):
        n, lowest, mean, highest = (
            column(rows, key, family=name) for key in ("n", "lowest", "mean", "highest")
        )
        (line,) = axes.plot(n, mean, "o-", markersize=4, label=texts.get(name, "size 1"))
        axes.fill_between(n, lowest, highest, color=line.get_color(), alpha=0.18, linewidth=0)
    low, high = axes.get_ylim()
    _style.percent_y(axes, low, high + 0.2 * (high - low))
    _style.label(axes, "Theorem 15: the best in the class", "rows", "true error: mean and range")
