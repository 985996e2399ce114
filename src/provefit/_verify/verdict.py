"""The outcome of verifying a model file."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from typing import NamedTuple

_ROUNDED_UP = Context(prec=4, rounding=ROUND_CEILING)


class Check(NamedTuple):
    """One thing that was checked. `detail` says what was found, or why it failed."""

    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Verdict:
    """Whether a model file's certificate follows from the data. It is true exactly when `ok`.

    Attributes
    ----------
    checks : tuple
        `name`, `passed` and `detail` of each check that was made.
    unchecked : tuple of str
        What was not checked, or cannot be.
    bound, delta : float
        What the file claims: true error at most `bound`, with probability 1 - `delta`.
    conditional : bool
        Design rows were used, so the verdict rests on that part having been honest.
    """

    checks: tuple[Check, ...]
    unchecked: tuple[str, ...]
    bound: float
    delta: float
    conditional: bool

    @property
    def ok(self) -> bool:
        """Every check passed."""
        return not self.problems

    @property
    def problems(self) -> tuple[str, ...]:
        """The name and the reason of each check that failed."""
        return tuple(f"{check.name}: {check.detail}" for check in self.checks if not check.passed)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        width = max((len(check.name) for check in self.checks), default=0)
        lines = [self._headline(), ""]
        for name, passed, detail in self.checks:
            lines.append(f"  {'ok' if passed else 'FAILED':6} {name:{width}}  {detail}")
        if self.unchecked:
            lines += ["", "Not checked:", *(f"  - {sentence}" for sentence in self.unchecked)]
        return "\n".join(lines)

    def _headline(self) -> str:
        if not self.ok:
            return "The certificate does NOT hold."
        error = _ROUNDED_UP.multiply(Decimal(repr(self.bound)), 100).normalize()
        confidence = (100 - Decimal(repr(self.delta)) * 100).normalize()
        proviso = ", if the design stage saw design rows only" if self.conditional else ""
        return (
            f"The certificate holds{proviso}: "
            f"true error at most {error:f}% with {confidence:f}% confidence."
        )
