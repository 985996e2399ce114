"""Unions whose balls share one fitted radius."""

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._search.budget import Budget
from provefit._search.spheres.chains import Chains, Pick, Picks
from provefit._search.spheres.cover import search_cover
from provefit._search.spheres.ladder import Ladder
from provefit._search.spheres.local import Draft, descend, grow
from provefit._search.spheres.scene import SORT_WORK, best_border

_TRIAL_QUANTILES = (0.5, 1.0, 0.25, 0.75, 0.1, 0.9, 0.0, 0.37, 0.63)


def trial_radii(chains: Chains, gains: Ints, stops: Ints) -> list[float]:
    """The best single ball's radius, then a spread of those that suit other centres."""
    if not gains.any():
        return []
    radii: Floats = chains.distances[stops[gains > 0] - 1]
    spread = np.quantile(radii, _TRIAL_QUANTILES, method="lower").tolist()
    return list(dict.fromkeys([float(chains.distances[stops[gains.argmax()] - 1]), *spread]))


def grow_shared(chains: Chains, weights: Ints, ladder: Ladder[Picks], budget: Budget) -> None:
    gains, stops = np.zeros((2, len(chains)), np.int64)
    Draft(chains, weights).scan(np.arange(len(chains)), gains, stops, budget)
    if gains.any():
        Draft(chains, weights, (Pick(c := int(gains.argmax()), int(stops[c])),)).record(ladder)
    for radius in trial_radii(chains, gains, stops):
        if not budget.spend():
            return
        grow(chains.at(radius), weights, ladder, budget)


def refit(chains: Chains, weights: Ints, used: list[int], budget: Budget) -> Draft:
    """The union of these chains at their best common radius."""
    nearest = np.full(len(weights), np.inf)
    work = SORT_WORK * len(weights)
    for chain in used:
        entries = slice(chains.starts[chain], chains.stops[chain])
        rows = chains.rows[entries]
        nearest[rows] = np.minimum(nearest[rows], chains.distances[entries])
        work += 5 * len(rows)
    budget.spend(work)
    known = np.flatnonzero(nearest < chains.reach[used].min(initial=np.inf))
    if not len(known):
        return Draft(chains.at(-np.inf), weights)
    rigid = chains.at(nearest[known[best_border(nearest[known], weights[known])[1]]])
    return Draft(rigid, weights, tuple(Pick(c, int(rigid.stops[c])) for c in used))


def polish_shared(
    chains: Chains, weights: Ints, ladder: Ladder[Picks], size: int, budget: Budget
) -> bool:
    """Fit the radius to the centres and the centres to the radius, in turn."""
    going, errors = True, None
    while going and ladder[size].errors != errors:
        errors = ladder[size].errors
        draft = refit(chains, weights, [pick.chain for pick in ladder[size].solution], budget)
        going = descend(draft, size, budget)
        draft.record(ladder)
    return going


def settle_shared(
    chains: Chains, weights: Ints, ladder: Ladder[Picks], size: int, budget: Budget
) -> None:
    for radius in np.unique(chains.distances[weights[chains.rows] > 0]):
        best = ladder[size]
        found = search_cover(chains.at(radius), weights, size, best, budget)
        Draft(chains, weights, found.solution).record(ladder)
        if found.lower_bound < found.errors:
            return
    ladder.raise_floor(size, ladder[size].errors)
