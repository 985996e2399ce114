"""The best solution and the best lower bound so far, for each size."""

from dataclasses import replace
from typing import Generic

from provefit._search.driver import Found, Solution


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
            if (errors, size) < (self[q].errors, self._sizes[q]):
                self.entries[q] = Found(solution, errors, self[q].lower_bound)
                self._sizes[q] = size

    def raise_floor(self, size: int, floor: int) -> None:
        """A bound for at most `size` balls holds for fewer too."""
        for q in range(size + 1):
            if floor > self[q].lower_bound:
                self.entries[q] = replace(self[q], lower_bound=floor)
