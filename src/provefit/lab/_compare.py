"""Every bound, against the rows and the dimension, and the examples of the lecture worked out."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.optimize import linprog, minimize_scalar

from provefit import bounds
from provefit._base.arrays import Bools, Floats
from provefit._base.budget import WORK_PER_SECOND, Budget
from provefit._base.errors import InputError
from provefit._base.limits import MAX_COLUMNS
from provefit._base.plots import GREY, RED
from provefit._rules.steps import Polynomial
from provefit._search.trees import search_trees
from provefit.bounds._checks import count, log_of_probability, non_negative
from provefit.lab import _checks, _style
from provefit.lab._classes import best_hyperplane
from provefit.lab._distributions import Distribution
from provefit.lab._hypotheses import MAX_SIZE
from provefit.lab._plan import Planned
from provefit.lab._result import Result, Row, Sheet, column, progress

_ROWS = (100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000)
_DIMENSIONS = (1, 3, 10, 30, 100, 300, 1_000)
_GHOST_RATIOS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)
_HELD_OUT = 0.3
_EXAMPLE_ROWS = 500
_NAMES = {
    "vc": "VC, in expectation: any hyperplane",
    "theorem3": "Theorem 3: pair hyperplane",
    "hypergeometric": "hypergeometric: any hyperplane",
    "compression": "compression: pair hyperplane",
    "dyadic": "code length: dyadic tree",
    "holdout": "30% hold-out: any model",
}


def compare(
    rows: int = 10_000,
    dimension: int = 10,
    error: float = 0.05,
    *,
    leaves: int = 8,
    delta: float = 0.05,
    seed: int = 0,
) -> Result:
    """Compare the bounds at one observed error, and work through the lecture's examples.

    Parameters
    ----------
    rows : int, default 10,000
        Held fixed while the dimension or the ghost sample varies.
    dimension : int, default 10
        Held fixed while the rows vary.
    error : float, default 0.05
        The share of errors on the rows that each bound scores.
    leaves : int, default 8
        Of the dyadic tree.
    delta : float, default 0.05
    seed : int, default 0
        For the lecture's examples.

    Returns
    -------
    Result
        With the tables "rows", "dimension", "ghost", "feature_map", "theorem1" and "trees".
    """
    rows, dimension = count("rows", rows, 10, 10**9), count("dimension", dimension, 1, MAX_COLUMNS)
    leaves, rng = count("leaves", leaves, 1, MAX_SIZE), _checks.generator(seed)
    log_of_probability("delta", delta)
    if not non_negative("error", error) < 0.5:
        raise InputError(f"error must be below 0.5, not {error!r}")
    by_rows = [{"n": n} | _bounds(n, dimension, error, leaves, delta) for n in _ROWS]
    by_dimension = [{"d": d} | _bounds(rows, d, error, leaves, delta) for d in _DIMENSIONS]
    progress.info("working through the lecture's examples")
    sheets = {
        "rows": Sheet(
            f"Bounds at an observed error of {error:g}, in {dimension} dimensions", by_rows
        ),
        "dimension": Sheet(f"The same on {rows:,} rows, by dimension", by_dimension),
        "ghost": Sheet(f"Theorem 3's deviation on {rows:,} rows, by m", _ghosts(rows, delta)),
        "feature_map": Sheet(
            f"The lecture's degree-two map, on {_EXAMPLE_ROWS} rows of a noisy disc",
            _feature_map(_EXAMPLE_ROWS, error, delta, rng),
        ),
        "theorem1": Sheet("The lecture's Theorem 1, on random points", _theorem1(rng)),
        "trees": Sheet("The most points on a line that a tree shatters", _small_trees()),
    }
    free = [name for name in _NAMES if len({row[name] for row in by_dimension}) == 1]
    notes = (
        "vc and hypergeometric are for any hyperplane, theorem3 and compression for pair "
        "hyperplanes, and holdout (of 30%) for any model. The classes differ in the error that "
        "they can reach.",
        f"Free of the dimension: {', '.join(free)}. The dyadic tree has {leaves} "
        "leaves, and takes its axes in turn.",
        "vc and vc_excess (formulas 2 and 3) bound an expectation, not the error with confidence. "
        "They and theorem3 are not clipped at 1.",
        "The best m depends on no row, so it may be chosen freely.",
    )
    settings = {
        "rows": rows,
        "dimension": dimension,
        "error": float(error),
        "leaves": leaves,
        "delta": float(delta),
        "seed": int(seed),
    }
    return Result("compare", settings, sheets, notes, _draw)


def _bounds(n: int, d: int, error: float, leaves: int, delta: float) -> Row:
    def searched(family: str, size: int) -> float:
        return Planned(family, size, d).bound(round(error * n), n, delta)

    held = round(_HELD_OUT * n)
    return {
        "vc": error + bounds.linear_excess_risk(n, d),
        "theorem3": error + _deviation(n, 2 * n, delta),
        "hypergeometric": searched("linear", 1),
        "compression": searched("pairs", 1),
        "dyadic": searched("dyadic", leaves),
        "holdout": bounds.binomial_upper(round(error * held), held, math.log(delta)),
    }


def _deviation(n: int, m: int, delta: float) -> float:
    return bounds.uniform_deviation(n, bounds.log_shatter_pairs(m), delta, m)


def _ghosts(n: int, delta: float) -> list[Row]:
    def total(ratio: float) -> int:
        return n + round(ratio * n)

    limits = (_GHOST_RATIOS[0], _GHOST_RATIOS[-1])
    best = total(minimize_scalar(lambda r: _deviation(n, total(r), delta), bounds=limits).x)
    deviations = {m: _deviation(n, m, delta) for m in sorted({best, *map(total, _GHOST_RATIOS)})}
    return [
        {
            "m": m,
            "deviation": deviation,
            "against_2n": deviation / deviations[2 * n],
            "best": deviation == min(deviations.values()),
        }
        for m, deviation in deviations.items()
    ]


def _draw(result: Result) -> Figure:
    rows, dimension, error = (result.settings[key] for key in ("rows", "dimension", "error"))
    title = f"Bounds on the true error, at an observed error of {_style.percent(error)}"
    figure, (by_rows, by_dimension, ghost) = _style.panels(title, 3)
    for axes, table, key in (
        (by_rows, result["rows"], "n"),
        (by_dimension, result["dimension"], "d"),
    ):
        for name, text in _NAMES.items():
            style = "--" if name in ("vc", "theorem3") else "-"
            axes.plot(column(table, key), column(table, name), style, marker=".", label=text)
        axes.axhline(error, color=GREY, linestyle=":", label="observed error")
        _style.log_x(axes)
        _percent_log_y(axes, 0.85 * (error or column(table, "holdout").min()))
    _style.label(by_rows, f"In {dimension:,} dimensions", "rows", "bound")
    _style.label(by_dimension, f"On {rows:,} rows", "dimension")
    _draw_ghost(ghost, result["ghost"], rows)
    _style.legend_below(figure, by_rows, 4)
    return figure


def _percent_log_y(axes: Axes, bottom: float) -> None:
    axes.set_yscale("log")
    ticks = np.outer(10.0 ** np.arange(-9, 1), (1, 2, 5)).ravel()
    axes.set_yticks(ticks, [_style.percent(tick) for tick in ticks])
    axes.set_yticks([], minor=True)
    axes.set_ylim(bottom, 1)


def _draw_ghost(axes: Axes, table: list[Row], n: int) -> None:
    axes.plot(column(table, "m") / n, column(table, "deviation"), "--.", color=RED)
    best = next(row for row in table if row["best"])
    usual = next(row for row in table if row["m"] == 2 * n)
    gain = f"best: m = {best['m'] / n:.0f}n, {1 - best['against_2n']:.0%} less"
    for row, text, shift in ((usual, "the paper: m = 2n", (8, 4)), (best, gain, (-30, -18))):
        place = row["m"] / n, row["deviation"]
        axes.plot(*place, "o", color=GREY)
        axes.annotate(text, place, xytext=shift, textcoords="offset points", fontsize=9)
    _style.log_x(axes)
    _style.percent_y(axes, top=1.1 * table[0]["deviation"])
    _style.label(axes, f"Theorem 3 on {n:,} rows, by ghost sample", "m / n", "deviation")


_degree_two = Polynomial.complete(2, 2).apply


def _with_ones(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])


# The dimension of the points, and the values on them of a basis of the space.
_SPACES: dict[str, tuple[int, Callable[[Floats], Floats]]] = {
    "linear in the plane": (2, np.asarray),
    "affine in the plane": (2, _with_ones),
    "affine in space": (3, _with_ones),
    "degree two in the plane": (2, lambda X: _with_ones(_degree_two(X))),
}
_POINT_SETS = 3
_MOST_SPLITS = 3


def _feature_map(rows: int, noise: float, delta: float, rng: np.random.Generator) -> list[Row]:
    """A disc in the plane, which no line separates and the degree-two map does."""
    sample = Distribution.named("ball", noise=noise).sample(rng, rows)
    table = []
    for degree, features in ((1, np.asarray), (2, _degree_two)):
        errors = best_hyperplane(features, sample, WORK_PER_SECOND).errors
        model = Planned("linear", degree, columns=2)
        table.append(
            {
                "degree": degree,
                "features": model.features,
                "training_error": errors / rows,
                "vc_excess": bounds.linear_excess_risk(rows, model.features),
                "hypergeometric": model.bound(errors, rows, delta),
            }
        )
    return table


def _theorem1(rng: np.random.Generator) -> list[Row]:
    """Sets {g >= 0} shatter as many points as the space of g has dimensions, and no more."""
    table = []
    for name, (columns, basis) in _SPACES.items():
        dimension = basis(np.zeros((1, columns))).shape[1]
        row: Row = {"space": name, "dimension": dimension}
        for key, points in (
            ("shatters_dimension", dimension),
            ("shatters_one_more", dimension + 1),
        ):
            sets = (basis(rng.normal(size=(points, columns))) for _ in range(_POINT_SETS))
            row[key] = any(_shattered(points, partial(_signs, values)) for values in sets)
        table.append(row)
    return table


def _small_trees() -> list[Row]:
    """On a line only the order of the points matters, so one set of each size settles it."""
    table = []
    for splits in range(_MOST_SPLITS + 1):
        points = 0
        while _shattered(points + 1, partial(_tree_fits, splits)):
            points += 1
        formula = bounds.tree_vc_dimension(1, splits)
        table.append(
            {
                "splits": splits,
                "shattered": points,
                "formula_7": formula,
                "holds": points <= formula,
            }
        )
    return table


def _shattered(points: int, reachable: Callable[[Bools], bool]) -> bool:
    return all(reachable(np.array(labels)) for labels in product((False, True), repeat=points))


def _signs(values: Floats, inside: Bools) -> bool:
    """Whether some g is at least 0 inside, and at most -1 outside, which scaling allows."""
    limits = np.where(inside, 0.0, -1.0)
    rows = np.where(inside[:, None], -values, values)
    return bool(linprog(np.zeros(rows.shape[1]), rows, limits, bounds=(None, None)).success)


def _tree_fits(splits: int, labels: Bools) -> bool:
    line = np.arange(len(labels), dtype=float)[:, None]
    task = (line, labels.astype(np.int64), np.ones(2, np.int64), splits + 1, None)
    return search_trees(*task, Budget(), every_size=False)[-1].errors == 0
