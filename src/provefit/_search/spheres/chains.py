"""Each centre's rows from nearest to farthest: the balls about it are the prefixes of its chain."""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base import limits
from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.spheres.scene import SLICE_WORK, SORT_WORK, Ball, Scene, empty_errors

Rows: TypeAlias = NDArray[np.int32]

_ENTRY_BYTES = 13


class Pick(NamedTuple):
    """The ball that holds the entries of `chain` before the flat position `stop`."""

    chain: int
    stop: int


Picks: TypeAlias = tuple[Pick, ...]


@dataclass(frozen=True)
class Chains:
    """Chain c is the entries `starts[c]:stops[c]` of the three flat arrays."""

    centres: Ints
    starts: Ints
    stops: Ints
    reach: Floats  # a chain is cut short here: a ball of this radius holds too many outside rows
    rows: Rows
    distances: Floats
    closes: Bools  # the next row is farther, so a ball can end with this one
    complete: bool  # no centre was left out
    rigid: bool  # the radii are set: a chain is taken whole or not at all

    def __len__(self) -> int:
        return len(self.centres)

    def members(self, pick: Pick) -> Rows:
        return self.rows[self.starts[pick.chain] : pick.stop]

    def stops_at(self, radius: float) -> Ints:
        stops = self.stops.copy()
        _bisect(self.distances, self.starts, stops, radius)
        return stops

    def at(self, radius: float) -> "Chains":
        """The balls of one radius; those out of reach are left empty."""
        stops = np.where(radius < self.reach, self.stops_at(radius), self.starts)
        return replace(self, stops=stops, rigid=True)

    def radius(self, pick: Pick) -> float:
        return float(self.distances[pick.stop - 1])

    def random_radius(self, picks: Picks, rng: np.random.Generator) -> float:
        """One that gives the fullest of these balls up to twice its rows."""
        chain, stop = max(picks, key=lambda pick: len(self.members(pick)))
        start = self.starts[chain]
        return float(self.distances[rng.integers(start, min(2 * stop - start, self.stops[chain]))])

    def blocks(self, which: Ints, work_per_entry: float = 1.0) -> list[tuple[Ints, float]]:
        """`which` in pieces of about a slice, each with its work."""
        work = (self.stops[which] - self.starts[which] + 10) * work_per_entry
        total = work.sum()
        if total <= SLICE_WORK:
            return [(which, total)]
        pieces = min(int(total // SLICE_WORK) + 1, len(which))
        return [(piece, total / pieces) for piece in np.array_split(which, pieces)]

    def balls(self, picks: Picks, scene: Scene, shared: bool) -> tuple[Ball, ...]:
        """The picks in order; if `shared`, the first one's last row is the border of all."""
        centres = [int(self.centres[pick.chain]) for pick in picks]
        if scene.radii is not None:
            return tuple(Ball(centre, None, float(scene.radii[centre])) for centre in centres)
        borders = picks[:1] * len(picks) if shared else picks
        return tuple(
            Ball(centre, int(self.rows[border.stop - 1]), self.radius(border))
            for centre, border in zip(centres, borders, strict=True)
        )


def gather(scene: Scene, weights: Ints, which: Ints, budget: Budget | None = None) -> Chains:
    """Chains for as many of `which` as the budget and the memory allow, and at least one block."""
    n_rows, rigid = len(scene.rows), scene.radii is not None
    room = min(len(which) * n_rows, max(limits.SEARCH_BYTES // 2 // _ENTRY_BYTES, n_rows))
    flat = np.empty(room, np.int32), np.empty(room), np.empty(room, np.bool_)
    bounds, reach = np.zeros(len(which) + 1, np.int64), np.full(len(which), np.inf)
    radii = np.full(len(which), np.inf) if scene.radii is None else scene.radii[which]
    ceiling = total = empty_errors(weights)
    done, step, going = 0, scene.block(SORT_WORK), True
    while going and (count := min(step, len(which) - done, (room - bounds[done]) // n_rows)):
        distances = scene.distances(which[done : done + count])
        ceiling = _append(
            distances, np.argsort(distances), radii[done:], rigid, weights, total, ceiling,
            bounds[done:], reach[done:], *flat,
        )  # fmt: skip
        done += int(count)
        work = scene.work(count) + SORT_WORK * distances.size
        if budget is not None:
            going = budget.spend(work)
    starts, stops, used = bounds[:done], bounds[1 : done + 1], slice(bounds[done])
    entries = flat[0][used], flat[1][used], flat[2][used]
    return Chains(which[:done], starts, stops, reach[:done], *entries, done == len(which), rigid)


@kernel
def _append(
    block: Floats, orders: Ints, radii: Floats, rigid: bool, weights: Ints, total: int,
    ceiling: int, bounds: Ints, reach: Floats, rows: Rows, distances: Floats, closes: Bools,
) -> int:  # fmt: skip
    """Store a block of chains; return the fewest errors of one ball so far, the new ceiling."""
    n_rows = block.shape[1]
    for c in range(block.shape[0]):
        stop = bounds[c]
        errors, outside = total, 0
        for j in range(n_rows):
            row = orders[c, j]
            distance = block[c, row]
            errors -= weights[row]
            outside -= min(weights[row], 0)
            if distance > radii[c]:
                break
            # A union errs on every outside row of each of its balls, so this ball and all
            # larger ones lose to the best single ball.
            if outside > ceiling:
                reach[c] = distance
                stop = bounds[c] if rigid else stop
                break
            following = block[c, orders[c, j + 1]] if j + 1 < n_rows else np.inf
            rows[stop], distances[stop] = row, distance
            closes[stop] = following > (radii[c] if rigid else distance) or j + 1 == n_rows
            if closes[stop] and errors < ceiling:
                ceiling = errors
            stop += 1
        bounds[c + 1] = stop
    return ceiling


@kernel
def _bisect(distances: Floats, starts: Ints, stops: Ints, radius: float) -> None:
    for c in range(len(starts)):
        low, high = starts[c], stops[c]
        while low < high:
            middle = (low + high) // 2
            if distances[middle] <= radius:
                low = middle + 1
            else:
                high = middle
        stops[c] = low
