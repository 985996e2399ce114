"""Trees, dyadic trees and rule lists."""

from collections.abc import Iterator
from math import comb

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._verify.claims import Json, demand, demand_equal
from provefit._verify.families.family import Factors, Family, Ledger
from provefit._verify.families.sums import met


class Splitting(Family):
    """What trees and rule lists have in common: each split is decoded from a column and a row."""

    def on_cells(self, declared: Json) -> bool:
        return bool(declared.get("cells"))

    def check_inputs(self, declared: Json, columns: list[Json]) -> None:
        """On cells, decoding checks each input that is read."""
        if not self.on_cells(declared):
            super().check_inputs(declared, columns)

    def decode_split(
        self, declared: Json, feature: int, threshold: float, named: int | None, what: str
    ) -> int:
        """Check a split against the row that it names, and return that row."""
        row = self.roles.demand_anchor(named, what)
        value = float(self.space.features([row])[0, feature])
        if self.on_cells(declared) and self._is_flag(feature, what):
            demand(value == 1, f"{what} asks for a cell that row {row} does not have")
            value = 0.0
        demand_equal(f"the threshold of {what}, from row {row}", float(threshold), value)
        return row

    def split_factors(self, declared: Json, splits: int, n: int) -> Factors:
        if not self.on_cells(declared):
            return {"columns": self.space.width**splits, "thresholds": n**splits}
        return {
            "columns": len(self.space.kinds) ** splits,
            "thresholds": n**splits,
            "sides of missing cells": 2**splits,
        }

    def _is_flag(self, feature: int, what: str) -> bool:
        """A rule on cells reads a number as it is, one level, or whether a cell is missing."""
        demand(not self.space.steps, "a rule on cells has steps")
        item = self.space.inputs[feature]
        if item["type"] == "missing":
            return True
        category = self.space.kinds[item["column"]] == "category"
        single = item["type"] == "levels" and len(item["levels"]) == 1
        demand(single if category else item["type"] == "cell", f"{what} reads no single cell")
        return category


class Branching(Family):
    """What trees on rows and dyadic trees have in common: nodes in preorder."""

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


class Tree(Splitting, Branching):
    def check_member(self, declared: Json) -> None:
        super().check_member(declared)
        for position, _, fork in self.forks():
            left, right = self.nodes[position + 1], self.nodes[fork["right"]]
            if left["type"] == right["type"] == "leaf":
                demand(left["label"] != right["label"], "the first two sibling leaves are alike")
                return

    def decode(self, declared: Json) -> set[int]:
        anchors = set()
        for position, _, fork in self.forks():
            split = fork["feature"], fork["threshold"], fork["row"]
            anchors.add(self.decode_split(declared, *split, f"node {position}"))
        return anchors

    def price(self, declared: Json, n: int) -> Ledger:
        splits, k = self.size - 1, self.n_classes
        return Ledger(
            {"size": declared["max_leaves"]},
            {
                "shape": comb(2 * splits, splits) // (splits + 1),
                **self.split_factors(declared, splits, n),
                "labels": k**splits * (k - 1) if splits else k,
            },
        )


class Dyadic(Branching):
    @property
    def _box(self) -> list[list[float]]:
        return [[float(x) for x in self.hypothesis[corner]] for corner in ("low", "high")]

    def check_member(self, declared: Json) -> None:
        super().check_member(declared)
        width = self.space.width
        demand(all(len(corner) == width for corner in self._box), "the box does not fit the rows")
        if declared["box"] is not None:
            given = [[float(x) for x in corner] for corner in declared["box"]]
            demand(self._box == given, "the box is not the one given")
        if declared["axes"] == "cyclic":
            for position, depth, fork in self.forks():
                demand_equal(f"the cyclic axis of node {position}", fork["feature"], depth % width)

    def check_unlearned(self, declared: Json) -> None:
        super().check_unlearned(declared)
        demand(declared["box"] is not None, "there are no design rows, yet the box is not given")

    def decode(self, declared: Json) -> set[int]:
        low, high = self._box
        cells: dict[int, dict[int, tuple[float, float]]] = {0: {}}  # only sides already halved
        for position, _, fork in self.forks():
            demand(fork["row"] is None, f"node {position} of a dyadic tree names a row")
            cell, axis = cells.pop(position), fork["feature"]
            a, b = cell.get(axis, (low[axis], high[axis]))
            middle = a / 2 + b / 2
            demand_equal(f"the midpoint at node {position}", float(fork["threshold"]), middle)
            for child, side in ((position + 1, (a, middle)), (fork["right"], (middle, b))):
                if self.nodes[child]["type"] == "fork":
                    cells[child] = cell | {axis: side}
        return set()

    def price(self, declared: Json, n: int) -> Ledger:
        axes = self.space.width if declared["axes"] == "free" else 1
        return Ledger(
            description={
                "shape": 2 ** len(self.nodes),
                "columns": axes ** (self.size - 1),
                "labels": self.n_classes**self.size,
            }
        )


class Rules(Splitting):
    @property
    def clauses(self) -> list[Json]:
        return self.hypothesis["clauses"]

    @property
    def conditions(self) -> list[Json]:
        return [condition for clause in self.clauses for condition in clause["conditions"]]

    @property
    def size(self) -> int:
        return len(self.clauses)

    def predict(self, X: Floats) -> Ints:
        labels = np.full(len(X), self.hypothesis["default"])
        for clause in reversed(self.clauses):
            labels[np.all([met(one, X) for one in clause["conditions"]], axis=0)] = clause["label"]
        return labels

    def check_member(self, declared: Json) -> None:
        count, most = len(self.conditions), declared["max_terms"]
        demand(count <= most, f"the list has {count} conditions, but at most {most} may be")
        for condition in self.conditions:
            demand(condition["relation"] in ("<=", ">"), "a searched condition is <= or >")
            paid = not condition["missing"] or self.on_cells(declared)
            demand(paid, "a condition takes in missing cells, which is not paid for")
        for last in self.clauses[-1:]:
            demand(last["label"] != self.hypothesis["default"], "the last clause changes nothing")

    def decode(self, declared: Json) -> set[int]:
        anchors = set()
        for number, clause in enumerate(self.clauses, 1):
            conditions, rows, what = clause["conditions"], clause["rows"], f"clause {number}"
            demand(len(rows) == len(conditions), f"{what} does not name a row for each condition")
            for one, row in zip(conditions, rows, strict=True):
                anchors.add(self.decode_split(declared, one["feature"], one["value"], row, what))
        return anchors

    def check_designed(self) -> None:
        for number, clause in enumerate(self.clauses, 1):
            for row in clause["rows"]:
                self.roles.demand_design(row, f"clause {number}")

    def price(self, declared: Json, n: int) -> Ledger:
        terms, k = len(self.conditions), self.n_classes
        return Ledger(
            {"size": declared["max_terms"] + 1},
            {
                "shape": 2 ** max(terms - 1, 0),
                **self.split_factors(declared, terms, n),
                "directions": 2**terms,
                "labels": k**self.size * (k - 1) if terms else k,
            },
        )
