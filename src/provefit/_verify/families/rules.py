"""If / else-if lists."""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._verify.claims import Json, demand
from provefit._verify.families.scorecard import met
from provefit._verify.families.splitting import Splitting
from provefit._verify.ledger import Ledger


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
