"""The candidate balls of an exact search, as bit sets, without those that cannot matter."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base import limits
from provefit._base.arrays import Bools, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.spheres.chains import Chains, Pick, Picks, Rows
from provefit._search.spheres.scene import CALL_WORK, SLICE_WORK

Bits: TypeAlias = NDArray[np.uint64]
Chosen: TypeAlias = tuple[int, ...]

# The balls, their tree of groups, and the same again for a lower target, beside the chains.
_MAX_WORDS = limits.SEARCH_BYTES // 2 // 8 // 6
_TEST_WORK = 3


@dataclass(frozen=True)
class Candidates:
    """Ball b holds the rows `bits[b]`: `split` words of inside rows, then the outside rows.

    The balls of one chain are consecutive, from small to large.
    """

    bits: Bits
    split: int
    chains: Ints
    stops: Ints
    outside_costs: Ints
    miss: int
    cover: int
    n_inside: int
    n_outside: int

    def __len__(self) -> int:
        return len(self.bits)

    def only(self, kept: Bools) -> "Candidates":
        if kept.all():
            return self
        return replace(
            self,
            bits=self.bits[kept],
            chains=self.chains[kept],
            stops=self.stops[kept],
            outside_costs=self.outside_costs[kept],
        )

    def below(self, ceiling: int) -> "Candidates":
        """A union errs on every outside row of each of its balls."""
        return self.only(self.outside_costs < ceiling)

    def picks(self, chosen: Chosen) -> Picks:
        return tuple(Pick(int(self.chains[b]), int(self.stops[b])) for b in chosen)

    def chain_bounds(self) -> Ints:
        """Where each chain's balls start, and where the last one's end."""
        return np.append(np.flatnonzero(np.diff(self.chains, prepend=-1)), len(self))


def candidates(chains: Chains, weights: Ints, ceiling: int, budget: Budget) -> Candidates | None:
    """The balls that a union with fewer than `ceiling` errors may need; None if too many."""
    if chains.rigid:
        return between(chains, weights, chains.stops, chains.stops, ceiling, budget)
    parts, count = [], 0
    for block, work in chains.blocks(np.arange(len(chains)), 4):
        found = np.empty((2, (chains.stops - chains.starts)[block].sum()), np.int64)
        arrays = chains.rows, chains.closes, chains.starts, chains.stops
        parts.append(found[:, : _useful(*arrays, block, weights, ceiling, found)].copy())
        count += parts[-1].shape[1]
        if not budget.spend(work) or count * (len(weights) // 64 + 2) > _MAX_WORDS:
            return None
    owners, stops = np.concatenate(parts, axis=1)
    return _build(chains, weights, owners, stops, stops, ceiling, budget)


def between(
    chains: Chains, weights: Ints, inner: Ints, outer: Ints, ceiling: int, budget: Budget
) -> Candidates | None:
    """One ball for each chain: its outside rows up to `inner`, its inside rows up to `outer`."""
    owners = np.flatnonzero(outer > chains.starts)
    if len(owners) * (len(weights) // 64 + 2) > _MAX_WORDS:
        return None
    return _build(chains, weights, owners, inner[owners], outer[owners], ceiling, budget)


def _build(
    chains: Chains,
    weights: Ints,
    owners: Ints,
    inner: Ints,
    outer: Ints,
    ceiling: int,
    budget: Budget,
) -> Candidates | None:
    inside = weights > 0
    n_inside, n_outside = int(inside.sum()), int((~inside).sum())
    split = -(-n_inside // 64)
    places = np.where(inside, inside.cumsum(), 64 * split + (~inside).cumsum()) - 1
    bits = np.zeros((len(owners), split - (-n_outside // 64)), np.uint64)
    counts = np.zeros(len(owners), np.int64)
    for block, work in chains.blocks(np.arange(len(chains)), 4):
        first, last = np.searchsorted(owners, [block[0], block[-1] + 1])
        part = slice(first, last)
        balls = owners[part], inner[part], outer[part]
        _fill(chains.rows, chains.starts, *balls, places, 64 * split, bits[part], counts[part])
        if not budget.spend(work + 2 * bits[part].size + 5 * CALL_WORK):
            return None
    miss, cover = int(weights.max()), -int(weights.min(initial=0))
    built = Candidates(bits, split, owners, outer, cover * counts, miss, cover, n_inside, n_outside)
    return _undominated(built.below(ceiling), budget)


def _undominated(cover: Candidates, budget: Budget) -> Candidates | None:
    """Drop each ball for which another holds all its inside rows and no further outside row."""
    alive, bounds = np.ones(len(cover), np.bool_), cover.chain_bounds()
    chain = 0
    while chain < len(bounds) - 1:
        chain, tests = _strike(
            cover.bits, cover.split, bounds, chain, SLICE_WORK // _TEST_WORK, alive
        )
        if not budget.spend(_TEST_WORK * tests):
            return None
    return cover.only(alive)


@kernel
def _useful(
    rows: Rows, closes: Bools, starts: Ints, stops: Ints, which: Ints, weights: Ints, ceiling: int,
    found: Ints,
) -> int:  # fmt: skip
    """The balls that end on an inside row just before an outside one.

    Any other shrinks or grows to one of these without a new error.
    """
    count = 0
    for c in which:
        outside, gained, open_ball = 0, False, False
        for j in range(starts[c], stops[c]):
            weight = weights[rows[j]]
            if weight > 0:
                gained = True
            else:
                outside -= weight
                open_ball = False
                if outside >= ceiling:
                    break
            if gained and closes[j]:
                count += not open_ball
                found[0, count - 1], found[1, count - 1] = c, j + 1
                gained, open_ball = False, True
    return count


@kernel
def _fill(
    rows: Rows, starts: Ints, owners: Ints, inner: Ints, outer: Ints, places: Ints,
    first_outside: int, bits: Bits, counts: Ints,
) -> None:  # fmt: skip
    for b in range(len(owners)):
        start = starts[owners[b]]
        if b > 0 and owners[b] == owners[b - 1]:
            start, counts[b] = outer[b - 1], counts[b - 1]
            for w in range(bits.shape[1]):
                bits[b, w] = bits[b - 1, w]
        for j in range(start, outer[b]):
            place = places[rows[j]]
            if place < first_outside or j < inner[b]:
                bits[b, place >> 6] |= np.uint64(1) << np.uint64(place & 63)
                counts[b] += place >= first_outside


@kernel
def _strike(
    bits: Bits, split: int, bounds: Ints, chain: int, allowance: int, alive: Bools
) -> tuple[int, int]:
    """Only a living ball strikes another, so one of several equal balls survives."""
    tests, width = 0, bits.shape[1]
    while chain < len(bounds) - 1 and tests < allowance:
        for other in range(len(bounds) - 1):
            # The smallest ball there that holds b's inside rows only moves up as b does.
            a, b = bounds[other], bounds[chain]
            while other != chain and a < bounds[other + 1] and b < bounds[chain + 1]:
                tests += 1
                if not alive[b]:
                    b += 1
                    continue
                w = 0
                while alive[a] and w < split and not bits[b, w] & ~bits[a, w]:
                    w += 1
                if w < split:
                    a += 1
                    continue
                while w < width and not bits[a, w] & ~bits[b, w]:
                    w += 1
                alive[b] = w < width
                b += 1
                tests += w // 4
        chain += 1
    return chain, tests
