"""Metrics and kernels as expressions, operation for operation as `_rules.geometry` works them."""

from collections.abc import Sequence
from typing import assert_never

import numpy as np

from provefit._base.errors import InputError
from provefit._export.expression import (
    Cases,
    Compare,
    Const,
    ExpMinus,
    Expr,
    add,
    call,
    divide,
    multiply,
    subtract,
)
from provefit._export.features import code_refused, products, squared_gaps, squared_length
from provefit._export.program import Program
from provefit._rules.geometry import kernels, metrics
from provefit._rules.geometry.arithmetic import squared_norms

# The largest t for which exp(-t) is not rounded to 0.
_LAST_POSITIVE = 745.1332191019411


def distances(
    program: Program, metric: metrics.Metric, centres: list[list[float]], row: Sequence[Expr]
) -> list[Expr]:
    match metric:
        case metrics.Euclidean():
            return [call("sqrt", squared_gaps(centre, row)) for centre in centres]
        case metrics.Manhattan():
            return [add(*_gaps(centre, row)) for centre in centres]
        case metrics.Chebyshev():
            return [call("max", *_gaps(centre, row)) for centre in centres]
        case metrics.Cosine():
            length = program.let("length", call("sqrt", squared_length(row)))
            return [_cosine(centre, row, length) for centre in centres]
        case metrics.KernelDistance(kernel):
            if not isinstance(kernel, kernels.PolynomialKernel):
                raise _refusal(kernel)
            own = program.let("own likeness", _raised(program, kernel, squared_length(row)))
            squares = [
                subtract(add(float(theirs), own), multiply(2.0, likeness(program, kernel, c, row)))
                for c, theirs in zip(centres, kernel.diagonal(np.array(centres)), strict=True)
            ]
            return [call("sqrt", call("max", square, 0.0)) for square in squares]
        case metrics.PrecomputedDistance() | metrics.CallableDistance():
            raise _refusal(metric)
        case _:
            assert_never(metric)


def likeness(
    program: Program, kernel: kernels.Kernel, point: list[float], row: Sequence[Expr]
) -> Expr:
    match kernel:
        case kernels.LinearKernel():
            return multiply(-0.5, squared_gaps(point, row))
        case kernels.RbfKernel():
            return ExpMinus(multiply(kernel.gamma, squared_gaps(point, row)), _LAST_POSITIVE)
        case kernels.PolynomialKernel():
            return _raised(program, kernel, products(point, row))
        case kernels.PrecomputedKernel() | kernels.CallableKernel():
            raise _refusal(kernel)
        case _:
            assert_never(kernel)


def _gaps(centre: list[float], row: Sequence[Expr]) -> list[Expr]:
    return [call("abs", subtract(x, c)) for c, x in zip(centre, row, strict=True)]


def _cosine(centre: list[float], row: Sequence[Expr], length: Expr) -> Expr:
    lengths = multiply(float(np.sqrt(squared_norms(np.array([centre])))[0]), length)
    quotient = divide(products(centre, row), lengths)
    cosine = Cases(((Compare(lengths, ">", Const(0)), quotient),), Const(0.0))
    return call("max", subtract(1.0, cosine), 0.0)


def _raised(program: Program, kernel: kernels.PolynomialKernel, product: Expr) -> Expr:
    base = program.let("base", add(multiply(kernel.gamma, product), kernel.coef0))
    return multiply(*[base] * kernel.degree)


def _refusal(measure: object) -> InputError:
    if isinstance(measure, kernels.CallableKernel | metrics.CallableDistance):
        return code_refused(measure.function)
    return InputError("this model reads a precomputed matrix, which no export can reproduce")
