"""Trees with thresholds on rows, and dyadic trees."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from provefit._arrays import Floats
from provefit._certificate.classes import DyadicClass, TreeClass
from provefit._errors import InputError
from provefit._rules.features import Features
from provefit._rules.inputs import Number
from provefit._rules.rule import Rule
from provefit._rules.steps import as_vector
from provefit._rules.trees import DyadicTree, Fork, Leaf, Node, Tree
from provefit._search import trees
from provefit._search.budget import Budget
from provefit._selection.families.family import Finding, Need, Searcher, Setting, counted
from provefit._selection.sample import Rows


@dataclass(frozen=True)
class TreeFamily:
    max_leaves: int
    max_depth: int | None = None

    @property
    def need(self) -> Need:
        return Need.NONE

    @property
    def given(self) -> tuple[str, ...]:
        return ()

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        return Searcher(TreeClass(self.max_leaves, self.max_depth), partial(self._search, setting))

    def _search(self, setting: Setting, rows: Rows, budget: Budget) -> list[Finding]:
        rows = rows.costly()
        task = (setting.features(rows.table), rows.labels, rows.costs)
        limits = (self.max_leaves, self.max_depth)
        by_size = trees.search_trees(*task, *limits, budget, every_size=setting.every_size)
        return [
            Finding(
                Rule(setting.features, Tree(_flattened(found.solution, rows))),
                found.errors,
                found.lower_bound,
                _among("trees", leaves, self.max_depth),
            )
            for leaves, found in enumerate(by_size, start=1)
        ]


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
                Rule(features, DyadicTree(_flattened(found.solution, rows), *corners)),
                found.errors,
                found.lower_bound,
                _among(f"dyadic trees with {self.axes} axes", leaves, self.max_depth),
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


def _flattened(node: trees.Node, rows: Rows, start: int = 0) -> tuple[Node, ...]:
    if not isinstance(node, trees.Split):
        return (Leaf(int(node)),)
    left = _flattened(node.left, rows, start + 1)
    right = _flattened(node.right, rows, start + 1 + len(left))
    if len(left) == 1 and left == right:  # the ledger counts on sibling leaves that differ
        return left
    row = rows.position(node.row)
    return (
        Fork(int(node.column), float(node.threshold), start + 1 + len(left), row),
        *left,
        *right,
    )


def _among(kind: str, leaves: int, depth: int | None) -> str:
    text = f"{kind} of at most {counted(leaves, 'leaf', 'leaves')}"
    return text if depth is None else f"{text} and depth {depth}"
