"""Distributions whose Bayes error is known, and true errors under them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from provefit._base.arrays import Bools, Floats
from provefit._base.errors import InputError
from provefit.bounds._checks import choice, count, non_negative
from provefit.lab import _checks
from provefit.lab._hypotheses import Classifier, Examples

REFERENCE_POINTS = 10_000


@dataclass(frozen=True)
class Distribution:
    """A source of labelled rows.

    Attributes
    ----------
    name : str
    draw : callable
        ``draw(rng, n)`` gives n independent rows, as an array of shape (n, columns).
    posterior : callable
        ``posterior(X)`` gives each row's probability of the label 1.
    """

    name: str
    draw: Callable[[np.random.Generator, int], ArrayLike]
    posterior: Callable[[Floats], ArrayLike]

    @classmethod
    def named(cls, name: str, dimension: int = 2, noise: float = 0.1) -> "Distribution":
        """Standard normal rows, labelled by a shape, with a share `noise` of labels flipped.

        The Bayes error is `noise`. The shapes are "ball", "plane", "bowl" (the inside of a
        parabola) and "islands" (three balls).
        """
        shape = _SHAPES[choice("distribution", name, tuple(_SHAPES))]
        dimension = count("dimension", dimension, 2, 1_000)
        if not non_negative("noise", noise) < 0.5:
            raise InputError(f"noise must be below 0.5, not {noise!r}")
        return cls(name, partial(_normal, dimension), partial(_flipped, shape, float(noise)))

    def sample(self, rng: np.random.Generator, n: int) -> Examples:
        """Rows and labels, as a pair."""
        X, chances = _rows_and_chances(self, rng, n)
        return Examples(X, rng.random(n) < chances)


class Reference:
    """True errors, measured on one large sample without the noise of its labels.

    A classifier's error exceeds the Bayes error by the mean of |2·posterior - 1| where it differs
    from the Bayes rule. Points are kept in proportion to that weight, so that the excess is a plain
    count, and a search for the fewest errors on `judge` finds the lowest true error.
    """

    def __init__(self, distribution: Distribution, rng: np.random.Generator) -> None:
        X, chances = _rows_and_chances(distribution, rng, REFERENCE_POINTS)
        weights = np.abs(2 * chances - 1)
        kept = rng.random(len(X)) * weights.max() <= weights
        self.judge = Examples(X[kept], chances[kept] > 0.5)
        self.bayes_error = round(float(np.minimum(chances, 1 - chances).mean()), 12)
        self._mass = float(weights.mean())

    def excess(self, classifier: Classifier) -> float:
        return self._mass * float(np.mean(classifier(self.judge.X) != self.judge.y))

    def error(self, classifier: Classifier) -> float:
        return self.bayes_error + self.excess(classifier)

    def standard_error(self, excess: float) -> float:
        return math.sqrt(excess * max(self._mass - excess, 0) / len(self.judge.y))


def resolve_distribution(given: str | Distribution) -> Distribution:
    return given if isinstance(given, Distribution) else Distribution.named(given)


def _rows_and_chances(
    distribution: Distribution, rng: np.random.Generator, n: int
) -> tuple[Floats, Floats]:
    X = _checks.points("the output of draw", distribution.draw(rng, n))
    chances = _checks.numbers("the output of posterior", distribution.posterior(X))
    if len(X) != n or chances.shape != (n,) or chances.min() < 0 or chances.max() > 1:
        raise InputError(
            f"{distribution.name} must draw the {n:,} rows asked for, and give each one "
            "probability from 0 to 1"
        )
    return X, chances


def _normal(dimension: int, rng: np.random.Generator, n: int) -> Floats:
    return rng.normal(size=(n, dimension))


def _flipped(shape: Classifier, noise: float, X: Floats) -> Floats:
    return np.where(shape(X), 1 - noise, noise)


def _ball(X: Floats) -> Bools:
    return (X * X).sum(axis=1) <= chdtri(X.shape[1], 0.5)  # half of the rows


def _plane(X: Floats) -> Bools:
    return X.sum(axis=1) >= 0


def _bowl(X: Floats) -> Bools:
    return X[:, 1] >= X[:, 0] ** 2 - 0.8


def _islands(X: Floats) -> Bools:
    turns = np.arange(3) * math.tau / 3
    centres = 1.1 * np.column_stack([np.cos(turns), np.sin(turns)])
    in_plane = ((X[:, None, :2] - centres) ** 2).sum(axis=2).min(axis=1)
    # Each further column adds 1 to a squared distance, on average.
    return in_plane + (X[:, 2:] ** 2 - 1).sum(axis=1) <= 0.8**2


_SHAPES: dict[str, Classifier] = {
    "ball": _ball,
    "plane": _plane,
    "bowl": _bowl,
    "islands": _islands,
}
