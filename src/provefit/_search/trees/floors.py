"""Errors that no tree avoids."""

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._search.trees.nodes import Data


def conflict_costs(data: Data, budget: Budget) -> Ints:
    """The cost of each row that is outweighed by equal rows of another class, and 0 elsewhere.

    Equal rows share a leaf, so the sum over the rows of any node is a floor for its subtree.
    """
    lost = np.zeros_like(data.weights)
    members, groups = data.everyone, np.zeros_like(data.everyone)
    for column in data.X.T:
        ranks = np.unique(column[members], return_inverse=True)[1]
        if not budget.spend(30_000 + 60 * len(members)):
            return lost
        _, groups, sizes = np.unique(
            groups * len(members) + ranks, return_inverse=True, return_counts=True
        )
        if not budget.spend(50 * len(members)):
            return lost
        repeated = sizes[groups] > 1
        members, groups = members[repeated], groups[repeated]
        if not len(members):
            return lost
    classes = len(data.costs)
    pairs, pair_of_row, sizes = np.unique(
        groups * classes + data.labels[members], return_inverse=True, return_counts=True
    )
    heaviest_first = np.lexsort((-sizes * data.costs[pairs % classes], pairs // classes))
    outweighed = np.zeros(len(pairs), bool)
    outweighed[heaviest_first[1:]] = np.diff(pairs[heaviest_first] // classes) == 0
    lost[members] = data.weights[members] * outweighed[pair_of_row]
    return lost


def class_floor(totals: Ints, leaves: int) -> int:
    """A tree predicts at most one class a leaf, so at best it loses only the lightest classes."""
    return sum(sorted(totals.tolist())[:-leaves])
