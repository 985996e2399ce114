"""Whether an upper limit on the chance of an event, given a condition, follows from its counts."""

from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from provefit._verify.claims import demand
from provefit._verify.tails import (
    GHOSTS,
    Real,
    _log_binomial_tail,
    _log_hypergeometric_tail,
    check_bound,
    log,
)

_ROUNDING = Fraction(1, 10**12)


class Limit(NamedTuple):
    """At one level, on `scored` rows. `zoned` says that the condition depends on the rule."""

    log_level: Real
    log_growth: Callable[[int], Real] | None
    scored: int
    zoned: bool = False

    def check(self, what: str, stored: float | Fraction, events: int, rows: int) -> None:
        if self.log_growth is None or not self.zoned or events >= rows:
            check_bound(what, stored, events, rows, self.log_level, self.log_growth)  # type: ignore[arg-type]
            return
        exact, loose = self._ratio(events, rows), self._ratio(events, rows, spare=1)
        demand(stored >= exact - _ROUNDING, f"{what} is lower than its counts give")
        demand(stored <= loose + _ROUNDING, f"{what} is higher than its counts give")

    def is_within(self, events: int, rows: int, target: Fraction) -> bool:
        if events >= rows or not target:
            return False
        if self.log_growth is None:
            return bool(_log_binomial_tail(events, rows, target) <= self.log_level)
        return self._ratio(events, rows) <= target

    def _ratio(self, events: int, rows: int, spare: int = 0) -> Fraction:
        """From the shares of all rows that meet the condition, with and without the event."""
        most = self._share(events, spare)
        return most / (most + 1 - self._share(self.scored - rows + events, spare))

    def _share(self, events: int, spare: int) -> Fraction:
        assert self.log_growth is not None
        n, ghost = self.scored, GHOSTS * self.scored
        if events >= n:
            return Fraction(1)
        level = self.log_level - log(2) - log(4) - self.log_growth(n + ghost)

        def low_enough(steps: int) -> bool:
            return bool(_log_hypergeometric_tail(events, n, events + 1 + steps, n + ghost) <= level)

        steps = bisect_left(range(ghost), True, lo=1, key=low_enough)
        return Fraction(min(steps + spare, ghost), ghost)
