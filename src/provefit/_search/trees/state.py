"""The state of the exact search for trees, as arrays and constants read by kernels.

Errors are counted beyond the conflict floor of the rows concerned, which tightens the bounds.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Ints
from provefit._rules.geometry.lanes import LANES
from provefit._search.trees.scans import Places

Records: TypeAlias = Any  # a NumPy array of records, or one of them


def _integers(*names: str) -> np.dtype:
    return np.dtype([(name, np.int64) for name in names], align=True)


# The trees that split `column` and have `share` leaves on the left, with more than `low` and fewer
# than `high` rows there. The other fields bound the errors of each side at each of those two ends.
SPAN = _integers(
    "column", "share", "low", "high", "low_left", "low_right", "high_left", "high_right"
)

# The search of one node for fewer than `errors`. Once it is over, `errors` is a lower bound.
NODE = _integers(
    *("size", "leaves", "depth", "errors", "floor"),
    *("leaf", "stump"),  # the errors of those two
    *("untried", "choices"),  # it counts through its pairs of a share and a column
    *("base", "top"),  # of its spans on the stack
    *("at", "side", "left"),  # the top span's probe, the side being searched, the left's bound
)

# A tree is its length, or 0 for none, and then its nodes from the root down, left before right.
# A split is `column * rows + row`.
A_LEAF, THE_BEST_STUMP = -1, -2

PROBES = LANES // 2
# A probe at least halves a span of under 2**32 rows, and a pass leaves two spans for each probe.
HALVINGS = 34
SPANS_OF_PASSES = 2 * PROBES * HALVINGS


class Path(NamedTuple):
    """The nodes being searched, from the root down. With the rows, it is all a search needs."""

    nodes: Records
    spans: Records
    trees: Ints  # for each node its best tree, and the start of the one being probed


class Room(NamedTuple):
    """What a search rebuilds when it resumes, and its scratch space."""

    orders: Places  # of each node below the root, column after column
    ends: Bools  # likewise, after one spare place
    rankings: Ints  # each node's columns, from the best stump to the worst
    stumps: Ints
    tally: Ints
    kept: Bools
    masks: Ints
    sums: NDArray[np.signedinteger]
    taken: Records  # the spans of one pass
    cuts: Ints  # their first and last open cut and their first probe, and the probes' cuts
    pace: int  # four times the work of a scan, for each row
