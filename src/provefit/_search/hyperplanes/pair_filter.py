"""Rules out pairs of Gram rows whose difference has no good threshold, without sorting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Floats, Ints
from provefit._base.jit import kernel
from provefit._search.hyperplanes.thresholds import SORT_WORK, ZERO

# Larger Gram values could give a difference whose key reads as not-a-number.
HEADROOM = 2.0**9

_LANES = 32
_KEYS_PER_WORK = 20
_PASS_WORK = 25
_PAIR_WORK = 80
_MAX_PASSES = SORT_WORK * _KEYS_PER_WORK

Keys = NDArray[np.float32]


class Sides(NamedTuple):
    """The columns of a Gram row: class 1 comes first. `pivots` lists the keys in random order."""

    positives: int
    negatives: int
    positive_cost: int
    negative_cost: int
    pivots: Ints


class Scratch(NamedTuple):
    keys: Keys
    ends: Keys
    counts: Ints


def lay_out(positives: int, negatives: int, positive_cost: int, negative_cost: int) -> Sides:
    split = positives + -positives % _LANES
    slots = np.r_[:positives, split : split + negatives]
    pivots = np.random.default_rng(0).permutation(slots)
    return Sides(positives, negatives, positive_cost, negative_cost, pivots)


def scratch_for(sides: Sides) -> Scratch:
    # Each class is padded to whole vectors with keys that are below no threshold.
    keys = np.full(_padded(sides.positives) + _padded(sides.negatives), np.inf, np.float32)
    depth = _MAX_PASSES + 2
    return Scratch(keys, np.empty(depth, np.float32), np.empty((depth, 2), np.int64))


@kernel
def next_hopeful(
    heads: Floats,
    tails: Floats,
    lead: int,
    position: int,
    sides: Sides,
    incumbent: int,
    work: int,
    scratch: Scratch,
) -> tuple[int, int, bool]:
    """Move through heads x tails, from `position`, to a pair that may beat the incumbent.

    Only pairs with head < tail + lead count. Returns the position, the work done, and whether
    it stopped at such a pair rather than at the end of the pairs or of `work`.
    """
    keys, ends, counts = scratch
    positives, split = sides.positives, _padded(sides.positives)
    head, tail = divmod(position, len(tails))
    spent = 0
    while head < len(heads) and spent < work:
        if head < tail + lead:
            first, second = heads[head], tails[tail]
            _write_keys(first, second, ZERO, positives, keys, ZERO)
            _write_keys(first, second, positives, sides.negatives, keys, split)
            hopeful, used = _bisect(first, second, sides, incumbent, keys, ends, counts)
            spent += used + _PAIR_WORK + heads.shape[1] // 6
            if hopeful:
                return head * len(tails) + tail, spent, True
        tail += 1
        if tail == len(tails):
            head, tail = head + 1, 0
    return head * len(tails) + tail, spent, False


@kernel
def _padded(count: int) -> int:
    return (count + _LANES - 1) // _LANES * _LANES


@kernel
def _write_keys(head: Floats, tail: Floats, start: int, count: int, keys: Keys, to: int) -> None:
    # The upper half of a double, read as a single, keeps the order of scores at any scale. So a
    # cut between keys is a cut between scores, and a pass reads half as much.
    for i in range(count):
        score = np.float64(head[np.uint64(start + i)] - tail[np.uint64(start + i)])
        keys[np.uint64(to + i)] = np.int32(score.view(np.int64) >> 32).view(np.float32)


@kernel
def _count_below(keys: Keys, start: int, stop: int, threshold: float) -> int:
    # Unsigned offsets vectorise as a slice does, without its reference counting.
    count = np.int32(0)
    for i in range(stop - start):
        count = np.int32(count + np.int32(keys[np.uint64(start + i)] < threshold))
    return int(count)


@kernel
def _bisect(
    head: Floats, tail: Floats, sides: Sides, incumbent: int, keys: Keys, ends: Keys, counts: Ints
) -> tuple[bool, int]:
    """Whether some threshold, in either direction, may beat the incumbent; and the work done.

    Intervals of thresholds are settled from left to right. The stack holds their upper ends,
    each with the positives and negatives below it.
    """
    positives, negatives, positive_cost, negative_cost, pivots = sides
    split = _padded(positives)
    low, low_positives, low_negatives = np.float32(-np.inf), 0, 0
    top, spent = 0, 0
    ends[0], counts[0, 0], counts[0, 1] = np.inf, positives, negatives
    while top >= 0:
        high, high_positives, high_negatives = ends[top], counts[top, 0], counts[top, 1]
        # Whatever the threshold in the interval, the rows outside it keep their side.
        rising = positive_cost * low_positives + negative_cost * (negatives - high_negatives)
        falling = positive_cost * (positives - high_positives) + negative_cost * low_negatives
        if min(rising, falling) < incumbent:
            rising += positive_cost * (high_positives - low_positives)
            falling += negative_cost * (high_negatives - low_negatives)
            if min(rising, falling) < incumbent or spent > SORT_WORK * len(keys):
                return True, spent
            i = 0
            while i < len(pivots) and not (keys[pivots[i]] > low) & (keys[pivots[i]] < high):
                i += 1
            spent += i + _PASS_WORK + len(keys) // _KEYS_PER_WORK
            if i < len(pivots):
                top += 1
                ends[top] = keys[pivots[i]]
                counts[top, 0] = _count_below(keys, ZERO, split, ends[top])
                counts[top, 1] = _count_below(keys, split, len(keys), ends[top])
                continue
            if _hides_a_cut(head, tail, positives, keys, low):
                return True, spent
        low, low_positives, low_negatives = high, high_positives, high_negatives
        top -= 1
    return False, spent


@kernel
def _hides_a_cut(head: Floats, tail: Floats, positives: int, keys: Keys, key: np.float32) -> bool:
    """Whether the rows that share `key` differ in score."""
    padding = _padded(positives) - positives
    least, most = np.inf, -np.inf
    for i in range(len(head)):
        if keys[i if i < positives else i + padding] == key:
            least, most = min(least, head[i] - tail[i]), max(most, head[i] - tail[i])
    return least < most
