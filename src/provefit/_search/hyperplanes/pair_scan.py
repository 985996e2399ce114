"""Trying every pair of rows, on this machine or a cluster, with Gram rows computed in blocks."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.limits import SEARCH_BYTES
from provefit._rules.geometry.kernels import (
    CallableKernel,
    Kernel,
    PolynomialKernel,
    PrecomputedKernel,
    RbfKernel,
    finite,
)
from provefit._search.driver import Found, Step, explore
from provefit._search.hyperplanes.pair_filter import HEADROOM, Sides, next_hopeful, scratch_for
from provefit._search.hyperplanes.thresholds import SORT_WORK, best_threshold

_KEPT_BYTES = SEARCH_BYTES // 4
_BLOCK_BYTES = SEARCH_BYTES // 8
_FIRST_BLOCK_WORK = 1e6
_CHUNK_WORK = 3e7


def row_work(kernel: Kernel, rows: Floats) -> float:
    """The work in one Gram row."""
    per_value = 3 + rows.shape[1] / 5
    match kernel:
        case PrecomputedKernel():
            per_value = 6
        case RbfKernel():
            per_value += 20
        case PolynomialKernel():
            per_value += 2 + kernel.degree
        case CallableKernel():
            per_value += 20 if kernel.on_blocks else 2000
    return len(rows) * per_value


def gram_rows(kernel: Kernel, rows: Floats, anchors: Ints) -> Floats:
    with np.errstate(over="ignore"):
        gram = kernel.gram(rows[anchors], rows)
        finite(np.array([gram.min(), gram.max()]) * HEADROOM, "the kernel")
    return gram


def gram_work(kernel: Kernel, rows: Floats, anchors: int) -> float:
    reading = 0 if isinstance(kernel, PrecomputedKernel) else rows.size
    return 2e4 + reading + anchors * row_work(kernel, rows)


class GramBlocks:
    """The Gram rows of `anchors`. Blocks double in size, so that a short search needs few rows."""

    def __init__(self, kernel: Kernel, rows: Floats, anchors: Ints) -> None:
        self._kernel, self._rows = kernel, rows
        self._kept: dict[int, Floats] = {}
        largest = max(_BLOCK_BYTES // (8 * len(rows)), 1)
        first = max(int(_FIRST_BLOCK_WORK / row_work(kernel, rows)), 4)
        self.anchors: list[Ints] = []
        start = 0
        while start < len(anchors):
            size = min(max(start, first), largest)
            self.anchors.append(anchors[start : start + size])
            start += size

    def load(self, block: int, budget: Budget) -> Floats | None:
        """The rows of one block, or None if the budget ends first."""
        if block in self._kept:
            return self._kept[block]
        anchors = self.anchors[block]
        gram = np.empty((len(anchors), len(self._rows)))
        step = max(int(_CHUNK_WORK / row_work(self._kernel, self._rows)), 1)
        for start in range(0, len(anchors), step):
            chunk = anchors[start : start + step]
            gram[start : start + step] = gram_rows(self._kernel, self._rows, chunk)
            if not budget.spend(gram_work(self._kernel, self._rows, len(chunk))):
                return None
        if gram.nbytes + sum(kept.nbytes for kept in self._kept.values()) <= _KEPT_BYTES:
            self._kept[block] = gram
        return gram


_CACHE_BYTES = 1 << 18
_PAIR_WORK_PER_ROW = 0.5
_UNTIL_DONE = 1 << 62


class Cut(NamedTuple):
    """Class 1 is where Gram row `head` less Gram row `tail` reaches its value at `border`."""

    head: int
    tail: int
    border: int


class Pairing(NamedTuple):
    """The points, positives first, and the order in which to pair them."""

    kernel: Kernel
    points: Floats
    order: Ints
    sides: Sides
    gains: Ints


def try_all_pairs(pairing: Pairing, best: Found[Cut | None], budget: Budget) -> Found[Cut | None]:
    pace = budget.workers.pace
    if not pace.remote:
        return _by_blocks(pairing, best, budget)
    # Gram rows are far larger than the points, so distant workers compute their own.
    side = math.isqrt(int(pace.slice_work / (_PAIR_WORK_PER_ROW * len(pairing.gains)))) + 1
    squares = _Squares(pairing, side, stride=pace.window)
    return explore(squares, map(_Square, range(min(pace.window, squares.count))), best, budget)


def _by_blocks(pairing: Pairing, best: Found[Cut | None], budget: Budget) -> Found[Cut | None]:
    kernel, points, order, sides, gains = pairing
    blocks = GramBlocks(kernel, points, order)
    for late, tail_rows in enumerate(blocks.anchors):
        tails = blocks.load(late, budget)
        for early, head_rows in enumerate(blocks.anchors[: late + 1]):
            heads = tails if early == late or tails is None else blocks.load(early, budget)
            if heads is None or tails is None:
                return best
            lead = 0 if early == late else len(heads)
            problem = _Pairs(heads, tails, head_rows, tail_rows, lead, sides, gains)
            found = explore(problem, problem.tiles(), best, budget)
            best = replace(found, lower_bound=0)  # that bound is for these pairs alone
            if found.lower_bound < found.errors or found.errors == 0:
                return best
    return replace(best, lower_bound=best.errors)


def fit_pair(head: int, tail: int, scores: Floats, gains: Ints) -> Found[Cut | None]:
    errors, sign, border = best_threshold(scores, gains)
    # Swapping head and tail negates every score exactly.
    first, second = (head, tail)[::sign]
    return Found(Cut(first, second, border), errors)


class _Tile(NamedTuple):
    """Every head against as many tails as stay in the processor's cache."""

    start: int
    stop: int
    position: int = 0
    floor: int = 0


