"""Lists of spheres around design rows: long ones in a learned metric, and cards of real cases.

A card has no scales, so columns can only work together where their units are alike.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.geometric.prototypes import BATCH, as_data, descend
from provefit._learners.models import CardProblem, SoftRows, ladder, squared_distances
from provefit._learners.rounding import coarse, off_grid, places_of, round_between, significant
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.linear import View
from provefit._learners.trees.questions import term_price, whole_worth
from provefit._rules.features import Features
from provefit._rules.geometry.metrics import Euclidean, Manhattan
from provefit._rules.inputs import Number
from provefit._rules.regions import Sphere, Spheres
from provefit._rules.rule import CARD_TERMS, Rule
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


_MAX_ROWS, _MAX_CASES, _MAX_COLUMNS, _PAIRED_COLUMNS = 1200, 64, 8, 5
_MAX_WIDTH, _RADII, _CELL_DIGITS = 5, 64, 6
_LARGEST = 1e100


class _Ball(NamedTuple):
    """One of the cases, and the number of its radius."""

    case: int
    radius: int


class _Space(NamedTuple):
    """`rings[case, row]` numbers the least radius that reaches from the case to the row."""

    columns: tuple[int, ...]
    step: float
    places: int
    rings: Ints

    def radius(self, ring: int) -> float:
        return off_grid(float(f"{(ring + 1) * self.step:.6g}"), self.places)


def sphere_cards(problem: CardProblem, budget: Budget) -> Iterator[Rule]:
    """Columns are chosen for the best single case, and then cases are added on each few of them."""
    sample, most = problem.sample, min(problem.max_terms, CARD_TERMS)
    cells = sample.cells
    columns = [
        j
        for j in problem.columns.tolist()
        if cells.columns[j].kind in ("number", "boolean")
        and (np.abs(cells.values[:, j]) < _LARGEST).mean() > 0.5
    ][:_MAX_COLUMNS]
    if sample.preprocessed or not columns:
        return
    default = int(sample.class_shares.argmax())
    if sample.n_classes == 2 and problem.settings.inside is not None:
        default = 1 - problem.settings.inside
    placer, best = _Placer(problem, columns, default), dict[int, tuple[float, Rule]]()
    for space in placer.spaces(min(most, _MAX_WIDTH), budget):
        for gain, balls in placer.lists(space, most // len(space.columns)):
            terms = len(balls) * len(space.columns)
            if gain - terms * placer.price > best.get(terms, (0.0,))[0]:
                best[terms] = gain - terms * placer.price, placer.rule(space, balls)
    record = 0.0
    for _, (merit, rule) in sorted(best.items()):
        if merit > record:
            record = merit
            yield rule


class _Placer:
    """Columns are numbered as in the list given. Gains are over always saying the default."""

    def __init__(self, problem: CardProblem, columns: list[int], default: int) -> None:
        sample, table = problem.sample, problem.rows.table
        self._sample, self._default, own = sample, default, sample.cells.values[:, columns]
        fills = significant(np.nanquantile(own, 0.5, axis=0, method="nearest"), _CELL_DIGITS)
        self._inputs = [Number(j, fill) for j, fill in zip(columns, fills.tolist(), strict=True)]
        some = slice(None, None, -(-len(table) // _MAX_ROWS))
        self._X = Features(tuple(self._inputs)).encode(table.take(some))
        self._places = [places_of(x[~np.isnan(x)]) for x in own.T]
        worth = whole_worth(problem, some).T
        self._gains, self.price = worth - worth[default], term_price(problem, some)
        # The design rows are in random order, and a real case should have all its cells.
        rows = np.flatnonzero(sample.y != default)
        self._rows = rows[np.argsort(np.isnan(own[rows]).any(axis=1), kind="stable")][:_MAX_CASES]
        self._own = own[self._rows]
        self._cases = significant(np.where(np.isnan(self._own), fills, self._own), _CELL_DIGITS)
        self._labels = sample.y[self._rows]

    def spaces(self, width: int, budget: Budget) -> Iterator[_Space]:
        """The best column, the best pair, and that pair with each further column that pays."""
        every, gain = range(len(self._inputs)), 0.0
        tried: list[tuple[int, ...]] = [(j,) for j in every]
        for size in range(1, width + 1):
            if not tried or not len(self._rows):
                return
            spaces = [self._space(columns) for columns in tried]
            gains = [self._best_ball(space, self._gains)[0] for space in spaces]
            best = spaces[int(np.argmax(gains))]
            # A pair may pay only through several cases.
            if size > 2 and max(gains) <= gain + self.price:
                return
            yield best
            gain = max(gains)
            tried = [(*best.columns, j) for j in every if j not in best.columns]
            if size == 1:
                pairs = combinations(every[:_PAIRED_COLUMNS], 2)
                tried = sorted({*pairs, *(tuple(sorted(pair)) for pair in tried)})
            if not budget.spend(15 * len(spaces) * best.rings.size):
                return

    def lists(self, space: _Space, most: int) -> Iterator[tuple[float, list[_Ball]]]:
        """Each new ball goes last, and then every ball is placed again given the others."""
        balls, before = list[_Ball](), 0.0
        while len(balls) < most:
            for i in (len(balls), *range(len(balls))):
                ahead, behind = (self._outcome(space, part) for part in (balls[:i], balls[i + 1 :]))
                gains = (self._gains - self._earned(behind)) * (ahead == self._default)
                balls[i : i + 1] = [self._best_ball(space, gains)[1]]
            gain, price = self._total(space, balls), self.price * len(space.columns)
            spared = (self._total(space, balls[:i] + balls[i + 1 :]) for i in range(len(balls)))
            if gain <= max(before, *spared) + price:
                return
            before = gain
            yield gain, list(balls)

    def rule(self, space: _Space, balls: list[_Ball]) -> Rule:
        """A case with a missing or a very long cell is changed a little, and names no row."""
        sample, columns, spheres = self._sample, list(space.columns), []
        for case, radius in balls:
            centre, label = self._cases[case, columns], int(sample.classes[self._labels[case]])
            real = (centre == self._own[case, columns]).all()
            row = int(sample.positions[self._rows[case]]) if real else None
            spheres.append(Sphere(as_vector(centre), space.radius(radius), label, row))
        hypothesis = Spheres(Manhattan(), tuple(spheres), int(sample.classes[self._default]))
        return Rule(Features(tuple(self._inputs[j] for j in columns)), hypothesis)

    def _space(self, columns: tuple[int, ...]) -> _Space:
        distances = sum(np.abs(self._X[:, j] - self._cases[:, j, None]) for j in columns)
        assert isinstance(distances, np.ndarray)
        places = max(self._places[j] for j in columns)
        reach = float(np.quantile(distances[:8, :200], 0.8)) or 1.0
        step = max(round_between(reach / _RADII, 2.5 * reach / _RADII), 10.0**-places)
        rings = np.ceil(distances / step - 1e-9).clip(1, _RADII + 1).astype(np.int64) - 1
        return _Space(columns, step, places, rings)

    def _best_ball(self, space: _Space, gains: Floats) -> tuple[float, _Ball]:
        """`gains` has a line for each class. Of equally good radii, the middle one is taken."""
        starts = (_RADII + 1) * np.arange(len(self._rows))[:, None]
        size = (_RADII + 1) * len(starts)
        by_ring = np.bincount((space.rings + starts).ravel(), gains[self._labels].ravel(), size)
        inside = by_ring.reshape(len(starts), -1)[:, :-1].cumsum(axis=1)
        case = int(inside.max(axis=1).argmax())
        tied = np.flatnonzero(inside[case] == inside[case].max())
        return float(inside[case].max()), _Ball(case, int(tied[len(tied) // 2]))

    def _outcome(self, space: _Space, balls: list[_Ball]) -> Ints:
        labels = np.full(len(self._X), self._default)
        for case, radius in reversed(balls):
            labels[space.rings[case] <= radius] = self._labels[case]
        return labels

    def _earned(self, labels: Ints) -> Floats:
        return self._gains[labels, np.arange(len(labels))]

    def _total(self, space: _Space, balls: list[_Ball]) -> float:
        return float(self._earned(self._outcome(space, balls)).sum())
