"""A binary tree of groups of similar balls.

A group stands in for its balls by holding every inside row that any of them holds, and only the
outside rows that all of them hold. The tighter the groups, the sooner a search prunes them.
"""

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel, subroutine
from provefit._rules.geometry.lanes import WORDS
from provefit._search.spheres.cover import Bits, popcount
from provefit._search.spheres.scene import CALL_WORK, SLICE_WORK

# Columns of the tree. Group g has the balls order[FIRST:END] and the halves g + 1 and RIGHT.
# LOOSENESS grows with the mean number of rows in which it differs from them. Of a single ball,
# those last two are 0.
FIRST, END, RIGHT, LOOSENESS = range(4)
# The smaller half has at least one ball in so many, which keeps the tree shallow.
_BALANCE = 16


def group(
    balls: Bits, split: int, bounds: Ints, trials: int, budget: Budget
) -> tuple[Ints, Bits, Ints] | None:
    """One tree for each stretch of balls between `bounds`, or None if the budget ends first.

    Gives the trees, the rows of each group with some spare ones, and the order of the balls.
    """
    tops, width = roots(bounds), balls.shape[1]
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


def roots(bounds: Ints) -> Ints:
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
