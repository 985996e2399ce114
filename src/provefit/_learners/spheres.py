"""Lists of spheres around design rows, in a diagonal metric that follows the teacher."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.descent import BATCH, as_data, descend
from provefit._learners.models import SoftRows, ladder, squared_distances
from provefit._learners.rounding import coarse
from provefit._learners.sample import DesignSample
from provefit._learners.views import View
from provefit._rules.geometry.metrics import Euclidean
from provefit._rules.rule import Rule
from provefit._rules.spheres import Sphere, Spheres
from provefit._rules.steps import as_vector

# For the radii, the log stretches and the log sharpness of the borders.
_RATES = (0.02, 0.05, 0.02)
_FIRST_LOG_SHARPNESS = 1.0
# Added to a row's chance of being right, so that hopeless rows stop pulling.
_FORGIVENESS = 0.1
_MAX_CENTRES, _ROWS_FOR_PLACING = 128, 3000
# Columns that together make up less of the squared distances than this are dropped.
_NEGLIGIBLE = 0.005
_MAX_LOGIT = 15.0


@dataclass(frozen=True)
class SphereModel:
    """`rows` index the sample, and `centres` are those rows in the units of `view`."""

    view: View
    rows: Ints
    centres: Floats
    radii: Floats
    labels: Ints
    default: int
    n_classes: int

    def depths(self, X: Floats) -> Floats:
        return self.radii[:, None] - np.sqrt(squared_distances(self.centres, self.view(X)))

    def predict(self, depths: Floats) -> Ints:
        inside = np.vstack([depths >= 0, np.ones(depths.shape[1], dtype=bool)])
        return np.append(self.labels, self.default)[inside.argmax(axis=0)]

    def scores(self, X: Floats) -> Floats:
        if self.n_classes > 2:
            return np.eye(self.n_classes)[self.predict(self.depths(X))]
        return np.outer(self.depths(X).max(axis=0), np.arange(2) != self.default)

    def only(self, kept: Ints) -> "SphereModel":
        fields = {
            name: getattr(self, name)[kept] for name in ("rows", "centres", "radii", "labels")
        }
        return replace(self, **fields)

    def rule(self, sample: DesignSample) -> Rule:
        radii = coarse(self.radii, digits=6)
        spheres = tuple(
            Sphere(as_vector(sample.encoded[row]), float(radius), label, int(sample.positions[row]))
            for row, radius, label in zip(
                self.rows, radii, sample.classes[self.labels].tolist(), strict=True
            )
            if radius >= 0
        )
        hypothesis = Spheres(Euclidean(), spheres, int(sample.classes[self.default]))
        return Rule(self.view.features(sample, standardized=True), hypothesis)


class SphereGrower:
    """Adds spheres greedily, and after each doubling tunes the radii and the metric together."""

    def __init__(
        self,
        view: View,
        sample: DesignSample,
        training: SoftRows,
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        self._view, self._sample, self._steps, self._rng = view, sample, steps, rng
        self._data = as_data(view(training.X), training.targets)
        self._X, self._targets = (
            training.X[:_ROWS_FOR_PLACING],
            training.targets[:_ROWS_FOR_PLACING],
        )

    def grow(self, default: int, max_size: int, budget: Budget) -> Iterator[SphereModel]:
        none, view = np.empty(0, dtype=np.int64), self._view
        stretches, log_sharpness = np.ones(len(view)), np.array([_FIRST_LOG_SHARPNESS])
        model = SphereModel(
            view, none, np.empty((0, len(view))), np.empty(0), none, default, self._sample.n_classes
        )
        for size in ladder(max_size):
            extended = self._extend(model, size, budget)
            if len(extended.rows) == len(model.rows):
                return
            model, stretches, log_sharpness = self._tune(extended, stretches, log_sharpness, budget)
            model = self._without_idle_spheres(model)
            if len(model.rows):
                yield self._without_idle_columns(model, stretches)
            if not budget.spend(3e5 + len(self._X) * (40 * len(view) + size * size)):
                return

    def _extend(self, model: SphereModel, size: int, budget: Budget) -> SphereModel:
        """Put spheres in front, each with the centre and radius that gain the most."""
        rows = self._possible_centres(model)
        centres, labels = model.view(self._sample.X[rows]), self._sample.y[rows]
        distances = np.sqrt(coarse(squared_distances(centres, model.view(self._X)), 1.0))
        order = distances.argsort(axis=1)
        distances = np.take_along_axis(distances, order, axis=1)
        offered = self._targets[order, labels[:, None]]
        earned = self._targets[np.arange(len(self._X)), model.predict(model.depths(self._X))]
        budget.spend(3e5 + 50 * distances.size)
        for _ in range(size - len(model.rows)):
            gains = np.cumsum(offered - earned[order], axis=1)
            gains[:, :-1] *= distances[:, :-1] < distances[:, 1:]  # a border cannot part ties
            best, last = np.unravel_index(gains.argmax(), gains.shape)
            if gains[best, last] <= 0:
                break
            earned[order[best, : last + 1]] = offered[best, : last + 1]
            model = replace(
                model,
                rows=np.append(rows[best], model.rows),
                centres=np.vstack([centres[best], model.centres]),
                radii=np.append(distances[best, last : last + 2].mean(), model.radii),
                labels=np.append(labels[best], model.labels),
            )
            budget.spend(5e4 + 6 * distances.size)
        return model

    def _possible_centres(self, model: SphereModel) -> Ints:
        """Half of the chance goes to rows that the model gets wrong."""
        sample = self._sample
        rows = np.flatnonzero((sample.y != model.default) | (sample.n_classes > 2))
        wrong = model.predict(model.depths(sample.X[rows])) != sample.y[rows]
        chances = wrong + wrong.mean() + 1e-3
        count = min(len(rows), _MAX_CENTRES)
        return self._rng.choice(rows, count, replace=False, p=chances / chances.sum())

    def _tune(
        self, model: SphereModel, stretches: Floats, log_sharpness: Floats, budget: Budget
    ) -> tuple[SphereModel, Floats, Floats]:
        centres = self._view(self._sample.X[model.rows])
        outcomes = np.append(model.labels, model.default)
        start = (model.radii - _typical(centres, stretches**2), np.log(stretches), log_sharpness)
        gradient = partial(_gradient, centres, outcomes)
        work = 7e4 + BATCH * (len(centres) * (15 + len(stretches) / 12) + len(stretches))
        excess, log_stretches, log_sharpness = descend(
            start, _RATES, gradient, self._data, self._steps, work, budget
        )
        stretches = np.exp(log_stretches)
        view, radii = self._view.stretched(stretches), excess + _typical(centres, stretches**2)
        tuned = replace(model, view=view, centres=centres * stretches, radii=radii)
        return tuned, stretches, log_sharpness

    def _without_idle_spheres(self, model: SphereModel) -> SphereModel:
        depths, kept = model.depths(self._X), np.arange(len(model.rows))
        earned = self._earned(model, depths)
        for sphere in range(len(model.rows)):
            rest = kept[kept != sphere]
            if (without := self._earned(model.only(rest), depths[rest])) >= earned:
                kept, earned = rest, without
        return model.only(kept)

    def _without_idle_columns(self, model: SphereModel, stretches: Floats) -> SphereModel:
        order = np.argsort(stretches, kind="stable")
        idle = np.cumsum(stretches[order] ** 2) < _NEGLIGIBLE * (stretches @ stretches)
        kept, dropped = np.sort(order[~idle]), order[idle]
        lost = (stretches[dropped] ** 2 + model.centres[:, dropped] ** 2).sum(axis=1)
        radii = np.sqrt(np.maximum(model.radii**2 - lost, 0))
        return replace(
            model, view=model.view.only(kept), centres=model.centres[:, kept], radii=radii
        )

    def _earned(self, model: SphereModel, depths: Floats) -> float:
        return float(self._targets[np.arange(len(self._X)), model.predict(depths)].sum())


def _typical(centres: Floats, metric: Floats) -> Floats:
    """The root mean square distance from each centre to standardised rows."""
    return np.sqrt(((1 + centres * centres) * metric).sum(axis=1))


def _gradient(
    centres: Floats, outcomes: Ints, parts: Sequence[Floats], Z: Floats, targets: Floats
) -> Sequence[Floats]:
    """Of minus the log of the chance that a list with blurred borders labels a row rightly.

    A radius is held as its excess over the typical distance, so that it follows the metric.
    """
    excess, log_stretches, log_sharpness = parts
    metric, sharpness = np.exp(2 * log_stretches), math.exp(log_sharpness[0])
    squares, centre_squares = Z * Z, centres * centres
    distances = (
        (-2 * metric * centres) @ Z.T + (centre_squares @ metric)[:, None] + squares @ metric
    )
    distances = np.sqrt(np.maximum(distances, 1e-4))
    typical = _typical(centres, metric)
    logits = np.clip(sharpness * ((excess + typical)[:, None] - distances), -_MAX_LOGIT, _MAX_LOGIT)
    outside = 1 / (1 + np.exp(logits))
    passed = np.maximum(np.cumprod(outside, axis=0), 1e-12)
    rewards = targets[outcomes]
    gains = passed * (1 / outside - 1) * rewards[:-1]
    total = gains.sum(axis=0) + passed[-1] * rewards[-1]
    later = total - np.cumsum(gains, axis=0)
    by_logit = ((1 - outside) * later - outside * gains) / (total + _FORGIVENESS)
    by_radius, by_square = by_logit.sum(axis=1), by_logit / distances
    spreads = by_square.sum(axis=0) @ squares + by_square.sum(axis=1) @ centre_squares
    spreads -= 2 * ((by_square @ Z) * centres).sum(axis=0)
    by_stretch = metric * ((by_radius / typical) @ (1 + centre_squares) - spreads)
    return sharpness * by_radius, sharpness * by_stretch, np.vdot(by_logit, logits)[None]
