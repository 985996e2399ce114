"""What learners make: models that score rows quickly, and can be written out as rules."""

from typing import NamedTuple, Protocol

import numpy as np

from provefit._base.arrays import Floats
from provefit._learners.sample import DesignSample
from provefit._rules.rule import Rule


class Scorer(Protocol):
    def scores(self, X: Floats) -> Floats:
        """A score for each row and class of the sample; the highest is the prediction."""


class Model(Scorer, Protocol):
    def rule(self, sample: DesignSample) -> Rule:
        """The model as a rule, without the digits that differ between processors."""


class Expert(NamedTuple):
    """A scorer of log-probabilities, with what it said of each design row when not shown it."""

    scorer: Scorer
    held_out: Floats
    loss: float

    @classmethod
    def of(cls, scorer: Scorer, held_out: Floats, sample: DesignSample) -> "Expert":
        return cls(scorer, held_out, float(sample.losses(held_out).mean()))


class Candidate(NamedTuple):
    """A rule that may be proposed. `held_out` is known if it was fitted to the design rows."""

    rule: Rule
    held_out: Floats | None = None


class SoftRows(NamedTuple):
    """Rows in random order, with a probability for each class."""

    X: Floats
    targets: Floats


def softmax(scores: Floats) -> Floats:
    # Sums along a short last axis are slow, so the classes go first.
    odds = np.array(scores.T, order="C")
    odds -= odds.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return odds.T


def squared_distances(points: Floats, rows: Floats) -> Floats:
    """Of shape (points, rows), by a matrix product: fast, and exact enough for learning."""
    squares = (-2 * points) @ rows.T
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", rows, rows)
    return np.maximum(squares, 0, out=squares)


def ladder(largest: int, smallest: int = 1) -> list[int]:
    """The powers of two from `smallest` on that are below `largest`, and then `largest`."""
    sizes = [1 << k for k in range((largest - 1).bit_length())] + [largest]
    return [size for size in sizes if size >= smallest]
