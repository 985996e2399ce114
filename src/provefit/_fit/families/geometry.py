"""The settings of the families that measure between rows: metric, kernel, scale and centres."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from provefit._base import checks
from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.record import Opaque
from provefit._fit.settings import DistanceSettings, SphereSettings, is_precomputed
from provefit._fit.task import Task
from provefit._rules.features import Features
from provefit._rules.geometry import kernels, metrics
from provefit._tables import Table, conform
from provefit._tables.sample import Sample

if TYPE_CHECKING:
    from provefit._learners.design import Design

METRICS: dict[str, metrics.Metric] = {
    "euclidean": metrics.Euclidean(),
    "manhattan": metrics.Manhattan(),
    "cityblock": metrics.Manhattan(),
    "chebyshev": metrics.Chebyshev(),
    "cosine": metrics.Cosine(),
    "precomputed": metrics.PrecomputedDistance(),
}
KERNELS = ("linear", "rbf", "polynomial", "poly", "precomputed")


@dataclass(frozen=True)
class KernelChoice:
    kernel: str | Callable[..., Any] = "linear"
    gamma: float | Literal["scale"] | None = None
    degree: int = 3
    coef0: float = 1.0

    @property
    def learned(self) -> bool:
        return self.gamma == "scale" and self.kernel in ("rbf", "polynomial", "poly")

    def resolve(self, features: Features, width: int, design: "Design | None") -> kernels.Kernel:
        if callable(self.kernel):
            return kernels.CallableKernel(
                Opaque(self.kernel, "kernel"), _takes_blocks(self.kernel, width)
            )
        if self.kernel == "linear":
            return kernels.LinearKernel()
        if self.kernel == "precomputed":
            return kernels.PrecomputedKernel()
        gamma = self.gamma if isinstance(self.gamma, float) else 1 / width
        if self.learned and design is not None:
            gamma /= float(features(design.table).var()) or 1.0
        if self.kernel == "rbf":
            return kernels.RbfKernel(gamma)
        return kernels.PolynomialKernel(self.degree, gamma, self.coef0)


def named_metric(metric: str | Callable[..., Any]) -> metrics.Metric:
    if callable(metric):
        return metrics.CallableDistance(Opaque(metric, "metric"))
    return METRICS[metric]


def induced_metric(kernel: kernels.Kernel) -> metrics.Metric:
    """The linear and RBF kernels order distances as the Euclidean metric does."""
    if isinstance(kernel, kernels.LinearKernel | kernels.RbfKernel):
        return metrics.Euclidean()
    return metrics.KernelDistance(kernel)


def induced_radii(kernel: kernels.Kernel, radii: Floats) -> Floats:
    """Radii in the kernel's feature space, as radii of `induced_metric`."""
    if not isinstance(kernel, kernels.RbfKernel):
        return radii
    if radii.max() >= math.sqrt(2):
        raise InputError(
            "with the RBF kernel every distance is below sqrt(2), and so must radii be"
        )
    return np.sqrt(-np.log1p(-(radii**2) / 2) / kernel.gamma)


def _takes_blocks(function: Callable[..., Any], width: int) -> bool:
    """Both of scikit-learn's conventions are in use: two matrices, or two rows."""
    try:
        return np.shape(function(np.ones((2, width)), np.ones((3, width)))) == (2, 3)
    except (TypeError, ValueError, IndexError):
        return False


def kernel_choice(settings: DistanceSettings) -> KernelChoice:
    name, gamma = "linear" if settings.kernel is None else settings.kernel, settings.gamma
    is_number = gamma is not None and not checks.is_word(gamma, "scale")
    return KernelChoice(
        checks.word_or_function("kernel", name, KERNELS),
        checks.between("gamma", gamma, 0) if is_number else gamma,  # type: ignore[arg-type]
        checks.whole("degree", settings.degree, 1, 64),
        checks.between("coef0", settings.coef0, -math.inf),
    )


def is_scaled(task: Task, settings: DistanceSettings, by_default: bool = True) -> bool:
    """Whether the columns are standardised on design rows."""
    if settings.scale is None or isinstance(settings.scale, bool | np.bool_):
        asked = bool(settings.scale)
    elif checks.one_of("scale", settings.scale, ("auto", "standard"), " or None") == "auto":
        free = task.may_use_design_rows and task.transformer is None
        return by_default and free and not is_precomputed(settings)
    else:
        asked = True
    if asked and is_precomputed(settings):
        raise InputError("a precomputed matrix has no columns to scale")
    return asked


def given_centres(settings: SphereSettings, sample: Sample) -> Literal["search", "design"] | Table:
    """The user's centres as rows, or else where they are to come from."""
    given, table = settings.centers, sample.table
    if isinstance(given, str):
        return checks.one_of("centers", given, ("search", "design"), " or points")
    if is_precomputed(settings):
        name, last = "each of centers, with a precomputed matrix,", len(table) - 1
        points = table.take(np.array([checks.whole(name, i, 0, last) for i in given]))
    else:
        try:
            points = conform(given, table.columns, named=table.named)
        except InputError as error:
            raise InputError(f"centers must be rows like those of X: {error}") from None
    checks.whole("the number of centers", len(points), 1)
    # No ledger entry covers a centre that is an unused row of a scored group.
    grouped = sample.groups is not None
    if grouped and (settings.preprocess is not None or _may_be_rows(points, table)):
        raise InputError(
            "with groups, given centers may not equal rows or go through preprocess; "
            "use centers='design'"
        )
    return points


def _may_be_rows(points: Table, table: Table) -> bool:
    """Whether a point could equal a row once missing cells are filled and categories coded."""
    numeric = [column.kind != "category" for column in table.columns]
    rows = table.values[:, numeric]
    differs = ((rows < point) | (rows > point) for point in points.values[:, numeric])
    return any(not cells.any(axis=1).all() for cells in differs)
