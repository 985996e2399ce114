"""The cost of having picked a model by looking at scored rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from provefit import bounds

# Each choice by name, with the log of its number of options.
Costs: TypeAlias = dict[str, float]

# The hypergeometric tail compares the sample with a ghost sample of this many times its size.
_GHOSTS = 4
# Covers the rounding in a sum of logarithms, so that the level is never too generous.
_ROUNDING = 1e-13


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

    def log_level(self, delta: float) -> float:
        log_cost = math.fsum([*self.choices.values(), *self.description.values()])
        return (math.log(delta) - log_cost) * (1 + _ROUNDING)

    def bound(self, errors: int, scored: int, delta: float) -> float:
        if errors >= scored:
            return 1.0
        log_level = self.log_level(delta)
        if self.log_growth is None:
            return bounds.binomial_upper(errors, scored, log_level)
        ghosts = _GHOSTS * scored
        growth = self.log_growth(scored + ghosts)
        return bounds.hypergeometric_upper(errors, scored, growth, log_level, ghost=ghosts)

    def ledger(self, scored: int) -> Costs:
        """Every choice that costs anything."""
        costs = self.choices | self.description
        if self.log_growth:
            costs["weights"] = math.log(4) + self.log_growth((1 + _GHOSTS) * scored)
        return {name: cost for name, cost in costs.items() if cost > 0}


# A model that was finished before any scored row was read.
ONE_MODEL = Price({}, {}, log_shatter=0.0)
