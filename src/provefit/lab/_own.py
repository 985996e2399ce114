"""Users' own classes, and the built-in ones by name."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from provefit._base.arrays import Bools, Floats
from provefit._base.errors import InputError
from provefit.bounds._checks import choice, count, non_negative
from provefit.lab._checks import flags
from provefit.lab._family import Classifier, Description, Family, Member, Sample
from provefit.lab._pairs import Pairs
from provefit.lab._spheres import FixedSpheres, Spheres

_BUILT_IN: dict[str, Family] = {f.name: f for f in (Spheres(), Pairs(), FixedSpheres())}


class DataDependentClass(Protocol):
    """A rule that turns a sample into candidate classifiers.

    Beside `candidates`, it needs one of these two methods, or both:

    ``description(size) -> (anchors, messages)``
        Every candidate is a fixed function of a sequence of `anchors` rows of the sample (with
        their labels, and perhaps repeats) and of one of so many messages. This gives the tight
        bound, and the shatter bound ``messages * points**anchors``.
    ``log_shatter(points, size) -> float``
        The log of a bound on the dichotomies of so many points by the candidates of all their
        subsets. This gives Theorem 3.

    Two attributes are optional. ``symmetric = True`` says that the order of the sample does not
    matter, which shortens exact counts. ``max_size`` is the largest size, if there is one.
    """

    def candidates(self, X: Floats, y: Bools, size: int) -> Iterable[Callable[[Floats], ArrayLike]]:
        """The classifiers of that size, from 1 up. Each maps rows to True and False."""


def resolve(family: str | DataDependentClass) -> Family:
    if isinstance(family, str):
        return _BUILT_IN[choice("family", family, tuple(_BUILT_IN))]
    return _Enumerated(family)


class _Enumerated(Family):
    """A user's class, searched by trying every candidate."""

    def __init__(self, own: DataDependentClass) -> None:
        if isinstance(own, type) or not hasattr(own, "candidates"):
            raise InputError(
                f"family must be one of {', '.join(_BUILT_IN)}, or an instance of a class with a "
                f"candidates method, not {own!r}"
            )
        self._own, self.name = own, type(own).__name__
        self._log_shatter = getattr(own, "log_shatter", None)
        self._description = getattr(own, "description", None)
        self.symmetric = bool(getattr(own, "symmetric", False))
        if (largest := getattr(own, "max_size", None)) is not None:
            self.max_size = count(f"{self.name}.max_size", largest, least=1)

    def labellings(self, sample: Sample, size: int, points: Floats) -> Iterator[int]:
        for classifier in self._candidates(sample, size):
            bits = np.packbits(classifier(points), bitorder="little")
            yield int.from_bytes(bits.tobytes(), "little")

    def best(self, sample: Sample, sizes: range, judge: Sample, work: float) -> list[Member]:
        return [self._best_of_size(sample, size, judge) for size in sizes]

    def log_shatter(self, points: int, size: int) -> float:
        if self._log_shatter is not None:
            return non_negative(f"{self.name}.log_shatter", self._log_shatter(points, size))
        if description := self.description(points, size):
            return description.log_count
        raise InputError(f"{self.name} needs a description method or a log_shatter method")

    def description(self, rows: int, size: int) -> Description | None:
        if self._description is None:
            return None
        anchors, messages = self._description(size)
        anchors = count(f"the anchors in {self.name}.description", anchors)
        if not messages >= 1:
            raise InputError(f"{self.name}.description gave {messages!r} messages; the least is 1")
        return Description(anchors, anchors * math.log(rows) + math.log(messages))

    def _candidates(self, sample: Sample, size: int) -> Iterator[Classifier]:
        for candidate in self._own.candidates(*sample, size):
            yield _Checked(candidate, f"the output of a candidate of {self.name}")

    def _best_of_size(self, sample: Sample, size: int, judge: Sample) -> Member:
        best = None
        for candidate in self._candidates(sample, size):
            errors = int(np.count_nonzero(candidate(judge.X) != judge.y))
            if best is None or errors < best.errors:
                best = Member(candidate, errors, True)
        if best is None:
            raise InputError(
                f"{self.name} has no candidate of size {size} for a sample of {len(sample.X):,} "
                "rows; let it yield a constant classifier too"
            )
        # A lambda in a loop shares the loop's variables, and changes as the loop goes on.
        if np.count_nonzero(best.classifier(judge.X) != judge.y) != best.errors:
            raise InputError(
                f"a candidate of {self.name} changed after it was yielded; bind a lambda's "
                "variables with functools.partial"
            )
        return best


class _Checked:
    def __init__(self, candidate: Callable[[Floats], ArrayLike], described: str) -> None:
        self.candidate, self._described = candidate, described

    def __call__(self, X: Floats) -> Bools:
        return flags(self._described, self.candidate(X), len(X))

    def __repr__(self) -> str:
        return repr(self.candidate)
