"""Exact linear algebra on rows of floats, in Python's unbounded integers."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Floats, Ints

Exact: TypeAlias = NDArray[Any]

CELL_WORK = 400


def signed_integers(X: Floats, signs: Ints) -> Exact:
    """The rows (1, x) times their signs, after an exact affine map that makes each column small."""
    mantissas, exponents = np.frexp(X)
    lowest = np.where(X != 0, exponents, exponents.max(initial=0)).min(axis=0)
    shifts = np.maximum(exponents - lowest, 0).astype(object)
    values = np.ldexp(mantissas, 53).astype(np.int64).astype(object) << shifts
    values -= values[np.argsort(X, axis=0)[len(X) // 2], np.arange(X.shape[1])]
    values //= np.array([math.gcd(*column) or 1 for column in values.T], object)
    return np.hstack([np.ones((len(X), 1), object), values]) * signs.astype(object)[:, None]


def project(rows: Exact, pivot: Exact, column: int, divisor: int) -> Exact:
    """The rows modulo `pivot`, which leaves `column` zero.

    `divisor` is the previous pivot's entry, or 1. The division is exact, by Bareiss's identity.
    """
    return (rows * pivot[column] - np.outer(rows[:, column], pivot)) // divisor


def conflict_work(rows: Exact) -> float:
    """The work in `is_conflict`, whose numbers grow by about one column's length at each step."""
    n, width = rows.shape
    bits = n * np.mean([size.bit_length() for size in np.abs(rows).max(axis=0)])
    return float(n * n * (n + width) / 2 * (150 + (bits / 60) ** 2))


def is_conflict(rows: Exact) -> bool:
    """Whether elimination finds a zero sum of the rows with weights >= 0 that are not all zero."""
    width, divisor = rows.shape[1], 1
    rest = np.hstack([rows, np.eye(len(rows), dtype=np.int64).astype(object)])
    while len(rest):
        pivot, rest = rest[0], rest[1:]
        columns = np.flatnonzero(pivot[:width])
        if len(columns):
            rest, divisor = project(rest, pivot, columns[0], divisor), pivot[columns[0]]
        elif min(pivot) >= 0 or max(pivot) <= 0:
            return True
    return False
