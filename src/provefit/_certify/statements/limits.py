"""The one way from counts to limits: the rows that meet a condition are a test set."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from provefit._base.arrays import Bools
from provefit._certify.certificate import Certificate
from provefit._certify.price import Price
from provefit._certify.statements.records import Event, Statement


@dataclass(frozen=True)
class Limits:
    """Limits that each fail with probability `delta`, for a rule that cost `price`."""

    price: Price
    delta: float
    scored: int

    @classmethod
    def of(cls, certificate: Certificate) -> "Limits":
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
