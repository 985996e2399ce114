"""What the experiments need to know of a data dependent class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import combinations, permutations
from typing import NamedTuple, TypeAlias

from provefit._base.arrays import Bools, Floats
from provefit._base.errors import InputError
from provefit.bounds._checks import count

Classifier: TypeAlias = Callable[[Floats], Bools]

MAX_SIZE = 1_000
_MAX_SUBSETS = 200_000


class TooMany(InputError):
    """An exact count would take too long."""

    def __str__(self) -> str:
        return f"{self.args[0]}; estimate_dichotomies gives a lower estimate"


class Examples(NamedTuple):
    X: Floats
    y: Bools

    def take(self, rows: list[int] | slice) -> "Examples":
        return Examples(self.X[rows], self.y[rows])


class Member(NamedTuple):
    """A classifier, its errors, and whether it is proved that no other makes fewer."""

    classifier: Classifier
    errors: int
    optimal: bool


class Description(NamedTuple):
    """Each member is decoded from at most `anchors` rows, in one of exp(log_count) ways."""

    anchors: int
    log_count: float


class Hypotheses(ABC):
    """A class for each sample and size. A labelling is an integer with a bit for each point."""

    name: str
    symmetric = True
    min_size = 1
    max_size: int | None = None

    @abstractmethod
    def labellings(self, sample: Examples, size: int, points: Floats) -> Iterator[int]:
        """What the sample's class does on `points`, lazily and perhaps with repeats."""

    @abstractmethod
    def best(self, sample: Examples, sizes: range, judge: Examples, work: float) -> list[Member]:
        """For each size, the member of the sample's class with the fewest errors on `judge`."""

    @abstractmethod
    def log_shatter(self, points: int, size: int) -> float:
        """The log of a bound on Definition 1's count, for samples of any length."""

    @abstractmethod
    def description(self, rows: int, size: int) -> Description | None:
        """None if members are not decoded from a few rows."""

    def pivots(self, size: int) -> int | None:
        """The rows that a member is built around, if its other numbers may be any."""
        return None

    def minimize(self, sample: Examples, sizes: range, work: float) -> list[Member]:
        return self.best(sample, sizes, sample, work)

    def lift(self, size: int) -> Callable[[Floats], Floats] | None:
        """Features whose half-spaces are the class with its dependence on data removed."""
        return None

    def dichotomies(self, whole: Examples, n: int, size: int) -> Iterator[int]:
        """Definition 1; a subclass may know a shorter way."""
        return self.by_definition(whole, n, size)

    def by_definition(self, whole: Examples, n: int, size: int) -> Iterator[int]:
        choose = combinations if self.symmetric else permutations
        m = len(whole.X)
        if (math.comb if self.symmetric else math.perm)(m, n) > _MAX_SUBSETS:
            raise TooMany(f"{m:,} points hold over {_MAX_SUBSETS:,} samples of {n:,}")
        for rows in choose(range(m), n):
            yield from self.labellings(whole.take(list(rows)), size, whole.X)

    def checked_size(self, size: int) -> int:
        return count(f"the size of {self.name}", size, self.min_size, self.max_size or MAX_SIZE)

    def sizes(self, max_size: int) -> range:
        largest = count("max_size", max_size, 1, MAX_SIZE)
        return range(self.min_size, min(largest, self.max_size or largest) + 1)
