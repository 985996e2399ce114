"""Bisection over the thresholds of one column, and with it the search of two levels.

As the threshold rises, rows pass from the right side to the left. A side's optimum never falls
when it gains rows, and falls by at most their cost when it loses them. So bounds at two thresholds
bound every threshold between them (Brita, van der Linden and Demirovic, AAAI 2025).
"""

import numpy as np

from provefit._arrays import Bools, Ints
from provefit._jit import kernel
from provefit._search.trees.scans import Labels, Places, best_cut

# Stands for a column that was ruled out. Sums of two stay within 64 bits.
_OUT = 1 << 61
# Each probe halves a span of at most 2**32 thresholds.
STACK_HEIGHT = 36


@kernel
def open_range(
    left_low: int, right_low: int, left_high: int, right_high: int, width: int, incumbent: int
) -> tuple[int, int]:
    """The least and most cost that can pass to the left if a threshold is to beat `incumbent`.

    The bounds are those of both sides at both ends of a span whose rows cost `width` together.
    With c passed, the sides make at least max(left_low, left_high - (width - c)) and
    max(right_high, right_low - c) errors. Each of the four sums must stay below the incumbent.
    """
    if max(left_low + right_high, left_high + right_low - width) >= incumbent:
        return 1, 0
    least = max(left_low + right_low - incumbent + 1, 0)
    return least, width - max(left_high + right_high - incumbent + 1, 0)


@kernel
def middle(passed: Ints, low: int, high: int, least: int, most: int) -> int:
    """The middle one of the thresholds strictly within a span and its open range, or -1."""
    if least > most:
        return -1
    first, last = low + 1, high - 1
    while first <= last and passed[first] - passed[low] < least:
        first += 1
    while first <= last and passed[last] - passed[low] > most:
        last -= 1
    return (first + last) // 2 if first <= last else -1


@kernel
def list_thresholds(
    rows: Places, ends: Bools, weights: Ints, sizes: Ints, passed: Ints
) -> np.int64:
    """Write the number and cost of the rows left of each threshold, and give the last one's index.

    Threshold 0 has no row on its left, and the last has all.
    """
    sizes[0], passed[0] = 0, 0
    count, cost = np.uint64(1), 0
    for i in range(len(rows)):
        cost += abs(weights[rows[i]])
        sizes[count], passed[count] = i + 1, cost
        count += np.uint64(ends[i])
    return np.int64(count) - 1


@kernel
def sweep(
    order: Places,
    ends: Bools,
    cuts: Places,
    counts: Ints,
    whole: Ints,
    weights: Ints,
    labels: Labels,
    columns: Ints,
    stumped: Bools,
    marks: Ints,
    bounds: Ints,
    best: Ints,
    sides: Ints,
    scratch: Ints,
    tally: Ints,
    height: int,
    floor: int,
    allowance: int,
) -> tuple[int, int, int]:
    """Search the trees that split one of `columns` and then have a stump on each `stumped` side.

    `marks[:height]` is a stack of the current column's thresholds, lowest on top, with unsearched
    spans between them. `bounds[mark, side, c]` bounds a side's stump on column c there, and the
    extra last entry is the least of them. `whole` holds the stumps' errors on all rows.
    `best` holds the errors to beat, then the column and cut of the root and of each side.
    Returns the number of columns finished, the height of the stack, and the work done.
    """
    d, size = order.shape
    sizes, passed, sums = scratch[0], scratch[1], scratch[2]
    work, scan_work = 0, size * (6 if len(tally) else 1) // 2 + 20
    for finished in range(len(columns)):
        rows = order[columns[finished]]
        last = list_thresholds(rows, ends[columns[finished]], weights, sizes, passed)
        for i in range(size):
            sides[0, rows[i]], sides[1, rows[i]] = 0, weights[rows[i]]
        moved = 0
        work += 2 * size
        if height == 0:
            marks[0], marks[1], height = last, 0, 2
            for c in range(d + 1):
                bounds[0, 0, c], bounds[0, 1, c] = whole[c], 0
                bounds[1, 0, c], bounds[1, 1, c] = 0, whole[c]

        while height > 1 and best[0] > floor:
            low, high = marks[height - 1], marks[height - 2]
            below, above, probe = bounds[height], bounds[height - 2], bounds[height - 1]
            width = passed[high] - passed[low]
            least, most = open_range(
                probe[0, d], probe[1, d], above[0, d], above[1, d], width, best[0]
            )
            at = middle(passed, low, high, least, most)
            if at < 0:
                height -= 1
                continue

            for i in range(min(moved, sizes[at]), max(moved, sizes[at])):
                row = rows[i]
                sides[0, row], sides[1, row] = sides[1, row], sides[0, row]
            work += 100 + 8 * d + abs(moved - sizes[at])
            moved = sizes[at]
            for c in range(d + 1):
                below[0, c], below[1, c] = probe[0, c], probe[1, c]
            marks[height], marks[height - 1] = low, at
            height += 1

            for side in range(2):
                total = passed[last] - passed[at] if side else passed[at]
                probe[side, d] = _OUT
                for c in range(d):
                    # A column that cannot win anywhere in this span is out for all its parts.
                    left, right = (d, c) if side else (c, d)
                    least, most = open_range(
                        below[0, left], below[1, right], above[0, left], above[1, right],
                        width, best[0],
                    )  # fmt: skip
                    if least > most and stumped[side]:
                        probe[side, c] = _OUT
                    elif stumped[side] or c == 0:
                        useful = cuts[c, : counts[c] * stumped[side]]
                        probe[side, c], cut = best_cut(
                            order[c], useful, sides[side], labels, tally, sums, total
                        )
                        work += scan_work + len(useful)
                        if probe[side, c] < probe[side, d]:
                            probe[side, d] = probe[side, c]
                            best[7 + 2 * side], best[8 + 2 * side] = c, cut
            if probe[0, d] + probe[1, d] < best[0]:
                best[0], best[1], best[2] = probe[0, d] + probe[1, d], columns[finished], moved - 1
                for i in range(4):
                    best[3 + i] = best[7 + i]
            if work >= allowance:
                return finished, height, work
        height = 0
        if work >= allowance:
            return finished + 1, height, work
    return len(columns), height, work
