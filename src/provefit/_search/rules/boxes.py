"""Branch and bound over the lists of one outline.

A box gives each slot of the outline a range of conditions. Within a chain the first condition of a
range is met by the fewest rows and the last by the most, which shows the rows that every list in
the box gets wrong. For a box of single conditions, those are the list's errors.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.jit import kernel
from provefit._search.driver import Found, Step
from provefit._search.rules.conditions import Bits, Conditions


class Draft(NamedTuple):
    """A list as a line of slots, each with its clause's label and whether it ends the clause.

    A slot's condition is None while it is free.
    """

    slots: tuple[tuple[int | None, int, bool], ...]
    default: int


class Boxes(NamedTuple):
    """What is left to try of a draft. `stack[i, slot]` is a range, and the last box is next.

    Where `ordered[slot]`, the slot may swap with the one before, and takes the later condition.
    """

    draft: Draft
    ordered: Ints
    stack: Ints
    floor: int = 0


@dataclass(frozen=True)
class Lists:
    conditions: Conditions

    def boxes(self, draft: Draft) -> Boxes:
        slots, every = draft.slots, (0, len(self.conditions))
        ranges = [every if held is None else (held, held + 1) for held, _, _ in slots]
        ordered = np.array([_swaps_back(draft, i) for i in range(len(slots))], dtype=np.int64)
        return Boxes(draft, ordered, np.array(ranges, dtype=np.int64).reshape(1, -1, 2))

    def advance(self, branch: Boxes, incumbent: int, work: int) -> Step[Boxes, Draft]:
        conditions, (draft, ordered, waiting, _) = self.conditions, branch
        n_slots, n_words = len(draft.slots), conditions.bits.shape[1]
        # A slot adds a box when it leaves its chain's neighbours, and one for each halving.
        room = len(waiting) + n_slots * (len(conditions).bit_length() + 2) + 1
        stack, best = np.empty((room, n_slots, 2), np.int64), np.empty(n_slots, np.int64)
        stack[: len(waiting)] = waiting
        outline = np.array([slot[1:] for slot in draft.slots], dtype=np.int64).reshape(-1, 2)
        box_work = 15 * n_slots + (n_slots + 1) * (n_words // 3 + 10 * len(conditions.costs))
        height, errors, visited = _descend(
            conditions.bits,
            np.column_stack([conditions.words[:-1], conditions.counts, conditions.costs]),
            conditions.sizes,
            conditions.chain_ends,
            np.column_stack([outline, ordered]),
            draft.default,
            stack,
            len(waiting),
            incumbent,
            best,
            np.empty((2, n_words), np.uint64),
            max(work // box_work, 1),
        )
        better = None
        if errors < incumbent:
            slots = (int(c) for c in best), *outline.T.tolist()
            filled = tuple((c, label, bool(end)) for c, label, end in zip(*slots, strict=True))
            better = Found(Draft(filled, draft.default), errors)
        # The oldest box is the largest, and is worth another worker's while.
        parts = (part for part in (stack[1:height], stack[: min(height, 1)]) if len(part))
        rest = [branch._replace(stack=part.copy()) for part in parts]
        return Step(1e5 + visited * box_work, better, rest)


def _swaps_back(draft: Draft, i: int) -> bool:
    """Whether two free slots share a clause, or are whole clauses with one label."""
    if i == 0:
        return False
    (first, label, parted), (second, next_label, ends) = draft.slots[i - 1 : i + 1]
    alone = ends and (i == 1 or draft.slots[i - 2][2])
    return first is None and second is None and (not parted or (alone and label == next_label))


@kernel
def _descend(
    bits: Bits,
    classes: Ints,
    sizes: Ints,
    chain_ends: Ints,
    outline: Ints,
    default: int,
    stack: Ints,
    height: int,
    incumbent: int,
    best: Ints,
    scratch: Bits,
    most: int,
) -> tuple[int, int, int]:
    """Visit at most `most` boxes. Gives the stack's height, the fewest errors, and the visits."""
    visited, n_slots = 0, len(outline)
    while height and visited < most:
        visited += 1
        top = height - 1
        slot, widest, in_order = -1, -1, True
        for i in range(n_slots):
            low, high = stack[top, i, 0], stack[top, i, 1]
            in_order &= not outline[i, 2] or stack[top, i - 1, 0] < high - 1
            width = 1 << 62 if chain_ends[low] < high else sizes[high - 1] - sizes[low]
            if high - low > 1 and width > widest:
                slot, widest = i, width
        errors = incumbent
        if in_order:
            errors = _sure_errors(bits, classes, chain_ends, outline, default, stack, top, scratch)
        if errors >= incumbent:
            height = top
        elif slot < 0:
            height, incumbent = top, errors
            for i in range(n_slots):
                best[i] = stack[top, i, 0]
        else:
            for i in range(n_slots):
                stack[height, i, 0], stack[height, i, 1] = stack[top, i, 0], stack[top, i, 1]
            low, high = stack[top, slot, 0], stack[top, slot, 1]
            middle = chain_ends[low] if chain_ends[low] < high else (low + high) // 2
            stack[top, slot, 0] = stack[height, slot, 1] = middle
            height += 1
    return height, incumbent, visited


@kernel
def _sure_errors(
    bits: Bits,
    classes: Ints,
    chain_ends: Ints,
    outline: Ints,
    default: int,
    stack: Ints,
    top: int,
    scratch: Bits,
) -> int:
    """The cost of the rows that are wrong even if each may pick its own list from the box."""
    nobody, everyone, errors = len(bits) - 2, len(bits) - 1, 0
    for k in range(len(classes)):
        start, n_words = np.uint64(classes[k, 0]), np.uint64((classes[k, 1] + 63) // 64)
        # Line 0 holds the rows that can be right from here on, and line 1 those the clause takes.
        line = everyone if default == k else nobody
        for w in range(n_words):
            scratch[0, w], scratch[1, w] = bits[line, start + w], bits[everyone, start + w]
        for i in range(len(outline) - 1, -1, -1):
            low, high, helps = stack[top, i, 0], stack[top, i, 1], outline[i, 0] == k
            if chain_ends[low] < high:
                line = everyone if helps else nobody
            else:
                line = high - 1 if helps else low
            if i and not outline[i - 1, 1]:
                for w in range(n_words):
                    scratch[1, w] &= bits[line, start + w]
                continue
            verdict = ~np.uint64(0) if helps else np.uint64(0)
            for w in range(n_words):
                taken = scratch[1, w] & bits[line, start + w]
                scratch[0, w] = (scratch[0, w] & ~taken) | (verdict & taken)
                scratch[1, w] = ~np.uint64(0)
        right = 0
        for w in range(n_words):
            right += _count_bits(scratch[0, w])
        errors += classes[k, 2] * (classes[k, 1] - right)
    return errors


@kernel
def _count_bits(word: np.uint64) -> int:
    """Compilers know this form, and use the processor's own instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))
