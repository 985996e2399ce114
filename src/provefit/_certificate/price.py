"""The cost of having picked a model by looking at scored rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

# Each choice by name, with the log of its number of options.
Costs: TypeAlias = dict[str, float]


@dataclass(frozen=True)
class Price:
    """What the bound pays for.

    `choices` pick a class, and `description` a member of it. A class with real parameters
    also has `log_growth`, a function of the number of points. `log_shatter` is the class's
    count on twice the sample, if Theorem 3 applies to it.
    """

    choices: Costs
    description: Costs
    log_growth: Callable[[int], float] | None = None
    log_shatter: float | None = None

    def after(self, choices: Costs) -> "Price":
        return replace(self, choices=choices | self.choices)


# A model that was finished before any scored row was read.
ONE_MODEL = Price({}, {}, log_shatter=0.0)
