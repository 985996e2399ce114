"""Gram rows in blocks, computed as they are needed and within a budget."""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._base.limits import SEARCH_BYTES
from provefit._rules.geometry.kernels import (
    CallableKernel,
    Kernel,
    PolynomialKernel,
    PrecomputedKernel,
    RbfKernel,
    finite,
)
from provefit._search.hyperplanes.pair_filter import HEADROOM

_KEPT_BYTES = SEARCH_BYTES // 4
_BLOCK_BYTES = SEARCH_BYTES // 8
_FIRST_BLOCK_WORK = 1e6
_CHUNK_WORK = 3e7


def row_work(kernel: Kernel, rows: Floats) -> float:
    """The work in one Gram row."""
    per_value = 3 + rows.shape[1] / 5
    match kernel:
        case PrecomputedKernel():
            per_value = 6
        case RbfKernel():
            per_value += 20
        case PolynomialKernel():
            per_value += 2 + kernel.degree
        case CallableKernel():
            per_value += 20 if kernel.on_blocks else 2000
    return len(rows) * per_value


def gram_rows(kernel: Kernel, rows: Floats, anchors: Ints) -> Floats:
    with np.errstate(over="ignore"):
        gram = kernel.gram(rows[anchors], rows)
        finite(np.array([gram.min(), gram.max()]) * HEADROOM, "the kernel")
    return gram


def gram_work(kernel: Kernel, rows: Floats, anchors: int) -> float:
    reading = 0 if isinstance(kernel, PrecomputedKernel) else rows.size
    return 2e4 + reading + anchors * row_work(kernel, rows)


class GramBlocks:
    """The Gram rows of `anchors`. Blocks double in size, so that a short search needs few rows."""

    def __init__(self, kernel: Kernel, rows: Floats, anchors: Ints) -> None:
        self._kernel, self._rows = kernel, rows
        self._kept: dict[int, Floats] = {}
        largest = max(_BLOCK_BYTES // (8 * len(rows)), 1)
        first = max(int(_FIRST_BLOCK_WORK / row_work(kernel, rows)), 4)
        self.anchors: list[Ints] = []
        start = 0
        while start < len(anchors):
            size = min(max(start, first), largest)
            self.anchors.append(anchors[start : start + size])
            start += size

    def load(self, block: int, budget: Budget) -> Floats | None:
        """The rows of one block, or None if the budget ends first."""
        if block in self._kept:
            return self._kept[block]
        anchors = self.anchors[block]
        gram = np.empty((len(anchors), len(self._rows)))
        step = max(int(_CHUNK_WORK / row_work(self._kernel, self._rows)), 1)
        for start in range(0, len(anchors), step):
            chunk = anchors[start : start + step]
            gram[start : start + step] = gram_rows(self._kernel, self._rows, chunk)
            if not budget.spend(gram_work(self._kernel, self._rows, len(chunk))):
                return None
        if gram.nbytes + sum(kept.nbytes for kept in self._kept.values()) <= _KEPT_BYTES:
            self._kept[block] = gram
        return gram
