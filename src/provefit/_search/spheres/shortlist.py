"""Cheap lower bounds on the errors of each centre's best ball, so that few need an exact sweep."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.spheres.scene import SLICE_WORK, Scene

Singles: TypeAlias = NDArray[np.float32]
Keys: TypeAlias = NDArray[np.int32]

_ROUNDING = 2.0**-24
_UNDERFLOW = 2.0**-100  # above all that float32 can lose near zero, with entries at most 1
_SMALLEST_SPREAD = 2.0**-400  # below it the fixed arithmetic's own squares may underflow
_MAX_COLUMNS = 1 << 16  # keeps the error of a sum linear in its length
_ROWS_PER_BIN = 8
_MAX_BINS = 4096
_ORIGIN_SAMPLE = 101
_SET_UP_WORK = 4  # per cell


@dataclass(frozen=True)
class Products:
    """Squared Euclidean distances by one float32 product, with its error pushed to one side.

    Inside rows come out no farther than they are, and outside rows no nearer, so no ball makes
    fewer errors than the best threshold on these scores.
    """

    origin: Floats
    scale: float
    rows: Singles

    @classmethod
    def of(cls, scene: Scene, inside: Bools, budget: Budget) -> "Products | None":
        """None if the margin does not hold for this scene, or the budget ends first."""
        n_rows, width = scene.rows.shape
        if not isinstance(scene.metric, Euclidean) or not 0 < width <= _MAX_COLUMNS:
            return None
        origin = np.median(scene.rows[:: n_rows // _ORIGIN_SAMPLE + 1], axis=0)
        spread = max(_spread(points, origin, budget) for points in (scene.rows, scene.centres))
        if not _SMALLEST_SPREAD < spread < math.inf:
            return None
        rows = np.empty((n_rows, width + 2), np.float32)
        products = cls(origin, math.ldexp(1.0, -math.frexp(spread)[1]), rows)
        for part in _parts(scene.rows):
            side = np.where(inside[part], -1.0, 1.0)
            rows[part, :-2], lengths = products._moved(scene.rows[part])
            # The terms of a score sum in size to at most 2(|x|² + |c|²). Each carries up to
            # width + 2 roundings from the sum and 3 from the inputs; 3 for 2 leaves room.
            rows[part, -1] = stretch = 1 + side * 3 * (width + 6) * _ROUNDING
            rows[part, -2] = lengths * stretch + side * _UNDERFLOW
            if not budget.spend(_SET_UP_WORK * rows[part].size):
                return None
        return products

    def scores(self, centres: Floats, out: Singles) -> Singles:
        moved, lengths = self._moved(centres)
        left = np.column_stack([-2 * moved, np.ones(len(moved)), lengths]).astype(np.float32)
        return np.matmul(left, self.rows.T, out=out[: len(left)])

    def squared(self, radii: Floats) -> tuple[Floats, Floats]:
        """Scores below and above that of each radius."""
        with np.errstate(over="ignore"):
            squares = np.copysign(np.square(radii * self.scale), radii)
        return squares * (1 - _ROUNDING), squares * (1 + _ROUNDING)

    def work(self, n_centres: int) -> float:
        return n_centres * len(self.rows) * (1 + self.rows.shape[1] / 40)

    def _moved(self, points: Floats) -> tuple[Floats, Floats]:
        moved = (points - self.origin) * self.scale
        return moved, np.einsum("ij,ij->i", moved, moved)


def _parts(points: Floats) -> list[slice]:
    step = SLICE_WORK // 64 // points.shape[1] + 1
    return [slice(start, start + step) for start in range(0, len(points), step)]


def _spread(points: Floats, origin: Floats, budget: Budget) -> float:
    spread = 0.0
    for part in _parts(points):
        spread = max(spread, np.abs(points[part] - origin).max())
        if not budget.spend(points[part].size):
            return math.inf
    return spread


def leading_bits(distances: Floats) -> Keys:
    """Integers that never reverse the order of distances from zero up, and are negative below."""
    return (distances.view(np.int64) >> 32).astype(np.int32)


def threshold_floors(keys: Keys, inside: Bools, costs: tuple[int, int]) -> Ints:
    """For each row of keys, a bound on the errors of any threshold; keys below zero count as 0."""
    floors = np.empty(len(keys), np.int64)
    n_bins = min(keys.shape[1] // _ROWS_PER_BIN + 16, _MAX_BINS)
    slots, counts = np.empty(keys.shape[1], np.uint16), np.empty(2 * n_bins + 4, np.int32)
    _histogram_floors(keys, inside.astype(np.int32), costs[0], costs[1], slots, counts, floors)
    return floors


@kernel
def _histogram_floors(
    keys: Keys, inside: Keys, miss: int, cover: int, slots: NDArray[np.uint16], counts: Keys,
    floors: Ints,
) -> None:  # fmt: skip
    n_bins = len(counts) // 2 - 2
    n_inside = 0
    for i in range(len(inside)):
        n_inside += inside[i]
    for c in range(keys.shape[0]):
        row = keys[c]
        # Only keys between the nearest outside row and the farthest inside row need telling apart.
        # Keys are like logarithms, so a zero is passed over: it would stretch the bins.
        low, high = np.int32(0x7FFFFFFF), np.int32(0)
        for i in range(len(row)):
            key, mask = max(row[i], np.int32(0)), np.int32(-inside[i])
            low = min(low, np.int32(((key - 1) | mask) & 0x7FFFFFFF))
            high = max(high, np.int32(key & mask))
        low = min(low, high)
        scale = np.float32(n_bins / (high - low + 1))
        for i in range(len(row)):
            offset = np.int32(min(max(row[i], low), high) - low)
            slots[i] = 2 * np.int32(np.float32(offset) * scale) + inside[i]
        for b in range(len(counts)):
            counts[b] = 0
        for i in range(len(row)):
            counts[slots[i]] += 1
        # A threshold within a bin covers the outside rows of earlier bins and misses the inside
        # rows of later ones.
        errors = floor = miss * n_inside
        for b in range(n_bins + 2):
            errors -= miss * counts[2 * b + 1]
            floor = min(floor, errors)
            errors += cover * counts[2 * b]
        floors[c] = floor
