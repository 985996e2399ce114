"""The conditions of a rule's statements. They are fixed before any scored row is read."""

from provefit._base.record import Record
from provefit._certify.statements.records import Walk, Zone
from provefit._rules.steps import Vector


class Ladder(Record, frozen=True):
    """Nested rules made from one, each of which gives class `label` to more rows than the last.

    A rule of margins has each of `shifts` added to that class's score. A tree or a list gives
    the class to the first of `parts`, to the first two, and so on. A last rung gives it to all.
    """

    label: int
    shifts: Vector = ()
    parts: tuple[int, ...] = ()

    @property
    def rungs(self) -> int:
        return len(self.shifts) + len(self.parts) + 1


class Layout(Record, frozen=True):
    """Without `bands` they follow from the rule alone. `cuts` divide numeric subgroup columns."""

    bands: tuple[Zone, ...] = ()
    walks: tuple[Walk, ...] = ()
    ladder: Ladder | None = None
    cuts: dict[str, Vector] = {}  # noqa: RUF012
