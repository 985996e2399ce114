"""The outcome of verifying a model file."""

from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context, Decimal
from typing import Literal, NamedTuple

from provefit._tables import printable

_NAMES_SHOWN = 20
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
    outcome : {"holds", "fails", "not repeated"}
        The last is for a replay that gave another result with another release or platform.
    checks : tuple
        `name`, `passed` and `detail` of each check that was made.
    unchecked : tuple of str
        What was not checked, or cannot be.
    bound, delta : float
        What the file claims: true error at most `bound`, with probability 1 - `delta`.
    conditional : bool
        Design rows were used, so the verdict rests on that part having been honest.
    warnings : tuple of str
        Signs in the data that the guarantee is void, whatever the checks say.
    assumptions : tuple of str
        What the guarantee takes on trust.
    left_out : dict
        The table's columns that the model was not given, with the reasons.
    grouped : bool
        The bound is about a random row of a new group.
    fresh : bool
        The rule is said to be older than these rows, which no check and no replay can confirm.
    replayed : bool
        A replay confirmed the learning, the optimality claim and the frontier.
    remedy : str
        What to install or where to run, if the fit was not repeated.
    remarks : tuple of str
        What belongs beside the headline: a validation that contradicts the certificate, a
        declaration of the author's, and the rows of the table that were left out.
    contradicts : bool
        These are the rows of a validation, and they contradict the model's first certificate.
    """

    checks: tuple[Check, ...]
    unchecked: tuple[str, ...]
    bound: float
    delta: float
    conditional: bool
    warnings: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict, hash=False)
    grouped: bool = False
    fresh: bool = False
    replayed: bool = False
    remedy: str = ""
    remarks: tuple[str, ...] = ()
    contradicts: bool = False

    @property
    def outcome(self) -> Literal["holds", "fails", "not repeated"]:
        return "holds" if self.ok else "not repeated" if self.remedy else "fails"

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
        lines = [self.headline, *(f"Warning: {sign}" for sign in self.warnings), *self.remarks, ""]
        for name, passed, detail in self.checks:
            mark = "ok" if passed else "?" if self.remedy else "FAILED"
            lines.append(f"  {mark:6} {name:{width}}  {detail}")
        if self.left_out:
            names = ", ".join(map(repr, list(self.left_out)[:_NAMES_SHOWN]))
            more = len(self.left_out) - _NAMES_SHOWN
            names += f" and {more:,} more" if more > 0 else ""
            lines += ["", f"Columns left out of the fit: {names}"]
        for title, sentences in (("Not checked:", self.unchecked), ("Assumed:", self.assumptions)):
            lines += (
                ["", title, *(f"  - {sentence}" for sentence in sentences)] if sentences else []
            )
        return "\n".join(map(printable, lines))

    @property
    def headline(self) -> str:
        if self.outcome == "fails":
            return "The certificate does NOT hold."
        if self.outcome == "not repeated":
            return (
                "The fit was not repeated, which neither confirms nor refutes the certificate; "
                f"every other check passed. To repeat it, {self.remedy}."
            )
        error = _ROUNDED_UP.multiply(Decimal(repr(self.bound)), 100).normalize()
        confidence = (100 - Decimal(repr(self.delta)) * 100).normalize()
        scope = " for a random row of a new group," if self.grouped else ""
        claim = f"true error at most {error:f}%{scope} with {confidence:f}% confidence"
        if self.warnings:
            return f"The certificate holds ONLY IF the warnings below are false alarms: {claim}."
        proviso = ", if the design stage saw design rows only" if self.conditional else ""
        if self.fresh:
            proviso += ", if the rule was made without these rows"
        return f"The certificate holds{proviso}: {claim}."
