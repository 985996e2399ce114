"""From errors on scored rows and the cost of a description to a certificate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from provefit import bounds
from provefit._base.arrays import Ints
from provefit._certify.assumptions import assumptions
from provefit._certify.certificate import Certificate, ClassBound, LedgerEntry
from provefit._certify.price import Price
from provefit._certify.statements.records import Threshold
from provefit._tables.sample import Draw
from provefit._tables.table import Label

# Under a sensitivity target, this part of delta goes to the class that must be found. Its limit
# sets the threshold, so its width costs far more specificity than the other class's does.
TARGET_SHARE = 0.8


@dataclass(frozen=True)
class Issuer:
    """Certifies rules against one assignment of roles.

    `labels` are the codes of all rows. `given` names what the user supplied in advance, and
    `foreign` says that the user's own code takes part in predicting.
    """

    draw: Draw
    design_units: int
    labels: Ints
    classes: tuple[Label, ...]
    delta: float
    digest: str | None
    route: Literal["all", "rest", "design", "fresh"]
    given: Sequence[str] = ()
    foreign: bool = False

    @cached_property
    def rows(self) -> Ints:
        """The rows that are anchors or scored."""
        return self.draw.other_rows(self.design_units)

    @cached_property
    def _design_rows(self) -> tuple[int, ...]:
        return tuple(np.sort(self.draw.design_rows(self.design_units)).tolist())

    def issue(
        self,
        predicted: Ints,
        used_rows: Sequence[int],
        price: Price,
        threshold: Threshold | None = None,
    ) -> Certificate:
        """Certify a rule that predicts `predicted` on `rows` and is made of `used_rows`."""
        truth = self.labels[self.rows]
        wrong, anchor = predicted != truth, np.isin(self.rows, used_rows)
        n_classes = len(self.classes)
        scored = np.bincount(truth[~anchor], minlength=n_classes).tolist()
        errors = np.bincount(truth[wrong & ~anchor], minlength=n_classes).tolist()
        per_class = []
        for code, (label, k, n) in enumerate(zip(self.classes, errors, scored, strict=True)):
            counted, delta = k, self.delta / n_classes
            if threshold is not None:
                found = code == threshold.label
                counted = threshold.allowed if found else k
                delta = self.delta * (TARGET_SHARE if found else 1 - TARGET_SHARE)
            per_class.append(ClassBound(label, k, n, price.bound(counted, n, delta)))
        price = with_threshold(price, threshold)
        return Certificate(
            bound=price.bound(sum(errors), sum(scored), self.delta),
            delta=self.delta,
            errors=sum(errors),
            scored=sum(scored),
            per_class=tuple(per_class),
            route=self.route,
            tail="hypergeometric" if price.log_growth else "binomial",
            ledger=tuple(LedgerEntry(*entry) for entry in price.ledger(len(self.rows)).items()),
            theorem3=self._theorem3(float(wrong.mean()), price),
            rows=self.draw.n_rows,
            groups=None if self.draw.groups is None else self.draw.n_units,
            seed=self.draw.seed,
            design_rows=self._design_rows,
            anchor_rows=tuple(np.sort(self.rows[anchor]).tolist()),
            digest=self.digest,
            assumptions=assumptions(
                self.route, self.draw.groups is not None, self.given, self.foreign
            ),
            threshold=threshold,
        )

    def _theorem3(self, training_error: float, price: Price) -> float | None:
        if price.log_shatter is None:
            return None
        log_count = price.log_shatter + sum(price.choices.values())
        deviation = bounds.uniform_deviation(len(self.rows), log_count, self.delta)
        return min(training_error + deviation, 1.0)


def with_threshold(price: Price, threshold: Threshold | None) -> Price:
    """What every statement but the per-class bounds pays."""
    if threshold is None:
        return price
    return replace(price, choices=price.choices | {"threshold": math.log(threshold.rungs)})
