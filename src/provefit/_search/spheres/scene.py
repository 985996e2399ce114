"""What a sphere search is given, what its distances cost, and its best result for each size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._rules.geometry.kernels import CallableKernel, PrecomputedKernel
from provefit._rules.geometry.metrics import (
    CallableDistance,
    Cosine,
    KernelDistance,
    Metric,
    PrecomputedDistance,
)
from provefit._search.driver import Found, Solution

SLICE_WORK = 16_000_000
LONG_SLICES = 4  # how many slices one step may take where a shorter one would be wasteful
CALL_WORK = 20_000  # the Python around one small step
SORT_WORK = 25  # per row
_CALLBACK_WORK = 3_000
_MAX_CONFLICT_CELLS = 100_000
_MAX_BRANCHES = 1024
_LINE = 16  # words


class Ball(NamedTuple):
    """A closed ball. A fitted radius is, bit for bit, a distance to the row `border`."""

    centre: int
    border: int | None
    radius: float


class BallList(NamedTuple):
    """The first ball that holds a point gives its label; `default` is for the points in none."""

    balls: tuple[Ball, ...]
    labels: tuple[int, ...]
    default: int


@dataclass(frozen=True)
class Scene:
    """Candidate centres and rows. `radii`, if given, has one radius for each centre."""

    metric: Metric
    centres: Floats
    rows: Floats
    radii: Floats | None = None

    @classmethod
    def of(
        cls, metric: Metric, centres: Floats, rows: Floats, radii: str | float | Floats
    ) -> "Scene":
        given = None if isinstance(radii, str) else np.full(len(centres), radii, np.float64)
        return cls(metric, centres, np.ascontiguousarray(rows, np.float64), given)

    def distances(self, which: Ints) -> Floats:
        return self.metric.distances(self.centres[which], self.rows)

    def work(self, n_centres: int) -> float:
        """The work of one call to `distances`."""
        per_call, per_centre = self._work_per_row()
        return CALL_WORK + len(self.rows) * (per_call + n_centres * per_centre)

    def block(self, further_work_per_row: float) -> int:
        """How many centres to take at once: a slice's worth, yet enough to repay the call."""
        per_call, per_centre = self._work_per_row()
        per_slice = SLICE_WORK / max(len(self.rows), 1)
        allowance = min(max(per_slice, 2 * per_call), LONG_SLICES * per_slice)
        return max(int(allowance / (per_centre + further_work_per_row)), 1)

    def conflicts(self, labels: Ints, worth: Ints) -> int:
        """Errors that no rule avoids, since equal rows get one label; 0 if slow to count."""
        if not 0 < self.rows.size <= _MAX_CONFLICT_CELLS:
            return 0
        as_bytes = self.rows.view(np.dtype((np.void, self.rows[0].nbytes))).ravel()
        twins = np.unique(as_bytes, return_inverse=True)[1]
        cells, cell_of_row = np.unique(twins + len(twins) * labels, return_inverse=True)
        totals, kept = np.zeros((2, len(twins)), np.int64)
        np.add.at(totals, cell_of_row, worth)
        np.maximum.at(kept, cells % len(twins), totals[: len(cells)])
        return int(totals.sum() - kept.sum())

    def _work_per_row(self) -> tuple[float, float]:
        width = self.rows.shape[1]
        match self.metric:
            case PrecomputedDistance() | KernelDistance(kernel=PrecomputedKernel()):
                return 5, 8
            case CallableDistance():
                return 0, _CALLBACK_WORK
            case KernelDistance(kernel=CallableKernel(on_blocks=True)):
                return 10 * _CALLBACK_WORK, 20 + 0.1 * width
            case KernelDistance(kernel=CallableKernel()):
                return 2 * _CALLBACK_WORK, _CALLBACK_WORK
            case Cosine() | KernelDistance():
                return 6 * width, 10 + 0.15 * width
        return 1.5 * width, 2 + 0.15 * width


class Centres(NamedTuple):
    """A branch of a search for one ball; `screened` centres have passed a cheap test already."""

    which: Ints
    floor: int = 0
    screened: bool = False

    def take(self, count: int) -> tuple[Ints, list["Centres"]]:
        """The first few centres, and the branch of the others if there are any."""
        later = self._replace(which=self.which[count:])
        return self.which[:count], [later] if len(later.which) else []


def all_centres(scene: Scene, block: int) -> list[Centres]:
    """Branches of whole blocks: enough for many workers, and few enough to list at once."""
    order = shuffled(len(scene.centres))
    size = block * (len(order) // (block * _MAX_BRANCHES) + 1)
    return [Centres(order[start : start + size]) for start in range(0, len(order), size)]


def workspace(*shape: int, fill: int = 0) -> Ints:
    """A small array with cache lines of its own, so that threads do not fight over them."""
    return np.full(math.prod(shape) + 2 * _LINE, fill, np.int64)[_LINE:-_LINE].reshape(shape)


def shuffled(count: int) -> Ints:
    """A fixed shuffle, so that a stopped search has seen a fair sample of a sorted file."""
    return np.random.default_rng(0).permutation(count)


def signed_weights(inside: Bools, costs: tuple[int, int]) -> Ints:
    """What covering each row gains: the empty union's errors are the sum of the positive ones."""
    return np.where(inside, costs[0], -costs[1]).astype(np.int64)


def empty_errors(weights: Ints) -> int:
    return int(weights[weights > 0].sum())


def best_border(distances: Floats, weights: Ints) -> tuple[int, int]:
    """The largest gain of any radius, and the nearest row that gives it as the border."""
    order = np.argsort(distances)
    ordered = distances[order]
    ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
    gains = np.cumsum(weights[order])[ends]
    best = gains.argmax()
    return int(gains[best]), int(order[ends[best]])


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
