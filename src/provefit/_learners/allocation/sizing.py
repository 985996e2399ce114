"""How many design rows to take, decided from the design rows taken so far."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from provefit._base.arrays import Floats
from provefit._base.budget import Budget
from provefit._learners.design import DesignSource, LearnerSettings
from provefit._learners.sample import DesignSample, row_limit
from provefit._learners.teachers.committee import Committee, fit_committee


class BoundForecast(NamedTuple):
    """A bound at `delta` that is as tight as if `efficiency` of the units were scored."""

    delta: float
    efficiency: float

    @classmethod
    def of(cls, sample: DesignSample, settings: LearnerSettings) -> "BoundForecast":
        if settings.class_weights is None and settings.min_sensitivity is None:
            return cls(settings.delta, 1.0)
        # The widths of per-class bounds add up, and each falls as the root of its class's rows.
        frequencies = sample.targets.mean(axis=0)
        width = float(sample.class_shares @ frequencies**-0.5)
        return cls(settings.delta / settings.n_classes, width**-2)

    def bound(self, error: Floats, n_units: Floats | int, share: Floats | float = 1.0) -> Floats:
        """A closed form close to the binomial tail inversion, for whole arrays at once."""
        n = np.maximum(self.efficiency * n_units, 1)
        z = -ndtri(np.clip(self.delta * share, 1e-300, 0.4))
        count, rest = error * n + 1, np.clip(1 - error, 0.1, 1)
        return np.asarray((count + z * np.sqrt(count * rest) + rest * (z * z - 1) / 3) / n)


# Below this many units a learning curve says less than it costs, and the size is fixed.
_FEW_UNITS, _FRACTION_OF_FEW = 150, 0.5
_FIRST_FRACTION, _LARGEST_FRACTION = 0.14, 0.62
_LARGEST_FIRST = 2000
# The scored rows hardly miss so few, so a learning curve has nothing to weigh.
_UNMISSED_FRACTION = 0.1
_FRACTION_TO_RANK, _ROOTS_TO_RANK = 0.65, 40
_LEAST_GROWTH, _MOST_GROWTH = 1.1, 2.25
# The error that more rows can remove is taken to fall as this power of their number.
_DECAY = 0.75
# Part of the change between two committees is the noise of their own choices.
_REAL_CHANGE, _MOST_REMOVABLE = 0.8, 0.7
_ENOUGH_OF_A_CLASS = 10
_STAGE_BUDGET = 0.4


class Stage(NamedTuple):
    sample: DesignSample
    committee: Committee | None


def grow_design(
    source: DesignSource, settings: LearnerSettings, rng: np.random.Generator, budget: Budget
) -> Stage:
    """Double the design while a lower bound is forecast, and then go to the best size."""
    n_units = source.n_units
    last = bool(settings.design_size) or n_units < _FEW_UNITS
    first = _FRACTION_OF_FEW * n_units if last else min(_FIRST_FRACTION * n_units, _LARGEST_FIRST)
    if settings.ranks:  # the order of the rows goes on improving long after the labels have settled
        last, first = True, min(_FRACTION_TO_RANK * n_units, _ROOTS_TO_RANK * math.sqrt(n_units))
    size, before = settings.design_size or math.ceil(first), None
    while True:
        design, stage = source.take(size), budget.part(_STAGE_BUDGET)
        sample = DesignSample.of(design, settings)
        now = Stage(sample, fit_committee(sample, rng, stage))
        if last or not stage.spend():
            return now
        affordable = (
            row_limit(design.table, sample.features, settings.n_classes) * size / len(sample)
        )
        largest = int(min(_LARGEST_FRACTION * n_units, affordable))
        unmissed = largest <= _UNMISSED_FRACTION * n_units
        wanted = largest if unmissed else _best_size(before, now, size, largest, n_units, settings)
        if wanted < _LEAST_GROWTH * size:
            return now
        last = unmissed or (wanted <= _MOST_GROWTH * size and before is not None)
        size, before = wanted if last else min(2 * size, wanted), now


def _best_size(
    before: Stage | None,
    now: Stage,
    size: int,
    largest: int,
    n_units: int,
    settings: LearnerSettings,
) -> int:
    sample, committee = now
    if largest <= size or before is None or committee is None or _lacks_a_class(sample, settings):
        return min(largest, max(2 * size, int(_FRACTION_OF_FEW * n_units)))
    sizes = np.geomspace(size, largest, 32)
    removable = _removable(before, committee) * ((size / sizes) ** _DECAY - 1)
    # Even without a held-out error, m rows leave an error of the order of 1/m.
    errors = committee.error * (1 + removable) + 0.5 / sizes
    return int(sizes[BoundForecast.of(sample, settings).bound(errors, n_units - sizes).argmin()])


def _lacks_a_class(sample: DesignSample, settings: LearnerSettings) -> bool:
    """Whether a class that matters is still too rare for a learning curve to show."""
    counts = np.sort(np.bincount(sample.classes[sample.y], minlength=settings.n_classes))
    every_class_matters = settings.class_weights or settings.min_sensitivity is not None
    return bool(counts[0 if every_class_matters else -2] < _ENOUGH_OF_A_CLASS)


def _removable(before: Stage, committee: Committee) -> float:
    """The part of the loss that more rows would remove.

    What the last doubling gained is about the squared change in the probabilities of rows that
    neither committee saw. That varies far less than a difference of two losses.
    """
    sample, new = committee.sample, slice(len(before.sample), None)
    if before.committee is None or new.start >= len(sample):
        return _MOST_REMOVABLE
    # The earlier committee reads rows through the features of its own, smaller design.
    earlier = np.zeros_like(committee.held_out[new])
    X = before.sample.features(sample.table.take(new))
    known = sample.classes.searchsorted(before.sample.classes)
    earlier[:, known] = before.committee.probabilities(X)
    changes = ((earlier - committee.held_out[new]) ** 2).sum(axis=1) / 2
    gain = np.average(changes, weights=sample.weights[new]) / (committee.loss + 1e-12)
    return min(_REAL_CHANGE * float(gain) / (2**_DECAY - 1), _MOST_REMOVABLE)
