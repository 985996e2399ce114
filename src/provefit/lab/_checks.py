"""Checks of the arrays and lists that experiments are given."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from provefit._base.arrays import Bools, Floats
from provefit._base.errors import InputError
from provefit._rules.features import moderate
from provefit.bounds._checks import count


def numbers(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds a missing or infinite value")
    return array


def points(name: str, values: ArrayLike) -> Floats:
    array = numbers(name, values)
    if array.ndim != 2 or not array.size:
        raise InputError(f"{name} must have rows and columns, but its shape is {array.shape}")
    return moderate(array)


def flags(name: str, values: ArrayLike, length: int) -> Bools:
    array = np.asarray(values)
    if array.shape != (length,):
        raise InputError(f"{name} must have {length:,} entries, but its shape is {array.shape}")
    if array.dtype != bool and not ((array == 0) | (array == 1)).all():
        raise InputError(f"{name} must hold only 0 and 1, or False and True")
    return array.astype(bool)


def counts(name: str, values: int | Iterable[int], least: int, most: int) -> list[int]:
    """Whole numbers in rising order."""
    given = values if isinstance(values, Iterable) else [values]
    checked = sorted({count(name, value, least, most) for value in given})
    if not checked:
        raise InputError(f"{name} is empty")
    return checked


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(count("seed", seed))
