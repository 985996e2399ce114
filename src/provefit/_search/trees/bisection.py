"""Bisection over the thresholds of one column, and with it the search of two levels.

As the threshold rises, rows pass from the right side to the left. A side's optimum never falls
when it gains rows, and falls by at most their cost when it loses them. So bounds at two thresholds
bound every threshold between them (Brita, van der Linden and Demirovic, AAAI 2025).
A cut is the number of rows on the left.
"""

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._base.jit import subroutine
from provefit._search.trees.scans import Places
from provefit._search.trees.state import A_LEAF, PROBES, THE_BEST_STUMP, Records, Room
from provefit._search.trees.subsets import BASE, LEAF, Weights, scan, start_sums

_FIRST, _LAST, _START, _AT = range(4)
# A column that has not been probed yet is worth this many probes of a pass.
_FRESH_PROBES = 3


@subroutine
def open_cuts(
    span: Records, rows: Places, ends: Bools, stakes: Ints, errors: int
) -> tuple[int, int]:
    """The first and last cut of a span that can make fewer than `errors`, if first <= last."""
    first, last = span.low, span.high
    if span.low_left + span.high_right >= errors:
        return last, first
    excess = span.low_left + span.low_right - errors
    while first < last:
        excess -= stakes[rows[np.uint64(first)]]
        first += 1
        if excess < 0 and ends[np.uint64(first - 1)]:
            break
    excess = span.high_left + span.high_right - errors
    while last >= first:
        last -= 1
        excess -= stakes[rows[np.uint64(last)]]
        if excess < 0 and ends[np.uint64(last - 1)]:
            break
    return first, last


@subroutine
def next_share(node: Records, columns: int) -> int:
    """The leaves on the left in the node's next choice: even shares come first."""
    turn = node.untried // columns
    return node.leaves // 2 + ((turn + 1) // 2 if turn % 2 else -(turn // 2))


@subroutine
def take_up(node: Records, ranking: Ints, span: Records) -> None:
    """Make the node's next choice a span."""
    span.column, span.share = ranking[node.untried % len(ranking)], next_share(node, len(ranking))
    span.low, span.high, span.low_left, span.high_right = 0, node.size, 0, 0
    other = node.leaves - span.share
    span.low_right = node.leaf if other == 1 else node.stump if other == 2 else 0
    span.high_left = node.leaf if span.share == 1 else node.stump if span.share == 2 else 0
    node.untried += 1


@subroutine
def probe_many(
    node: Records,
    spans: Records,
    tree: Ints,
    order: Places,
    ends: Bools,
    ranking: Ints,
    weights: Weights,
    room: Room,
) -> int:
    """Probe many cuts at once, in spans whose sides have at most two leaves. Returns the work."""
    taken, cuts, masks, sums = room.taken, room.cuts, room.masks, room.sums
    size, columns = node.size, len(ranking)
    count = wanted = work = 0
    while wanted < PROBES:
        span, fresh = taken[count], node.top == node.base
        if not fresh:
            node.top -= 1
            taken[count] = spans[node.top]
        elif node.untried < min(node.choices, columns * (1 if node.leaves == 4 else 2)):
            take_up(node, ranking, span)
        else:
            break
        start = span.column * size
        first, last = open_cuts(span, order[start:], ends[start:], weights.stakes, node.errors)
        work += 20 + (span.high - span.low - max(last - first, 0)) // 2
        if first <= last:
            cuts[_FIRST, count], cuts[_LAST, count] = first, last
            wanted += min(_FRESH_PROBES if fresh else 1, last - first + 1)
            count += 1
    if not count:
        return work

    # Probe p has its left side in lane p, and its right side in lane PROBES + p.
    for i in range(size):
        masks[order[i]] = -1 << PROBES
    probes = 0
    for t in range(count):
        start, first, last = taken[t].column * size, cuts[_FIRST, t], cuts[_LAST, t]
        cuts[_START, t], parts, at = probes, (PROBES - probes) // (count - t) + 1, 0
        for part in range(1, parts):
            at = max(at + 1, first + (last - first + 1) * part // parts)
            if at > last:
                break
            while not ends[np.uint64(start + at - 1)]:
                at += 1
            cuts[_AT, probes] = at
            probes += 1
        crossing = 0
        for p in range(probes - 1, cuts[_START, t] - 1, -1):
            crossing |= ((1 << PROBES) + 1) << p
            before = cuts[_AT, p - 1] if p > cuts[_START, t] else 0
            for i in range(start + before, start + cuts[_AT, p]):
                masks[order[np.uint64(i)]] ^= crossing
        work += cuts[_AT, probes - 1] // 2
    cuts[_START, count] = probes
    start_sums(order[:size], masks, weights, sums)
    for column in range(columns):
        scan(order[column * size :][:size], ends[column * size :], masks, weights, sums)

    for t in range(count - 1, -1, -1):
        span = taken[t]
        stumps = span.share == 2, node.leaves - span.share == 2
        for p in range(cuts[_START, t], cuts[_START, t + 1]):
            left = sums[BASE, p] - sums[LEAF + stumps[0], p]
            right = sums[BASE, PROBES + p] - sums[LEAF + stumps[1], PROBES + p]
            at = cuts[_AT, p]
            if left + right < node.errors:
                node.errors, tree[0] = left + right, 3
                tree[1] = span.column * len(masks) + order[span.column * size + at - 1]
                tree[2] = THE_BEST_STUMP if stumps[0] else A_LEAF
                tree[3] = THE_BEST_STUMP if stumps[1] else A_LEAF
            spans[node.top] = span
            below = spans[node.top]
            below.high, below.high_left, below.high_right = at, left, right
            span.low, span.low_left, span.low_right = at, left, right
            node.top += 1
        spans[node.top] = span
        node.top += 1
    return work + 500 + (columns + 2) * (size + 10) * room.pace // 4
