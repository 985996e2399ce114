"""The paper's unions of closed balls (section 4.2), with at most so many and perhaps none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from provefit import bounds
from provefit._base.arrays import Bools, Floats
from provefit._base.budget import Budget
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.spheres import search_union
from provefit.lab._exact import as_integers, sublevel_sets
from provefit.lab._family import Description, Family, Member, Sample


@dataclass(frozen=True, eq=False)
class Balls:
    centers: Floats
    radii: Floats

    def __call__(self, X: Floats) -> Bools:
        distances = Euclidean().distances(self.centers, np.asarray(X, dtype=float))
        return np.logical_or.reduce(distances <= self.radii[:, None])


class Spheres(Family):
    """Any positive row may be a centre."""

    name = "spheres"
    min_size = 0

    def centres(self, sample: Sample, size: int) -> Floats:
        return sample.X[sample.y]

    def labellings(self, sample: Sample, size: int, points: Floats) -> Iterator[int]:
        return unions(self.centres(sample, size), size, points)

    def dichotomies(self, whole: Sample, n: int, size: int) -> Iterator[int]:
        # Any n or fewer positives lie in some sample, and come first in some order of it.
        return unions(whole.X[whole.y], min(size, n), whole.X)

    def best(self, sample: Sample, sizes: range, judge: Sample, work: float) -> list[Member]:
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

    def centres(self, sample: Sample, size: int) -> Floats:
        return sample.X[sample.y][:size]

    def best(self, sample: Sample, sizes: range, judge: Sample, work: float) -> list[Member]:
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
