"""A weighted sum of a few Gaussian bumps, whose places, widths and metric follow the teacher."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.budget import Budget
from provefit._base.limits import FEWEST_ROWS
from provefit._learners.models import SoftRows, ladder, softmax, squared_distances
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.linear import View, as_linear
from provefit._rules.rule import Rule
from provefit._rules.steps import Prototypes, as_matrix, as_vector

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


# For the points, log gammas, weights, intercepts and log stretches.
_RATES = (0.03, 0.015, 0.1, 0.03, 0.01)
_WEIGHT_DECAY = 2e-6
_LAST_RUNG_STEPS = 4
_ROWS_FOR_PLACING = 8000
# Smaller values change nothing, and the tiniest are very slow.
_LEAST_EXPONENT = -25.0
# Real rows seldom fill more dimensions than this.
_DIMENSIONS, _UNLIKELY = 10, 1e-5


@dataclass(frozen=True)
class PrototypeModel:
    """`points` are in the units of `view`; `weights` has a line for each class."""

    view: View
    points: Floats
    gammas: Floats
    weights: Floats
    intercepts: Floats

    def scores(self, X: Floats) -> Floats:
        closeness = np.exp(-self.gammas[:, None] * squared_distances(self.points, self.view(X)))
        return (self.weights @ closeness).T + self.intercepts

    def rule(self, sample: DesignSample) -> Rule:
        view, points, scales = self.view, self.points, np.ones(len(self.view))
        if view.foldable:
            points, scales = view.centres + points * view.scales, view.scales
        step = Prototypes(as_matrix(points), as_vector(scales), as_vector(self.gammas))
        features = view.features(sample, standardized=not view.foldable).then(step)
        return Rule(features, as_linear(self.weights.T, self.intercepts, sample))


def prototype_models(
    view: View,
    max_size: int,
    steps: int,
    training: SoftRows,
    rng: np.random.Generator,
    budget: Budget,
) -> Iterator[PrototypeModel]:
    """Double the prototypes again and again, placing the new ones where the model is most wrong."""
    width, n_classes = len(view), training.targets.shape[1]
    data = as_data(view(training.X), training.targets)
    X, targets = training.X[:_ROWS_FOR_PLACING], training.targets[:_ROWS_FOR_PLACING]
    points, log_gammas, weights = np.empty((0, width)), np.empty(0), np.empty((n_classes, 0))
    intercepts, log_stretches = np.log(targets.mean(axis=0) + 1e-3), np.zeros(width)
    scores = intercepts[None]
    sizes = ladder(max_size, smallest=min(2, max_size))
    for size in sizes:
        residuals = targets - softmax(scores)
        need = (residuals**2).sum(axis=1) ** 2 + 1e-9
        new = rng.choice(len(X), size - len(points), p=need / need.sum())
        # As many bumps of this width would fill the space.
        log_gamma = math.log(size ** (2 / max(width, 2)) / np.exp(2 * log_stretches).sum())
        start = (
            np.vstack([points, data[0][new]]),
            np.append(log_gammas, np.full(len(new), log_gamma)),
            np.hstack([weights, residuals[new].T / 2]),
            intercepts,
            log_stretches,
        )
        work = 6e4 + BATCH * (size * (3 + (width + n_classes) / 8) + 2 * width + 4 * n_classes)
        count = steps * (_LAST_RUNG_STEPS if size == sizes[-1] else 1)
        points, log_gammas, weights, intercepts, log_stretches = descend(
            start, _RATES, _gradient, data, count, work, budget
        )
        stretches = np.exp(log_stretches)
        model = PrototypeModel(
            view.stretched(stretches), points * stretches, np.exp(log_gammas), weights, intercepts
        )
        yield model
        scores = model.scores(X)
        if not budget.spend(2e5 + 12 * len(X) * (width + size)):
            return


def _gradient(parts: Sequence[Floats], Z: Floats, targets: Floats) -> Sequence[Floats]:
    """Of the mean cross-entropy."""
    points, log_gammas, weights, intercepts, log_stretches = parts
    metric, gammas = np.exp(2 * log_stretches), np.exp(log_gammas)[:, None]
    squares = Z * Z
    exponents = (2 * metric * points) @ Z.T
    exponents -= ((points * points) @ metric)[:, None]
    exponents -= squares @ metric
    exponents *= gammas
    closeness = np.exp(np.maximum(exponents, _LEAST_EXPONENT, out=exponents))
    # A softmax in place: with many classes, each further pass over it shows in the whole fit.
    residuals = weights @ closeness
    residuals += intercepts[:, None]
    residuals -= residuals.max(axis=0)
    np.exp(residuals, out=residuals)
    residuals /= residuals.sum(axis=0)
    residuals -= targets
    residuals /= len(Z)
    by_exponent = weights.T @ residuals
    by_exponent *= closeness
    moments = gammas * (by_exponent @ Z)
    pulls = moments - gammas * by_exponent.sum(axis=1, keepdims=True) * points
    spreads = (gammas.T @ by_exponent @ squares)[0] - ((moments + pulls) * points).sum(axis=0)
    return (
        2 * metric * pulls,
        np.einsum("ij,ij->i", by_exponent, exponents),
        residuals @ closeness.T + _WEIGHT_DECAY * weights,
        residuals.sum(axis=1),
        -2 * metric * spreads,
    )


def sits_on_a_row(points: Floats, rows: Floats) -> bool:
    """Whether a prototype is nearer to one row than chance explains, and so gives that row away.

    In d dimensions, the nearest row is r times as far as the tenth with a chance of about r ** d.
    """
    squares = np.sort(squared_distances(points, rows), axis=1)[:, :FEWEST_ROWS]
    ratios = squares[:, 0] / np.maximum(squares[:, -1], 1e-300)
    shared = squares[:, -1] < 1e-12
    unlikely = ratios < _UNLIKELY ** (2 / min(rows.shape[1], _DIMENSIONS))
    return bool((unlikely & ~shared).any())
