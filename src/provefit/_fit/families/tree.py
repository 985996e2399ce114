"""Trees whose splits come from rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._base.limits import MAX_SIZE
from provefit._certify.classes import TreeClass
from provefit._fit.families.cells import Splits, splits_holding, splits_of
from provefit._fit.families.family import Finding, Need, Searcher, Setting
from provefit._fit.settings import READABLE_SIZE, TreeSettings
from provefit._fit.task import FIXED_SIZE_WORK, Task
from provefit._rules.branches import Fork, Leaf, Node, Tree
from provefit._rules.features import Features
from provefit._rules.inputs import InputList
from provefit._rules.rule import Rule
from provefit._tables.sample import Rows, Sample
from provefit._tables.spelling import counted

if TYPE_CHECKING:
    from provefit._search import trees


@dataclass(frozen=True)
class TreeFamily:
    max_leaves: int
    max_depth: int | None = None

    @property
    def need(self) -> Need:
        return Need.NONE

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        return self._searcher(setting.features, setting.every_size)

    def on_cells(self, every_size: bool) -> Searcher:
        return self._searcher(None, every_size)

    def _searcher(self, features: Features | None, every_size: bool) -> Searcher:
        searched = TreeClass(self.max_leaves, self.max_depth, cells=features is None)
        return Searcher(searched, partial(self._search, features, every_size))

    def _search(
        self, features: Features | None, every_size: bool, rows: Rows, budget: Budget
    ) -> list[Finding]:
        from provefit._search import trees

        rows = rows.costly()
        splits, limits = splits_of(rows, features), (self.max_leaves, self.max_depth)
        task = (splits.X, rows.labels, rows.costs)
        by_size = trees.search_trees(*task, *limits, budget, every_size=every_size)
        rule_of = cache(partial(_rule, splits))
        return [
            Finding(
                rule_of(found.solution),
                found.errors,
                splits.whole_floor(found.lower_bound, leaves - 1),
                tree_class("trees", leaves, self.max_depth) + (splits.scope if leaves > 1 else ""),
            )
            for leaves, found in enumerate(by_size, start=1)
        ]


def enter(task: Task, settings: TreeSettings, sample: Sample) -> Task:
    leaves, depth = most_leaves(task, settings), settings.max_depth
    if has_fixed_size(settings):
        family = TreeFamily(min(leaves, len(sample.labels)), depth)
        return replace(task, searched=(family,), work=FIXED_SIZE_WORK, fixed=True)
    learned = ("tree",) if task.may_learn else ()
    task = replace(task, learned=learned, max_size=leaves, max_depth=depth)
    return replace(task, searched=(TreeFamily(task.searched_size, depth),))


def searched(task: Task) -> TreeFamily:
    return TreeFamily(task.searched_leaves)


def has_fixed_size(settings: TreeSettings) -> bool:
    if settings.max_leaves is None:
        return settings.max_depth is not None
    return settings.max_leaves != "auto"


def most_leaves(task: Task, settings: TreeSettings) -> int:
    asked = (settings.max_leaves or MAX_SIZE) if has_fixed_size(settings) else READABLE_SIZE
    by_depth = math.inf if settings.max_depth is None else 2**settings.max_depth
    by_terms = math.inf if task.most_terms is None else task.most_terms + 1
    return int(min(asked, by_depth, by_terms))


def _rule(splits: Splits, tree: trees.Node) -> Rule:
    inputs = InputList()
    nodes = _nodes(tree, np.arange(len(splits.X)), 0, splits, inputs)
    return Rule(splits.features(inputs), Tree(nodes))


def _nodes(
    node: trees.Node, reaching: Ints, start: int, splits: Splits, inputs: InputList
) -> tuple[Node, ...]:
    """The search leaves no branch without rows. A missing cell that none had goes with most."""
    from provefit._search import trees

    if not isinstance(node, trees.Split):
        return (Leaf(int(node)),)
    assert node.row is not None
    higher = splits.X[reaching, node.column] > node.threshold
    above = 2 * int(np.count_nonzero(higher)) <= len(reaching)
    test, row, may_lack = splits.condition(node.column, node.row, above, reaching, inputs)
    branches = [(node.left, reaching[~higher]), (node.right, reaching[higher])]
    if (test.relation == ">") != above:
        branches.reverse()
    left = _nodes(*branches[0], start + 1, splits, inputs)
    right = _nodes(*branches[1], start + 1 + len(left), splits, inputs)
    if len(left) == 1 and left == right:  # the ledger counts on sibling leaves that differ
        return left
    missing_right = may_lack and (test.relation == ">") == test.missing
    return Fork(test.feature, test.value, start + 1 + len(left), row, missing_right), *left, *right


def flattened(node: trees.Node, rows: Rows, start: int = 0) -> tuple[Node, ...]:
    from provefit._search import trees

    if not isinstance(node, trees.Split):
        return (Leaf(int(node)),)
    left = flattened(node.left, rows, start + 1)
    right = flattened(node.right, rows, start + 1 + len(left))
    if len(left) == 1 and left == right:  # the ledger counts on sibling leaves that differ
        return left
    row = rows.position(node.row)
    return (
        Fork(int(node.column), float(node.threshold), start + 1 + len(left), row),
        *left,
        *right,
    )


def tree_class(kind: str, leaves: int, depth: int | None) -> str:
    text = f"{kind} of at most {counted(leaves, 'leaf', 'leaves')}"
    return text if depth is None else f"{text} and depth {depth}"


def among(rule: Rule, rows: Rows) -> str:
    splits = splits_holding(rule, rows)
    return tree_class("trees", rule.size, None) + (splits.scope if splits else "")


def lower_bound(rule: Rule, rows: Rows, budget: Budget) -> int:
    from provefit._search import trees

    if (splits := splits_holding(rule, rows)) is None:
        return 0
    task = (splits.X, rows.labels, rows.costs)
    found = trees.search_trees(*task, rule.size, None, budget, every_size=False)[-1]
    return splits.whole_floor(found.lower_bound, rule.size - 1)
