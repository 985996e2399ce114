"""What trees and rule lists have in common: each split is decoded from a column and a row."""

from provefit._verify.claims import Json, demand, demand_equal
from provefit._verify.families.family import Family
from provefit._verify.ledger import Factors


class Splitting(Family):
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
