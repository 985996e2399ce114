"""Trees that halve the cells of a box."""

from provefit._verify.claims import Json, demand, demand_equal
from provefit._verify.families.branching import Branching
from provefit._verify.ledger import Ledger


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
