"""Trees whose every split halves its cell of a box."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from provefit._base import checks
from provefit._base.arrays import Floats
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._certify.classes import DyadicClass
from provefit._fit.families.family import Finding, Need, Searcher, Setting
from provefit._fit.families.tree import flattened, has_fixed_size, most_leaves, tree_class
from provefit._fit.settings import DyadicSettings
from provefit._fit.task import FIXED_SIZE_WORK, Task
from provefit._rules.branches import DyadicTree
from provefit._rules.features import Features
from provefit._rules.inputs import Number
from provefit._rules.rule import Rule
from provefit._rules.steps import as_vector
from provefit._search import trees
from provefit._tables.sample import Rows, Sample


@dataclass(frozen=True)
class DyadicFamily:
    """`box` has the lowest corner in its first row and the highest in its second."""

    max_leaves: int
    max_depth: int | None = None
    axes: Literal["cyclic", "free"] = "cyclic"
    box: Floats | None = None

    @property
    def need(self) -> Need:
        return Need.FEW if self.box is None else Need.NONE

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        if self.box is None:
            assert setting.design is not None
            X = setting.features(setting.design.table)
            box, declared = _round_box(X), None
        else:
            box = _box_of_features(self.box, setting)
            declared = as_vector(box[0]), as_vector(box[1])
        searched = DyadicClass(self.max_leaves, self.max_depth, self.axes, declared)
        return Searcher(searched, partial(self._search, setting.features, box))

    def _search(self, features: Features, box: Floats, rows: Rows, budget: Budget) -> list[Finding]:
        rows = rows.costly()
        task = (features(rows.table), rows.labels, rows.costs, box[0], box[1])
        by_size = trees.search_dyadic(*task, self.max_leaves, self.max_depth, self.axes, budget)
        corners = as_vector(box[0]), as_vector(box[1])
        return [
            Finding(
                Rule(features, DyadicTree(flattened(found.solution, rows), *corners)),
                found.errors,
                found.lower_bound,
                tree_class(f"dyadic trees with {self.axes} axes", leaves, self.max_depth),
            )
            for leaves, found in enumerate(by_size, start=1)
        ]


def enter(task: Task, settings: DyadicSettings, sample: Sample) -> Task:
    box = None if settings.box is None else _corners(settings.box)
    family = DyadicFamily(most_leaves(task, settings), settings.max_depth, settings.axes, box)
    if has_fixed_size(settings):
        return replace(task, searched=(family,), work=FIXED_SIZE_WORK, fixed=True)
    return replace(task, searched=(family,))


def searched(task: Task) -> DyadicFamily | None:
    return DyadicFamily(task.searched_leaves, axes="free") if task.may_use_design_rows else None


def _corners(box: Any) -> Floats:
    array = checks.numbers("box", box)
    if array.ndim == 2 and len(array) != 2 and array.shape[1] == 2:
        array = array.T  # a (low, high) pair for each column
    if array.ndim not in (1, 2) or len(array) != 2 or np.any(array[0] > array[1]):
        raise InputError("box must be (low, high): two corners, the first nowhere above the second")
    return array.reshape(2, -1)


def _box_of_features(box: Floats, setting: Setting) -> Floats:
    """The user's box, which is about numeric columns, with the range 0 to 1 for every flag."""
    features = setting.features
    numbers = [isinstance(item, Number) for item in features.inputs]
    if features.steps or not any(numbers):
        numbers = [True] * setting.width
    if box.shape[1] not in (1, sum(numbers)):
        raise InputError(f"the box has {box.shape[1]} sides, but there are {sum(numbers)} features")
    whole = np.repeat([[0.0], [1.0]], len(numbers), axis=1)
    whole[:, numbers] = box
    return whole


def _round_box(X: Floats) -> Floats:
    """Round corners around the rows. The rows' own extremes must not be handed over."""
    low, high = X.min(axis=0), X.max(axis=0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        unit = 10.0 ** np.floor(np.log10(high - low)) / 2
        box = np.array([np.floor(low / unit) * unit, np.ceil(high / unit) * unit])
    short = np.vectorize(lambda corner: float(f"{corner:.15g}"))(box)
    return np.where(np.isfinite(short), short, [low, high])
