"""Checks of single settings. Each returns the value in the form that the fit uses."""

import math
import secrets
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.limits import MAX_SIZE

# JSON readers in other languages hold whole numbers exactly only up to here.
_SEEDS = 2**53


def is_word(value: object, word: str) -> bool:
    """A comparison that is safe for settings that may also be arrays."""
    return isinstance(value, str) and value == word


def whole(name: str, value: Any, low: int, high: float = MAX_SIZE, also: str = "") -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"from {low} to {high}" if high < math.inf else f"of at least {low}"
        raise InputError(f"{name} must be a whole number {span}{also}, not {value!r}")
    return int(value)


def size(name: str, value: Any, low: int) -> Any:
    return value if is_word(value, "auto") else whole(name, value, low, also=" or 'auto'")


def max_terms(name: str, value: Any) -> Any:
    if value is None or is_word(value, "auto"):
        return value
    return whole(name, value, 1, math.inf, ", 'auto' or None")


def yes_or_no(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def jobs(name: str, value: Any) -> int:
    count = 1 if value is None else whole(name, value, -1024, 1024)
    if count == 0:
        raise InputError(f"{name} must be a number of threads, or -1 for all, not 0")
    return count


def between(name: str, value: Any, low: float, high: float = math.inf) -> float:
    """A number strictly between the two ends."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        span = f"between {low:g} and {high:g}" if high < math.inf else f"above {low:g}"
        raise InputError(f"{name} must be a number {span}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, words: Collection[str], also: str = "") -> Any:
    if not isinstance(value, str) or value not in words:
        raise InputError(
            f"{name} must be one of {', '.join(map(repr, words))}{also}, not {value!r}"
        )
    return value


def word_or_function(name: str, value: Any, words: Collection[str]) -> str | Callable[..., Any]:
    return value if callable(value) else one_of(name, value, words, " or a function")


def numbers(name: str, value: Any) -> Floats:
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only, not {value!r}") from None
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{name} must hold at least one number, and only finite ones")
    return array


def transformer(name: str, value: Any) -> Any:
    if value is not None and (isinstance(value, type) or not hasattr(value, "fit_transform")):
        raise InputError(f"{name} must be a scikit-learn transformer, not {value!r}")
    return value


def seed(random_state: Any) -> int:
    if random_state is None:
        return secrets.randbelow(_SEEDS)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(6), "little")
    return whole("random_state", random_state, 0, _SEEDS - 1, " or None")


def design_size(value: Any, n_units: int) -> int | None:
    """A number of units from a count or a fraction, or None for "auto"."""
    if is_word(value, "auto"):
        return None
    if isinstance(value, Integral) or not isinstance(value, Real):
        units = whole("design_size", value, 0, math.inf, ", a fraction or 'auto'")
    else:
        fraction = 0.0 if value == 0 else between("design_size", value, 0, 1)
        units = min(math.ceil(round(fraction * n_units, 9)), max(n_units - 1, 1))
    if units >= n_units:
        raise InputError(f"design_size={value!r} leaves none of the {n_units} rows to be scored")
    return units
