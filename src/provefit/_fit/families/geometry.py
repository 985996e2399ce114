"""From the user's `metric` and `kernel` settings to the records that measure."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from provefit._base import checks
from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.record import Opaque
from provefit._rules.features import Features
from provefit._rules.geometry import kernels, metrics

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


def kernel_choice(name: Any, gamma: Any, degree: Any, coef0: Any) -> KernelChoice:
    return KernelChoice(
        checks.word_or_function("kernel", name, KERNELS),
        gamma
        if gamma is None or checks.is_word(gamma, "scale")
        else checks.between("gamma", gamma, 0),
        checks.whole("degree", degree, 1, 64),
        checks.between("coef0", coef0, -math.inf),
    )
