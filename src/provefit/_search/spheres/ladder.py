"""The best solution and the best lower bound so far, for each size."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

from provefit._search.driver import Found, Solution

Other = TypeVar("Other")


class Ladder(Generic[Solution]):
    """Entry q is about solutions of at most q balls; among equals it holds the smallest."""

    def __init__(self, empty: Solution, errors: int, max_size: int) -> None:
        self.entries = [Found(empty, errors, errors)] + [Found(empty, errors)] * max_size
        self.max_size = max_size
        self._sizes = [0] * (max_size + 1)

    def __getitem__(self, size: int) -> Found[Solution]:
        return self.entries[size]

    def proved(self, size: int) -> bool:
        return self[size].errors <= self[size].lower_bound

    def offer(self, solution: Solution, size: int, errors: int) -> None:
        for q in range(size, self.max_size + 1):
            if (errors, size) >= (self[q].errors, self._sizes[q]):
                return
            self.entries[q] = Found(solution, errors, self[q].lower_bound)
            self._sizes[q] = size

    def raise_floor(self, size: int, floor: int) -> None:
        """A bound for at most `size` balls holds for fewer too."""
        for q in range(size, -1, -1):
            if floor <= self[q].lower_bound:
                return
            self.entries[q] = replace(self[q], lower_bound=floor)

    def pass_on(self, other: "Ladder[Other]", convert: Callable[[Solution], Other]) -> None:
        """Give `other` these results. Its further sizes must add nothing to the last one here."""
        for size, found in enumerate(self.entries):
            if self._sizes[size] == size:
                other.offer(convert(found.solution), size, found.errors)
            other.raise_floor(size, found.lower_bound)
        other.raise_floor(other.max_size, self.entries[-1].lower_bound)


def fair_share(size: int, max_size: int) -> float:
    """The part of what is left that goes to `size`, if sizes get 1/size each from here up."""
    return 1 / sum(size / larger for larger in range(size, max_size + 1))
