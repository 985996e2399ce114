"""The confusion table of the scored rows, and the rates that follow from it."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.limits import FEWEST_ROWS
from provefit._report import wording
from provefit._report.layout import Grid
from provefit._report.wording import at_least, at_most
from provefit._store.model import Model
from provefit.bounds import binomial_upper


class Rate(NamedTuple):
    events: int
    rows: int

    def interval(self, log_level: float) -> tuple[float, float]:
        """Clopper and Pearson's, with half of the level in each tail."""
        tail = log_level - math.log(2)
        others = self.rows - self.events
        return 1 - binomial_upper(others, self.rows, tail), binomial_upper(*self, tail)

    def opposite(self) -> "Rate":
        return Rate(self.rows - self.events, self.rows)


class Confusion:
    """`counts[true, predicted]`. Each interval pays for the whole ledger, and stands alone."""

    def __init__(self, model: Model, truth: Ints, predicted: Ints) -> None:
        self._model, certificate, n = model, model.certificate, len(model.schema.classes)
        self.counts = np.bincount(truth * n + predicted, minlength=n * n).reshape(n, n)
        self._level = math.log(certificate.delta) - sum(e.log_cost for e in certificate.ledger)

    def table(self) -> Grid:
        names = [wording.bare(label) for label in self._model.schema.classes]
        columns = [[code] for code in range(len(names)) if code not in self._pooled]
        columns += [self._pooled] if self._pooled else []
        counts = np.column_stack([self.counts[:, codes].sum(axis=1) for codes in columns])
        rows = [
            (name, *(f"{n:,}" for n in (*own, sum(own))))
            for name, own in zip([*names, "all"], [*counts, counts.sum(0)], strict=True)
        ]
        said = (" or ".join(names[code] for code in codes) for codes in columns)
        return Grid(["true class", *(f"predicted {name}" for name in said), "all"], rows)

    @cached_property
    def _pooled(self) -> list[int]:
        """Predictions that share a column, so as not to tell the labels of a few rows.

        Of two classes, the certificate's own counts give the whole table.
        """
        sizes = self.counts.sum(axis=0)
        pooled = np.flatnonzero((sizes > 0) & (sizes < FEWEST_ROWS))
        if len(sizes) == 2 or not len(pooled):
            return []
        if sizes[pooled].sum() < FEWEST_ROWS and len(large := np.flatnonzero(sizes >= FEWEST_ROWS)):
            pooled = np.append(pooled, large[sizes[large].argmin()])
        return sorted(pooled.tolist())

    def rates(self) -> Grid:
        certificate = self._model.certificate
        total = int(self.counts.sum())
        errors = Rate(total - int(self.counts.trace()), total)
        rows = [self._row("Error", errors, f"at most {at_most(certificate.bound)}")]
        rows += self._of_two_classes() if len(self.counts) == 2 else self._of_each_class()
        interval = f"{wording.confidence(certificate.delta)} interval"
        return Grid(["", "count", "observed", interval, "certified"], rows)

    def _of_two_classes(self) -> Iterator[list[str]]:
        positive, per_class = self._model.goal.positive, self._model.certificate.per_class
        missed, alarms = per_class[positive].bound, per_class[1 - positive].bound
        found, cleared = self._found(positive), self._found(1 - positive)
        yield self._row("Sensitivity", found, f"at least {at_least(1 - missed)}")
        yield self._row("Specificity", cleared, f"at least {at_least(1 - alarms)}")
        for side, code in (("Positive", positive), ("Negative", 1 - positive)):
            yield self._row(f"{side} predictive value", self._right(code), self._precision(code))
        least = wording.ratio(1 - missed, alarms, "down")
        yield self._ratio("Positive", found, cleared.opposite(), f"at least {least}")
        most = wording.ratio(missed, 1 - alarms, "up")
        yield self._ratio("Negative", found.opposite(), cleared, f"at most {most}")

    def _of_each_class(self) -> Iterator[list[str]]:
        for code, entry in enumerate(self._model.certificate.per_class):
            name, certified = wording.named(entry.label), f"at least {at_least(1 - entry.bound)}"
            yield self._row(f"Sensitivity for {name}", self._found(code), certified)
            title, limit = f"Predictive value of {name}", self._precision(code)
            if code in self._pooled:
                yield [title, "withheld", "", "", limit]
            else:
                yield self._row(title, self._right(code), limit)

    def _precision(self, code: int) -> str:
        limits = self._model.certificate.precisions
        return f"at least {at_least(limits[code])}" if limits else ""

    def _found(self, code: int) -> Rate:
        return Rate(int(self.counts[code, code]), int(self.counts[code].sum()))

    def _right(self, code: int) -> Rate:
        return Rate(int(self.counts[code, code]), int(self.counts[:, code].sum()))

    def _row(self, name: str, rate: Rate, certified: str = "") -> list[str]:
        low, high = rate.interval(self._level)
        interval = f"{math.floor(1000 * low) / 10} to {math.ceil(1000 * high) / 10}%"
        count = f"{rate.events:,} of {rate.rows:,}"
        return [name, count, wording.observed(*rate), interval, certified]

    def _ratio(self, side: str, above: Rate, below: Rate, certified: str) -> list[str]:
        # The two rates share the level, so the ratio's interval is at least as sure.
        top, bottom = (rate.interval(self._level - math.log(2)) for rate in (above, below))
        observed = wording.ratio(above.events * below.rows, below.events * above.rows)
        ends = wording.ratio(top[0], bottom[1], "down"), wording.ratio(top[1], bottom[0], "up")
        return [f"{side} likelihood ratio", "", observed, " to ".join(ends), certified]
