"""Exact search one ball at a time, by what each still adds: strong when most balls add little.

The balls of a union are taken in falling order of the inside rows they add. Coverage is
submodular, so the balls to come add no more inside rows than the sum of what each adds now.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.jit import kernel, subroutine
from provefit._rules.geometry import lanes
from provefit._rules.geometry.lanes import WORDS, popcount, popcounts, shifted, without, words
from provefit._search.driver import Found, Step
from provefit._search.spheres.cover import Bits, Candidates, Chosen
from provefit._search.spheres.scene import CALL_WORK, workspace

# Rows of a list of candidates, and of the scratch table that a list is made in.
_BALL, _FLOOR = range(2)
_PLUS, _MINUS = 1, 2
# Rows of the layout. With the shifts, one sum counts inside and outside rows apart.
_ZEROS, _SHIFTS = range(2)
_UNRANKED = -1
_SLICE_DEPTH = 8  # a slice ends this far down, which bounds its memory


class Extensions(NamedTuple):
    """The unions of `chosen`, one ball of `listed[:, first:]` and others listed before that one.

    The root is not ranked yet, and stands for all unions of its balls.
    """

    chosen: Chosen
    listed: Ints
    first: int
    floor: int


class MarginalSearch:
    def __init__(self, cover: Candidates, size: int, smaller_floor: int) -> None:
        """No union of fewer balls makes fewer errors than `smaller_floor`."""
        self.cover, self.size, self.smaller_floor = cover, size, smaller_floor
        width = cover.bits.shape[1]
        self._bits = np.pad(cover.bits, ((0, WORDS), (0, 0)))  # words are read past a row's end
        self._layout = np.zeros((2, width + -width % WORDS), np.uint64)
        self._layout[_SHIFTS, cover.split :] = 32

    def root(self) -> Extensions:
        listed = np.zeros((2, len(self.cover)), np.int64)
        listed[_BALL] = np.arange(len(self.cover))
        return Extensions((), listed, _UNRANKED, 0)

    def advance(self, branch: Extensions, incumbent: int, work: int) -> Step[Extensions, Chosen]:
        c, count = self.cover, branch.listed.shape[1]
        room = min(self.size - len(branch.chosen), count + 1)
        levels = min(room, _SLICE_DEPTH) + 1
        lists = np.empty((levels, 2, count), np.int64)
        lists[0] = branch.listed
        covered = workspace(levels, self._layout.shape[1], fill=-1).view(np.uint64)
        covered[0, : c.bits.shape[1]] = np.bitwise_or.reduce(c.bits[list(branch.chosen)], axis=0)
        ends, best = workspace(2, levels, fill=-1)
        ends[0] = count
        scratch = (
            np.empty((3, count), np.int64),
            workspace(c.chains[-1] + 1, fill=-1),
            workspace(max(c.n_inside, c.n_outside) + 2),
            workspace(2, room),
        )
        ball_work = 5 + 0.25 * self._layout.shape[1]
        terms = c.split, c.miss, c.cover, c.miss * c.n_inside, self.smaller_floor, room
        errors, depth, looked = _search(
            self._bits, self._layout, c.chains, terms, lists, ends, covered, branch.first,
            incumbent, int(work / ball_work) + 1, scratch, best,
        )  # fmt: skip
        better = Found((*branch.chosen, *best[best >= 0].tolist()), errors)
        rest = _remains(branch, lists, ends[: depth + 1], errors)
        spent = 2 * CALL_WORK + count + looked * ball_work
        return Step(spent, better if errors < incumbent else None, rest)


def first_balls_left(waiting: Collection[Extensions], incumbent: int) -> int:
    """How many balls may still be the first of a better union. It falls as the search goes on."""
    untried = (branch.listed[_FLOOR, branch.first :] for branch in waiting if not branch.chosen)
    begun = {branch.chosen[0] for branch in waiting if branch.chosen}
    return len(begun) + sum(int(np.count_nonzero(floors < incumbent)) for floors in untried)


def _remains(branch: Extensions, lists: Ints, ends: Ints, incumbent: int) -> list[Extensions]:
    """What is left at each depth, the deepest first; the top in halves, for other workers."""
    chosen, rest = branch.chosen, []
    for depth, end in enumerate(ends.tolist()):
        if depth:
            chosen = (*chosen, int(lists[depth - 1, _BALL, ends[depth - 1]]))
        first = 0 if depth else max(branch.first, 0)
        listed = lists[depth, :, :end].copy()
        hopeful = first + np.flatnonzero(listed[_FLOOR, first:] < incumbent)
        for part in np.array_split(hopeful, 1 if depth else 2):
            if len(part):
                floor = max(int(listed[_FLOOR, part].min()), branch.floor)
                rest.append(Extensions(chosen, listed[:, : part[-1] + 1], int(part[0]), floor))
    return rest[::-1]


@kernel
def _search(
    bits: Bits, layout: Bits, chains: Ints, terms: tuple[int, int, int, int, int, int],
    lists: Ints, ends: Ints, covered: Bits, first: int, incumbent: int, allowance: int,
    scratch: tuple[Ints, Ints, Ints, Ints], best: Ints,
) -> tuple[int, int, int]:  # fmt: skip
    """Depth first. `ends[d]` is where the untried part of list d ends, at the ball being tried."""
    split, miss, cover, total, smaller_floor, places = terms
    table, latest, counts, tops = scratch
    depth = looked = 0
    while 0 <= depth < len(lists) - 1 and looked < allowance:
        source = depth
        if first == _UNRANKED:
            first = 0
        else:
            ends[depth] -= 1
            if ends[depth] < (0 if depth else first):
                depth -= 1
                continue
            if lists[depth, _FLOOR, ends[depth]] >= incumbent:
                continue
            for w in range(bits.shape[1]):
                covered[depth + 1, w] = (
                    covered[depth, w] | bits[lists[depth, _BALL, ends[depth]], w]
                )
            depth += 1
        errors, paid = total, total - total  # a literal 0 would compile the callees twice
        for w in range(bits.shape[1]):
            if w < split:
                errors -= miss * popcount(covered[depth, w])
            else:
                paid += cover * popcount(covered[depth, w])
        errors += paid
        # Without any one of its balls a better union is a smaller one, so each ball must
        # bring the difference between the two in inside rows of its own.
        least = max(-((incumbent - 1 - smaller_floor) // miss), 1)
        balls, room = lists[source, _BALL, : ends[source]], places - depth
        count, gain = _measure(bits, layout, covered, depth, balls, least, table), 0
        looked += len(balls) + 8
        for j in range(count):
            gain = max(gain, miss * table[_PLUS, j] - cover * table[_MINUS, j])
        if errors - gain < incumbent and gain:
            incumbent, j = errors - gain, 0
            while miss * table[_PLUS, j] - cover * table[_MINUS, j] < gain:
                j += 1
            ball = table[_BALL, j]
            for d in range(len(best)):
                best[d] = lists[d, _BALL, ends[d]] if d < depth else ball if d == depth else -1
        ends[depth] = 0
        if room > 1 and count > 1:
            looked += count
            count = _hopeful(table, count, counts, miss, cover, room, errors - incumbent)
        if room > 1 and count > 1:
            looked += 3 * count
            count = _sift(table, count, chains, latest, cover, incumbent - paid)
            _rank(table, count, chains, counts, tops, miss, cover, room, errors, paid, lists[depth])
            ends[depth] = count
    return incumbent, depth, looked


@subroutine
def _measure(
    bits: Bits, layout: Bits, covered: Bits, depth: int, balls: Ints, least: int, table: Ints
) -> int:
    """Tabulate the balls that add `least` inside rows, and return their count."""
    count = np.uint64(0)
    for j in range(len(balls)):
        counts = words(layout, _ZEROS, 0)
        for w in range(0, bits.shape[1], WORDS):
            added = popcounts(without(words(bits, balls[j], w), words(covered, depth, w)))
            counts = lanes.plus(counts, shifted(added, words(layout, _SHIFTS, w)))
        minus, plus = divmod(lanes.summed(counts), 1 << 32)
        table[_BALL, count], table[_PLUS, count], table[_MINUS, count] = balls[j], plus, minus
        count += np.uint64(plus >= least)
    return np.int64(count)  # type: ignore[return-value]


@subroutine
def _sift(table: Ints, count: int, chains: Ints, latest: Ints, cover: int, slack: int) -> int:
    """Drop balls whose outside rows use up the slack, and those no better than the next of
    their chain, smaller or larger. Every list keeps a chain's balls from small to large."""
    kept = 0
    for j in range(count):
        ball, plus, minus = table[_BALL, j], table[_PLUS, j], table[_MINUS, j]
        at = latest[chains[ball]]
        if cover * minus >= slack or (at >= 0 and table[_PLUS, at] >= plus):
            continue
        if at < 0 or table[_MINUS, at] < minus:
            at = latest[chains[ball]] = kept
            kept += 1
        table[_BALL, at], table[_PLUS, at], table[_MINUS, at] = ball, plus, minus
    for j in range(kept):
        latest[chains[table[_BALL, j]]] = -1
    return kept


