"""What trees on rows and dyadic trees have in common: nodes in preorder."""

from collections.abc import Iterator

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._verify.claims import Json, demand
from provefit._verify.families.family import Family


class Branching(Family):
    @property
    def nodes(self) -> list[Json]:
        return self.hypothesis["nodes"]

    @property
    def size(self) -> int:
        return sum(node["type"] == "leaf" for node in self.nodes)

    def forks(self) -> Iterator[tuple[int, int, Json]]:
        """The position, the depth and the record of each fork, in preorder."""
        depths = {0: 0}
        for position, node in enumerate(self.nodes):
            depth = depths.pop(position)
            if node["type"] == "fork":
                depths[position + 1] = depths[node["right"]] = depth + 1
                yield position, depth, node

    def predict(self, X: Floats) -> Ints:
        labels = np.empty(len(X), dtype=np.int64)
        visits = [(0, np.arange(len(X)))]
        while visits:
            position, rows = visits.pop()
            node = self.nodes[position]
            if node["type"] == "leaf":
                labels[rows] = node["label"]
            elif len(rows):
                cells, gaps_left = X[rows, node["feature"]], not node.get("missing_right")
                left = (cells <= float(node["threshold"])) | np.isnan(cells) & gaps_left
                visits += [(position + 1, rows[left]), (node["right"], rows[~left])]
        return labels

    def check_member(self, declared: Json) -> None:
        leaves, limit = declared["max_leaves"], declared["max_depth"]
        demand(self.size <= leaves, f"the tree has {self.size} leaves, but at most {leaves} may be")
        height = max((depth + 1 for _, depth, _ in self.forks()), default=0)
        demand(limit is None or height <= limit, f"the tree is {height} deep, not at most {limit}")
        for position, _, fork in self.forks():
            paid = not fork.get("missing_right") or self.on_cells(declared)
            demand(paid, f"node {position} picks a side for missing cells, which is not paid for")

    def on_cells(self, declared: Json) -> bool:
        """Whether the class pays for the side of a missing cell."""
        return False

    def check_designed(self) -> None:
        for position, _, fork in self.forks():
            if fork["row"] is not None:
                self.roles.demand_design(fork["row"], f"node {position}")
