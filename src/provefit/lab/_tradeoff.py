"""Section 6's comparison of the sphere variants, on a real table."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer

from provefit import bounds
from provefit._base.arrays import Floats
from provefit._base.budget import WORK_PER_SECOND, Budget
from provefit._base.errors import InputError
from provefit._base.jit import clock
from provefit._base.plots import BLUE, RED
from provefit._estimators.classifiers import SphereClassifier
from provefit._fit.design_stage import design_units
from provefit._fit.families.family import Need
from provefit._rules.features import Features
from provefit._rules.geometry.kernels import PolynomialKernel
from provefit._rules.geometry.metrics import Euclidean, KernelDistance, Metric
from provefit._rules.inputs import learn_inputs
from provefit._rules.steps import Standardize
from provefit._search.spheres import search_union
from provefit._store.rows import training_sample
from provefit._tables import Label
from provefit._tables.labels import class_code
from provefit.bounds._checks import count, log_of_probability
from provefit.lab import _style
from provefit.lab._hypotheses import MAX_SIZE, Examples
from provefit.lab._result import Result, Row, Sheet, column, progress

Centres = Literal["search", "fixed"]
Radii = Literal["own", "shared", "given"]

_CENTRES: tuple[Centres, ...] = ("search", "fixed")
_RADII: tuple[Radii, ...] = ("own", "shared", "given")
_DEGREE = 2
_DESIGN_WORK = 0.5 * WORK_PER_SECOND
_LEAST_ROWS = 10


class _Union(NamedTuple):
    errors: int
    centres: Floats
    radii: Floats


@dataclass(frozen=True)
class _Bench:
    """Both samples have the features learned on `design`, and True for the inside class."""

    design: Examples
    rest: Examples
    size: int
    common: dict[str, Any]

    def variants(self, kernel: bool) -> list[Row]:
        gamma = 1 / self.rest.X.shape[1]
        metric = KernelDistance(PolynomialKernel(_DEGREE, gamma, 1.0)) if kernel else Euclidean()
        geometry = {"kernel": "polynomial", "degree": _DEGREE, "gamma": gamma} if kernel else {}
        own = _learn(metric, self.design, "own", self.size)
        shared = _learn(metric, self.design, "shared", self.size)
        settings: dict[tuple[Centres, Radii], dict[str, Any]] = {
            ("search", "given"): {"radii": shared.radii[0]},
            ("fixed", "own"): {"centers": own.centres},
            ("fixed", "shared"): {"centers": shared.centres},
            ("fixed", "given"): {"centers": own.centres, "radii": own.radii},
        }
        return [
            {"kernel": kernel} | self._fit(*variant, settings.get(variant, {}) | geometry)
            for variant in product(_CENTRES, _RADII)
        ]

    def _fit(self, centres: Centres, radii: Radii, settings: dict[str, Any]) -> Row:
        kernel = settings.get("kernel", "none")
        progress.info("fitting with centres: %s, radii: %s, kernel: %s", centres, radii, kernel)
        model = SphereClassifier(self.size, **{"radii": radii, **settings, **self.common})
        started = clock()
        model.fit(*self.rest)
        seconds, n = clock() - started, len(self.rest.y)
        # A search may use fewer spheres. The counts for fixed centres allow for that already.
        sizes = range(self.size + 1) if centres == "search" else [len(settings["centers"])]
        counts = [bounds.log_shatter_spheres(2 * n, q, radii=radii, centers=centres) for q in sizes]
        log_shatter, error = float(np.logaddexp.reduce(counts)), model.search_.errors / n
        return {
            "centers": centres,
            "radii": radii,
            "log_shatter": log_shatter,
            "training_error": error,
            "gap": model.search_.gap,
            "theorem3": min(error + bounds.uniform_deviation(n, log_shatter, model.delta), 1.0),
            "bound": model.certificate_.bound,
            "seconds": seconds,
        }


def tradeoff(
    X: Any = None,
    y: Any = None,
    *,
    groups: Any = None,
    size: int = 3,
    inside: Label | None = None,
    delta: float = 0.05,
    effort: float = 0.25,
    seed: int = 0,
) -> Result:
    """Fit spheres with searched or fixed centres, three kinds of radii, and a kernel or none.

    Design rows give the scaling and whatever is fixed. Every variant is fitted to the other rows.

    Parameters
    ----------
    X, y, groups
        As for `SphereClassifier.fit`. By default, scikit-learn's breast cancer data.
    size : int, default 3
        The most spheres.
    inside : label, optional
        The class to cover, against all others. With two classes the design rows can choose it.
    delta : float, default 0.05
    effort : float, default 0.25
        Of each fit, as for `SphereClassifier`.
    seed : int, default 0

    Returns
    -------
    Result
        With the table "variants".
    """
    size, seed = count("size", size, 1, MAX_SIZE), count("seed", seed)
    log_of_probability("delta", delta)
    if X is None and y is None:
        bundled = load_breast_cancer()
        X, y = bundled.data, bundled.target_names[bundled.target]
    design, rest, inside = _split(X, y, groups, inside, size, seed)
    common = {"inside": True, "scale": None, "design_size": 0, "delta": delta, "effort": effort}
    bench = _Bench(design, rest, size, common)
    rows = bench.variants(kernel=False) + bench.variants(kernel=True)
    title = f"Up to {size} spheres around the class {inside}, fitted to {len(rest.y):,} rows"
    notes = (
        f"{len(design.y):,} design rows gave the scaling, the fixed centres and the given radii. "
        "With both fixed, the bound is close to that of a hold-out set.",
        f"The kernel is polynomial, of degree {_DEGREE}. RBF spheres are Euclidean spheres.",
        "gap is the most errors that a longer search could save; 0 is a proof of optimality.",
        "Each bound holds by itself. To quote the lowest, run with delta divided by "
        f"{len(rows)}. Times vary from run to run.",
    )
    settings = {
        "size": size,
        "inside": inside,
        "rows": len(rest.y),
        "design_rows": len(design.y),
        "delta": float(delta),
        "effort": float(effort),
        "seed": seed,
    }
    return Result("tradeoff", settings, {"variants": Sheet(title, rows)}, notes, _draw)


def _split(
    X: Any, y: Any, groups: Any, inside: Label | None, size: int, seed: int
) -> tuple[Examples, Examples, Label]:
    """The design rows, the others, and the inside class."""
    parsed = training_sample(X, y, groups)
    table, labels, classes = parsed.table, parsed.labels, parsed.classes
    if inside is None and len(classes) > 2:
        raise InputError(f"there are {len(classes)} classes; name the one to cover with inside")
    draw = parsed.draw(seed)
    if draw.n_units < _LEAST_ROWS:
        raise InputError(f"the comparison needs at least {_LEAST_ROWS} rows, or groups of rows")
    units = design_units(Need.MANY, draw.n_units)
    design_rows, other_rows = draw.design_rows(units), draw.other_rows(units)
    inputs = Features(learn_inputs(design_table := table.take(design_rows)))
    features = inputs.then(Standardize.learn(inputs(design_table)))
    codes = (1, 0) if inside is None else (class_code("inside", inside, classes),)
    designs = {
        code: Examples(features(design_table), labels[design_rows] == code) for code in codes
    }
    if not all(0 < design.y.mean() < 1 for design in designs.values()):
        raise InputError(f"the {len(design_rows)} design rows lack a class; more rows are needed")
    code = min(codes, key=lambda code: _learn(Euclidean(), designs[code], "own", size).errors)
    rest = Examples(features(table.take(other_rows)), labels[other_rows] == code)
    return designs[code], rest, classes[code]


def _learn(metric: Metric, design: Examples, radii: Literal["own", "shared"], size: int) -> _Union:
    positives, budget = design.X[design.y], Budget(_DESIGN_WORK)
    found = search_union(metric, positives, *design, (1, 1), radii, size, budget, every_size=False)
    # Where no sphere helps, one of radius 0 stands in, so that there is a centre to fix.
    balls = [(ball.centre, ball.radius) for ball in found[-1].solution] or [(0, 0.0)]
    centres, lengths = zip(*balls, strict=True)
    return _Union(found[-1].errors, positives[list(centres)], np.array(lengths))


def _draw(result: Result) -> Figure:
    rows = result["variants"]
    title = "Up to {size} spheres around the class {inside}, on {rows:,} rows"
    figure, (errors, times) = _style.panels(title.format(**result.settings), 2, sharey=True)
    words = {"search": "searched", "fixed": "fixed"}
    names = [
        f"{words[centres]} centres, {radii} radii" for centres, radii in product(_CENTRES, _RADII)
    ]
    for kernel, shift, colour in ((False, -0.16, BLUE), (True, 0.16, RED)):
        places, kind = np.arange(len(names)) + shift, "kernel" if kernel else "Euclidean"
        training, bound, theorem3, seconds = (
            column(rows, key, kernel=kernel)
            for key in ("training_error", "bound", "theorem3", "seconds")
        )
        errors.hlines(places, training, theorem3, color=colour, alpha=0.25)
        errors.plot(training, places, "o", c=colour, mfc="white", label=f"training error, {kind}")
        errors.plot(bound, places, "o", c=colour, label=f"certificate, {kind}")
        errors.plot(theorem3, places, "x", c=colour, label=f"Theorem 3, {kind}")
        times.barh(places, seconds, height=0.3, color=colour)
    errors.set_yticks(range(len(names)), names)
    errors.invert_yaxis()
    errors.set_xlim(left=0)
    errors.xaxis.set_major_formatter(_style.percent)
    _style.label(errors, "Error and its bounds", "error")
    _style.label(times, "Time to fit", "seconds")
    _style.legend_below(figure, errors, 2)
    return figure
