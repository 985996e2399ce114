"""Trees whose thresholds are values of rows."""

from math import comb

from provefit._verify.claims import Json, demand
from provefit._verify.families.branching import Branching
from provefit._verify.families.splitting import Splitting
from provefit._verify.ledger import Ledger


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
