"""scikit-learn's own greedy trees, which differ from ours where splits tie."""

from typing import Any

import numpy as np

from provefit._base.arrays import Ints
from provefit._search.trees.nodes import DEEPEST, Node
from provefit._search.trees.rows import Rows

# A fit cannot be interrupted, so it must be short.
MOST_CELLS = 200_000


def cart_trees(rows: Rows, leaves: int, depth: int) -> list[Node]:
    """Its best-first tree, and its depth-first one if that has few enough leaves.

    Ranks stand in for the values, which scikit-learn would round to 32 bits.
    """
    from sklearn.tree import DecisionTreeClassifier  # slow to load, and most fits never get here

    data = rows.data
    ranks = np.empty(rows.order.shape, np.int64)
    np.put_along_axis(ranks, rows.order, rows.ends.cumsum(axis=1) - rows.ends, axis=1)
    trees = []
    for most in [leaves, None] if leaves == 1 << depth else [leaves]:
        model = DecisionTreeClassifier(
            max_leaf_nodes=most, max_depth=min(depth, DEEPEST), random_state=0
        )
        model.fit(ranks.T, data.labels, sample_weight=data.weights)
        trees.append(_converted(rows, ranks, model, 0))
    return trees


def _converted(rows: Rows, ranks: Ints, model: Any, node: int) -> Node:
    tree = model.tree_
    children = tree.children_left[node], tree.children_right[node]
    if children[0] < 0:
        return 0
    column = tree.feature[node]
    row = int(np.argmax(ranks[column] == int(tree.threshold[node])))
    return rows.data.split_at(column, row, *(_converted(rows, ranks, model, c) for c in children))
