"""Exact search over groups of similar balls: strong when the balls are few and large.

A group stands in for its balls by holding every inside row that any of them holds, and only the
outside rows that all of them hold. So one group for each place in the union bounds the errors of
every way to fill the places from those groups. A search splits the loosest group.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from provefit._arrays import Ints
from provefit._jit import kernel
from provefit._search.budget import Budget
from provefit._search.driver import Found, Step
from provefit._search.spheres.cover import Bits, Chosen, Cover, popcount
from provefit._search.spheres.scene import CALL_WORK, SLICE_WORK, workspace

# Columns of the tree. Group g has the balls order[FIRST:END] and the halves g + 1 and RIGHT.
_FIRST, _END, _RIGHT, _LOOSENESS = range(4)
_STACK_ROOM = 256


class Places(NamedTuple):
    """A stack of choices: in each row a group for every place, then their floor."""

    stack: Ints
    floor: int


@dataclass(frozen=True)
class GroupSearch:
    bits: Bits
    tree: Ints
    balls: Ints  # by position in the tree; -1 is no ball
    terms: tuple[int, int, int, int]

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
            roots = tops = 2 * bounds[:-1] - np.arange(len(bounds) - 1)
        else:
            bounds, tops, roots = bounds[[0, -1]], np.zeros(1, np.int64), np.zeros(size, np.int64)
        tree = np.zeros((2 * len(balls) - len(tops), 4), np.int64)
        tree[tops, _FIRST], tree[tops, _END] = bounds[:-1], bounds[1:]
        bits = np.empty((len(tree), source.shape[1]), np.uint64)
        order, sides = np.arange(len(balls)), np.empty(len(balls), np.int64)
        group = 0
        while group < len(tree):
            group, work = _divide(source, cover.split, order, sides, tree, bits, group, SLICE_WORK)
            if not budget.spend(work + CALL_WORK):
                return None
        terms = cover.split, cover.miss, cover.cover, cover.miss * cover.n_inside
        return cls(bits, tree, balls[order], terms), [Places(np.append(roots, 0)[None], 0)]

    def advance(self, branch: Places, incumbent: int, work: int) -> Step[Places, Chosen]:
        height, columns = branch.stack.shape
        stack = np.empty((height + _STACK_ROOM, columns), np.int64)
        stack[:height] = branch.stack
        best, others = (
            np.zeros(columns - 1, np.int64),
            workspace(self.bits.shape[1]).view(np.uint64),
        )
        split_work = 25 + columns * (3 + 0.4 * len(others))
        errors, height, splits = _search(
            self.bits, self.tree, *self.terms, stack, height, incumbent,
            int(work / split_work) + 1, others, best,
        )  # fmt: skip
        chosen = tuple(sorted(set(self.balls[self.tree[best, _FIRST]].tolist()) - {-1}))
        halves = [stack[:height][half::2].copy() for half in range(min(height, 2))]
        rest = [Places(half, int(half[:, -1].min())) for half in halves]
        better = Found(chosen, errors) if errors < incumbent else None
        return Step(CALL_WORK + splits * split_work, better, rest)


@kernel
def _distance(bits: Bits, a: int, other: Bits, b: int) -> int:
    count = 0
    for w in range(bits.shape[1]):
        count += popcount(bits[a, w] ^ other[b, w])
    return count


@kernel
def _divide(
    source: Bits, split: int, order: Ints, sides: Ints, tree: Ints, bits: Bits, group: int,
    allowance: int,
) -> tuple[int, int]:  # fmt: skip
    """Fill in the tree from `group` on, halving each group between two far-apart balls."""
    work, width = 0, source.shape[1]
    while group < len(tree) and work < allowance:
        first, end = tree[group, _FIRST], tree[group, _END]
        work += (end - first) * (30 + 2 * width)
        for w in range(width):
            bits[group, w] = source[order[first], w]
        for i in range(first + 1, end):
            for w in range(split):
                bits[group, w] |= source[order[i], w]
            for w in range(split, width):
                bits[group, w] &= source[order[i], w]
        if end - first > 1:
            looseness = farthest = lean = 0
            near = far = order[first]
            for i in range(first, end):
                distance = _distance(source, order[i], bits, group)
                looseness += distance
                if distance > farthest:
                    farthest, near = distance, order[i]
            farthest = 0
            for i in range(first, end):
                sides[i] = _distance(source, order[i], source, near)
                if sides[i] > farthest:
                    farthest, far = sides[i], order[i]
            for i in range(first, end):
                sides[i] -= _distance(source, order[i], source, far)
                lean += sides[i]
            middle = first
            for i in range(first, end):
                if sides[i] * (end - first) < lean:
                    order[i], order[middle] = order[middle], order[i]
                    middle += 1
            middle = max(middle, first + 1)
            right = group + 2 * (middle - first)
            tree[group, _RIGHT], tree[group, _LOOSENESS] = (
                right,
                1 + 16 * looseness // (end - first),
            )
            tree[group + 1, _FIRST], tree[group + 1, _END] = first, middle
            tree[right, _FIRST], tree[right, _END] = middle, end
        group += 1
    return group, work


@kernel
def _search(
    bits: Bits, tree: Ints, split: int, miss: int, cover: int, total: int, stack: Ints, height: int,
    incumbent: int, allowance: int, others: Bits, best: Ints,
) -> tuple[int, int, int]:  # fmt: skip
    # Unsigned indices spare the inner loops Numba's test for negative ones.
    size, width, inside = stack.shape[1] - 1, np.uint64(bits.shape[1]), np.uint64(split)
    splits = 0
    while 0 < height < len(stack) and splits < allowance:
        height -= 1
        if stack[height, size] >= incumbent:
            continue
        splits += 1
        place = looseness = 0
        for p in range(size):
            if tree[stack[height, p], _LOOSENESS] > looseness:
                place, looseness = p, tree[stack[height, p], _LOOSENESS]
        left = right = stack[height, place]
        if looseness:
            left, right = left + 1, tree[left, _RIGHT]
        # The order of the places is free, so their balls are taken in the order of the tree.
        low, high = 0, len(tree)
        for w in range(width):
            others[w] = 0
        for p in range(size):
            group = np.uint64(stack[height, p])
            stack[height + 1, p] = group
            if p != place:
                low = max(low, tree[group, _FIRST]) if p < place else low
                high = min(high, tree[group, _END]) if p > place else high
                for w in range(width):
                    others[w] |= bits[group, w]
        a, b = np.uint64(left), np.uint64(right)
        inside_a = inside_b = outside_a = outside_b = 0
        for w in range(inside):
            inside_a += popcount(others[w] | bits[a, w])
            inside_b += popcount(others[w] | bits[b, w])
        for w in range(inside, width):
            outside_a += popcount(others[w] | bits[a, w])
            outside_b += popcount(others[w] | bits[b, w])
        floor_a = total - miss * inside_a + cover * outside_a if tree[a, _END] > low else total
        floor_b = total - miss * inside_b + cover * outside_b if tree[b, _FIRST] < high else total
        if not looseness:  # single balls all, so the floor is their errors
            if floor_a < incumbent:
                incumbent = floor_a
                for p in range(size):
                    best[p] = stack[height, p]
            continue
        if floor_a < floor_b:
            left, right, floor_a, floor_b = right, left, floor_b, floor_a
        stack[height, place], stack[height, size] = left, floor_a
        height += floor_a < incumbent
        stack[height, place], stack[height, size] = right, floor_b
        height += floor_b < incumbent
    return incumbent, height, splits
