"""The outlines that cover all lists of a size, and the small changes that improve one list."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from provefit._search.rules.boxes import Draft


def outlines(terms: int, labels: Sequence[int]) -> Iterator[Draft]:
    """Free drafts that between them can classify as any list of exactly `terms` conditions does.

    Every condition has its opposite, so "if a and b then y, else z" can be written "if not a then
    z, if b then y, else z", and the last label can swap with the default. The last clause
    therefore needs only one condition, and a label that comes after the default.
    """
    if terms == 1:
        yield from (Draft(((None, last, True),), rest) for rest, last in combinations(labels, 2))
        return
    for length, label in product(range(1, terms), labels):
        for rest in outlines(terms - length, labels):
            yield Draft(_free_clause(length, label) + rest.slots, rest.default)


def with_new_clause(draft: Draft, length: int, labels: Sequence[int]) -> Iterator[Draft]:
    """A free clause in front, or at the end with a label other than the default."""
    for label in labels:
        clause = _free_clause(length, label)
        if label != draft.default:
            yield draft._replace(slots=draft.slots + clause)
        if any(other != label for _, other, _ in draft.slots):
            yield draft._replace(slots=clause + draft.slots)
        if not draft.slots and label == draft.default:
            yield from (Draft(clause, other) for other in labels if other != label)


def with_new_condition(draft: Draft) -> Iterator[Draft]:
    for i, (_, label, ends) in enumerate(draft.slots):
        if ends:
            yield draft._replace(slots=(*draft.slots[:i], (None, label, False), *draft.slots[i:]))


def with_a_free_slot(draft: Draft) -> Iterator[Draft]:
    for i, (_, label, ends) in enumerate(draft.slots):
        yield draft._replace(slots=(*draft.slots[:i], (None, label, ends), *draft.slots[i + 1 :]))


def shortened(draft: Draft) -> Iterator[Draft]:
    """Without a clause, without all from a clause on, or without one of a clause's conditions."""
    slots, start = draft.slots, 0
    for end in (i + 1 for i, (_, _, ends) in enumerate(slots) if ends):
        label, held = slots[start][1], [slot[0] for slot in slots[start:end]]
        yield draft._replace(slots=slots[:start] + slots[end:])
        yield Draft(slots[:start], label)
        for kept in combinations(held, len(held) - 1) if len(held) > 1 else ():
            clause = tuple((c, label, i == len(kept)) for i, c in enumerate(kept, 1))
            yield draft._replace(slots=slots[:start] + clause + slots[end:])
        start = end


def _free_clause(length: int, label: int) -> tuple[tuple[None, int, bool], ...]:
    return tuple((None, label, i == length - 1) for i in range(length))
