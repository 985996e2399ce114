"""Stochastic gradient descent, by Adam with a rate that falls to zero."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.budget import Budget

Gradient: TypeAlias = Callable[[Sequence[Floats], Floats, Floats], Sequence[Floats]]

BATCH = 256
_MOMENTUM, _MEMORY = 0.9, 0.99
_STEPS_PER_CHECK = 50
_UNIT = 2.0**-12


def descend(
    start: Sequence[Floats],
    rates: Sequence[float],
    gradient: Gradient,
    data: tuple[Floats, Floats],
    steps: int,
    step_work: float,
    budget: Budget,
) -> list[Floats]:
    """`gradient` takes the parameters, a batch of the rows, and their targets with classes first.

    The result is rounded, so that last digits do not build up from one descent to the next.
    """
    Z, targets = data
    sizes = [part.size for part in start]
    flat = np.concatenate([part.ravel() for part in start])
    pieces = np.split(flat, np.cumsum(sizes)[:-1])
    parts: list[Any] = [
        piece.reshape(part.shape) for piece, part in zip(pieces, start, strict=True)
    ]
    rate = np.repeat(rates, sizes)
    mean, square = np.zeros_like(flat), np.zeros_like(flat)
    for step in range(1, steps + 1):
        first = step * BATCH % max(len(Z) - BATCH, 1)
        batch = slice(first, first + BATCH)
        slopes = np.concatenate([g.ravel() for g in gradient(parts, Z[batch], targets[:, batch])])
        mean += (1 - _MOMENTUM) * (slopes - mean)
        square += (1 - _MEMORY) * (slopes * slopes - square)
        pace = (1 - (step - 1) / steps) * math.sqrt(1 - _MEMORY**step) / (1 - _MOMENTUM**step)
        flat -= pace * rate * mean / (np.sqrt(square) + 1e-8)
        if step % _STEPS_PER_CHECK == 0 and not budget.spend(_STEPS_PER_CHECK * step_work):
            break
    budget.spend(steps % _STEPS_PER_CHECK * step_work)
    return [np.rint(part / _UNIT) * _UNIT for part in parts]


def as_data(Z: Floats, targets: Floats) -> tuple[Floats, Floats]:
    return Z, np.ascontiguousarray(targets.T)
