"""Trees of depth two: a resumable call of the compiled sweep."""

from typing import NamedTuple

import numpy as np

from provefit._arrays import Ints
from provefit._search.trees import bisection
from provefit._search.trees.nodes import Node, Split
from provefit._search.trees.rows import Rows


class Sweep(NamedTuple):
    """The trees that split one of `columns` and have at most two leaves on either side."""

    leaves: tuple[int, int]
    columns: Ints
    paused: tuple[Ints, Ints] | None = None  # the first column's marks and bounds


class Swept(NamedTuple):
    work: int
    errors: int
    tree: Split | None
    rest: list[Sweep]


def run_sweep(rows: Rows, task: Sweep, incumbent: int, floor: int, allowance: int) -> Swept:
    columns, size = rows.order.shape
    stumps = rows.stumps()
    marks = np.empty(bisection.STACK_HEIGHT, np.int64)
    bounds = np.empty((len(marks), 2, columns + 1), np.int64)
    height, pace = 0, 1.5 * rows.data.slowness
    if task.paused is not None:
        height = len(task.paused[0])
        marks[:height], bounds[:height] = task.paused
    best = np.full(11, -1)
    best[0] = incumbent
    finished, height, work = bisection.sweep(
        rows.order,
        rows.ends,
        stumps.cuts,
        stumps.counts,
        np.append(stumps.errors, stumps.errors.min()),
        rows.shared.weights,
        rows.shared.labels,
        task.columns,
        np.array([task.leaves[0] > 1, task.leaves[1] > 1]),
        marks,
        bounds,
        best,
        np.empty((2, len(rows.data.labels)), np.int64),
        np.empty((3, size + 1), np.int64),
        np.empty(rows.shared.tally_size, np.int64),
        height,
        floor,
        int(allowance / pace),
    )
    rest, left_over = [], task.columns[finished:]
    if height:
        paused = marks[:height].copy(), bounds[:height].copy()
        rest.append(Sweep(task.leaves, left_over[:1], paused))
        left_over = left_over[1:]
    if len(left_over):
        rest.append(Sweep(task.leaves, left_over))
    errors, *cuts = best.tolist()
    return Swept(
        int(work * pace) + 25_000, errors, _tree(rows, cuts) if errors < incumbent else None, rest
    )


def _tree(rows: Rows, cuts: list[int]) -> Split:
    def side(column: int, cut: int) -> Node:
        return 0 if cut < 0 else rows.stump(column, cut)

    root = rows.stump(cuts[0], cuts[1])
    return Split(*root[:3], side(cuts[2], cuts[3]), side(cuts[4], cuts[5]))
