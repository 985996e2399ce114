"""Branch and bound over all trees within a number of leaves and a depth, compiled.

A node tries every column and every way to share its leaves between the sides, and bisects the
thresholds (see `bisection`). Where a side has more than two leaves, a probe searches both sides in
the same way, one level down the path.
"""

from provefit._base.arrays import Bools
from provefit._base.jit import kernel, subroutine
from provefit._search.trees.bisection import next_share, open_cuts, probe_many, take_up
from provefit._search.trees.scans import Places, keep_rows
from provefit._search.trees.state import A_LEAF, THE_BEST_STUMP, Path, Records, Room
from provefit._search.trees.subsets import BASE, LEAF, STUMP, Weights, scan, start_sums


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
