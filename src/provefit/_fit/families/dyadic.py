"""Trees whose every split halves its cell of a box."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._certify.classes import DyadicClass
from provefit._fit.families.family import Entry, Finding, Need, Searcher, Setting
from provefit._fit.families.trees import flattened, tree_class
from provefit._rules.features import Features
from provefit._rules.inputs import Number
from provefit._rules.rule import Rule
from provefit._rules.steps import as_vector
from provefit._rules.trees import DyadicTree
from provefit._search import trees
from provefit._tables.sample import Rows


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

    @property
    def given(self) -> tuple[str, ...]:
        return () if self.box is None else ("box",)

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        if self.box is None:
            assert setting.design is not None
            X = setting.features(setting.design.table)
            box, declared = np.array([X.min(axis=0), X.max(axis=0)]), None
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


ENTRY = Entry(
    lambda limits: DyadicFamily(limits.leaves, axes="free") if limits.design_rows else None
)
