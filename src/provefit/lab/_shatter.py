"""Counted dichotomies beside their bounds, and checks that can refute the assumptions of 5.1."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from provefit import bounds
from provefit._base.plots import BLUE, GREEN, GREY, ORANGE, RED
from provefit.bounds._checks import count
from provefit.lab import _checks, _style
from provefit.lab._classes import DataDependentClass, Spheres, resolve, unions
from provefit.lab._dichotomies import distinct, sampled, vc_dimension
from provefit.lab._hypotheses import Examples, Hypotheses, TooMany
from provefit.lab._result import Result, Row, Sheet, column, progress

_POINT_SETS = 3
_STEPS = 300_000
_MAX_VC_POINTS = 12
_MAX_LOG = 700.0  # a float holds its exponential
_EXAMPLE_ROWS, _EXAMPLE_CENTRES, _DELTA = 1000, 400, 0.05


def shatter(
    family: str | DataDependentClass = "spheres",
    size: int = 1,
    *,
    rows: Iterable[int] = (2, 3, 4, 6, 12, 24, 48),
    dimension: int = 3,
    seed: int = 0,
) -> Result:
    """Count the dichotomies of 2n Gaussian points by the classes of their samples of n rows.

    Parameters
    ----------
    family : {"spheres", "pairs", "fixed"} or DataDependentClass
    size : int, default 1
    rows : iterable of int
        The values of n.
    dimension : int, default 3
    seed : int, default 0

    Returns
    -------
    Result
        With the tables "counts" and "structure". For spheres, "fixed_centers" and
        "counterexample" show why the paper's counts for fixed centres need correcting.
    """
    chosen, rng = resolve(family), _checks.generator(seed)
    size, rows = chosen.checked_size(size), _checks.counts("rows", rows, 1, 1_000)
    dimension = count("dimension", dimension, 1, 1_000)
    counts = [_counts(chosen, n, size, dimension, rng) for n in rows]
    sheets = {
        "counts": Sheet(f"Dichotomies by {chosen.name} of size {size} (Definition 1)", counts),
        "structure": Sheet(
            "Section 5.1, on small samples", structure(chosen, size, dimension, rng)
        ),
    }
    notes = [
        f"Each count is the largest over {_POINT_SETS} random sets of points, so the shatter "
        "coefficient lies between it and the bound. Where it is not exact, it is a lower estimate "
        f"from {_STEPS:,} classifiers.",
        "vc is the largest subset shattered by the class of all the points, for up to "
        f"{_MAX_VC_POINTS} of them. Sauer's bound on it covers the count if the class is symmetric "
        "and increasing.",
    ]
    if isinstance(chosen, Spheres) and size:
        sheets |= _fixed_centre_sheets(
            size, [n for n in rows if n >= size] or [size], dimension, rng
        )
        notes.append(
            "Centres at fixed positions of the sample give as many dichotomies as searched ones, "
            "since Definition 1 ranges over all samples. Only centres chosen in advance give fewer."
        )
    settings = {"family": chosen.name, "size": size, "dimension": dimension, "seed": int(seed)}
    return Result("shatter", settings, sheets, tuple(notes), _draw)


def _counts(family: Hypotheses, n: int, size: int, dimension: int, rng: np.random.Generator) -> Row:
    progress.info("counting on %d points", m := 2 * n)
    # One set is all positive, which suits spheres, and one is balanced, which suits others.
    positives = np.linspace(m, n, _POINT_SETS).round().astype(int)
    wholes = [random_sample(rng, m, dimension, k) for k in positives]
    found, exact = max(_count(family, whole, n, size, rng) for whole in wholes)
    vc = max(_vc(family, whole, size) for whole in wholes) if m <= _MAX_VC_POINTS else None
    return {
        "n": n,
        "points": m,
        "dichotomies": found,
        "exact": exact,
        "bound": _whole(family.log_shatter(m, size)),
        "vc": vc,
        "sauer": None if vc is None else _whole(bounds.log_growth_sauer(m, vc)),
    }


def _count(
    family: Hypotheses, whole: Examples, n: int, size: int, rng: np.random.Generator
) -> tuple[int, bool]:
    try:
        return len(distinct(family.dichotomies(whole, n, size), len(whole.X), _STEPS)), True
    except TooMany:
        return len(sampled(family, whole, n, size, _STEPS, rng)), False


def _vc(family: Hypotheses, whole: Examples, size: int) -> int:
    return vc_dimension(set(family.labellings(whole, size, whole.X)), len(whole.X))


def _whole(log_count: float) -> int | float | None:
    """A count from its logarithm: whole while a float tells whole numbers apart."""
    if log_count > _MAX_LOG:
        return None
    value = math.exp(log_count)
    return math.floor(value + 0.01) if value < 1e11 else value


def _fixed_centre_sheets(
    size: int, rows: list[int], dimension: int, rng: np.random.Generator
) -> dict[str, Sheet]:
    table = []
    for n in rows:
        whole = random_sample(rng, m := 2 * n, dimension, positives=m)
        # The product of the radii's choices may be too large to walk; then no count is shown.
        in_advance = unions(rng.normal(size=(size, dimension)), size, whole.X)
        corrected = bounds.log_shatter_spheres(m, size, centers="fixed")
        table.append(
            {
                "points": m,
                "published": _whole(size * math.log(m)),
                "at_positions": _count(resolve("fixed"), whole, n, size, rng)[0],
                "in_advance": len(set(in_advance)) if corrected < math.log(_STEPS) else None,
                "corrected": _whole(corrected),
            }
        )
    return {
        "fixed_centers": Sheet("Fixed centres with fitted radii: counts and bounds", table),
        "counterexample": Sheet(
            f"Coin-flip labels, and radius 0 around the first {_EXAMPLE_CENTRES} positives: the "
            "published count is 1",
            [_counterexample(rng)],
        ),
    }


def _counterexample(rng: np.random.Generator) -> Row:
    X, y = rng.random(_EXAMPLE_ROWS), rng.random(_EXAMPLE_ROWS) < 0.5
    training_error = float(np.mean(np.isin(X, X[y][:_EXAMPLE_CENTRES]) != y))
    return {
        "n": _EXAMPLE_ROWS,
        "training_error": training_error,
        "promised_bound": training_error + bounds.uniform_deviation(_EXAMPLE_ROWS, 0.0, _DELTA),
        "true_error": 0.5,  # as for every classifier, when labels are coin flips
    }


def _draw(result: Result) -> Figure:
    fixed = result.tables.get("fixed_centers")
    title = "Dichotomies by {family} of size {size}, in {dimension} dimensions"
    figure, axes = _style.panels(title.format(**result.settings), 2 if fixed else 1)
    _draw_counts(axes[0], result["counts"])
    if fixed:
        _draw_fixed(axes[1], fixed)
    for panel in axes:
        panel.set_yscale("log")
        _style.log_x(panel, column(result["counts"], "points").tolist())
        _style.legend(panel)
    return figure


def _draw_counts(axes: Axes, rows: list[Row]) -> None:
    points = column(rows, "points")
    axes.plot(points, column(rows, "bound"), color=GREY, label="shatter bound")
    axes.plot(points, column(rows, "sauer"), "s:", color=ORANGE, label="Sauer's bound")
    for exact, marker, name in ((True, "o", "exact count"), (False, "^", "lower estimate")):
        if len(counted := column(rows, "dichotomies", exact=exact)):
            axes.plot(column(rows, "points", exact=exact), counted, marker, c=BLUE, label=name)
    _style.label(axes, "Definition 1", "points (sample and ghost sample)", "dichotomies")


def _draw_fixed(axes: Axes, rows: list[Row]) -> None:
    for name, style, colour, text in (
        ("at_positions", "o", RED, "counted: centres at fixed positions"),
        ("published", "--", RED, "published bound for them"),
        ("in_advance", "o", GREEN, "counted: centres chosen in advance"),
        ("corrected", "-", GREEN, "corrected bound for them"),
    ):
        axes.plot(column(rows, "points"), column(rows, name), style, color=colour, label=text)
    _style.label(axes, "The correction for fixed centres", "points (sample and ghost sample)")


_SAMPLE_ROWS = 4
_PROBES = 10
_TRIALS = 12
_LEMMA_POINTS = 6


def random_sample(rng: np.random.Generator, rows: int, dimension: int, positives: int) -> Examples:
    return Examples(rng.normal(size=(rows, dimension)), rng.permutation(rows) < positives)


def structure(family: Hypotheses, size: int, dimension: int, rng: np.random.Generator) -> list[Row]:
    """Classes are compared by what they do on the sample and on a few other points."""
    reordered = shrunk = 0
    for _ in range(_TRIALS):
        rows = max(_SAMPLE_ROWS, min(size, _SAMPLE_ROWS) + 2)
        sample = random_sample(rng, rows, dimension, positives=rows - 1)
        probes = np.vstack([sample.X, rng.normal(size=(_PROBES - rows, dimension))])
        shuffled = sample.take(rng.permutation(rows).tolist())
        fewer = sample.take(np.delete(np.arange(rows), rng.integers(rows)).tolist())
        given, after_shuffle, from_fewer = (
            set(family.labellings(each, size, probes)) for each in (sample, shuffled, fewer)
        )
        reordered += given != after_shuffle
        shrunk += not from_fewer <= given

    whole = random_sample(rng, _LEMMA_POINTS, dimension, positives=_LEMMA_POINTS - 1)
    counts = [len(set(family.by_definition(whole, n, size))) for n in range(1, _LEMMA_POINTS + 1)]
    return [
        _finding(
            "symmetric", not reordered, f"{reordered} of {_TRIALS} shuffles changed the class"
        ),
        _finding("increasing", not shrunk, f"{shrunk} of {_TRIALS} added rows removed a member"),
        _finding(
            "Lemma 14",
            all(fewer <= more for fewer, more in pairwise(counts)),
            f"dichotomies of {_LEMMA_POINTS} points as n grows: {', '.join(map(str, counts))}",
        ),
    ]


def _finding(name: str, holds: bool, evidence: str) -> Row:
    return {"property": name, "holds": holds, "evidence": evidence}
