"""The best union of at most q balls, or of fixed centres: greedy, then local, then exact search."""

from dataclasses import replace
from typing import Literal

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.metrics import Metric
from provefit._search.driver import Found
from provefit._search.spheres.chains import Picks, gather
from provefit._search.spheres.scene import (
    Ball,
    Ladder,
    Scene,
    best_border,
    empty_errors,
    fair_share,
    shuffled,
    signed_weights,
)
from provefit._search.spheres.several import Unions
from provefit._search.spheres.shared import SharedUnions
from provefit._search.spheres.single import Union, search_single

_SCOUTING_SHARE = 0.2
_SCOUTED_ROWS = 1000
_GATHERING_SHARE = 0.6
_POLISHING_SHARE = 0.5
_STEPPING_STONE_WORK = 1e9  # for a size that is not asked for


def search_union(
    metric: Metric,
    centres: Floats,
    rows: Floats,
    inside: Bools,
    costs: tuple[int, int],
    radii: Literal["own", "shared"] | Floats,
    max_size: int,
    budget: Budget,
    *,
    every_size: bool,
) -> list[Found[Union]]:
    """Entry q is the best union found of at most q balls, for q from 0 to `max_size`.

    `costs` are those of missing an inside row and of covering an outside one. `radii` may give
    one radius for each centre. A shared radius is the distance from the first ball's centre to
    the border row. Without `every_size`, the effort goes to the last entry.
    """
    scene = Scene.of(metric, centres, rows, radii)
    costs = int(costs[0]), int(costs[1])
    weights = signed_weights(inside, costs)
    result = Ladder[Union]((), empty_errors(weights), max_size)
    if not len(centres):
        result.raise_floor(max_size, result[0].errors)
    if result.proved(max_size):
        return result.entries
    if max_size == 1:
        search_single(scene, inside, costs, result, budget if every_size else budget.unmetered())
        return result.entries
    shared = isinstance(radii, str) and radii == "shared"
    unions = _greedy(scene, weights, shared, max_size, budget)

    def as_balls(picks: Picks) -> Union:
        widest_first = sorted(picks, key=unions.chains.radius, reverse=True)
        return unions.chains.balls(tuple(widest_first), scene, shared)

    _polish(unions, budget.part(_POLISHING_SHARE))
    if every_size:
        unions.ladder.pass_on(result, as_balls)
        search_single(scene, inside, costs, result, budget)
    _prove(unions, every_size, budget)
    unions.ladder.pass_on(result, as_balls)
    return result.entries


def _greedy(scene: Scene, weights: Ints, shared: bool, max_size: int, budget: Budget) -> Unions:
    order = _scouted(scene, weights, max_size, budget.part(_SCOUTING_SHARE))
    chains = gather(scene, weights, order, budget.part(_GATHERING_SHARE))
    unions = (SharedUnions if shared else Unions)(
        chains, weights, min(max_size, len(scene.centres))
    )
    ladder = unions.ladder
    unions.grow(budget)
    if chains.complete and budget.spend(errors=ladder.entries[-1].errors):
        ladder.raise_floor(1, ladder[1].errors)
        ladder.raise_floor(
            ladder.max_size, scene.conflicts((weights > 0).astype(int), abs(weights))
        )
    return unions


def _polish(unions: Unions, budget: Budget) -> None:
    ladder = unions.ladder
    for size in range(2, ladder.max_size + 1):
        if not ladder.proved(size) and budget.spend():
            unions.polish(ladder[size].solution, size, budget)


def _scouted(scene: Scene, weights: Ints, max_size: int, budget: Budget) -> Ints:
    """All centres, led by greedy's choice on a sample of the rows, in case only a few fit."""
    order = shuffled(len(scene.centres))
    if len(weights) < 8 * _SCOUTED_ROWS or len(order) <= max_size:
        return order
    sample = shuffled(len(weights))[: max(_SCOUTED_ROWS, len(weights) // 32)]
    sampled, weights = replace(scene, rows=scene.rows[sample]), weights[sample]
    scouts = Unions(gather(sampled, weights, order, budget.part(0.8)), weights, max_size)
    scouts.grow(budget)
    chosen = [pick.chain for found in scouts.ladder.entries for pick in found.solution]
    leaders = order[list(dict.fromkeys(chosen))]
    return np.concatenate([leaders, order[~np.isin(order, leaders)]])


def _prove(unions: Unions, every_size: bool, budget: Budget) -> None:
    """From small to large: each optimum starts the next size well, and prunes its proof."""
    ladder = unions.ladder
    for size in range(2, ladder.max_size):
        if not budget.spend():
            return
        if every_size:
            within_reach = ladder.proved(size - 1)
            share = 0.5 if within_reach else fair_share(size, ladder.max_size)
            unions.settle(size, budget.part(share))
        elif ladder.proved(size - 1) and not ladder.proved(ladder.max_size):
            unions.settle(size, budget.part(0.25).at_most(_STEPPING_STONE_WORK))
    unions.settle(ladder.max_size, budget)


_NEAREST_WORK = 4  # per row


def search_radii(
    metric: Metric,
    centres: Floats,
    rows: Floats,
    inside: Bools,
    costs: tuple[int, int],
    radii: Literal["own", "shared"],
    budget: Budget,
) -> Found[Union]:
    """The best radii. With own radii any ball may be left out; with a shared one, all or none.

    A shared radius is the distance from the first ball's centre to the border row.
    """
    if radii == "own":
        size = len(centres)
        return search_union(
            metric, centres, rows, inside, costs, radii, size, budget, every_size=False
        )[-1]
    scene = Scene.of(metric, centres, rows, radii)
    return _shared_radius(scene, signed_weights(inside, costs), budget.unmetered())


def _shared_radius(scene: Scene, weights: Ints, budget: Budget) -> Found[Union]:
    """A row is covered when its nearest centre is, so one sweep over those distances is exact."""
    total, everyone = empty_errors(weights), np.arange(len(scene.centres))
    if not total or not len(everyone):
        return Found((), total, total)
    nearest, owners = np.full(len(weights), np.inf), np.zeros(len(weights), np.int64)
    step = scene.block(_NEAREST_WORK)
    for start in range(0, len(everyone), step):
        if start and not budget.spend(scene.work(step)):
            return Found((), total)
        block = everyone[start : start + step]
        for centre, distances in zip(block, scene.distances(block), strict=True):
            owners[distances < nearest] = centre
            np.minimum(nearest, distances, out=nearest)
    gain, border = best_border(nearest, weights)
    if gain <= 0:
        return Found((), total, total)
    order = sorted(everyone.tolist(), key=lambda centre: centre != owners[border])
    balls = tuple(Ball(centre, border, float(nearest[border])) for centre in order)
    return Found(balls, total - gain, total - gain)
