"""Unions and ordered lists of spheres, and lists of hyperplanes between pairs of rows."""

from collections import Counter
from math import comb

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._verify.arithmetic import distance_of, in_range, kernel_of
from provefit._verify.claims import Json, Refuted, demand, demand_equal
from provefit._verify.families.family import Factors, Family, Ledger

# No pool can be larger, and exact binomials of absurd numbers would take hours.
_LARGEST_POOL = 1 << 64


class Spheres(Family):
    @property
    def spheres(self) -> list[Json]:
        return self.hypothesis["spheres"]

    @property
    def size(self) -> int:
        return len(self.spheres)

    @property
    def precomputed(self) -> bool:
        metric = self.hypothesis["metric"]
        return metric.get("kernel", metric)["type"] == "precomputed"

    @property
    def _union(self) -> bool:
        return self.n_classes == 2

    def predict(self, X: Floats) -> Ints:
        labels = np.full(len(X), self.hypothesis["default"])
        for sphere in reversed(self.spheres):
            labels[self._distances(sphere, X) <= float(sphere["radius"])] = sphere["label"]
        return labels

    def check_member(self, declared: Json) -> None:
        most = declared["max_size"]
        demand(self.size <= most, f"the rule has {self.size} spheres, but at most {most} may be")
        demand(most <= _LARGEST_POOL, "the class allows an absurd number of spheres")
        if self._union:
            self._check_union(declared)
        if declared["centres"] == "given" or declared["radii"] == "given":
            self._check_given(declared)

    def decode(self, declared: Json) -> set[int]:
        anchors = set()
        for number, sphere in enumerate(self.spheres, 1):
            anchors |= self._decode_centre(sphere, declared["centres"], f"centre {number}")
        if declared["centres"] == "given":
            self._check_given_are_not_rows()
        for number, sphere in enumerate(self.spheres, 1):
            anchors |= self._decode_radius(sphere, declared["radii"], f"radius {number}")
        return anchors

    def check_designed(self) -> None:
        for number, sphere in enumerate(self.spheres, 1):
            if sphere["row"] is not None or self.precomputed:
                self._decode_centre(sphere, "design", f"centre {number}")
            if sphere["border"] is not None:
                self.roles.demand_design(sphere["border"], f"radius {number}")

    def price(self, declared: Json, n: int) -> Ledger:
        q, searched = self.size, declared["centres"] == "search"
        pool = n if searched else declared["max_size"]
        choices: Factors = {"size": declared["max_size"] + 1}
        if self._union:
            choices["labels"], centres = 2 if declared["inside"] is None else 1, comb(pool, q)
        else:
            choices["labels"], centres = self.n_classes ** (q + 1), pool**q
        if declared["centres"] == "given" and q:
            t = sum(sphere["row"] is not None for sphere in self.spheres)
            choices["given centres that are rows"] = 2 * (q * comb(q, t) * n**t if t else 1)
        radii = {"own": n**q, "shared": max(q * n, 1), "given": 1}[declared["radii"]]
        shatter = _shatter(2 * n, q, declared["radii"]) if self._union and searched else None
        return Ledger(choices, {"centres": centres, "radii": radii}, shatter=shatter)

    def _distances(self, sphere: Json, X: Floats) -> Floats:
        measure = distance_of(self.hypothesis["metric"])
        return measure(self.space.place(sphere["centre"]), in_range(X))

    def _check_union(self, declared: Json) -> None:
        inside = 1 - self.hypothesis["default"]
        demand(
            all(sphere["label"] == inside for sphere in self.spheres),
            "the spheres of a union must all have the label that is not the default",
        )
        demand(declared["inside"] in (None, inside), "the inside is not the class declared")
        if declared["centres"] != "given":
            rows = [sphere["row"] for sphere in self.spheres if sphere["row"] is not None]
            demand(len(set(rows)) == len(rows), "two spheres of a union share a centre")

    def _check_given(self, declared: Json) -> None:
        """Each sphere is one of the pool, whose entries fix a centre, a radius or both."""
        has_centres, has_radii = declared["centres"] == "given", declared["radii"] == "given"
        pool = [_exact(centre) for centre in declared["given_centres"]] if has_centres else []
        radii = _exact(declared["given_radii"]) if has_radii else ()
        demand(len(pool) <= declared["max_size"], "more centres are given than the class pays for")
        if has_radii:
            # A radius tied to a searched row would let that row's point take any of them.
            free = declared["centres"] == "search" and len(set(radii)) > 1
            demand(not free, "searched centres may have only one given radius")
            used = set(_exact([sphere["radius"] for sphere in self.spheres]))
            demand(used <= set(radii), "a radius is not the one given")
        if not has_centres:
            return
        chosen = [_exact(sphere["centre"]) for sphere in self.spheres]
        if len(radii) > 1:
            demand(len(radii) == len(pool), "the given radii do not match the given centres")
            pool = [(*centre, radius) for centre, radius in zip(pool, radii, strict=True)]
            chosen = [_exact([*sphere["centre"], sphere["radius"]]) for sphere in self.spheres]
        demand(set(chosen) <= set(pool), "a sphere is not one of those given")
        demand(not self._union or Counter(chosen) <= Counter(pool), "a union repeats a centre")

    def _decode_centre(self, sphere: Json, source: str, what: str) -> set[int]:
        if source == "given" and sphere["row"] is None:
            if self.precomputed:  # the centre points to a row, and that one is not paid for
                self._decode_centre(sphere | {"row": int(sphere["centre"][-1])}, "design", what)
            return set()
        from_design = source == "design"
        demand_role = self.roles.demand_design if from_design else self.roles.demand_anchor
        row = demand_role(sphere["row"], what)
        self.demand_point(sphere["centre"], row, what)
        return set() if from_design else {row}

    def _check_given_are_not_rows(self) -> None:
        unpaid = np.array([s["centre"] for s in self.spheres if s["row"] is None], dtype=float)
        if not len(unpaid):
            return
        for rows in self.space.batches(np.flatnonzero(~self.roles.design)):
            encoded = self.space.encoded(rows)
            for centre in unpaid:
                if len(equal := rows[(encoded == centre).all(axis=1)]):
                    raise Refuted(f"a given centre equals row {equal[0]}, but is not charged for")

    def _decode_radius(self, sphere: Json, source: str, what: str) -> set[int]:
        if source == "given":
            demand(sphere["border"] is None, f"{what} is given, yet names a border row")
            return set()
        measured_from = self.spheres[0] if source == "shared" else sphere
        border = self.roles.demand_anchor(sphere["border"], what)
        demand(border == measured_from["border"], f"{what} is shared, yet has its own border row")
        distance = self._distances(measured_from, self.space.features([border]))[0]
        demand_equal(f"{what}, to row {border}", float(sphere["radius"]), float(distance))
        return {border}


def _exact(numbers: list[float]) -> tuple[float, ...]:
    return tuple(map(float, numbers))


def _shatter(points: int, q: int, radii: str) -> int:
    if radii == "shared" and q:
        return comb(points, q) * (points - q + 1)
    return points ** (2 * q if radii == "own" else q)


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
