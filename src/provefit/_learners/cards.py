"""What every learner of cards is given, and how its rules are judged.

A card learner is a function of a `CardProblem` and a budget. It yields whole rules on the columns
of `problem.rows.table`, at most about one for each number of terms, and the first of them even
when the budget is spent. It need not validate them: each is run on synthetic rows that no learner
saw, and its error there, by the teacher's probabilities, sets its share of delta.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.sample import DesignSample
from provefit._learners.settings import LearnerSettings
from provefit._rules.rule import Rule
from provefit._tables.table import Table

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
