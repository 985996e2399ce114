"""The best single ball, exactly. Cheap lower bounds leave few centres that need a full sweep."""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.driver import Found, Step, explore
from provefit._search.spheres.scene import (
    LONG_SLICES,
    SLICE_WORK,
    SORT_WORK,
    Ball,
    Centres,
    Ladder,
    Scene,
    all_centres,
    best_border,
    empty_errors,
    signed_weights,
)

Singles: TypeAlias = NDArray[np.float32]
Keys: TypeAlias = NDArray[np.int32]

_ROUNDING = 2.0**-24
_UNDERFLOW = 2.0**-100  # above all that float32 can lose near zero, with entries at most 1
_SMALLEST_SPREAD = 2.0**-400  # below it the fixed arithmetic's own squares may underflow
_MAX_COLUMNS = 1 << 16  # keeps the error of a sum linear in its length
_ROWS_PER_BIN = 8
_MAX_BINS = 4096
_ORIGIN_SAMPLE = 101
_SET_UP_WORK = 4  # per cell


@dataclass(frozen=True)
class Products:
    """Squared Euclidean distances by one float32 product, with its error pushed to one side.

    Inside rows come out no farther than they are, and outside rows no nearer, so no ball makes
    fewer errors than the best threshold on these scores.
    """

    origin: Floats
    scale: float
    rows: Singles

    @classmethod
    def of(cls, scene: Scene, inside: Bools, budget: Budget) -> "Products | None":
        """None if the margin does not hold for this scene, or the budget ends first."""
        n_rows, width = scene.rows.shape
        if not isinstance(scene.metric, Euclidean) or not 0 < width <= _MAX_COLUMNS:
            return None
        origin = np.median(scene.rows[:: n_rows // _ORIGIN_SAMPLE + 1], axis=0)
        spread = max(_spread(points, origin, budget) for points in (scene.rows, scene.centres))
        if not _SMALLEST_SPREAD < spread < math.inf:
            return None
        rows = np.empty((n_rows, width + 2), np.float32)
        products = cls(origin, math.ldexp(1.0, -math.frexp(spread)[1]), rows)
        for part in _parts(scene.rows):
            side = np.where(inside[part], -1.0, 1.0)
            rows[part, :-2], lengths = products._moved(scene.rows[part])
            # The terms of a score sum in size to at most 2(|x|² + |c|²). Each carries up to
            # width + 2 roundings from the sum and 3 from the inputs; 3 for 2 leaves room.
            rows[part, -1] = stretch = 1 + side * 3 * (width + 6) * _ROUNDING
            rows[part, -2] = lengths * stretch + side * _UNDERFLOW
            if not budget.spend(_SET_UP_WORK * rows[part].size):
                return None
        return products

    def scores(self, centres: Floats, out: Singles) -> Singles:
        moved, lengths = self._moved(centres)
        left = np.column_stack([-2 * moved, np.ones(len(moved)), lengths]).astype(np.float32)
        return np.matmul(left, self.rows.T, out=out[: len(left)])

    def squared(self, radii: Floats) -> tuple[Floats, Floats]:
        """Scores below and above that of each radius."""
        with np.errstate(over="ignore"):
            squares = np.copysign(np.square(radii * self.scale), radii)
        return squares * (1 - _ROUNDING), squares * (1 + _ROUNDING)

    def work(self, n_centres: int) -> float:
        return n_centres * len(self.rows) * (1 + self.rows.shape[1] / 40)

    def _moved(self, points: Floats) -> tuple[Floats, Floats]:
        moved = (points - self.origin) * self.scale
        return moved, np.einsum("ij,ij->i", moved, moved)


def _parts(points: Floats) -> list[slice]:
    step = SLICE_WORK // 64 // points.shape[1] + 1
    return [slice(start, start + step) for start in range(0, len(points), step)]


def _spread(points: Floats, origin: Floats, budget: Budget) -> float:
    spread = 0.0
    for part in _parts(points):
        spread = max(spread, np.abs(points[part] - origin).max())
        if not budget.spend(points[part].size):
            return math.inf
    return spread


def leading_bits(distances: Floats) -> Keys:
    """Integers that never reverse the order of distances from zero up, and are negative below."""
    return (distances.view(np.int64) >> 32).astype(np.int32)


def threshold_floors(keys: Keys, inside: Bools, costs: tuple[int, int]) -> Ints:
    """For each row of keys, a bound on the errors of any threshold; keys below zero count as 0."""
    floors = np.empty(len(keys), np.int64)
    n_bins = min(keys.shape[1] // _ROWS_PER_BIN + 16, _MAX_BINS)
    slots, counts = np.empty(keys.shape[1], np.uint16), np.empty(2 * n_bins + 4, np.int32)
    _histogram_floors(keys, inside.astype(np.int32), costs[0], costs[1], slots, counts, floors)
    return floors


@kernel
def _histogram_floors(
    keys: Keys, inside: Keys, miss: int, cover: int, slots: NDArray[np.uint16], counts: Keys,
    floors: Ints,
) -> None:  # fmt: skip
    n_bins = len(counts) // 2 - 2
    n_inside = 0
    for i in range(len(inside)):
        n_inside += inside[i]
    for c in range(keys.shape[0]):
        row = keys[c]
        # Only keys between the nearest outside row and the farthest inside row need telling apart.
        # Keys are like logarithms, so a zero is passed over: it would stretch the bins.
        low, high = np.int32(0x7FFFFFFF), np.int32(0)
        for i in range(len(row)):
            key, mask = max(row[i], np.int32(0)), np.int32(-inside[i])
            low = min(low, np.int32(((key - 1) | mask) & 0x7FFFFFFF))
            high = max(high, np.int32(key & mask))
        low = min(low, high)
        scale = np.float32(n_bins / (high - low + 1))
        for i in range(len(row)):
            offset = np.int32(min(max(row[i], low), high) - low)
            slots[i] = 2 * np.int32(np.float32(offset) * scale) + inside[i]
        for b in range(len(counts)):
            counts[b] = 0
        for i in range(len(row)):
            counts[slots[i]] += 1
        # A threshold within a bin covers the outside rows of earlier bins and misses the inside
        # rows of later ones.
        errors = floor = miss * n_inside
        for b in range(n_bins + 2):
            errors -= miss * counts[2 * b + 1]
            floor = min(floor, errors)
            errors += cover * counts[2 * b]
        floors[c] = floor


Union: TypeAlias = tuple[Ball, ...]

_MIN_PRODUCT_CENTRES = 16  # fewer do not repay the packing of the rows
_PRODUCT_CENTRES = 128
_MAX_SCORES = 1 << 25
_HISTOGRAM_WORK = 3  # per row


@dataclass(frozen=True)
class _Single:
    scene: Scene
    inside: Bools
    costs: tuple[int, int]
    weights: Ints
    products: Products | None
    product_block: int

    def advance(self, branch: Centres, incumbent: int, work: int) -> Step[Centres, Union]:
        if self.products is not None and not branch.screened:
            block, later = branch.take(self.product_block)
            step = self._screen(self.products, block, incumbent)
        else:
            block, later = branch.take(self.scene.block(_HISTOGRAM_WORK))
            step = self._sweep(block, incumbent)
        return replace(step, rest=[*step.rest, *later])

    def _screen(self, products: Products, which: Ints, incumbent: int) -> Step[Centres, Union]:
        n_rows = len(self.inside)
        step = min(_PRODUCT_CENTRES, len(which), _MAX_SCORES // n_rows + 1)
        room = np.empty((step, n_rows), np.float32)
        blocks = np.split(which, range(step, len(which), step))
        floors = np.concatenate([self._floors(products, block, room) for block in blocks])
        if floors.min() >= incumbent:
            return Step(products.work(len(which)))
        # The most promising centre usually rules out the others.
        order = np.argsort(floors, kind="stable")
        first = self._sweep(which[order[:1]], incumbent)
        rest = _survivors(
            which, floors, order[1:], first.better.errors if first.better else incumbent
        )
        return Step(products.work(len(which)) + first.work, first.better, rest)

    def _floors(self, products: Products, which: Ints, room: np.ndarray) -> Ints:
        scores = products.scores(self.scene.centres[which], room)
        if self.scene.radii is None:
            return threshold_floors(scores.view(np.int32), self.inside, self.costs)
        below, above = products.squared(self.scene.radii[which])
        missed = np.count_nonzero((scores > above[:, None]) & self.inside, axis=1)
        covered = np.count_nonzero((scores < below[:, None]) & ~self.inside, axis=1)
        return self.costs[0] * missed + self.costs[1] * covered

    def _sweep(self, which: Ints, incumbent: int) -> Step[Centres, Union]:
        distances = self.scene.distances(which)
        work = self.scene.work(len(which)) + _HISTOGRAM_WORK * distances.size
        total = empty_errors(self.weights)
        if self.scene.radii is not None:
            radii = self.scene.radii[which]
            errors = total - (distances <= radii[:, None]) @ self.weights
            c = errors.argmin()
            return Step(work, Found((Ball(int(which[c]), None, float(radii[c])),), int(errors[c])))
        floors = threshold_floors(leading_bits(distances), self.inside, self.costs)
        better = None
        order = np.argsort(floors, kind="stable")
        for done, c in enumerate(order):
            if (
                floors[c] >= incumbent
                or done * SORT_WORK * len(self.weights) > LONG_SLICES * SLICE_WORK
            ):
                return Step(work, better, _survivors(which, floors, order[done:], incumbent))
            ball, gain = _best_ball(int(which[c]), distances[c], self.weights)
            work += SORT_WORK * len(self.weights)
            if total - gain < incumbent:
                incumbent = total - gain
                better = Found[Union]((ball,), incumbent)
        return Step(work, better)


def _survivors(which: Ints, floors: Ints, order: Ints, incumbent: int) -> list[Centres]:
    order = order[floors[order] < incumbent]
    return [Centres(which[order], int(floors[order[0]]), screened=True)] if len(order) else []


def _best_ball(centre: int, distances: Floats, weights: Ints) -> tuple[Ball, int]:
    gain, border = best_border(distances, weights)
    return Ball(centre, border, float(distances[border])), gain


def search_single(
    scene: Scene, inside: Bools, costs: tuple[int, int], ladder: Ladder[Union], budget: Budget
) -> None:
    """Settle the ladder's entry for one ball."""
    if ladder.proved(1) or not budget.spend():
        return
    products, size = None, scene.block(_HISTOGRAM_WORK)
    if len(scene.centres) > size and (products := Products.of(scene, inside, budget)):
        size = int(max(budget.workers.pace.slice_work, 2 * SLICE_WORK) / products.work(1))
        size = max(size, _MIN_PRODUCT_CENTRES)
    problem = _Single(scene, inside, costs, signed_weights(inside, costs), products, size)
    found = explore(problem, all_centres(scene, size), ladder[1], budget)
    ladder.offer(found.solution, len(found.solution), found.errors)
    ladder.raise_floor(1, found.lower_bound)
