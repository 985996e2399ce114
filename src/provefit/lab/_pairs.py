"""The paper's simple linear classifiers (section 4.1), normal to the line between two rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from provefit import bounds
from provefit._base.arrays import Bools, Floats
from provefit._base.budget import Budget
from provefit._rules.geometry.kernels import LinearKernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.hyperplanes import search_pairs
from provefit._search.spheres import search_union
from provefit.lab._exact import as_integers, sublevel_sets
from provefit.lab._family import Description, Family, Member, Sample


@dataclass(frozen=True, eq=False)
class Side:
    """`label` goes to the side of the first end. With an infinite threshold that side is empty."""

    ends: Floats
    threshold: float
    label: bool

    def __call__(self, X: Floats) -> Bools:
        head, tail = LinearKernel().gram(self.ends, np.asarray(X, dtype=float))
        return (head - tail >= self.threshold) == self.label


class Pairs(Family):
    name = "pairs"
    max_size = 1

    def labellings(self, sample: Sample, size: int, points: Floats) -> Iterator[int]:
        everything = (1 << len(points)) - 1
        yield from (0, everything)
        ends, exact_points = as_integers(sample.X, points)
        products = cache(lambda row: exact_points @ ends[row])
        for head in range(len(ends)):
            for tail in range(head):
                for side in sublevel_sets((products(head) - products(tail)).tolist())[:-1]:
                    yield from (side, everything ^ side)

    def dichotomies(self, whole: Sample, n: int, size: int) -> Iterator[int]:
        # Every pair lies in some sample of two or more.
        return self.labellings(whole if n > 1 else whole.take([0]), size, whole.X)

    def minimize(self, sample: Sample, sizes: range, work: float) -> list[Member]:
        labels, costs = sample.y.astype(np.int64), np.ones(2, np.int64)
        found = search_pairs(LinearKernel(), sample.X, labels, costs, Budget(work))[-1]
        side = Side(sample.X[[0, 0]], math.inf, not found.solution.default)
        for plane in found.solution.planes:
            side = Side(sample.X[[plane.head, plane.tail]], plane.threshold, bool(plane.label))
        return [Member(side, found.errors, found.errors == found.lower_bound)]

    def best(self, sample: Sample, sizes: range, judge: Sample, work: float) -> list[Member]:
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
