"""A few real cases on a few columns. A row is near one if its differences add up to little enough.

A card has no scales, so columns can only work together where their units are alike.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.cards import CardProblem
from provefit._learners.decimals import off_grid, places_of
from provefit._learners.questions import term_price, whole_worth
from provefit._learners.rounding import round_between, significant
from provefit._rules.features import Features
from provefit._rules.geometry.metrics import Manhattan
from provefit._rules.inputs import Number
from provefit._rules.rule import CARD_TERMS, Rule
from provefit._rules.spheres import Sphere, Spheres
from provefit._rules.steps import as_vector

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
    default = int(sample.shares.argmax())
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
