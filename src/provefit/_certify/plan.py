"""How delta is shared out. The shares follow from the settings and the schema, never from rows."""

import math
from typing import Literal, TypeAlias

from provefit._base.record import Record, require
from provefit._certify.classes import HypothesisClass
from provefit._certify.price import Costs

Route: TypeAlias = Literal["all", "rest", "design", "fresh"]


class Option(Record, frozen=True):
    """One way to arrive at a model, with its share of delta.

    all: `searched` is searched on all rows, and nothing is learned on design rows.
    rest: features are learned on design rows, and `searched` is searched on the others.
    design: whole models are learned on design rows, and the others only choose among them.
    fresh: the model was finished before any of these rows was seen.
    """

    route: Route
    share: int
    searched: HypothesisClass | None = None

    def __post_init__(self) -> None:
        require(self.share > 0, "a share of delta is not positive")
        searches = self.route in ("all", "rest")
        require(searches == (self.searched is not None), "a route lacks its class")


class Claim(Record, frozen=True):
    """The option that a model came by.

    On the design route, the model was proposed with `weight`, out of `total_weight` in all.
    """

    option: int
    weight: int = 1
    total_weight: int = 1

    def __post_init__(self) -> None:
        require(0 < self.weight <= self.total_weight, "a proposal's weight is out of range")


Plan: TypeAlias = tuple[Option, ...]


def claim_costs(plan: Plan, claim: Claim) -> Costs:
    total = sum(option.share for option in plan)
    return {
        "route and family": math.log(total / plan[claim.option].share),
        "choice among proposals": math.log(claim.total_weight / claim.weight),
    }
