"""What all statements share: the evidence that they read, and the way from counts to limits.

Each kind of statement is one module here. `KINDS` in `certificate.py` lists them.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from provefit import bounds
from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.record import Chance, Count, Record
from provefit._certify.goal import Goal
from provefit._certify.price import Price
from provefit._certify.zones import Observed, Zone
from provefit._rules.decision import Decision
from provefit._rules.rule import Rule
from provefit._tables.table import Column, Table

if TYPE_CHECKING:
    from provefit._certify.certificate import Certificate
    from provefit._certify.follow_up import FollowUp
    from provefit._certify.layout import Layout
    from provefit._certify.statements.subgroups import Subgroups

# Of an interval's delta. Its lower limit is the one that a model is judged by.
LOWER_SHARE = 0.8
Event: TypeAlias = Literal["wrong", "positive", "referred"]


class Subgroup(Record, frozen=True):
    """The rows whose cell in `column` is `level`, or lies in `low <= cell < high`.

    With none of the three, the rows whose cell is missing. The first `spared` of them in the draw
    are not counted, so that no total tells of the few rows that are in no listed group.
    """

    column: Column
    level: str | float | None = None
    low: float | None = None
    high: float | None = None
    spared: Count = 0


class Statement(Record, frozen=True):
    """The chance of `event` is from `lower` to `upper`, among rows that meet the condition.

    The condition is to lie in one of `zones`, to be of class `label` and to belong to `subgroup`;
    None asks nothing. Of the scored rows, `rows` met it and `events` of those had the event.
    Counts that are `withheld`, as they are of too few rows to be handed over, stand as 0.
    `estimate` is Kaplan and Meier's, where some of the rows were censored.
    """

    event: Event
    events: Count
    rows: Count
    lower: Chance
    upper: Chance
    zones: tuple[Zone, ...] | None = None
    label: Count | None = None
    subgroup: Subgroup | None = None
    withheld: bool = False
    estimate: Chance | None = None

    @property
    def rate(self) -> float:
        """As observed; NaN if no row met the condition."""
        if self.estimate is not None:
            return self.estimate
        return self.events / self.rows if self.rows else float("nan")


class Interval(Record, frozen=True):
    """A figure as observed, and two limits on its true value that hold at once."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Limits:
    """Limits that each fail with probability `delta`, for a rule that cost `price`."""

    price: Price
    delta: float
    scored: int

    @classmethod
    def of(cls, certificate: "Certificate") -> "Limits":
        """From the ledger alone. Its growth is that of all scored rows, so it covers fewer too."""
        costs = {entry.name: entry.log_cost for entry in certificate.ledger}
        price = Price(costs, {})
        if certificate.tail == "hypergeometric":
            growth = costs.pop("weights", 0.0)
            price = Price(costs, {}, lambda _: growth)
        return cls(price, certificate.delta, certificate.scored)

    def shared(self, among: float) -> "Limits":
        return replace(self, delta=self.delta / among)

    def upper(self, events: int, rows: int, zoned: bool = False) -> float:
        """`zoned` says that the condition depends on the rule."""
        if events >= rows:
            return 1.0
        if not zoned or self.price.log_growth is None:
            return self.price.bound(events, rows, self.delta)
        # With real parameters there is no list of conditions to take a union over. The growth
        # function does cover the share of all rows with the event, and of those without it.
        halves = self.shared(2)
        most, least = halves.upper(events, self.scored), halves.lower(rows - events, self.scored)
        return min(most / (most + least) * (1 + 1e-14), 1.0)

    def lower(self, events: int, rows: int, zoned: bool = False) -> float:
        return math.nextafter(1.0 - self.upper(rows - events, rows, zoned), 0.0)

    @property
    def log_level(self) -> float:
        """For limits that take a union over descriptions, which real parameters rule out."""
        assert self.price.log_growth is None
        return self.price.log_level(self.delta)

    def mean_upper(self, values: Floats, top: float, counts: Ints | None = None) -> float:
        return bounds.mean_upper(values, top, self.log_level, counts)

    def interval(self, estimate: float, values: Floats, low: float, high: float) -> Interval:
        """For the mean of independent values from `low` to `high`. Both limits hold at once."""
        lower = -self.shared(1 / LOWER_SHARE).mean_upper(-values, -low)
        upper = self.shared(1 / (1 - LOWER_SHARE)).mean_upper(values, high)
        return Interval(estimate, min(lower, estimate) + 0.0, max(upper, estimate))

    def state(self, event: Event, happened: Bools, **condition: Any) -> Statement:
        """Both limits. `happened` has an entry for each scored row that meets the condition."""
        counts = (int(np.count_nonzero(happened)), len(happened), "zones" in condition)
        return Statement(event, *counts[:2], self.lower(*counts), self.upper(*counts), **condition)


def rows_needed(rate: float, target: float, limits: Limits) -> int | None:
    """About how many rows bring the upper limit of an observed `rate` down to `target`."""
    rows = 1.0
    while rows < 1e8:
        whole = math.ceil(rows)
        if limits.upper(round(rate * whole), whole) <= target:
            return whole
        rows *= 1.1
    return None


@dataclass(frozen=True)
class Evidence:
    """What a finished rule did on the scored rows, and all that was fixed before they were read.

    `table` and `seen` are about the scored rows, which lie at `positions` in the sample.
    `drawn` lists their places in the order of the draw. Under a horizon they are the rows whose
    outcome is known, and `followed` is about the others too. `layout` has what design rows fixed.
    """

    rule: Rule
    goal: Goal
    n_classes: int
    limits: Limits
    table: Table
    seen: Observed
    positions: Ints
    drawn: Ints
    layout: "Layout"
    subgroups: "Subgroups | None"
    agree: bool
    versus: Table | None
    followed: "tuple[Decision, FollowUp] | None"
