"""The best direction x_i - x_j for two classes, with its best threshold."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from provefit._arrays import Bools, Floats, Ints
from provefit._geometry.kernels import Kernel
from provefit._search.budget import Budget
from provefit._search.driver import Found, Step, explore
from provefit._search.hyperplanes.gram_blocks import GramBlocks, gram_rows, gram_work, row_work
from provefit._search.hyperplanes.pair_filter import Sides, lay_out, next_hopeful, scratch_for
from provefit._search.hyperplanes.thresholds import SORT_WORK, best_threshold

_CACHE_BYTES = 1 << 18
_SAMPLED_FROM = 4096
_SAMPLING = 8
_PROBE_WORK = 1e7
_MAX_PROBES = 16


class Cut(NamedTuple):
    """Class 1 is where Gram row `head` less Gram row `tail` reaches its value at `border`."""

    head: int
    tail: int
    border: int


def best_cut(
    kernel: Kernel, rows: Floats, subset: Ints, positive: Bools, costs: Ints, budget: Budget
) -> Found[Cut | None]:
    """The best cut of the rows in `subset`, or None if none beats a constant.

    `positive` marks class 1 among all the rows, and `costs` is for classes 0 and 1.
    """
    subset = np.r_[subset[positive[subset]], subset[~positive[subset]]]
    counts = np.bincount(positive[subset], minlength=2)
    best: Found[Cut | None] = Found(None, int((counts * costs).min()))
    if best.errors == 0:
        return best
    gains = np.where(positive[subset], costs[1], -costs[0])
    if len(subset) >= _SAMPLED_FROM:
        found = _from_sample(kernel, rows, subset, gains, costs, budget)
        best = best if found is None or found.errors >= best.errors else found

    if best.errors and budget.spend(1e5 + 20 * len(rows), best.errors):
        points = rows[subset]
        budget.spend(4 * points.size)
        sides = lay_out(int(counts[1]), int(counts[0]), int(costs[1]), int(costs[0]))
        blocks = GramBlocks(kernel, points, _by_promise(kernel, points, sides.positives, budget))
        best = _try_all_pairs(blocks, sides, gains, best, budget)
    if best.solution is None:
        return best
    return replace(best, solution=Cut(*subset[list(best.solution)].tolist()))


def _from_sample(
    kernel: Kernel, rows: Floats, subset: Ints, gains: Ints, costs: Ints, budget: Budget
) -> Found[Cut | None] | None:
    """A sample tries far more pairs for the same work; its best gets a threshold on all rows."""
    sample, positive = rows[subset[::_SAMPLING]], gains[::_SAMPLING] > 0
    cut = best_cut(kernel, sample, np.arange(len(sample)), positive, costs, budget.part(0.75))
    if cut.solution is None:
        return None
    pair = _SAMPLING * np.array(cut.solution[:2])
    head, tail = gram_rows(kernel, rows, subset[pair])
    budget.spend(gram_work(kernel, rows, 2) + 2 * SORT_WORK * len(subset))
    return _fit(pair[0], pair[1], (head - tail)[subset], gains)


def _by_promise(kernel: Kernel, points: Floats, positives: int, budget: Budget) -> Ints:
    """Rows far along the difference of the class means, mixed with random ones for variety."""
    n, rng = len(points), np.random.default_rng(0)
    count = int(np.clip(_PROBE_WORK / row_work(kernel, points) / 2, 1, _MAX_PROBES))
    probes = np.r_[rng.integers(positives, size=count), rng.integers(positives, n, size=count)]
    gram = gram_rows(kernel, points, probes)
    ranked = np.argsort(gram[:count].mean(axis=0) - gram[count:].mean(axis=0), kind="stable")
    turn = np.empty(n, np.int64)
    turn[ranked] = 2 * np.minimum(np.arange(n), np.arange(n)[::-1])
    budget.spend(gram_work(kernel, points, len(probes)) + 200 * n)
    return np.argsort(np.minimum(turn, rng.permutation(n)), kind="stable")


def _try_all_pairs(
    blocks: GramBlocks, sides: Sides, gains: Ints, best: Found[Cut | None], budget: Budget
) -> Found[Cut | None]:
    width = max(_CACHE_BYTES // (8 * len(gains)), 1)
    for late, tail_rows in enumerate(blocks.anchors):
        tails = blocks.load(late, budget)
        for early, head_rows in enumerate(blocks.anchors[: late + 1]):
            heads = tails if early == late or tails is None else blocks.load(early, budget)
            if heads is None or tails is None:
                return best
            lead = 0 if early == late else len(heads)
            problem = _Pairs(heads, tails, head_rows, tail_rows, lead, sides, gains)
            tiles = [_Tile(start, start + width) for start in range(0, len(tails), width)]
            found = explore(problem, tiles, best, budget)
            best = replace(found, lower_bound=0)  # that bound is for these pairs alone
            if found.lower_bound < found.errors or found.errors == 0:
                return best
    return replace(best, lower_bound=best.errors)


def _fit(head: int, tail: int, scores: Floats, gains: Ints) -> Found[Cut | None]:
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
                found = _fit(*pair, heads[head] - tails[tail], self.gains)
                if found.errors < incumbent:
                    better, incumbent = found, found.errors
                position, spent = position + 1, spent + 30_000 + SORT_WORK * len(self.gains)
            if spent >= work:
                break
        return Step(spent, better, [branch._replace(position=position)] if position < end else [])
