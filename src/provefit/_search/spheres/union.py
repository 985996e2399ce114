"""The best union of at most q balls: greedy, then local search, then exact search."""

from typing import Literal

from provefit._arrays import Bools, Floats, Ints
from provefit._geometry.metrics import Metric
from provefit._search.budget import Budget
from provefit._search.driver import Found
from provefit._search.spheres.chains import Chains, Picks, gather
from provefit._search.spheres.cover import search_cover
from provefit._search.spheres.ladder import Ladder
from provefit._search.spheres.local import Draft, grow, polish
from provefit._search.spheres.scene import Scene, empty_errors, signed_weights
from provefit._search.spheres.shared import grow_shared, polish_shared, settle_shared
from provefit._search.spheres.single import Union, search_single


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
    if max_size > 1:
        shared = isinstance(radii, str) and radii == "shared"
        _search_several(scene, weights, shared, result, budget, every_size)
    if max_size == 1 or every_size:
        exact = budget if every_size else budget.unmetered()
        found = search_single(scene, inside, costs, result[1], exact)
        result.offer(found.solution, len(found.solution), found.errors)
        result.raise_floor(1, found.lower_bound)
    return result.entries


def _search_several(
    scene: Scene,
    weights: Ints,
    shared: bool,
    result: Ladder[Union],
    budget: Budget,
    every_size: bool,
) -> None:
    chains = gather(scene, weights, scene.shuffled_centres(), budget.part(0.5))
    top = min(result.max_size, len(scene.centres))
    ladder = Ladder[Picks]((), result[0].errors, top)
    (grow_shared if shared else grow)(chains, weights, ladder, budget)
    if chains.complete and budget.spend():
        ladder.raise_floor(1, ladder[1].errors)
    polishing = budget.part(0.5 if chains.complete else 0.9)
    for size in range(2, top + 1):
        if not polishing.spend():
            break
        (polish_shared if shared else polish)(chains, weights, ladder, size, polishing)
    for size in range(2, top + 1):
        if chains.complete and budget.spend() and not ladder.proved(size):
            (settle_shared if shared else _settle)(chains, weights, ladder, size, budget)
    for size in range(result.max_size + 1):
        found = ladder[min(size, top)]
        picks = tuple(sorted(found.solution, key=chains.radius, reverse=True))
        result.offer(chains.balls(picks, scene, shared), len(picks), found.errors)
        result.raise_floor(size, found.lower_bound)


def _settle(
    chains: Chains, weights: Ints, ladder: Ladder[Picks], size: int, budget: Budget
) -> None:
    found = search_cover(chains, weights, size, ladder[size], budget)
    Draft(chains, weights, found.solution).record(ladder)
    ladder.raise_floor(size, found.lower_bound)