@dataclass(frozen=True)
class _Pairs:
    """The pairs between two blocks of Gram rows, with head < tail + lead."""

    heads: Floats
    tails: Floats
    head_rows: Ints
    tail_rows: Ints
    lead: int
    sides: Sides
    gains: Ints

    def tiles(self) -> list[_Tile]:
        width = max(_CACHE_BYTES // (8 * len(self.gains)), 1)
        return [_Tile(start, start + width) for start in range(0, len(self.tails), width)]

    def advance(self, branch: _Tile, incumbent: int, work: int) -> Step[_Tile, Cut | None]:
        heads, tails = self.heads, self.tails[branch.start : branch.stop]
        lead, end = self.lead + branch.start, len(heads) * len(tails)
        scratch = scratch_for(self.sides)
        position, spent, better = branch.position, 20_000, None
        while position < end:
            position, used, hopeful = next_hopeful(
                heads, tails, lead, position, self.sides, incumbent, max(work - spent, 1), scratch
            )
            spent += used
            if hopeful:
                head, tail = divmod(position, len(tails))
                pair = self.head_rows[head], self.tail_rows[branch.start + tail]
                found = fit_pair(*pair, heads[head] - tails[tail], self.gains)
                if found.errors < incumbent:
                    better, incumbent = found, found.errors
                position, spent = position + 1, spent + 30_000 + SORT_WORK * len(self.gains)
            if spent >= work:
                break
        return Step(spent, better, [branch._replace(position=position)] if position < end else [])


class _Square(NamedTuple):
    number: int
    floor: int = 0


@dataclass(frozen=True)
class _Squares:
    """The triangle of all pairs, cut into squares of `side` heads by `side` tails."""

    pairing: Pairing
    side: int
    stride: int

    @property
    def count(self) -> int:
        return math.comb(math.ceil(len(self.pairing.order) / self.side) + 1, 2)

    def advance(self, branch: _Square, incumbent: int, work: int) -> Step[_Square, Cut | None]:
        kernel, points, order, sides, gains = self.pairing
        late = (math.isqrt(8 * branch.number + 1) - 1) // 2
        early = branch.number - math.comb(late + 1, 2)
        ends = [order[block * self.side :][: self.side] for block in (early, late)]
        heads, tails = (gram_rows(kernel, points, rows) for rows in ends)
        lead = 0 if early == late else len(heads)
        pairs = _Pairs(heads, tails, ends[0], ends[1], lead, sides, gains)
        spent, better = gram_work(kernel, points, len(heads) + len(tails)), None
        for tile in pairs.tiles():
            step = pairs.advance(tile, better.errors if better else incumbent, _UNTIL_DONE)
            spent, better = spent + step.work, step.better or better
        following = branch.number + self.stride
        return Step(spent, better, [_Square(following)] if following < self.count else [])
