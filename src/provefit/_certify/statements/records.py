"""Statements beside the error bound. Each is the chance of an event, given a condition."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from msgspec.structs import replace

from provefit._base.record import Chance, Count, Record, require
from provefit._rules.steps import Matrix, Vector
from provefit._tables.table import Column

Event: TypeAlias = Literal["wrong", "positive", "referred"]


class Zone(Record, frozen=True):
    """The rows that are predicted as class `label`, with `low <= margin < high`, by one of `parts`.

    None sets no limit. Parts are a tree's leaves, from 0 at the left, or a list's clauses, with -1
    for its default. A zone has parts or limits, never both.
    """

    label: Count
    low: float | None = None
    high: float | None = None
    parts: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        require(self.parts is None or self.low is self.high is None, "a zone has parts and limits")


class Subgroup(Record, frozen=True):
    """The rows whose cell in `column` is `level`, or lies in `low <= cell < high`.

    With none of the three, the rows whose cell is missing.
    """

    column: Column
    level: str | float | None = None
    low: float | None = None
    high: float | None = None


class Statement(Record, frozen=True):
    """The chance of `event` is from `lower` to `upper`, among rows that meet the condition.

    The condition is to lie in one of `zones`, to be of class `label` and to belong to `subgroup`;
    None asks nothing. Of the scored rows, `rows` met it and `events` of those had the event.
    """

    event: Event
    events: Count
    rows: Count
    lower: Chance
    upper: Chance
    zones: tuple[Zone, ...] | None = None
    label: Count | None = None
    subgroup: Subgroup | None = None

    @property
    def rate(self) -> float:
        """As observed; NaN if no row met the condition."""
        return self.events / self.rows if self.rows else float("nan")


class PartRates(Record, frozen=True, tag="parts"):
    """Each class's estimated chance in each part, in the order of `parts`."""

    parts: tuple[int, ...]
    rates: Matrix


class Curve(Record, frozen=True, tag="curve"):
    """A class that trails the predicted one by `gap` has the logit

    bias - step - slope * gap / scale - bend * asinh(gap / scale); the predicted one has its bias.
    """

    bias: Vector
    step: float
    slope: float
    bend: float
    scale: float


class Risks(Record, frozen=True):
    """`bands` hold at once. Each has one zone, and every row lies in exactly one of them.

    With two classes their event is "positive", and they run from low risk to high, or by leaf or
    clause. With more it is "wrong". `estimates` give probabilities and guarantee nothing; if
    `agree`, they are held to the side of the predicted class.
    """

    positive: Count
    bands: tuple[Statement, ...]
    estimates: PartRates | Curve
    agree: bool

    def __post_init__(self) -> None:
        one_each = all(len(band.zones or ()) == 1 for band in self.bands)
        require(self.bands and one_each, "each risk band needs one zone")

    @property
    def zones(self) -> tuple[Zone, ...]:
        return tuple(zone for band in self.bands for zone in band.zones or ())


class Walk(Record, frozen=True):
    """Ever more rows to decide, fixed beforehand: the first of `steps`, the first two, and so on.

    Each is tested for an error of at most `target`. Each of `starts` brings an equal part of delta
    to the step that it names, and under the binomial tail a step that passes hands on all it has.
    Without starts all steps are taken untested. `label` is the class predicted in all steps, or
    None for any.
    """

    label: Count | None
    target: Chance
    steps: tuple[Zone, ...]
    starts: tuple[Count, ...]

    def __post_init__(self) -> None:
        require(all(start < len(self.steps) for start in self.starts), "a start names no step")


class Decided(Record, frozen=True):
    """The first `taken` steps of `walk` are decided, with the error in `error`.

    Where none passed, `needed` estimates how many scored rows it would take, if any number would.
    """

    walk: Walk
    taken: Count
    error: Statement
    needed: Count | None = None


class Referral(Record, frozen=True):
    """The errors of all of `decided` hold at once; `referred` is a statement of its own."""

    decided: tuple[Decided, ...]
    referred: Statement

    @property
    def zones(self) -> tuple[Zone, ...]:
        """A row that lies in none of these is left to a person."""
        return tuple(zone for each in self.decided for zone in each.error.zones or ())


class Threshold(Record, frozen=True):
    """The rule is the strictest of `rungs` nested ones to miss at most `allowed` rows of `label`.

    That class's bound counts `allowed` errors, and has most of delta. Neither class's bound pays
    for the choice of the rung; every other statement does.
    """

    label: Count
    target: Chance
    rungs: Count
    allowed: Count


class Floor(Record, frozen=True):
    """With probability 1 - delta, no rule `among` a class has a true error below `bound`.

    Attributes
    ----------
    bound, delta : float
    among : str
        The class, in words.
    errors, rows : int
        A search proved that every member makes at least `errors` errors on `rows` rows.
    anchors : int
        The number of those rows that a member may be built from.
    share : float
        This class's part of delta, where it was one of several that might have been named.
    """

    bound: Chance
    delta: Chance
    among: str
    errors: Count
    rows: Count
    anchors: Count = 0
    share: Chance = 1.0


def merged(zones: Iterable[Zone]) -> tuple[Zone, ...]:
    """One zone for each label. Zones of margins must follow each other without a gap."""
    found: dict[int, Zone] = {}
    for zone in zones:
        before = found.setdefault(zone.label, zone)
        parts = zone.parts and tuple(sorted({*(before.parts or ()), *zone.parts}))
        found[zone.label] = replace(before, low=zone.low, parts=parts)
    return tuple(found[label] for label in sorted(found))
