"""Outlines of rule lists: branch and bound within one, and the outlines worth searching.

A box gives each slot of the outline a range of conditions. Within a chain the first condition of a
range is met by the fewest rows and the last by the most, which shows the rows that every list in
the box gets wrong. For a box of single conditions, those are the list's errors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.jit import kernel
from provefit._rules.geometry.lanes import popcount
from provefit._search.driver import Found, Step
from provefit._search.rules.conditions import Bits, Conditions


class Outline(NamedTuple):
    """A list as a line of slots, each with its clause's label and whether it ends the clause.

    A slot's condition is None while it is free.
    """

    slots: tuple[tuple[int | None, int, bool], ...]
    default: int


class Boxes(NamedTuple):
    """What is left to try of a outline. `stack[i, slot]` is a range, and the last box is next.

    Where `ordered[slot]`, the slot may swap with the one before, and takes the later condition.
    """

    outline: Outline
    ordered: Ints
    stack: Ints
    floor: int = 0


@dataclass(frozen=True)
class OutlineSearch:
    conditions: Conditions

    def boxes(self, outline: Outline) -> Boxes:
        slots, every = outline.slots, (0, len(self.conditions))
        ranges = [every if held is None else (held, held + 1) for held, _, _ in slots]
        ordered = np.array([_swaps_back(outline, i) for i in range(len(slots))], dtype=np.int64)
        return Boxes(outline, ordered, np.array(ranges, dtype=np.int64).reshape(1, -1, 2))

    def advance(self, branch: Boxes, incumbent: int, work: int) -> Step[Boxes, Outline]:
        conditions, (outline, ordered, waiting, _) = self.conditions, branch
        n_slots, n_words = len(outline.slots), conditions.bits.shape[1]
        # A slot adds a box when it leaves its chain's neighbours, and one for each halving.
        room = len(waiting) + n_slots * (len(conditions).bit_length() + 2) + 1
        stack, best = np.empty((room, n_slots, 2), np.int64), np.empty(n_slots, np.int64)
        stack[: len(waiting)] = waiting
        layout = np.array([slot[1:] for slot in outline.slots], dtype=np.int64).reshape(-1, 2)
        box_work = 15 * n_slots + (n_slots + 1) * (n_words // 3 + 10 * len(conditions.costs))
        height, errors, visited = _descend(
            conditions.bits,
            np.column_stack([conditions.words[:-1], conditions.counts, conditions.costs]),
            conditions.sizes,
            conditions.chain_ends,
            np.column_stack([layout, ordered]),
            outline.default,
            stack,
            len(waiting),
            incumbent,
            best,
            np.empty((2, n_words), np.uint64),
            max(work // box_work, 1),
        )
        better = None
        if errors < incumbent:
            slots = (int(c) for c in best), *layout.T.tolist()
            filled = tuple((c, label, bool(end)) for c, label, end in zip(*slots, strict=True))
            better = Found(Outline(filled, outline.default), errors)
        # The oldest box is the largest, and is worth another worker's while.
        parts = (part for part in (stack[1:height], stack[: min(height, 1)]) if len(part))
        rest = [branch._replace(stack=part.copy()) for part in parts]
        return Step(1e5 + visited * box_work, better, rest)


def _swaps_back(outline: Outline, i: int) -> bool:
    """Whether two free slots share a clause, or are whole clauses with one label."""
    if i == 0:
        return False
    (first, label, parted), (second, next_label, ends) = outline.slots[i - 1 : i + 1]
    alone = ends and (i == 1 or outline.slots[i - 2][2])
    return first is None and second is None and (not parted or (alone and label == next_label))


@kernel
def _descend(
    bits: Bits,
    classes: Ints,
    sizes: Ints,
    chain_ends: Ints,
    layout: Ints,
    default: int,
    stack: Ints,
    height: int,
    incumbent: int,
    best: Ints,
    scratch: Bits,
    most: int,
) -> tuple[int, int, int]:
    """Visit at most `most` boxes. Gives the stack's height, the fewest errors, and the visits."""
    visited, n_slots = 0, len(layout)
    while height and visited < most:
        visited += 1
        top = height - 1
        slot, widest, in_order = -1, -1, True
        for i in range(n_slots):
            low, high = stack[top, i, 0], stack[top, i, 1]
            in_order &= not layout[i, 2] or stack[top, i - 1, 0] < high - 1
            width = 1 << 62 if chain_ends[low] < high else sizes[high - 1] - sizes[low]
            if high - low > 1 and width > widest:
                slot, widest = i, width
        errors = incumbent
        if in_order:
            errors = _sure_errors(bits, classes, chain_ends, layout, default, stack, top, scratch)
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
    layout: Ints,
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
        for i in range(len(layout) - 1, -1, -1):
            low, high, helps = stack[top, i, 0], stack[top, i, 1], layout[i, 0] == k
            if chain_ends[low] < high:
                line = everyone if helps else nobody
            else:
                line = high - 1 if helps else low
            if i and not layout[i - 1, 1]:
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
            right += popcount(scratch[0, w])
        errors += classes[k, 2] * (classes[k, 1] - right)
    return errors


def outlines(terms: int, labels: Sequence[int]) -> Iterator[Outline]:
    """Free drafts that between them can classify as any list of exactly `terms` conditions does.

    Every condition has its opposite, so "if a and b then y, else z" can be written "if not a then
    z, if b then y, else z", and the last label can swap with the default. The last clause
    therefore needs only one condition, and a label that comes after the default.
    """
    if terms == 1:
        yield from (Outline(((None, last, True),), rest) for rest, last in combinations(labels, 2))
        return
    for length, label in product(range(1, terms), labels):
        for rest in outlines(terms - length, labels):
            yield Outline(_free_clause(length, label) + rest.slots, rest.default)


def with_new_clause(outline: Outline, length: int, labels: Sequence[int]) -> Iterator[Outline]:
    """A free clause in front, or at the end with a label other than the default."""
    for label in labels:
        clause = _free_clause(length, label)
        if label != outline.default:
            yield outline._replace(slots=outline.slots + clause)
        if any(other != label for _, other, _ in outline.slots):
            yield outline._replace(slots=clause + outline.slots)
        if not outline.slots and label == outline.default:
            yield from (Outline(clause, other) for other in labels if other != label)


def with_new_condition(outline: Outline) -> Iterator[Outline]:
    for i, (_, label, ends) in enumerate(outline.slots):
        if ends:
            yield outline._replace(
                slots=(*outline.slots[:i], (None, label, False), *outline.slots[i:])
            )


def with_a_free_slot(outline: Outline) -> Iterator[Outline]:
    for i, (_, label, ends) in enumerate(outline.slots):
        yield outline._replace(
            slots=(*outline.slots[:i], (None, label, ends), *outline.slots[i + 1 :])
        )


def shortened(outline: Outline) -> Iterator[Outline]:
    """Without a clause, without all from a clause on, or without one of a clause's conditions."""
    slots, start = outline.slots, 0
    for end in (i + 1 for i, (_, _, ends) in enumerate(slots) if ends):
        label, held = slots[start][1], [slot[0] for slot in slots[start:end]]
        yield outline._replace(slots=slots[:start] + slots[end:])
        yield Outline(slots[:start], label)
        for kept in combinations(held, len(held) - 1) if len(held) > 1 else ():
            clause = tuple((c, label, i == len(kept)) for i, c in enumerate(kept, 1))
            yield outline._replace(slots=slots[:start] + clause + slots[end:])
        start = end


def _free_clause(length: int, label: int) -> tuple[tuple[None, int, bool], ...]:
    return tuple((None, label, i == length - 1) for i in range(length))
