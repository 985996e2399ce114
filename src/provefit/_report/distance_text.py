"""How distances and kernels are computed, in words and formulas."""

from typing import assert_never

from provefit._base.text import exact
from provefit._report import wording
from provefit._rules.geometry import kernels, metrics

# These read only the differences between two rows.
DIFFERENCES = (
    metrics.Euclidean,
    metrics.Manhattan,
    metrics.Chebyshev,
    kernels.LinearKernel,
    kernels.RbfKernel,
)


def describe_metric(metric: metrics.Metric, noun: str) -> str:
    """`noun` names what is compared: "value", "scaled value" or "feature"."""
    where = f"where a runs over the row's {noun}s and b over the centre's"
    match metric:
        case metrics.Euclidean():
            return f"The distance is Euclidean: sqrt(sum((a - b)^2)), {where}."
        case metrics.Manhattan():
            return f"The distance is Manhattan: sum(abs(a - b)), {where}."
        case metrics.Chebyshev():
            return f"The distance is Chebyshev: max(abs(a - b)), {where}."
        case metrics.Cosine():
            return (
                "The distance is one minus the cosine: 1 - sum(a * b) / sqrt(sum(a^2) * sum(b^2)), "
                f"{where}. It is 1 if either has only zeros."
            )
        case metrics.KernelDistance():
            return (
                f"The distance is sqrt(k(a, a) + k(b, b) - 2 * k(a, b)), {where}, and "
                f"{describe_kernel(metric.kernel)}."
            )
        case metrics.PrecomputedDistance():
            return "The distance is the entry of your matrix in the column of the centre's row."
        case metrics.CallableDistance():
            return f"The distance is {wording.bare(metric.function.name)}(b, a), {where}."
        case _:
            assert_never(metric)


def distance_by_hand(metric: metrics.Metric) -> str:
    """For the three distances that a card may use."""
    gaps = "the differences between the row's values and the case's"
    if isinstance(metric, metrics.Euclidean):
        return f"The distance is the square root of the sum of the squares of {gaps}."
    taken = "sum" if isinstance(metric, metrics.Manhattan) else "largest"
    return f"The distance is the {taken} of {gaps}, each taken as positive."


def describe_kernel(kernel: kernels.Kernel) -> str:
    match kernel:
        case kernels.LinearKernel():
            return "k(a, b) = -sum((a - b)^2) / 2"
        case kernels.RbfKernel():
            return f"k(a, b) = exp(-{exact(kernel.gamma)} * sum((a - b)^2))"
        case kernels.PolynomialKernel():
            gamma, coef0 = exact(kernel.gamma), exact(kernel.coef0)
            return f"k(a, b) = ({gamma} * sum(a * b) + {coef0})^{kernel.degree}"
        case kernels.PrecomputedKernel():
            return "k is read from your kernel matrix"
        case kernels.CallableKernel():
            return f"k is your function {wording.bare(kernel.function.name)}"
        case _:
            assert_never(kernel)
