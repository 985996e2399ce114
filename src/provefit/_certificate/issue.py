"""From errors on scored rows and the cost of a description to a certificate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from provefit import bounds
from provefit._arrays import Ints
from provefit._certificate.assumptions import assumptions
from provefit._certificate.certificate import Certificate, ClassBound, LedgerEntry
from provefit._certificate.price import Costs, Price
from provefit._certificate.roles import Draw
from provefit._tables.table import Label

# The hypergeometric tail compares the sample with a ghost sample of this many times its size.
_GHOSTS = 4
# Covers the rounding in a sum of logarithms, so that the level is never too generous.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Issuer:
    """Certifies rules against one assignment of roles.

    `labels` are the codes of all rows. `given` names what the user supplied in advance.
    """

    draw: Draw
    design_units: int
    labels: Ints
    classes: tuple[Label, ...]
    delta: float
    digest: str | None
    route: Literal["all", "rest", "design", "fresh"]
    given: Sequence[str] = ()

    @cached_property
    def rows(self) -> Ints:
        """The rows that are anchors or scored."""
        return self.draw.other_rows(self.design_units)

    @cached_property
    def _design_rows(self) -> tuple[int, ...]:
        return tuple(np.sort(self.draw.design_rows(self.design_units)).tolist())

    def issue(self, predicted: Ints, used_rows: Sequence[int], price: Price) -> Certificate:
        """Certify a rule that predicts `predicted` on `rows` and is made of `used_rows`."""
        truth = self.labels[self.rows]
        wrong, anchor = predicted != truth, np.isin(self.rows, used_rows)
        n_classes = len(self.classes)
        scored = np.bincount(truth[~anchor], minlength=n_classes).tolist()
        errors = np.bincount(truth[wrong & ~anchor], minlength=n_classes).tolist()
        costs = price.choices | price.description
        log_level = _log_level(self.delta, costs)
        class_level = _log_level(self.delta / n_classes, costs)
        if price.log_growth:
            growth = price.log_growth((1 + _GHOSTS) * len(self.rows))
            costs["weights"] = math.log(4) + growth
        return Certificate(
            bound=_upper(sum(errors), sum(scored), log_level, price),
            delta=self.delta,
            errors=sum(errors),
            scored=sum(scored),
            per_class=tuple(
                ClassBound(label, k, n, _upper(k, n, class_level, price))
                for label, k, n in zip(self.classes, errors, scored, strict=True)
            ),
            route=self.route,
            tail="hypergeometric" if price.log_growth else "binomial",
            ledger=tuple(LedgerEntry(name, cost) for name, cost in costs.items() if cost > 0),
            theorem3=self._theorem3(float(wrong.mean()), price),
            rows=self.draw.n_rows,
            groups=None if self.draw.groups is None else self.draw.n_units,
            seed=self.draw.seed,
            design_rows=self._design_rows,
            anchor_rows=tuple(self.rows[anchor].tolist()),
            digest=self.digest,
            assumptions=assumptions(self.route, self.draw.groups is not None, self.given),
        )

    def _theorem3(self, training_error: float, price: Price) -> float | None:
        if price.log_shatter is None:
            return None
        log_count = price.log_shatter + sum(price.choices.values())
        deviation = bounds.uniform_deviation(len(self.rows), log_count, self.delta)
        return min(training_error + deviation, 1.0)


def _log_level(delta: float, costs: Costs) -> float:
    return (math.log(delta) - math.fsum(costs.values())) * (1 + _ROUNDING)


def _upper(errors: int, scored: int, log_level: float, price: Price) -> float:
    if errors >= scored:
        return 1.0
    if price.log_growth is None:
        return bounds.binomial_upper(errors, scored, log_level)
    growth = price.log_growth((1 + _GHOSTS) * scored)
    return bounds.hypergeometric_upper(errors, scored, growth, log_level, ghost=_GHOSTS * scored)