@subroutine
def _hopeful(
    table: Ints, count: int, partners: Ints, miss: int, cover: int, room: int, excess: int
) -> int:
    """Keep the balls that can gain more than `excess` with the best partners.

    Balls that add at most m outside rows each, and one of them m, add at least m together.
    """
    most = 0
    for j in range(count):
        most = max(most, table[_MINUS, j])
    for m in range(most + 1):
        partners[m] = 0
    for j in range(count):
        at = np.uint64(table[_MINUS, j])
        partners[at] = max(partners[at], table[_PLUS, j])
    plus = 0
    for m in range(most + 1):
        plus = max(plus, partners[m])
        partners[m] = (room - 1) * miss * plus - cover * m
    for m in range(most, 0, -1):
        partners[m - 1] = max(partners[m - 1], partners[m])
    kept = np.uint64(0)
    for j in range(count):
        ball, plus, minus = table[_BALL, j], table[_PLUS, j], table[_MINUS, j]
        table[_BALL, kept], table[_PLUS, kept], table[_MINUS, kept] = ball, plus, minus
        kept += np.uint64(miss * plus + partners[np.uint64(minus)] > excess)
    return np.int64(kept)  # type: ignore[return-value]


@subroutine
def _rank(
    table: Ints, count: int, chains: Ints, slots: Ints, tops: Ints, miss: int, cover: int,
    room: int, errors: int, paid: int, listed: Ints,
) -> None:  # fmt: skip
    """List the balls by rising inside rows, each with a floor for it and those before it."""
    most = 0
    for j in range(count):
        most = max(most, table[_PLUS, j])
    for plus in range(most + 2):
        slots[plus] = 0
    for j in range(count):
        slots[table[_PLUS, j] + 1] += 1
    for plus in range(most):
        slots[plus + 1] += slots[plus]
    for j in range(count):
        listed[_FLOOR, slots[table[_PLUS, j]]] = j
        slots[table[_PLUS, j]] += 1
    # The largest additions so far, one for each chain, since the balls of a chain are nested.
    added = 0
    for t in range(room - 1):
        tops[0, t], tops[1, t] = 0, -1
    for at in range(count):
        j = listed[_FLOOR, at]
        ball, plus = table[_BALL, j], table[_PLUS, j]
        floor = max(errors - miss * (plus + added), paid) + cover * table[_MINUS, j]
        listed[_BALL, at], listed[_FLOOR, at] = ball, floor
        if plus > tops[0, room - 2]:
            carried, chain = plus, chains[ball]
            for t in range(room - 1):
                tops[0, t], tops[1, t], carried, chain = carried, chain, tops[0, t], tops[1, t]
                if chain == chains[ball]:
                    break
            added += plus - carried
