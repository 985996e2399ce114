"""Exact search over a binary tree of groups of similar balls: strong when they are few and large.

One group (see `hierarchy`) for each place in the union bounds the errors of every way to fill the
places from those groups. A search looks at both halves of every place's group, drops each half
that cannot beat the incumbent, and if there is none splits the group that raises the bound most.

A group stands in for its balls by holding every inside row that any of them holds, and only the
outside rows that all of them hold. The tighter the groups, the sooner a search prunes them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel, subroutine
from provefit._rules.geometry import lanes
from provefit._rules.geometry.lanes import (
    WORDS,
    bit_and,
    bit_or,
    popcount,
    popcounts,
    shifted,
    without,
    words,
)
from provefit._search.driver import Found, Step
from provefit._search.spheres.cover import Bits, Candidates, Chosen
from provefit._search.spheres.scene import CALL_WORK, SLICE_WORK, workspace

_STACK_ROOM = 256
_MOST_TRIALS = 4
# Rows of the layout, which describes each word of a set. One sum gives four counts of 16 bits:
# those of inside and outside rows, for a group's left half and for its right one.
_NONE, _SPARE, _OUTSIDE, _LEFT_SHIFT, _RIGHT_SHIFT = range(5)
_COUNT = 0xFFFF


class Places(NamedTuple):
    """A stack of choices: in each row a group for every place, then their floor."""

    stack: Ints
    floor: int


@dataclass(frozen=True)
class GroupSearch:
    bits: Bits
    tree: Ints
    balls: Ints  # by position in the tree; -1 is no ball
    layout: Bits
    terms: tuple[int, int, int]

    @classmethod
    def start(
        cls, cover: Candidates, size: int, budget: Budget
    ) -> "tuple[GroupSearch, list[Places]] | None":
        """None if the budget ends first."""
        bounds, balls, source = cover.chain_bounds(), np.arange(len(cover)), cover.bits
        if size >= len(bounds) - 1:
            # There is room for every centre: each gets a place, and an empty ball to go unused.
            balls, source = np.insert(balls, bounds[:-1], -1), np.insert(source, bounds[:-1], 0, 0)
            bounds = bounds + np.arange(len(bounds))
            roots = _roots(bounds)
        else:
            bounds, roots = bounds[[0, -1]], np.zeros(size, np.int64)
        # The more places, the longer the search, and the more a good tree repays its cost.
        trials = min(max(size - 1, 1), _MOST_TRIALS)
        if (grouped := _build_groups(source, cover.split, bounds, trials, budget)) is None:
            return None
        tree, bits, order = grouped
        terms = cover.miss, cover.cover, cover.miss * cover.n_inside
        search = cls(bits, tree, balls[order], _layout(cover.split, bits.shape[1]), terms)
        return search, [Places(np.append(roots, 0)[None], 0)]

    def advance(self, branch: Places, incumbent: int, work: int) -> Step[Places, Chosen]:
        height, columns = branch.stack.shape
        stack = np.empty((height + _STACK_ROOM, columns), np.int64)
        stack[:height] = branch.stack
        best, rises = np.zeros(columns - 1, np.int64), workspace(columns, 2)
        step_work = 25 + columns * (7 + 0.5 * self.layout.shape[1])
        errors, height, steps = _search(
            self.bits, self.tree, self.layout, *self.terms, stack, height, incumbent,
            int(work / step_work) + 1, rises, best,
        )  # fmt: skip
        chosen = tuple(sorted(set(self.balls[self.tree[best, FIRST]].tolist()) - {-1}))
        halves = [stack[:height][half::2].copy() for half in range(min(height, 2))]
        rest = [Places(half, int(half[:, -1].min())) for half in halves]
        better = Found(chosen, errors) if errors < incumbent else None
        return Step(CALL_WORK + steps * step_work, better, rest)


def _layout(split: int, width: int) -> Bits:
    layout = np.zeros((5, width + -width % WORDS), np.uint64)
    layout[_SPARE, width:] = layout[_OUTSIDE, split:] = ~np.uint64(0)
    layout[_LEFT_SHIFT, split:] = 16
    layout[_RIGHT_SHIFT] = layout[_LEFT_SHIFT] + np.uint64(32)
    return layout


@kernel
def _search(
    bits: Bits, tree: Ints, layout: Bits, miss: int, cover: int, total: int, stack: Ints,
    height: int, incumbent: int, allowance: int, rises: Ints, best: Ints,
) -> tuple[int, int, int]:  # fmt: skip
    # Unsigned indices spare the inner loops Numba's test for negative ones.
    size, steps, unit = stack.shape[1] - 1, 0, max(min(miss, cover), 1)
    while 0 < height < len(stack) and steps < allowance:
        height -= 1
        top, above = np.uint64(height), np.uint64(height + 1)
        if stack[top, size] >= incumbent:
            continue
        steps += 1
        floor = total + _measure(bits, tree, layout, miss, cover, stack, height, rises)
        gap = incumbent - floor
        if gap <= 0:
            continue
        # The order of the places is free, so their balls are taken in the order of the tree.
        low, high = 0, len(tree)
        for back in range(size):
            at = np.uint64(size - 1 - back)
            group = np.uint64(stack[top, at])
            in_order = tree[np.uint64(tree[group, RIGHT]), FIRST] < high
            rises[at, 1] = rises[at, 1] if in_order else gap
            high = min(high, tree[group, END])
        place, most, narrowed, hopeless = 0, 0, False, False
        for p in range(size):
            group = np.uint64(stack[top, p])
            right = tree[group, RIGHT]
            left_rise = rises[p, 0] if tree[np.uint64(right), FIRST] > low else gap
            low = max(low, tree[group, FIRST])
            left_out = (left_rise >= gap) & (right > 0)
            right_out = (rises[p, 1] >= gap) & (right > 0)
            hopeless |= left_out & right_out
            narrowed |= left_out | right_out
            stack[top, p] = stack[above, p] = right if left_out else np.int64(group) + right_out
            promise = 2 * unit + left_rise + rises[p, 1] + min(left_rise, rises[p, 1])
            score = promise * tree[group, LOOSENESS]
            place, most = p if score > most else place, max(most, score)
        if narrowed:
            stack[top, size] = floor
            height += not hopeless
        elif most:
            left = stack[top, place] + 1
            halves, later = (left, tree[left - 1, RIGHT]), int(rises[place, 0] < rises[place, 1])
            stack[top, place], stack[top, size] = halves[later], floor + rises[place, later]
            stack[above, place] = halves[1 - later]
            stack[above, size] = floor + rises[place, 1 - later]
            height += 2
        else:  # single balls all, so the floor is their errors
            incumbent = floor
            for p in range(size):
                best[p] = stack[top, p]
    return incumbent, height, steps


@subroutine
def _measure(
    bits: Bits, tree: Ints, layout: Bits, miss: int, cover: int, stack: Ints, top: int, rises: Ints
) -> int:
    """How the groups `stack[top]` change the errors, and what each half of each adds to those."""
    size, change = stack.shape[1] - 1, 0
    for p in range(size):
        rises[p, 0] = rises[p, 1] = 0
    for w in range(0, bits.shape[1], WORDS):
        once = twice = words(layout, _NONE, w)
        for p in range(size):
            held = words(bits, stack[top, p], w)
            once, twice = bit_or(once, held), bit_or(twice, bit_and(once, held))
        spare = words(layout, _SPARE, w)
        left_shift, right_shift = words(layout, _LEFT_SHIFT, w), words(layout, _RIGHT_SHIFT, w)
        counts = lanes.summed(shifted(popcounts(without(once, spare)), left_shift))
        change += cover * (counts >> 16) - miss * (counts & _COUNT)
        # A half loses inside rows, which matters unless another group holds them too, and gains
        # outside rows, which matters unless some group holds them already.
        settled = bit_or(bit_or(twice, spare), bit_and(once, words(layout, _OUTSIDE, w)))
        for p in range(size):
            group = stack[top, p]
            held, right = words(bits, group, w), tree[np.uint64(group), RIGHT]
            of_left = without(lanes.differing(held, words(bits, group + 1, w)), settled)
            of_right = without(lanes.differing(held, words(bits, right, w)), settled)
            both = (
                shifted(popcounts(of_left), left_shift),
                shifted(popcounts(of_right), right_shift),
            )
            counts = lanes.summed(lanes.plus(both[0], both[1]))
            rises[p, 0] += miss * (counts & _COUNT) + cover * (counts >> 16 & _COUNT)
            rises[p, 1] += miss * (counts >> 32 & _COUNT) + cover * (counts >> 48)
    return change


# Columns of the tree. Group g has the balls order[FIRST:END] and the halves g + 1 and RIGHT.
# LOOSENESS grows with the mean number of rows in which it differs from them. Of a single ball,
# those last two are 0.
FIRST, END, RIGHT, LOOSENESS = range(4)
# The smaller half has at least one ball in so many, which keeps the tree shallow.
_BALANCE = 16


def _build_groups(
    balls: Bits, split: int, bounds: Ints, trials: int, budget: Budget
) -> tuple[Ints, Bits, Ints] | None:
    """One tree for each stretch of balls between `bounds`, or None if the budget ends first.

    Gives the trees, the rows of each group with some spare ones, and the order of the balls.
    """
    tops, width = _roots(bounds), balls.shape[1]
    tree = np.zeros((2 * len(balls) - len(tops), 4), np.int64)
    tree[tops, FIRST], tree[tops, END] = bounds[:-1], bounds[1:]
    bits = np.zeros((len(tree) + WORDS, width), np.uint64)
    order = np.arange(len(balls))
    scratch = np.empty((4, len(balls)), np.int64), np.empty(128 * width + 2, np.int64)
    done = 0
    while done < len(tree):
        done, work = _divide(balls, split, order, *scratch, tree, bits, done, trials, SLICE_WORK)
        if not budget.spend(work + CALL_WORK):
            return None
    return tree, bits, order


def _roots(bounds: Ints) -> Ints:
    return 2 * bounds[:-1] - np.arange(len(bounds) - 1)


@kernel
def _divide(
    balls: Bits, split: int, order: Ints, scratch: Ints, slots: Ints, tree: Ints, bits: Bits,
    group: int, trials: int, allowance: int,
) -> tuple[int, int]:  # fmt: skip
    """Fill in the tree from `group` on.

    The balls are lined up between two that are far apart, and cut where the halves are tightest.
    That is tried from several balls.
    """
    keys, lined, sizes, best = scratch[0], scratch[1], scratch[2], scratch[3]
    work = 0
    while group < len(tree) and work < allowance:
        first, members = tree[group, FIRST], order[tree[group, FIRST] : tree[group, END]]
        count, held = len(members), bits[group]
        _enclose(balls, split, members, held, sizes)
        looseness = start = 0
        for i in range(count):
            keys[i] = _distance(balls, members[i], bits, group)
            looseness += keys[i]
            start = i if keys[i] > keys[start] else start
        least, cut, tried = 1 << 62, 1, min(trials, count - 2)
        for trial in range(tried):
            near = members[trial * count // tried if trial else start]
            _line_up(balls, members, near, keys, slots, lined)
            _enclose(balls, split, lined[:count][::-1], held, keys)
            _enclose(balls, split, lined[:count], held, sizes)
            before = least
            for k in range(1 + count // _BALANCE, count - count // _BALANCE):
                total = k * sizes[k - 1] + (count - k) * keys[count - k - 1]
                least, cut = min(least, total), k if total < least else cut
            for i in range(count if least < before else 0):
                best[i] = lined[i]
        for i in range(count if tried > 0 else 0):
            members[i] = best[i]
        if count > 1:
            right = group + 2 * cut
            tree[group, RIGHT], tree[group, LOOSENESS] = right, 1 + 16 * looseness // count
            tree[group + 1, FIRST], tree[group + 1, END] = first, first + cut
            tree[right, FIRST], tree[right, END] = first + cut, first + count
        work += count * (10 + balls.shape[1]) * (2 + 5 * max(tried, 0))
        group += 1
    return group, work


@subroutine
def _enclose(balls: Bits, split: int, members: Ints, held: Bits, sizes: Ints) -> None:
    """Make `held` the group of `members`, and note what each first few of them would gain."""
    inside, width = np.uint64(split), np.uint64(len(held))
    for w in range(width):
        held[w] = balls[members[0], w]
    for i in range(len(members)):
        ball, size = np.uint64(members[i]), 0
        for w in range(inside):
            held[w] |= balls[ball, w]
            size += popcount(held[w])
        for w in range(inside, width):
            held[w] &= balls[ball, w]
            size -= popcount(held[w])
        sizes[i] = size


@subroutine
def _line_up(balls: Bits, members: Ints, near: int, keys: Ints, slots: Ints, lined: Ints) -> None:
    """Sort by the distance from `near` less that from the ball farthest from it."""
    far, length = near, 0
    for i in range(len(members)):
        keys[i] = _distance(balls, members[i], balls, near)
        far, length = members[i] if keys[i] > length else far, max(keys[i], length)
    for key in range(2 * length + 2):
        slots[key] = 0
    for i in range(len(members)):
        keys[i] += length - _distance(balls, members[i], balls, far)
        slots[keys[i] + 1] += 1
    for key in range(2 * length):
        slots[key + 1] += slots[key]
    for i in range(len(members)):
        lined[slots[keys[i]]] = members[i]
        slots[keys[i]] += 1


@subroutine
def _distance(bits: Bits, a: int, other: Bits, b: int) -> int:
    count = 0
    for w in range(bits.shape[1]):
        count += popcount(bits[a, w] ^ other[b, w])
    return count
