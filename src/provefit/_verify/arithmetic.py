"""The format's floating-point recipes. A `point` is one row; `X` is many."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._verify.claims import Json, by_type, demand

Measure: TypeAlias = Callable[[Floats, Floats], Floats]

_LARGEST = 1e150
_LN2 = float.fromhex("0x1.62e42fefa39efp-1")
_TAYLOR = [1 / math.factorial(i) for i in reversed(range(14))]


def in_range(X: Floats) -> Floats:
    demand((np.abs(X) <= _LARGEST).all(), f"the rule meets a value beyond {_LARGEST:g}")
    return X


def total(terms: Floats) -> Floats:
    # A running sum goes from left to right; np.sum would add in pairs.
    return np.add.accumulate(terms, axis=-1)[..., -1]


def squared_gap(point: Floats, X: Floats) -> Floats:
    return total(np.square(X - point))


def length(X: Floats) -> Floats:
    return np.sqrt(total(X * X))


def decay(t: Floats) -> Floats:
    """The format's exp(-t)."""
    capped = np.minimum(t, 800.0)
    twos = np.floor(capped / _LN2 + 0.5)
    remainder = twos * _LN2 - capped
    value = np.full_like(remainder, _TAYLOR[0])
    for coefficient in _TAYLOR[1:]:
        value = value * remainder + coefficient
    return np.ldexp(value, (-twos).astype(np.int32))


def kernel_of(kernel: Json) -> Measure:
    kernels: dict[str, Measure] = {
        "linear": lambda point, X: squared_gap(point, X) * -0.5,
        "rbf": lambda point, X: decay(squared_gap(point, X) * float(kernel["gamma"])),
        "polynomial": lambda point, X: _polynomial(kernel, point, X),
        "precomputed": _looked_up,
    }
    return by_type(kernels, kernel)


def distance_of(metric: Json) -> Measure:
    distances: dict[str, Measure] = {
        "euclidean": lambda point, X: np.sqrt(squared_gap(point, X)),
        "manhattan": lambda point, X: total(np.abs(X - point)),
        "chebyshev": lambda point, X: np.abs(X - point).max(axis=1),
        "cosine": _cosine_distance,
        "kernel": lambda point, X: _kernel_distance(metric["kernel"], point, X),
        "precomputed": _looked_up,
    }
    return by_type(distances, metric)


def _looked_up(point: Floats, X: Floats) -> Floats:
    return X[:, int(point[-1])]


def _polynomial(kernel: Json, point: Floats, X: Floats) -> Floats:
    base = total(X * point) * float(kernel["gamma"]) + float(kernel["coef0"])
    value = base.copy()
    for _ in range(1, kernel["degree"]):
        value *= base
    demand(np.isfinite(value).all(), "the polynomial kernel overflows")
    return value


def _cosine_distance(point: Floats, X: Floats) -> Floats:
    norms = length(point) * length(X)
    cosine = np.where(norms > 0, total(X * point) / norms, 0.0)
    return np.maximum(1.0 - cosine, 0.0)


def _kernel_distance(kernel: Json, point: Floats, X: Floats) -> Floats:
    diagonals: dict[str, Callable[[Floats], Floats]] = {
        "polynomial": lambda rows: _polynomial(kernel, rows, rows),
        "precomputed": lambda rows: rows[:, -2],
    }
    own = by_type(diagonals, kernel)
    squared = (own(point[None]) + own(X)) - 2.0 * kernel_of(kernel)(point, X)
    demand(not np.isnan(squared).any(), "the kernel's distances overflow")
    return np.sqrt(np.maximum(squared, 0.0))
