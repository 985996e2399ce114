"""The best place on a line of classifiers: by sorting a score, or in a kernel without sorting."""

from typing import Any, NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.jit import kernel

SORT_WORK = 40  # per row


class Threshold(NamedTuple):
    """Class 1 is where `sign * score >= sign * score[border]`."""

    errors: int
    sign: int
    border: int


def best_threshold(scores: Floats, gains: Ints) -> Threshold:
    """`gains` holds each row's cost, negated in class 0. At least one row goes to class 1."""
    order = np.argsort(scores)
    ranked = scores[order]
    starts = np.flatnonzero(np.concatenate(([True], ranked[1:] != ranked[:-1])))
    tied = np.add.reduceat(gains[order], starts)
    falling = tied.cumsum()
    rising = falling[-1] - falling + tied
    sign, gained = (1, rising) if rising.max() >= falling.max() else (-1, falling)
    best = gained.argmax()
    # The first row with that score, since the order of ties differs between processors.
    border = np.argmax(scores == ranked[starts[best]])
    return Threshold(int(np.maximum(gains, 0).sum() - gained[best]), sign, int(border))


# Passing a literal 0 to a kernel would have it compiled a second time.
ZERO: Any = np.intp(0)


class Line(NamedTuple):
    """Rows along a line, in `places[0]` and `gains[0]`; all else is scratch space.

    A row with a positive gain is correct beyond its place, and one with a negative gain before it.
    """

    places: Floats
    gains: Ints
    parts: Ints
    ends: Floats


def line_for(rows: int) -> Line:
    places, gains = np.empty((2, rows)), np.empty((2, rows), np.int64)
    return Line(places, gains, np.empty((rows + 2, 4), np.int64), np.empty((rows + 2, 2)))


@kernel
def cheapest_gap(line: Line, count: int, limit: int) -> tuple[int, float, float, int]:
    """The fewest errors between neighbouring places, or `limit` if that is less.

    Returns the errors, the two places, and the work done. This is quicksort that drops a part once
    the rows outside it, whose fate is the same all over it, already cost the limit.
    """
    places, gains, parts, ends = line
    parts[0, 0], parts[0, 1], parts[0, 2], parts[0, 3] = 0, count, 0, 0
    ends[0, 0], ends[0, 1] = -np.inf, np.inf
    top, moved, best_low, best_high = 1, 0, -np.inf, np.inf
    while top:
        top -= 1
        start, stop, settled, side = parts[top, 0], parts[top, 1], parts[top, 2], parts[top, 3]
        low, high = ends[top, 0], ends[top, 1]
        if settled >= limit:
            continue
        if start == stop:
            limit, best_low, best_high = settled, low, high
            continue
        pivot = places[side, (start + stop) // 2]
        left, right, wrong_before, wrong_beyond = start, stop - 1, settled, settled
        for i in range(np.uint64(start), np.uint64(stop)):
            # Writing to both ends, and moving at most one, avoids a branch.
            place, gain = places[side, i], gains[side, i]
            places[1 - side, np.uint64(left)] = places[1 - side, np.uint64(right)] = place
            gains[1 - side, np.uint64(left)] = gains[1 - side, np.uint64(right)] = gain
            left += place < pivot
            right -= place > pivot
            wrong_before += max(gain, 0) * (place >= pivot)
            wrong_beyond += max(-gain, 0) * (place <= pivot)
        moved += stop - start + 10
        # The cheaper part goes on top.
        before = top + (wrong_before <= wrong_beyond)
        beyond = 2 * top + 1 - before
        parts[before, 0], parts[before, 1], parts[before, 2] = start, left, wrong_before
        parts[beyond, 0], parts[beyond, 1], parts[beyond, 2] = right + 1, stop, wrong_beyond
        parts[before, 3] = parts[beyond, 3] = 1 - side
        ends[before, 0], ends[before, 1], ends[beyond, 0], ends[beyond, 1] = low, pivot, pivot, high
        top += 2
    return limit, best_low, best_high, 3 * moved
