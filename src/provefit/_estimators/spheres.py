"""Unions of spheres centred on rows."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from provefit._base import checks
from provefit._base.errors import InputError
from provefit._estimators.base import (
    FIXED_SIZE_WORK,
    READABLE_SIZE,
    ProvenClassifier,
    auto_size,
    auto_work,
)
from provefit._fit.families.geometry import METRICS, kernel_choice
from provefit._fit.signs import centres_near_rows
from provefit._fit.task import Learning, Strategy
from provefit._tables import Table, conform
from provefit._tables.labels import class_code
from provefit._tables.sample import Sample

if TYPE_CHECKING:
    from provefit._fit.families.spheres import Radii

# Each radius is still paid for, so more centres than this seldom lower the bound.
_DESIGN_CENTRES = 8


@dataclass(repr=False, eq=False)
class SphereClassifier(ProvenClassifier):
    """The union of closed spheres that makes the fewest errors.

    With more than two classes, the spheres form an ordered list with a label each. The centres
    are real training rows, and a saved model holds them.

    Parameters
    ----------
    n_spheres : int or "auto", default="auto"
        The most spheres. "auto" chooses by `criterion`; with the other settings of this list at
        their defaults, unions learned on design rows compete too.
    radii : {"own", "shared"}, float or array, default="own"
        A radius for each sphere, one for all, or given: one number, one for each given centre,
        or one for each row (which is charged like own radii).
    centers : {"search", "design"} or array of shape (n_centers, n_features), default="search"
        Searched among the rows, chosen on design rows, or given. With a precomputed matrix,
        give row positions.
    inside : label, optional
        The class inside the spheres. By default both are tried.
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "precomputed"} or callable
        A callable takes two rows.
    kernel : {"linear", "rbf", "polynomial", "precomputed"} or callable, optional
        Measure distance in this kernel's feature space. RBF spheres are Euclidean spheres. To
        predict from a precomputed kernel whose k(x, x) varies, add that as a last column.
    scale : {"auto", "standard"} or None, default="auto"
        Standardise the columns on design rows. "auto" does so unless radii are given, a matrix
        is precomputed, `preprocess` is set or `design_size` is 0.
    gamma : float or "scale", optional
        For the RBF and polynomial kernels; 1 / n_features by default. "scale" uses design rows.
    degree : int, default=3
    coef0 : float, default=1.0
        For the polynomial kernel.

    The other parameters and the attributes are those of `AutoClassifier`.
    """

    n_spheres: int | str = "auto"
    _: KW_ONLY
    radii: Any = "own"
    centers: Any = "search"
    inside: Any = None
    metric: Any = "euclidean"
    kernel: Any = None
    scale: Any = "auto"
    gamma: float | str | None = None
    degree: int = 3
    coef0: float = 1.0

    def _precomputed(self) -> bool:
        return any(checks.is_word(value, "precomputed") for value in (self.metric, self.kernel))

    def _strategy(self, sample: Sample) -> Strategy:
        from provefit._fit.families.spheres import SphereFamily

        size, centres = checks.size("n_spheres", self.n_spheres, 0), self._centres(sample)
        radii, inside = self._radii(sample, centres), self._inside(sample)
        metric = checks.word_or_function("metric", self.metric, METRICS)
        kernel = None
        if self.kernel is not None:
            kernel = kernel_choice(self.kernel, self.gamma, self.degree, self.coef0)
            if metric != "euclidean":
                raise InputError("give a metric or a kernel, not both")
        scale = self._scaled(self.scale, by_default=isinstance(radii, str))

        fixed = size is not None or not checks.is_word(centres, "search")
        plain = checks.is_word(radii, "own") and metric == "euclidean" and kernel is None
        learning = not fixed and plain and scale and self._may_learn()
        if isinstance(centres, Table):
            if size is not None and size < len(centres):
                raise InputError(f"{len(centres)} centers are given, but n_spheres is {size}")
            size = len(centres)
        elif size is None:
            size = _DESIGN_CENTRES if centres == "design" else auto_size(learning)
        return Strategy(
            families=(SphereFamily(size, radii, centres, inside, metric, kernel, scale),),
            work=FIXED_SIZE_WORK if fixed else auto_work(sample, learning),
            fixed=fixed,
            learning=Learning(("spheres",), READABLE_SIZE, inside=inside) if learning else None,
            transformer=self.preprocess,
        )

    def _signs(self, sample: Sample) -> list[str]:
        centres = self._centres(sample)
        near = centres_near_rows(centres, sample.table) if isinstance(centres, Table) else []
        return super()._signs(sample) + near

    def _inside(self, sample: Sample) -> int | None:
        if self.inside is None:
            return None
        if len(sample.classes) != 2:
            raise InputError("inside needs two classes; with more, each sphere has its own label")
        return class_code("inside", self.inside, sample.classes)

    def _centres(self, sample: Sample) -> Literal["search", "design"] | Table:
        if isinstance(self.centers, str):
            return checks.one_of("centers", self.centers, ("search", "design"), " or points")
        table = sample.table
        if self._precomputed():
            name, last = "each of centers, with a precomputed matrix,", len(table) - 1
            points = table.take(np.array([checks.whole(name, i, 0, last) for i in self.centers]))
        else:
            try:
                points = conform(self.centers, table.columns, named=table.named)
            except InputError as error:
                raise InputError(f"centers must be rows like those of X: {error}") from None
        checks.whole("the number of centers", len(points), 1)
        # No ledger entry covers a centre that is an unused row of a scored group.
        if sample.groups is not None and (
            self.preprocess is not None or _may_be_rows(points, table)
        ):
            raise InputError(
                "with groups, given centers may not equal rows or go through preprocess; "
                "use centers='design'"
            )
        return points

    def _radii(self, sample: Sample, centres: str | Table) -> "Radii":
        if isinstance(self.radii, str):
            return checks.one_of("radii", self.radii, ("own", "shared"), " or numbers")
        radii = checks.numbers("radii", self.radii).ravel()
        if radii.min() < 0:
            raise InputError("radii must not be negative")
        if isinstance(centres, Table):
            allowed, each = len(centres), ", or one for each centre"
        else:
            allowed, each = (
                (len(sample.table), ", or one for each row") if centres == "search" else (1, "")
            )
        if len(radii) not in (1, allowed):
            raise InputError(f"radii must be one number{each}, not {len(radii)} numbers")
        return radii


def _may_be_rows(points: Table, table: Table) -> bool:
    """Whether a point could equal a row once missing cells are filled and categories coded."""
    numeric = [column.kind != "category" for column in table.columns]
    rows = table.values[:, numeric]
    differs = ((rows < point) | (rows > point) for point in points.values[:, numeric])
    return any(not cells.any(axis=1).all() for cells in differs)
