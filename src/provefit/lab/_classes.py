"""The classes to experiment on: pair hyperplanes, unions of balls, and a class of your own.

The first two are those of sections 4.1 and 4.2 of the paper. Their labellings are worked out in
integers, so that rounding neither makes nor breaks a tie.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from provefit import bounds
from provefit._base.arrays import Bools, Floats
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._rules.geometry.arithmetic import winners
from provefit._rules.geometry.kernels import LinearKernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.hyperplanes import search_linear, search_pairs
from provefit._search.spheres import search_union
from provefit.bounds._checks import choice, count, non_negative
from provefit.lab._checks import flags
from provefit.lab._hypotheses import Classifier, Description, Examples, Hypotheses, Member


def as_integers(first: Floats, second: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Both arrays times one power of two, as Python integers."""
    both = np.vstack([first, second])
    ratios = [value.as_integer_ratio() for value in both.ravel().tolist()]
    scale = max(denominator for _, denominator in ratios)
    whole = np.array([top * (scale // bottom) for top, bottom in ratios], dtype=object)
    whole = whole.reshape(both.shape)
    return whole[: len(first)], whole[len(first) :]


def sublevel_sets(scores: Sequence[int]) -> list[int]:
    """The points with `score <= t`, as bits, for each t among the scores."""
    sets, held = [], 0
    order = sorted(range(len(scores)), key=scores.__getitem__)
    for _, tied in groupby(order, key=scores.__getitem__):
        for point in tied:
            held |= 1 << point
        sets.append(held)
    return sets


def best_hyperplane(features: Callable[[Floats], Floats], judge: Examples, work: float) -> Member:
    labels, costs = judge.y.astype(np.int64), np.ones(2, np.int64)
    found = search_linear(features(judge.X), labels, costs, Budget(work))
    weights, intercepts = found.solution

    def classifier(X: Floats) -> Bools:
        return winners(weights, intercepts, features(X)) == 1

    return Member(classifier, found.errors, found.errors == found.lower_bound)


@dataclass(frozen=True, eq=False)
class Side:
    """`label` goes to the side of the first end. With an infinite threshold that side is empty."""

    ends: Floats
    threshold: float
    label: bool

    def __call__(self, X: Floats) -> Bools:
        head, tail = LinearKernel().gram(self.ends, np.asarray(X, dtype=float))
        return (head - tail >= self.threshold) == self.label


class Pairs(Hypotheses):
    name = "pairs"
    max_size = 1

    def labellings(self, sample: Examples, size: int, points: Floats) -> Iterator[int]:
        everything = (1 << len(points)) - 1
        yield from (0, everything)
        ends, exact_points = as_integers(sample.X, points)
        products = cache(lambda row: exact_points @ ends[row])
        for head in range(len(ends)):
            for tail in range(head):
                for side in sublevel_sets((products(head) - products(tail)).tolist())[:-1]:
                    yield from (side, everything ^ side)

    def dichotomies(self, whole: Examples, n: int, size: int) -> Iterator[int]:
        # Every pair lies in some sample of two or more.
        return self.labellings(whole if n > 1 else whole.take([0]), size, whole.X)

    def minimize(self, sample: Examples, sizes: range, work: float) -> list[Member]:
        labels, costs = sample.y.astype(np.int64), np.ones(2, np.int64)
        found = search_pairs(LinearKernel(), sample.X, labels, costs, Budget(work))[-1]
        side = Side(sample.X[[0, 0]], math.inf, not found.solution.default)
        for plane in found.solution.planes:
            side = Side(sample.X[[plane.head, plane.tail]], plane.threshold, bool(plane.label))
        return [Member(side, found.errors, found.errors == found.lower_bound)]

    def best(self, sample: Examples, sizes: range, judge: Examples, work: float) -> list[Member]:
        # Put the points on a sphere in one more dimension. A ball around (w, 0) then holds the
        # points with w·x above a threshold, and the search for one ball finds the best w.
        points = judge.X - judge.X.mean(axis=0)
        squares = (points * points).sum(axis=1)
        lifted = np.column_stack([points, np.sqrt(squares.max() - squares)])
        pairs = np.indices((len(sample.X),) * 2).reshape(2, -1).T
        normals = np.pad(sample.X[pairs[:, 0]] - sample.X[pairs[:, 1]], ((0, 0), (0, 1)))
        found = search_union(
            Euclidean(), normals, lifted, judge.y, (1, 1), "own", 1, Budget(work), every_size=False
        )[-1]
        side = Side(sample.X[[0, 0]], math.inf, True)
        for ball in found.solution:
            ends = sample.X[pairs[ball.centre]]
            head, tail = LinearKernel().gram(ends, judge.X)
            side = Side(ends, float((head - tail)[ball.border]), True)
        errors = int(np.count_nonzero(side(judge.X) != judge.y))
        return [Member(side, errors, errors <= found.lower_bound)]

    def log_shatter(self, points: int, size: int) -> float:
        return bounds.log_shatter_pairs(points)

    def description(self, rows: int, size: int) -> Description:
        # An ordered pair and a row on the border, or one of the two constants.
        return Description(3, math.log(rows * rows * (rows - 1) + 2))

    def pivots(self, size: int) -> int:
        return 2

    def lift(self, size: int) -> Callable[[Floats], Floats]:
        return np.asarray


@dataclass(frozen=True, eq=False)
class Balls:
    centers: Floats
    radii: Floats

    def __call__(self, X: Floats) -> Bools:
        distances = Euclidean().distances(self.centers, np.asarray(X, dtype=float))
        return np.logical_or.reduce(distances <= self.radii[:, None])


class Spheres(Hypotheses):
    """Any positive row may be a centre."""

    name = "spheres"
    min_size = 0

    def centres(self, sample: Examples, size: int) -> Floats:
        return sample.X[sample.y]

    def labellings(self, sample: Examples, size: int, points: Floats) -> Iterator[int]:
        return unions(self.centres(sample, size), size, points)

    def dichotomies(self, whole: Examples, n: int, size: int) -> Iterator[int]:
        # Any n or fewer positives lie in some sample, and come first in some order of it.
        return unions(whole.X[whole.y], min(size, n), whole.X)

    def best(self, sample: Examples, sizes: range, judge: Examples, work: float) -> list[Member]:
        centres, budget = self.centres(sample, sizes[-1]), Budget(work)
        ladder = search_union(
            Euclidean(),
            centres,
            *judge,
            (1, 1),
            "own",
            sizes[-1],
            budget,
            every_size=len(sizes) > 1,
        )
        members = []
        for found in ladder[sizes.start :]:
            chosen = centres[[ball.centre for ball in found.solution]]
            balls = Balls(chosen, np.array([ball.radius for ball in found.solution]))
            members.append(Member(balls, found.errors, found.errors == found.lower_bound))
        return members

    def log_shatter(self, points: int, size: int) -> float:
        return bounds.log_shatter_spheres(points, size)

    def description(self, rows: int, size: int) -> Description:
        used = range(min(size, rows) + 1)
        counts = [bounds.log_shatter_spheres(rows, q, sharp=True) for q in used]
        return Description(2 * size, float(np.logaddexp.reduce(counts)))

    def pivots(self, size: int) -> int:
        return size

    def lift(self, size: int) -> Callable[[Floats], Floats] | None:
        return _with_squared_length if size == 1 else None


class FixedSpheres(Spheres):
    """The centres are the first positive rows: the paper's predetermined subset."""

    name = "fixed"
    symmetric = False

    def centres(self, sample: Examples, size: int) -> Floats:
        return sample.X[sample.y][:size]

    def best(self, sample: Examples, sizes: range, judge: Examples, work: float) -> list[Member]:
        search = super().best
        return [search(sample, range(q, q + 1), judge, work / len(sizes))[0] for q in sizes]


def unions(centres: Floats, size: int, points: Floats) -> Iterator[int]:
    """The labellings by at most `size` balls of any radius, one centre at a time."""
    yield 0
    exact_centres, exact_points = as_integers(centres, points)
    extensible = {0: 0} if size else {}  # each labelling, with the fewest balls that give it
    for centre in exact_centres:
        balls = sublevel_sets(((exact_points - centre) ** 2).sum(axis=1).tolist())
        for held, used in list(extensible.items()):
            for ball in balls:
                yield (union := held | ball)
                if used + 1 < extensible.get(union, size):
                    extensible[union] = used + 1


def _with_squared_length(X: Floats) -> Floats:
    return np.column_stack([X, (X * X).sum(axis=1)])


_BUILT_IN: dict[str, Hypotheses] = {f.name: f for f in (Spheres(), Pairs(), FixedSpheres())}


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


def resolve(family: str | DataDependentClass) -> Hypotheses:
    if isinstance(family, str):
        return _BUILT_IN[choice("family", family, tuple(_BUILT_IN))]
    return _Enumerated(family)


class _Enumerated(Hypotheses):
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

    def labellings(self, sample: Examples, size: int, points: Floats) -> Iterator[int]:
        for classifier in self._candidates(sample, size):
            bits = np.packbits(classifier(points), bitorder="little")
            yield int.from_bytes(bits.tobytes(), "little")

    def best(self, sample: Examples, sizes: range, judge: Examples, work: float) -> list[Member]:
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

    def _candidates(self, sample: Examples, size: int) -> Iterator[Classifier]:
        for candidate in self._own.candidates(*sample, size):
            yield _Checked(candidate, f"the output of a candidate of {self.name}")

    def _best_of_size(self, sample: Examples, size: int, judge: Examples) -> Member:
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
