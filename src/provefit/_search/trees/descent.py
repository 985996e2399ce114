"""Branch and bound over all trees within a number of leaves and a depth, compiled.

Errors are counted beyond the conflict floor of the rows concerned, which tightens the bounds.

A node tries every column and every way to share its leaves between the sides, and bisects the
thresholds (see `bisection`). Where a side has more than two leaves, a probe searches both sides in
the same way, one level down the path.

As the threshold rises, rows pass from the right side to the left. A side's optimum never falls
when it gains rows, and falls by at most their cost when it loses them. So bounds at two thresholds
bound every threshold between them (Brita, van der Linden and Demirovic, AAAI 2025).
A cut is the number of rows on the left.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Ints
from provefit._base.jit import kernel, subroutine
from provefit._rules.geometry.lanes import LANES
from provefit._search.trees.scans import (
    BASE,
    LEAF,
    STUMP,
    Places,
    Weights,
    keep_rows,
    scan,
    start_sums,
)

Records: TypeAlias = Any  # a NumPy array of records, or one of them


def _integers(*names: str) -> np.dtype:
    return np.dtype([(name, np.int64) for name in names], align=True)


# The trees that split `column` and have `share` leaves on the left, with more than `low` and fewer
# than `high` rows there. The other fields bound the errors of each side at each of those two ends.
SPAN = _integers(
    "column", "share", "low", "high", "low_left", "low_right", "high_left", "high_right"
)

# The search of one node for fewer than `errors`. Once it is over, `errors` is a lower bound.
NODE = _integers(
    *("size", "leaves", "depth", "errors", "floor"),
    *("leaf", "stump"),  # the errors of those two
    *("untried", "choices"),  # it counts through its pairs of a share and a column
    *("base", "top"),  # of its spans on the stack
    *("at", "side", "left"),  # the top span's probe, the side being searched, the left's bound
)

# A tree is its length, or 0 for none, and then its nodes from the root down, left before right.
# A split is `column * rows + row`.
A_LEAF, THE_BEST_STUMP = -1, -2

PROBES = LANES // 2
# A probe at least halves a span of under 2**32 rows, and a pass leaves two spans for each probe.
HALVINGS = 34
SPANS_OF_PASSES = 2 * PROBES * HALVINGS


class Path(NamedTuple):
    """The nodes being searched, from the root down. With the rows, it is all a search needs."""

    nodes: Records
    spans: Records
    trees: Ints  # for each node its best tree, and the start of the one being probed


class Room(NamedTuple):
    """What a search rebuilds when it resumes, and its scratch space."""

    orders: Places  # of each node below the root, column after column
    ends: Bools  # likewise, after one spare place
    rankings: Ints  # each node's columns, from the best stump to the worst
    stumps: Ints
    tally: Ints
    kept: Bools
    masks: Ints
    sums: NDArray[np.signedinteger]
    taken: Records  # the spans of one pass
    cuts: Ints  # their first and last open cut and their first probe, and the probes' cuts
    pace: int  # four times the work of a scan, for each row


@kernel
def descend(
    root_order: Places,
    root_ends: Bools,
    weights: Weights,
    path: Path,
    room: Room,
    resumed: int,
    allowance: int,
) -> tuple[int, int]:
    """Go on with the search whose path ends at level `resumed`. Returns its level and the work."""
    nodes, spans, trees = path
    columns = room.rankings.shape[1]
    level = work = resumed - resumed  # a literal 0 would compile the callees twice
    entering = progressed = False
    while True:
        node, tree = nodes[level], trees[level, 0]
        order = room.orders[level - 1] if level else root_order
        ends = room.ends[level - 1, 1:] if level else root_ends
        if level < resumed or entering:
            span, child = spans[node.top - 1], nodes[level + 1]
            rows = order[span.column * node.size :][: node.size]
            work += 100 + 2 * node.size
            if _enter(node, span, rows, child, trees[level + 1, 0], weights, room, entering):
                cells = columns * node.size
                keep_rows(order[:cells], ends, room.kept, room.orders[level], room.ends[level])
                _rank(child, trees[level + 1, 0], level, weights, room)
                work += cells + (columns + 1) * (child.size + 10) * room.pace // 4
            level += 1
            if level == resumed:  # sorting out the rows again must not be most of a slice
                resumed, allowance = 0, max(allowance, 3 * work)
            entering = False
        elif node.errors <= node.floor or (node.top == node.base and node.untried == node.choices):
            node.top, node.untried = node.base, node.choices
            if not level:
                return level, work
            level -= 1
            entering = _leave(nodes[level], node, spans, trees[level], tree)
        elif work >= allowance and progressed:
            return level, work
        else:
            progressed, ranking = True, room.rankings[level]
            share = spans[node.top - 1].share if node.top > node.base else next_share(node, columns)
            if max(share, node.leaves - share) <= 2:
                work += probe_many(node, spans, tree, order, ends, ranking, weights, room)
                continue
            if node.top == node.base:
                take_up(node, ranking, spans[node.top])
                node.top += 1
            span = spans[node.top - 1]
            start = span.column * node.size
            first, last = open_cuts(span, order[start:], ends[start:], weights.stakes, node.errors)
            work += 50
            entering = first <= last
            if entering:
                node.at, node.side = (first + last) // 2, 0
                while not ends[start + node.at - 1]:
                    node.at += 1
                probed = trees[level, 1]
                probed[0], probed[1] = 1, span.column * len(room.kept) + order[start + node.at - 1]
            else:
                node.top -= 1


@subroutine
def _enter(
    node: Records,
    span: Records,
    rows: Places,
    child: Records,
    tree: Records,
    weights: Weights,
    room: Room,
    fresh: bool,
) -> bool:
    """Mark the rows of the side that is probed, and start its search from a leaf if it is `fresh`.

    Says whether more than a leaf must be tried.
    """
    tally, kept = room.tally, room.kept
    for label in range(len(tally)):
        tally[label] = 0
    staked = beyond = 0
    for i in range(len(rows)):
        row, inside = rows[i], (i >= node.at) == node.side
        kept[row] = inside
        if inside:
            tally[weights.labels[row]] += weights.costs[row]
            staked += weights.stakes[row]
        elif span.low <= i < span.high:
            beyond += weights.stakes[row]
    if not fresh:
        return True

    if node.side:
        child.size, share = node.size - node.at, node.leaves - span.share
        # A side this bad rules out half of the span, so its exact optimum is not needed.
        child.errors = node.errors - span.low_left
        child.floor = max(span.high_right, span.low_right - beyond)
    else:
        child.size, share = node.at, span.share
        child.errors = node.errors - span.high_right
        child.floor = max(span.low_left, span.high_left - beyond)
    child.leaves = min(share, child.size)
    child.depth = min(node.depth, child.leaves) - 1
    child.base = child.top = node.top
    child.untried = child.choices = tree[0] = 0
    for leaves in range(min(child.leaves, len(tally))):  # each predicts one more class at best
        heaviest = 0
        for label in range(len(tally)):
            heaviest = label if tally[label] > tally[heaviest] else heaviest
        staked -= tally[heaviest]
        tally[heaviest] = 0
        if not leaves and staked < child.errors:
            child.errors, tree[0], tree[1] = staked, 1, A_LEAF
    child.floor = max(child.floor, staked)
    return child.errors > child.floor


@subroutine
def _rank(node: Records, tree: Records, above: int, weights: Weights, room: Room) -> None:
    """Order the columns of the node below level `above` by their stumps, and try the best."""
    order, ends, ranking = room.orders[above], room.ends[above, 1:], room.rankings[above + 1]
    masks, sums, stumps, size = room.masks, room.sums, room.stumps, node.size
    for i in range(size):
        masks[order[i]] = 1
    start_sums(order[:size], masks, weights, sums)
    for column in range(len(ranking)):
        sums[STUMP, 0] = 0
        scan(order[column * size :][:size], ends[column * size :], masks, weights, sums)
        stumps[column], at = sums[BASE, 0] - sums[STUMP, 0], column
        while at and stumps[ranking[at - 1]] > stumps[column]:
            ranking[at] = ranking[at - 1]
            at -= 1
        ranking[at] = column
    node.leaf, node.stump = sums[BASE, 0] - sums[LEAF, 0], stumps[ranking[0]]
    if node.stump < node.errors:
        node.errors, tree[0], tree[1] = node.stump, 1, THE_BEST_STUMP
    if node.leaves > 2:
        most = min(node.leaves - 1, 1 << min(node.depth - 1, 32))
        node.choices = (2 * most - node.leaves + 1) * len(ranking)


@subroutine
def _leave(node: Records, child: Records, spans: Records, trees: Records, subtree: Records) -> bool:
    """Take in the result of one side. Says whether the other side is still to be searched."""
    best, probed, bound = trees[0], trees[1], max(child.errors, child.floor)
    for i in range(1, subtree[0] + 1):
        probed[probed[0] + i] = subtree[i]
    probed[0] = probed[0] + subtree[0] if probed[0] and subtree[0] else 0
    if not node.side:
        node.side, node.left = 1, bound
        return True
    if probed[0] and node.left + bound < node.errors:
        node.errors = node.left + bound
        for i in range(probed[0] + 1):
            best[i] = probed[i]
    span = spans[node.top - 1]
    spans[node.top] = span
    # The more promising half goes on top.
    on_top = span.low_left + bound <= node.left + span.high_right
    below, above = spans[node.top - 1 + on_top], spans[node.top - on_top]
    below.high, below.high_left, below.high_right = node.at, node.left, bound
    above.low, above.low_left, above.low_right = node.at, node.left, bound
    node.top += 1
    return False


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
