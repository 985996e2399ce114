"""Exact search over groups of similar balls: strong when the balls are few and large.

One group (see `hierarchy`) for each place in the union bounds the errors of every way to fill the
places from those groups. A search looks at both halves of every place's group, drops each half
that cannot beat the incumbent, and if there is none splits the group that raises the bound most.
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
    popcounts,
    shifted,
    without,
    words,
)
from provefit._search.driver import Found, Step
from provefit._search.spheres import hierarchy
from provefit._search.spheres.cover import Bits, Chosen, Cover
from provefit._search.spheres.hierarchy import END, FIRST, LOOSENESS, RIGHT
from provefit._search.spheres.scene import CALL_WORK, workspace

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
        cls, cover: Cover, size: int, budget: Budget
    ) -> "tuple[GroupSearch, list[Places]] | None":
        """None if the budget ends first."""
        bounds, balls, source = cover.chain_bounds(), np.arange(len(cover)), cover.bits
        if size >= len(bounds) - 1:
            # There is room for every centre: each gets a place, and an empty ball to go unused.
            balls, source = np.insert(balls, bounds[:-1], -1), np.insert(source, bounds[:-1], 0, 0)
            bounds = bounds + np.arange(len(bounds))
            roots = hierarchy.roots(bounds)
        else:
            bounds, roots = bounds[[0, -1]], np.zeros(size, np.int64)
        # The more places, the longer the search, and the more a good tree repays its cost.
        trials = min(max(size - 1, 1), _MOST_TRIALS)
        if (grouped := hierarchy.group(source, cover.split, bounds, trials, budget)) is None:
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
