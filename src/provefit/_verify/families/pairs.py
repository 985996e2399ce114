"""Ordered lists of hyperplanes, each at right angles to the line between two rows."""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._verify.arithmetic import in_range, kernel_of
from provefit._verify.claims import Json, demand, demand_equal
from provefit._verify.families.family import Family
from provefit._verify.ledger import Ledger


class Pairs(Family):
    @property
    def planes(self) -> list[Json]:
        return self.hypothesis["planes"]

    @property
    def size(self) -> int:
        return len(self.planes)

    @property
    def precomputed(self) -> bool:
        return self.hypothesis["kernel"]["type"] == "precomputed"

    @property
    def _single(self) -> bool:
        return self.n_classes == 2 and self.size == 1

    def predict(self, X: Floats) -> Ints:
        labels = np.full(len(X), self.hypothesis["default"])
        for plane in reversed(self.planes):
            labels[self._heights(plane, X) >= float(plane["threshold"])] = plane["label"]
        return labels

    def check_member(self, declared: Json) -> None:
        demand(self.size < self.n_classes, "there must be fewer planes than classes")
        if self._single:
            demand(
                (self.planes[0]["label"], self.hypothesis["default"]) == (1, 0),
                "one plane between two classes must hold class 1 and leave class 0",
            )
        demand(
            all(plane["rows"][0] != plane["rows"][1] for plane in self.planes)
            or self.roles.drawn.sum() == 1,
            "a plane has the same row at both ends",
        )

    def decode(self, declared: Json) -> set[int]:
        anchors = set()
        for number, plane in enumerate(self.planes, 1):
            anchors |= {self.roles.demand_anchor(row, f"plane {number}") for row in plane["rows"]}
            self._check_ends(plane, number)
            height = self._heights(plane, self.space.features(plane["rows"][2:]))[0]
            what = f"threshold {number}, at row {plane['rows'][2]}"
            demand_equal(what, float(plane["threshold"]), float(height))
        return anchors

    def check_designed(self) -> None:
        for number, plane in enumerate(self.planes, 1):
            for row in plane["rows"]:
                self.roles.demand_design(row, f"plane {number}")
            self._check_ends(plane, number)

    def price(self, declared: Json, n: int) -> Ledger:
        s, k = self.size, self.n_classes
        return Ledger(
            {"size": k, "labels": 1 if self._single else k ** (s + 1)},
            {"pairs": max(n * (n - 1), 1) ** s, "thresholds": n**s},
            shatter=(2 * n) ** 3 - 2 * n if self._single else None,
        )

    def _heights(self, plane: Json, X: Floats) -> Floats:
        kernel, place = kernel_of(self.hypothesis["kernel"]), self.space.place
        heights = kernel(place(plane["head"]), in_range(X)) - kernel(place(plane["tail"]), X)
        demand(not np.isnan(heights).any(), "a plane's values overflow")
        return heights

    def _check_ends(self, plane: Json, number: int) -> None:
        for end, row in zip(("head", "tail"), plane["rows"], strict=False):
            self.demand_point(plane[end], row, f"the {end} of plane {number}")
