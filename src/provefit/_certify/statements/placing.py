"""Where a rule puts rows. The model format fixes this arithmetic, and exports repeat it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._certify.statements.records import Zone
from provefit._rules.decision import Decision
from provefit._rules.scorecard import Scorecard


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
