"""Argument checks. Each returns a plain Python number, so that NumPy integers cannot overflow."""

import math
from numbers import Real

from provefit._base.errors import InputError

MAX_COUNT = 10**13


def count(name: str, value: int, least: int = 0, most: int = MAX_COUNT) -> int:
    if not (_is_number(value) and least <= value <= most and value == int(value)):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)


def non_negative(name: str, value: float) -> float:
    if not (_is_number(value) and value >= 0):
        raise InputError(f"{name} must be a number that is at least 0, not {value!r}")
    return float(value)


def log_probability(name: str, value: float) -> float:
    if not (_is_number(value) and value <= 0):
        raise InputError(f"{name} is the log of a probability and cannot be {value!r}")
    return float(value)


def log_of_probability(name: str, value: float) -> float:
    if not (_is_number(value) and 0 < value < 1):
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value!r}")
    return math.log(value)


def choice(name: str, value: str, options: tuple[str, ...]) -> str:
    if not (isinstance(value, str) and value in options):
        raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r}")
    return value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Real) and not isinstance(value, bool)
