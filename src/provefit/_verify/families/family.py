"""What the verifier has to know about a family of rules, and what a bound has to pay for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TypeAlias

from provefit._base.arrays import Floats, Ints
from provefit._verify.claims import Json, demand
from provefit._verify.draw import Roles
from provefit._verify.features import Space
from provefit._verify.tails import GHOSTS, Real, log

Factors: TypeAlias = dict[str, int | Fraction]

# Stored entries are rounded logarithms. They are for reading: no check of a bound uses them.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Ledger:
    """Each choice with its number of options: `choices` pick a class, `description` a member.

    `log_growth` is set for a class with real parameters, and `shatter` where Theorem 3 applies.
    """

    choices: Factors = field(default_factory=dict)
    description: Factors = field(default_factory=dict)
    log_growth: Callable[[int], Real] | None = None
    shatter: int | None = None

    def under(self, plan: list[Json], claim: Json) -> "Ledger":
        """With the claim's share of delta in front."""
        shares = [option["share"] for option in plan]
        sharing = {
            "route and family": Fraction(sum(shares), shares[claim["option"]]),
            "choice among proposals": Fraction(claim["total_weight"], claim["weight"]),
        }
        return replace(self, choices={**sharing, **self.choices})

    @property
    def log_choices(self) -> Real:
        return sum(map(log, self.choices.values()))

    @property
    def log_cost(self) -> Real:
        return self.log_choices + sum(map(log, self.description.values()))

    def compare(self, entries: list[Json], n: int) -> None:
        """An entry that costs nothing may be left out."""
        due = {name: log(count) for name, count in (self.choices | self.description).items()}
        if self.log_growth:
            due["weights"] = log(4) + self.log_growth((1 + GHOSTS) * n)
        stored = {entry["name"]: entry["log_cost"] for entry in entries}
        demand(len(stored) == len(entries), "the ledger repeats an entry")
        for name in stored:
            demand(name in due, f"the entry {name!r} does not belong to this rule")
        for name, cost in due.items():
            paid = stored.get(name, 0.0)
            demand(
                abs(paid - cost) <= _TOLERANCE * max(cost, 1),
                f"the entry {name!r} costs {paid!r}, but should cost {float(cost)!r}",
            )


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
