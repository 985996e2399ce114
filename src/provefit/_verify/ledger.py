"""What a bound has to pay for, in exact numbers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TypeAlias

from provefit._verify.claims import Json, demand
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
