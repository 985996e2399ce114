"""Whether a stored bound is the one that the tails give, decided in 60-digit arithmetic.

A stored bound is not inverted: it is right if the tail is low enough at it, and too high below it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import mpmath

from provefit._verify.claims import demand

Real: TypeAlias = Any

GHOSTS = 4

mp = mpmath.mp.clone()  # leaves the caller's precision alone
mp.dps = 60

# How far a bound may lie above the exact one, as a share of it.
_ROOM = Fraction(1, 10**8)
_NEGLIGIBLE = mp.mpf(10) ** -45


def log(count: int | Fraction) -> Real:
    return mp.log(_real(count))


def check_bound(
    what: str,
    bound: float,
    errors: int,
    scored: int,
    log_level: Real,
    log_growth: Callable[[int], Real] | None,
    exact: bool = True,
) -> None:
    demand(0 < bound <= 1, f"{what} is {bound!r}, which is not above 0 and at most 1")
    stored = Fraction(bound)
    if errors >= scored:
        valid, tight = stored == 1, True
    elif log_growth is None:
        valid = _log_binomial_tail(errors, scored, stored) <= log_level
        tight = _log_binomial_tail(errors, scored, stored * (1 - _ROOM)) > log_level
    else:
        log_level -= log(4) + log_growth((1 + GHOSTS) * scored)
        valid, tight = _judge_hypergeometric(stored, errors, scored, log_level)
    evidence = f"{errors} errors on {scored} scored rows give at the ledger's cost"
    demand(valid, f"{what}, {bound!r}, is lower than {evidence}")
    demand(tight or not exact, f"{what}, {bound!r}, is higher than {evidence}, so it was altered")


def upper_limit(events: int, rows: int, log_level: Real) -> float:
    """Clopper and Pearson's, for limits that are only the parts of a stored one."""
    from scipy.special import betainccinv

    level = float(mp.exp(log_level))
    return 1.0 if events >= rows else float(betainccinv(events + 1, rows - events, level))


def check_theorem3(stored: float, errors: int, n: int, log_count: Real, delta: float) -> None:
    """`log_count` is the log of the shatter coefficient times the choices that pick the class."""
    h = mp.mpf(n) / 2
    deviation = (1 + mp.sqrt(1 + h * (log_count + mp.log(2 / mp.mpf(delta))))) / h
    expected = min(mp.mpf(errors) / n + deviation, 1)
    demand(
        abs(stored - expected) <= expected * _real(_ROOM),
        f"the Theorem 3 figure is {stored!r}, but it should be {float(expected)!r}",
    )


def _judge_hypergeometric(stored: Fraction, k: int, n: int, log_level: Real) -> tuple[bool, bool]:
    ghost = GHOSTS * n
    steps = int(stored * ghost)  # the exact bound is a whole number of steps of 1 / ghost
    if steps < 1 or _log_hypergeometric_tail(k, n, k + 1 + steps, n + ghost) > log_level:
        return False, True
    if stored * (1 - _ROOM) * ghost > steps:
        return True, False
    # A writer may count a tail within rounding error of the level as above it.
    cautious = log_level - _real(_ROOM) * (1 - log_level)
    return True, steps == 1 or _log_hypergeometric_tail(k, n, k + steps, n + ghost) > cautious


def _log_binomial_tail(k: int, n: int, p: Fraction) -> Real:
    """ln P(Binomial(n, p) <= k), for k < n and p > 0."""
    if p == 1:
        return mp.ninf
    if k + 1 > (n + 1) * p:  # at or above the mode, the terms fall on the other side
        return mp.log1p(-mp.exp(_log_falling_binomial(n - k - 1, n, 1 - p)))
    return _log_falling_binomial(k, n, p)


def _log_falling_binomial(k: int, n: int, p: Fraction) -> Real:
    odds = _real((1 - p) / p)
    last = _log_choose(n, k) + k * log(p) + (n - k) * log(1 - p)
    return last + _log_series(odds * i / (n - i + 1) for i in range(k, 0, -1))


def _log_hypergeometric_tail(k: int, n: int, marked: int, total: int) -> Real:
    """ln P(at most k marked among n drawn from `total`), for k < n and k < `marked`."""
    if n - k > total - marked:
        return mp.ninf
    if (k + 1) * (total + 2) > (n + 1) * (marked + 1):
        rest = _log_falling_hypergeometric(n - k - 1, n, total - marked, total)
        return mp.log1p(-mp.exp(rest))
    return _log_falling_hypergeometric(k, n, marked, total)


def _log_falling_hypergeometric(k: int, n: int, marked: int, total: int) -> Real:
    plain = total - marked
    last = _log_choose(marked, k) + _log_choose(plain, n - k) - _log_choose(total, n)
    return last + _log_series(
        mp.mpf(i * (plain - n + i)) / ((marked - i + 1) * (n - i + 1)) for i in range(k, 0, -1)
    )


def _log_series(ratios: Iterable[Real]) -> Real:
    """ln(1 + r1 + r1 * r2 + ...) for ratios of at most 1, so no term left out is larger."""
    term = series = mp.one
    for ratio in ratios:
        term *= ratio
        series += term
        if term < _NEGLIGIBLE:
            break
    return mp.log(series)


def _log_choose(n: int, k: int) -> Real:
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def _real(number: int | Fraction) -> Real:
    return mp.mpf(number.numerator) / number.denominator


_ROUNDING = Fraction(1, 10**12)


class Limit(NamedTuple):
    """At one level, on `scored` rows. `zoned` says that the condition depends on the rule."""

    log_level: Real
    log_growth: Callable[[int], Real] | None
    scored: int
    zoned: bool = False

    def check(
        self, what: str, stored: float | Fraction, events: int, rows: int, exact: bool = True
    ) -> None:
        if self.log_growth is None or not self.zoned or events >= rows:
            check_bound(what, stored, events, rows, self.log_level, self.log_growth, exact)  # type: ignore[arg-type]
            return
        least, loose = self._ratio(events, rows), self._ratio(events, rows, spare=1)
        demand(stored >= least - _ROUNDING, f"{what} is lower than its counts give")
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
