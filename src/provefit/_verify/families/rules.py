"""If / else-if lists."""

import numpy as np

from provefit._arrays import Floats, Ints
from provefit._verify.claims import Json, Refuted
from provefit._verify.families.family import Family
from provefit._verify.families.scorecard import met
from provefit._verify.ledger import Ledger

_NO_CLASS = "no class of rule lists may be searched on scored rows"


class Rules(Family):
    @property
    def size(self) -> int:
        return len(self.hypothesis["clauses"])

    def predict(self, X: Floats) -> Ints:
        labels = np.full(len(X), self.hypothesis["default"])
        for clause in reversed(self.hypothesis["clauses"]):
            labels[np.all([met(one, X) for one in clause["conditions"]], axis=0)] = clause["label"]
        return labels

    def check_member(self, declared: Json) -> None:
        raise Refuted(_NO_CLASS)

    def decode(self, declared: Json) -> set[int]:
        raise Refuted(_NO_CLASS)

    def check_designed(self) -> None:
        for number, clause in enumerate(self.hypothesis["clauses"], 1):
            for row in clause["rows"]:
                self.roles.demand_design(row, f"clause {number}")

    def price(self, declared: Json, n: int) -> Ledger:
        raise Refuted(_NO_CLASS)
