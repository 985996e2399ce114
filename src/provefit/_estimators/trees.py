"""Optimal trees, with free thresholds or with dyadic splits."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from provefit._base import checks
from provefit._base.arrays import Floats
from provefit._base.errors import InputError
from provefit._base.limits import MAX_SIZE
from provefit._estimators.base import (
    FIXED_SIZE_WORK,
    READABLE_SIZE,
    ProvenClassifier,
    auto_size,
    auto_work,
)
from provefit._fit.signs import warning_signs
from provefit._fit.task import Learning, Strategy
from provefit._tables.sample import Sample


@dataclass(repr=False, eq=False)
class TreeClassifier(ProvenClassifier):
    """The decision tree that makes the fewest errors, with no binning of the columns.

    Parameters
    ----------
    max_leaves : int, "auto" or None, default=None
        The most leaves. "auto" chooses by `criterion`, and lets trees learned on design rows
        compete. None sets no limit but `max_depth`, and means "auto" if that is None too.
    max_depth : int, optional
        The most splits on the way to a leaf.

    The other parameters and the attributes are those of `AutoClassifier`.
    """

    max_leaves: int | str | None = None
    _: KW_ONLY
    max_depth: int | None = None

    def _strategy(self, sample: Sample) -> Strategy:
        from provefit._fit.families.trees import TreeFamily

        leaves, depth, most = _limits(self.max_leaves, self.max_depth, self._most_terms())
        learning = leaves is None and self._may_learn()
        size = auto_size(learning, most) if leaves is None else min(leaves, len(sample.labels))
        return Strategy(
            families=(TreeFamily(size, depth),),
            work=auto_work(sample, learning) if leaves is None else FIXED_SIZE_WORK,
            fixed=leaves is not None,
            learning=Learning(("tree",), most, max_depth=depth) if learning else None,
            transformer=self.preprocess,
        )

    def _signs(self, sample: Sample) -> list[str]:
        return warning_signs(sample, scale_matters=False)


@dataclass(repr=False, eq=False)
class DyadicTreeClassifier(ProvenClassifier):
    """The best tree whose every split halves its cell of a box.

    No threshold comes from a row, so each leaf costs the certificate only a few bits.

    Parameters
    ----------
    max_leaves : int, "auto" or None, default=None
        The most leaves. "auto" chooses by `criterion`. None sets no limit but `max_depth`, and
        means "auto" if that is None too.
    box : (low, high), optional
        Two corners, each a number or one for each column, chosen without seeing the data. By
        default the range of the design rows. A row outside the box follows the same comparisons.
    axes : {"cyclic", "free"}, default="cyclic"
        Split the columns in turn, or any column at any node.
    max_depth : int, optional

    The other parameters and the attributes are those of `AutoClassifier`.
    """

    max_leaves: int | str | None = None
    _: KW_ONLY
    box: Any = None
    axes: str = "cyclic"
    max_depth: int | None = None

    def _strategy(self, sample: Sample) -> Strategy:
        from provefit._fit.families.dyadic import DyadicFamily

        leaves, depth, most = _limits(self.max_leaves, self.max_depth, self._most_terms())
        axes = checks.one_of("axes", self.axes, ("cyclic", "free"))
        box = None if self.box is None else _corners(self.box)
        return Strategy(
            families=(DyadicFamily(leaves or most, depth, axes, box),),
            work=auto_work(sample, learning=False) if leaves is None else FIXED_SIZE_WORK,
            fixed=leaves is not None,
            transformer=self.preprocess,
        )


def _limits(
    max_leaves: Any, max_depth: Any, terms: int | None
) -> tuple[int | None, int | None, int]:
    """The leaves (None for "auto"), the depth, and the most leaves that "auto" may take."""
    depth = None if max_depth is None else checks.whole("max_depth", max_depth, 0)
    full = min(math.inf if depth is None else 2**depth, math.inf if terms is None else terms + 1)
    if max_leaves is None:
        leaves = None if depth is None else MAX_SIZE
    else:
        leaves = checks.size("max_leaves", max_leaves, 1)
    return leaves and int(min(leaves, full)), depth, int(min(READABLE_SIZE, full))


def _corners(box: Any) -> Floats:
    array = checks.numbers("box", box)
    if array.ndim == 2 and len(array) != 2 and array.shape[1] == 2:
        array = array.T  # a (low, high) pair for each column
    if array.ndim not in (1, 2) or len(array) != 2 or np.any(array[0] > array[1]):
        raise InputError("box must be (low, high): two corners, the first nowhere above the second")
    return array.reshape(2, -1)
