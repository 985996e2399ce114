"""Where a rule puts rows. The model format fixes this arithmetic, and exports repeat it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.record import Count, Record, require
from provefit._rules.decision import Decision
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Scorecard

_APART = 1e-7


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


class Observed(NamedTuple):
    """What a classifier said of some rows, and their true classes."""

    said: Decision
    truth: Ints

    @property
    def wrong(self) -> Bools:
        return self.said.labels != self.truth

    def take(self, rows: Ints | Bools | slice) -> "Observed":
        labels, parts, margins = self.said
        return Observed(Decision(labels[rows], parts[rows], margins[rows]), self.truth[rows])


def inside(zones: Iterable[Zone], said: Decision) -> Bools:
    """Whether each row lies in any of the zones."""
    found = np.zeros(len(said.labels), dtype=bool)
    for zone in zones:
        within = said.labels == zone.label
        if zone.parts is not None:
            within &= np.isin(said.parts, zone.parts)
        if zone.low is not None:
            within &= said.margins >= zone.low
        if zone.high is not None:
            within &= said.margins < zone.high
        found |= within
    return found


def positions(zones: Sequence[Zone], said: Decision) -> Ints:
    """The first zone in which each row lies, or their number for a row in none."""
    found = np.full(len(said.labels), len(zones))
    for position, zone in reversed(list(enumerate(zones))):
        found[inside([zone], said)] = position
    return found


def totals_in(zone: Zone, card: Scorecard) -> tuple[int | None, int | None]:
    """The least and the greatest total of a two-class scorecard in a zone; None for no limit."""
    # A total t has the margin |t - 0.5|, so k steps from the border the margin is k + 0.5.
    near = 0 if zone.low is None else max(int(np.ceil(zone.low - 0.5)), 0)
    far = None if zone.high is None else int(np.ceil(zone.high - 0.5)) - 1
    if zone.label == card.toward:
        return 1 + near, None if far is None else 1 + far
    return None if far is None else -far, -near


def merged(zones: Iterable[Zone]) -> tuple[Zone, ...]:
    """One zone for each label. Zones of margins must follow each other without a gap."""
    found: dict[int, Zone] = {}
    for zone in zones:
        before = found.setdefault(zone.label, zone)
        parts = zone.parts and tuple(sorted({*(before.parts or ()), *zone.parts}))
        found[zone.label] = structs.replace(before, low=zone.low, parts=parts)
    return tuple(found[label] for label in sorted(found))


def signed_margins(said: Decision, label: int) -> Floats:
    return np.where(said.labels == label, said.margins, -said.margins)


def part_errors(labels: Mapping[int, int], design: Observed) -> dict[int, float]:
    """Each part's error on design rows, drawn toward a half where it has few."""
    wrong = design.wrong
    rows = {part: design.said.parts == part for part in labels}
    return {part: float((wrong[at].sum() + 1) / (at.sum() + 2)) for part, at in rows.items()}


def cuts_at(values: Floats, shares: Floats, slack: float = 0.0) -> list[float]:
    """Rising cuts with about these shares of `values` below them, give or take `slack`.

    They are short numbers that lie between values, so that last digits do not move them.
    """
    ordered = np.sort(values[np.abs(values) < 1e300])
    # Cutting before position i is possible where the value there is clearly above the one before.
    gaps = 1 + np.flatnonzero(np.diff(ordered) > _APART * (np.abs(ordered[1:]) + 1e-6))
    if not len(gaps):
        return []
    found: dict[int, float] = {}
    for share in shares:
        wanted = np.array([share - slack, share + slack]) * len(ordered)
        first, last = gaps[np.abs(gaps[:, None] - wanted).argmin(axis=0)]
        cut = _shortest_between(ordered[first - 1], ordered[last])
        found.setdefault(int(ordered.searchsorted(cut)), cut)
    return sorted(found.values())


def _shortest_between(low: float, high: float) -> float:
    low, high = float(low), float(high)
    # Slightly off centre, so that a tie between two short numbers does not hang on last digits.
    middle, clear = low + 0.4999 * (high - low), 1e-3 * (high - low)
    places = -math.ceil(math.log10(max(abs(low), abs(high))))
    while True:
        for fifths in (1, 2):
            cut = round(round(middle * fifths, places) / fifths, places + 1)
            if low + clear < cut < high - clear:
                return cut + 0.0
        places += 1


def check_zones(zones: Iterable[Zone], rule: Rule, n_classes: int) -> None:
    """Raise ValueError unless the zones of a file fit its rule."""
    parts = rule.part_labels
    for zone in zones:
        require(zone.label < n_classes, "a zone names no class")
        known = zone.parts is None if parts is None else set(zone.parts or [None]) <= set(parts)
        require(known, "a zone names parts that the rule does not have, or lacks them")
        require(min(zone.low or 0, zone.high or 0) >= 0, "a margin is negative")
