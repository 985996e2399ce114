"""The lecture's examples, worked out."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from scipy.optimize import linprog

from provefit import bounds
from provefit._base.arrays import Bools, Floats
from provefit._base.budget import WORK_PER_SECOND, Budget
from provefit._rules.steps import Polynomial
from provefit._search.trees import search_trees
from provefit.lab._distributions import Distribution
from provefit.lab._linear import best_hyperplane
from provefit.lab._prices import Model
from provefit.lab._result import Row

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


def feature_map(rows: int, noise: float, delta: float, rng: np.random.Generator) -> list[Row]:
    """A disc in the plane, which no line separates and the degree-two map does."""
    sample = Distribution.named("ball", noise=noise).sample(rng, rows)
    table = []
    for degree, features in ((1, np.asarray), (2, _degree_two)):
        errors = best_hyperplane(features, sample, WORK_PER_SECOND).errors
        model = Model("linear", degree, columns=2)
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


def theorem1(rng: np.random.Generator) -> list[Row]:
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


def small_trees() -> list[Row]:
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
