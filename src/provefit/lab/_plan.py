"""How many rows a certificate needs, and what so many rows give, by the ledger of a real fit."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import binom

from provefit import bounds
from provefit._base.errors import InputError
from provefit._base.limits import MAX_CLASSES, MAX_COLUMNS, MAX_POLYNOMIAL_TERMS
from provefit._base.plots import GREY
from provefit._certify.classes import (
    DyadicClass,
    LinearClass,
    PairClass,
    Shape,
    SphereClass,
    TreeClass,
)
from provefit._certify.price import Price
from provefit._rules.branches import DyadicTree, Fork, Leaf, Node, Tree
from provefit._rules.geometry.kernels import LinearKernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._rules.linear import Linear
from provefit._rules.regions import Plane, Planes, Sphere, Spheres
from provefit._rules.steps import Polynomial
from provefit.bounds._checks import choice, count, log_of_probability, non_negative
from provefit.lab import _style
from provefit.lab._hypotheses import MAX_SIZE
from provefit.lab._result import Result, Row, Sheet
from provefit.lab._style import percent

FAMILIES = ("spheres", "pairs", "linear", "tree", "dyadic")


@dataclass(frozen=True)
class Planned:
    """`size` counts spheres or leaves, or is the degree of a linear model. Pairs have none."""

    family: str
    size: int
    columns: int
    classes: int = 2

    @property
    def anchors(self) -> int:
        """The most rows that the model is made of."""
        by_family = {
            "spheres": 2 * self.size,
            "pairs": 3 * (self.classes - 1),
            "tree": self.size - 1,
        }
        return by_family.get(self.family, 0)

    @property
    def features(self) -> int:
        degree = self.size if self.family == "linear" else 1
        return Polynomial.count(self.columns, degree)

    def bound(self, errors: int, rows: int, delta: float) -> float:
        """After a search on all `rows`, with `errors` on those that are not anchors."""
        if rows <= self.anchors:
            return 1.0
        price = self._price(Shape(rows, self.features, self.classes))
        return price.bound(errors, rows - self.anchors, delta)

    def _price(self, shape: Shape) -> Price:
        # A price depends on a rule's size alone, so any rule of that size will do.
        match self.family:
            case "spheres":
                spheres = Spheres(Euclidean(), (Sphere((), 0.0, 1),) * self.size, 0)
                return SphereClass(self.size).price(spheres, shape)
            case "pairs":
                planes = (Plane((), (), 0.0, 1, (0, 1, 2)),) * (self.classes - 1)
                return PairClass().price(Planes(LinearKernel(), planes, 0), shape)
            case "linear":
                return LinearClass((self.size,)).price(Linear((), ()), shape)
            case "tree":
                return TreeClass(self.size).price(Tree(_comb(self.size)), shape)
        return DyadicClass(self.size).price(DyadicTree(_comb(self.size), (), ()), shape)


def _comb(leaves: int) -> tuple[Node, ...]:
    teeth = (node for i in range(1, leaves) for node in (Fork(0, 0.0, 2 * i), Leaf(0)))
    return (*teeth, Leaf(1))


_MAX_ROWS = 10**9
_CHANCES = {"even_chance": 0.5, "nine_in_ten": 0.9}
_SCORED_PERCENT = {"test a finished model": 100, "design on 50%": 50, "hold out 30%": 30}
_USUAL_SIZE = {"spheres": 3, "pairs": 1, "linear": 1, "tree": 8, "dyadic": 8}


@dataclass(frozen=True)
class _Route:
    """`scored` gives the scored rows among n, and `upper` the bound from errors and n."""

    error: float
    scored: Callable[[int], int]
    upper: Callable[[int, int], float]

    def errors(self, n: int, chance: float) -> int:
        """With at least that chance, there are no more errors than this."""
        return max(int(binom.ppf(chance, self.scored(n), self.error)), 0)

    def bound(self, n: int, chance: float) -> float:
        return self.upper(self.errors(n, chance), n)

    def rows_needed(self, target: float, chance: float) -> int | None:
        def enough(n: int) -> bool:
            # The bound jumps up with each further error, and more rows must not undo the plan.
            jump = _first(partial(self._exceeds, self.errors(n, chance), chance), n) or n
            return max(self.bound(n, chance), self.bound(jump, chance)) <= target

        return _first(enough, 1)

    def _exceeds(self, errors: int, chance: float, n: int) -> bool:
        return self.errors(n, chance) > errors


def plan(
    error: float,
    *,
    target: float | None = None,
    rows: int | None = None,
    family: str = "spheres",
    size: int | None = None,
    columns: int = 10,
    classes: int = 2,
    delta: float = 0.05,
) -> Result:
    """The rows needed to certify `target`, or the bound to expect from `rows`, by each route.

    Parameters
    ----------
    error : float
        The error that the model is expected to have.
    target : float, optional
        The bound wanted.
    rows : int, optional
        The labelled rows at hand. Give this or `target`.
    family : {"spheres", "pairs", "linear", "tree", "dyadic"}, default "spheres"
        The class to search on all rows. The other routes cost the same for any model.
    size : int, optional
        Spheres (default 3), leaves (8), or the degree of a linear model (1).
    columns : int, default 10
    classes : int, default 2
    delta : float, default 0.05

    Returns
    -------
    Result
        With the table "routes". Its `even_chance` and `nine_in_ten` are the rows needed, or the
        bound reached, with those chances. Over a billion rows show as None.
    """
    model = _model(family, size, columns, classes)
    log_of_probability("delta", delta)
    if not non_negative("error", error) < 1:
        raise InputError(f"the expected error must be below 1, not {error!r}; write 5% as 0.05")
    routes, given = _routes(model, error, delta), f"if the true error is {percent(error)}"
    answer: Callable[[_Route, float], float | None]
    if target is not None and rows is None:
        log_of_probability("target", target)
        if target <= error:
            raise InputError(f"the target {target!r} must be above the expected error {error!r}")
        title = f"Labelled rows needed to certify an error of at most {percent(target)}"
        answer = lambda route, chance: route.rows_needed(target, chance)  # noqa: E731
    elif rows is not None and target is None:
        rows = count("rows", rows, 1, _MAX_ROWS)
        title = f"The bound to expect from {rows:,} labelled rows"
        answer = lambda route, chance: route.bound(rows, chance)  # noqa: E731
    else:
        raise InputError("give either a target, to get the rows needed, or rows, to get the bound")
    table = [
        {"route": name} | {key: answer(route, chance) for key, chance in _CHANCES.items()}
        for name, route in routes.items()
    ]
    settings: Row = {"error": float(error), "target": target and float(target), "rows": rows}
    settings |= vars(model) | {"delta": float(delta)}
    sheet = Sheet(f"{title}, with {percent(1 - delta)} confidence, {given}", table)
    return Result("plan", settings, {"routes": sheet}, _notes(model), partial(_draw, routes=routes))


def _model(family: str, size: int | None, columns: int, classes: int) -> Planned:
    choice("family", family, FAMILIES)
    largest = 1 if family == "pairs" else MAX_SIZE
    model = Planned(
        family,
        _USUAL_SIZE[family] if size is None else count("size", size, 1, largest),
        count("columns", columns, 1, MAX_COLUMNS),
        count("classes", classes, 2, MAX_CLASSES),
    )
    if model.features > max(MAX_POLYNOMIAL_TERMS, columns):
        raise InputError(
            f"degree {size} has over {MAX_POLYNOMIAL_TERMS:,} terms, which no fit takes"
        )
    return model


def _routes(model: Planned, error: float, delta: float) -> dict[str, _Route]:
    def tested(share: int) -> _Route:
        return _Route(
            error,
            lambda n: n * share // 100,
            lambda errors, n: bounds.binomial_upper(errors, n * share // 100, math.log(delta)),
        )

    searched = _Route(error, lambda n: max(n - model.anchors, 0), partial(model.bound, delta=delta))
    routes = {name: tested(share) for name, share in _SCORED_PERCENT.items()}
    return routes | {"search all rows": searched}


def _first(holds: Callable[[int], bool], start: int) -> int | None:
    """Where a condition that stays true starts to hold."""
    low, step = start, 1
    while not holds(high := min(low + step - 1, _MAX_ROWS)):
        if high == _MAX_ROWS:
            return None
        low, step = high + 1, 2 * step
    return low + bisect_left(range(low, high), True, key=holds)


def _notes(model: Planned) -> tuple[str, ...]:
    searched = {
        "spheres": f"unions of spheres (at most {model.size})",
        "pairs": "pair hyperplanes",
        "linear": f"linear rules on {model.features:,} features",
        "tree": f"trees of at most {model.size} leaves on {model.columns:,} columns",
        "dyadic": f"dyadic trees of {model.size} leaves in a given box, with axes in turn",
    }[model.family]
    return (
        "The errors that a sample shows vary. even_chance is enough half of the time, and "
        "nine_in_ten nine times in ten.",
        "The first three routes score one model, of any size, on rows that it was not learned "
        "from. The first needs other rows to learn from, and fewer rows to learn from may mean a "
        "higher error.",
        f"The last route searches {searched} on all rows, and pays for that choice.",
    )


def _draw(result: Result, routes: dict[str, _Route]) -> Figure:
    error, target, rows = (result.settings[key] for key in ("error", "target", "rows"))
    marks = [row["even_chance"] for row in result["routes"]]
    needed = [rows] if rows else [n or _MAX_ROWS for n in marks]
    span = np.geomspace(max(min(needed) / 8, 1), min(8 * max(needed), _MAX_ROWS), 120)
    grid = np.unique(span.astype(int)).tolist()
    figure, (axes,) = _style.panels(f"The bound to expect, at a true error of {percent(error)}", 1)
    for (name, route), mark in zip(routes.items(), marks, strict=True):
        (line,) = axes.plot(grid, [route.bound(n, 0.5) for n in grid], label=name)
        if mark is not None:
            axes.plot(rows or mark, target or mark, "o", color=line.get_color())
    axes.axhline(error, color=GREY, linestyle=":", label="true error")
    if target:
        axes.axhline(target, color=GREY, linestyle="--", linewidth=1, label="target")
    _style.log_x(axes)
    _style.percent_y(axes, top=min(2.2 * (target or max(marks)), 1))
    _style.label(axes, "", "labelled rows", "median bound on the true error")
    _style.legend_below(figure, axes, 3)
    return figure
