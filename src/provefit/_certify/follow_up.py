"""Rows whose outcome by a horizon may be unknown, because their follow-up ended before it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.errors import InputError
from provefit._certify.goal import Goal
from provefit._tables import Sample

# A few rows that were followed longest must not stand for all the others.
_MOST_WEIGHT = 20.0


class FollowUp(NamedTuple):
    """How long each row was followed, and whether that ended with the event."""

    time: Floats
    event: Bools
    horizon: float

    @classmethod
    def of(cls, sample: Sample, goal: Goal) -> "FollowUp | None":
        if goal.horizon is None or sample.time is None:
            return None
        return cls(sample.time.values[:, 0], sample.labels == goal.positive, goal.horizon)

    def take(self, rows: Ints | Bools) -> "FollowUp":
        return FollowUp(self.time[rows], self.event[rows], self.horizon)

    @property
    def happened(self) -> Bools:
        return self.event & (self.time <= self.horizon)

    @property
    def known(self) -> Bools:
        return self.happened | (self.time >= self.horizon)

    def labels(self, positive: int) -> Ints:
        """By the horizon. A row whose outcome is not known has the other class."""
        return np.where(self.happened, positive, 1 - positive)

    def weights(self) -> Floats:
        """One over the chance of having been followed so long; 0 where the outcome is unknown."""
        lost = np.sort(self.time[~self.known])
        # Events come before any censoring at the same time.
        at_risk = len(self.time) - np.searchsorted(np.sort(self.time[self.known]), lost, "right")
        at_risk -= np.arange(len(lost))
        followed = np.append(1.0, np.cumprod(1 - 1 / np.maximum(at_risk, 1)))
        chance = followed[np.searchsorted(lost, np.minimum(self.time, self.horizon))]
        return self.known / np.maximum(chance, 1 / _MOST_WEIGHT)


def require_follow_up(sample: Sample, goal: Goal) -> None:
    if (sample.time is None) != (goal.horizon is None):
        raise InputError("a horizon (--horizon) and each row's time (--time) go together")
    if (found := FollowUp.of(sample, goal)) is None:
        return
    if (found.time < 0).any():
        raise InputError(f"the time is negative in {np.count_nonzero(found.time < 0):,} rows")
    if not found.happened.any() or not (found.known & ~found.happened).any():
        raise InputError(
            f"a horizon of {found.horizon:g} needs rows with the event by then, and rows that "
            f"were followed that long without it; the times reach {found.time.max():g}"
        )


def by_horizon(sample: Sample, goal: Goal) -> tuple[Sample, Ints, Floats | None]:
    """The rows whose outcome is known, labelled by it, with their places and their weights."""
    if (found := FollowUp.of(sample, goal)) is None:
        return sample, np.arange(len(sample.labels)), None
    known = np.flatnonzero(found.known)
    labelled = replace(sample, labels=found.labels(goal.positive), time=None).take(known)
    return labelled, known, found.weights()[known]
