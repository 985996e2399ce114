"""The best single ball, exactly, a block of centres at a time."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._search.driver import Found, Step, explore
from provefit._search.spheres.ladder import Ladder
from provefit._search.spheres.scene import (
    LONG_SLICES,
    SLICE_WORK,
    SORT_WORK,
    Ball,
    Centres,
    Scene,
    all_centres,
    best_border,
    empty_errors,
    signed_weights,
)
from provefit._search.spheres.shortlist import Products, leading_bits, threshold_floors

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
