"""Forecasts of the bound that scored rows will give. They steer choices and certify nothing."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from provefit._base.arrays import Floats
from provefit._learners.sample import DesignSample
from provefit._learners.settings import LearnerSettings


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
        width = float(sample.shares @ frequencies**-0.5)
        return cls(settings.delta / settings.n_classes, width**-2)

    def bound(self, error: Floats, n_units: Floats | int, share: Floats | float = 1.0) -> Floats:
        """A closed form close to the binomial tail inversion, for whole arrays at once."""
        n = np.maximum(self.efficiency * n_units, 1)
        z = -ndtri(np.clip(self.delta * share, 1e-300, 0.4))
        count, rest = error * n + 1, np.clip(1 - error, 0.1, 1)
        return np.asarray((count + z * np.sqrt(count * rest) + rest * (z * z - 1) / 3) / n)
