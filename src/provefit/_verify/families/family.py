"""What the verifier has to know about a family of rules."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from provefit._base.arrays import Floats, Ints
from provefit._verify.claims import Json, demand
from provefit._verify.draw import Roles
from provefit._verify.features import Space
from provefit._verify.ledger import Ledger


@dataclass
class Family(ABC):
    """A file's hypothesis on its data. `declared` is always the class that the plan names."""

    hypothesis: Json
    space: Space
    roles: Roles
    n_classes: int

    @property
    @abstractmethod
    def size(self) -> int:
        """The size that the frontier lists."""

    @property
    def precomputed(self) -> bool:
        """Whether the rule looks its values up in a matrix against the training rows."""
        return False

    @abstractmethod
    def predict(self, X: Floats) -> Ints:
        """The class of each row of features."""

    @abstractmethod
    def check_member(self, declared: Json) -> None:
        """The rule has the form that its price assumes."""

    def check_inputs(self, declared: Json, columns: list[Json]) -> None:
        """Without design rows, the inputs are the columns but the categories, missing as 0."""
        numbers = [j for j, column in enumerate(columns) if column["kind"] != "category"]
        fixed = [{"type": "number", "column": j, "fill": 0} for j in numbers]
        demand(
            self.space.inputs == fixed, "there are no design rows, yet the rule has learned inputs"
        )

    def check_unlearned(self, declared: Json) -> None:
        """The rule holds nothing that only design rows could have given."""
        demand(not self.space.steps, "there are no design rows, yet the rule has learned steps")

    @abstractmethod
    def decode(self, declared: Json) -> set[int]:
        """Check that every fitted number follows from the data, and return the anchor rows."""

    @abstractmethod
    def check_designed(self) -> None:
        """On the design route: what the rule says of its rows is true of design rows."""

    @abstractmethod
    def price(self, declared: Json, n: int) -> Ledger:
        """What it costs to name the rule, given n units that are not design units."""

    def demand_point(self, point: list[float], row: int, what: str) -> None:
        demand(self.space.is_row(point, row), f"{what} differs from row {row} of the data")
