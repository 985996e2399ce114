"""What the learners work from and what they make: teachers, students and cards.

A card learner is a function of a `CardProblem` and a budget. It yields whole rules on the columns
of `problem.rows.table`, at most about one for each number of terms, and the first of them even
when the budget is spent. It need not validate them: each is run on synthetic rows that no learner
saw, and its error there, by the teacher's probabilities, sets its share of delta.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.design import LearnerSettings
from provefit._learners.sample import DesignSample
from provefit._rules.rule import Rule
from provefit._tables.table import Table


class Scorer(Protocol):
    def scores(self, X: Floats) -> Floats:
        """A score for each row and class of the sample; the highest is the prediction."""


class Student(Scorer, Protocol):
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


class Contender(NamedTuple):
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


MAX_DESIGN_ROWS = 4000


class CellRows(NamedTuple):
    """Rows as a table's cells, with a probability for each of `sample.classes`.

    Levels are those of the design rows, coded in the order of their text. With `preprocess`, the
    columns are its outputs. The weights add up to the number of design rows, so that a sum of
    them says how much evidence there is.
    """

    table: Table
    targets: Floats
    weights: Floats


@dataclass(frozen=True)
class CardProblem:
    """`rows` are to be learned from: the design rows, and then synthetic rows in random order.

    Class and group weights are already in them, and each cell's value occurs in the design rows.
    `columns` lists the columns that vary, the most relevant first.
    """

    sample: DesignSample
    settings: LearnerSettings
    max_terms: int
    rows: CellRows
    columns: Ints

    @property
    def n_design(self) -> int:
        """How many of `rows` are design rows."""
        return min(len(self.sample), MAX_DESIGN_ROWS)

    @property
    def design(self) -> CellRows:
        """The design rows alone, with their own labels."""
        return CellRows(self.sample.cells, self.sample.targets, self.sample.weights)


CardLearner: TypeAlias = Callable[[CardProblem, Budget], Iterable[Rule]]
