"""The best single ball, exactly, a block of centres at a time."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from provefit._arrays import Bools, Floats, Ints
from provefit._search.budget import Budget
from provefit._search.driver import Found, Step, explore
from provefit._search.spheres.ladder import Ladder
from provefit._search.spheres.scene import (
    SORT_WORK,
    Ball,
    Scene,
    best_border,
    empty_errors,
    shuffled,
    signed_weights,
)
from provefit._search.spheres.shortlist import Products, leading_bits, threshold_floors

Union: TypeAlias = tuple[Ball, ...]

_MIN_PRODUCT_CENTRES = 32  # fewer do not repay the packing of the rows
_PRODUCT_CENTRES = 128
_MAX_SCORES = 1 << 25
_HISTOGRAM_WORK = 3  # per row


class Centres(NamedTuple):
    """Centres to look at; `screened` ones have passed the matrix product already."""

    which: Ints
    floor: int = 0
    screened: bool = False


def in_blocks(which: Ints, size: int, floor: int = 0, screened: bool = False) -> list[Centres]:
    return [Centres(which[i : i + size], floor, screened) for i in range(0, len(which), size)]


@dataclass(frozen=True)
class _Single:
    scene: Scene
    inside: Bools
    costs: tuple[int, int]
    weights: Ints
    products: Products | None

    def advance(self, branch: Centres, incumbent: int, work: int) -> Step[Centres, Union]:
        if self.products is not None and not branch.screened:
            return self._screen(self.products, branch.which, incumbent)
        return self._sweep(branch.which, incumbent)

    def _screen(self, products: Products, which: Ints, incumbent: int) -> Step[Centres, Union]:
        n_rows = len(self.inside)
        step = min(_PRODUCT_CENTRES, len(which), _MAX_SCORES // n_rows + 1)
        room = np.empty((step, n_rows), np.float32)
        blocks = in_blocks(which, step)
        floors = np.concatenate([self._floors(products, block.which, room) for block in blocks])
        if floors.min() >= incumbent:
            return Step(products.work(len(which)))
        # The most promising centre usually rules out the others.
        order = np.argsort(floors, kind="stable")
        first = self._sweep(which[order[:1]], incumbent)
        order = order[1:][floors[order[1:]] < (first.better.errors if first.better else incumbent)]
        rest = [
            Centres(which[block.which], int(floors[block.which[0]]), screened=True)
            for block in in_blocks(order, self.scene.block(SORT_WORK))
        ]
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
        for c in np.argsort(floors, kind="stable"):
            if floors[c] >= incumbent:
                break
            ball, gain = _best_ball(int(which[c]), distances[c], self.weights)
            work += SORT_WORK * len(self.weights)
            if total - gain < incumbent:
                incumbent = total - gain
                better = Found[Union]((ball,), incumbent)
        return Step(work, better)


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
        size = int(2 * budget.workers.pace.slice_work / products.work(1))
        size = max(size, _MIN_PRODUCT_CENTRES)
    problem = _Single(scene, inside, costs, signed_weights(inside, costs), products)
    found = explore(problem, in_blocks(shuffled(len(scene.centres)), size), ladder[1], budget)
    ladder.offer(found.solution, len(found.solution), found.errors)
    ladder.raise_floor(1, found.lower_bound)
