"""Spheres: centres searched or fixed, crossed with radii own, shared or given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from provefit._base.arrays import Floats
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._certify.classes import SphereClass
from provefit._fit.families.family import (
    Entry,
    Finding,
    Need,
    Searcher,
    Setting,
    counted,
    equal_costs,
)
from provefit._fit.families.geometry import (
    KernelChoice,
    induced_metric,
    induced_radii,
    named_metric,
)
from provefit._rules.features import Features, moderate
from provefit._rules.geometry.metrics import Metric
from provefit._rules.rule import Rule
from provefit._rules.spheres import Sphere, Spheres
from provefit._rules.steps import as_matrix, as_vector
from provefit._search.driver import Found
from provefit._search.spheres import Ball, BallList, search_list, search_radii, search_union
from provefit._tables import Table
from provefit._tables.sample import Rows

Radii: TypeAlias = Literal["own", "shared"] | Floats


class _Pool(NamedTuple):
    """Candidate centres in the user's units, with the position of each that is a row."""

    points: Floats
    rows: Sequence[int | None]


@dataclass(frozen=True)
class SphereFamily:
    """`radii` that are given hold one number, or one for each given centre or each row."""

    max_size: int
    radii: Radii = "own"
    centres: Literal["search", "design"] | Table = "search"
    inside: int | None = None
    metric: str | Callable[..., Any] = "euclidean"
    kernel: KernelChoice | None = None
    scale: bool = True

    @property
    def need(self) -> Need:
        if isinstance(self.centres, str) and self.centres == "design":
            return Need.MANY
        return Need.FEW if self.scale or (self.kernel and self.kernel.learned) else Need.NONE

    @property
    def given(self) -> tuple[str, ...]:
        supplied = {
            "centres": isinstance(self.centres, Table),
            "radii": not isinstance(self.radii, str),
            "distance": callable(self.metric) or self.metric == "precomputed",
            "kernel": self.kernel is not None,
        }
        return tuple(name for name, present in supplied.items() if present)

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        features = setting.scaled(self.scale)
        metric, radii = named_metric(self.metric), self.radii
        if self.kernel is not None:
            kernel = self.kernel.resolve(features, setting.width, setting.design)
            metric = induced_metric(kernel)
            radii = radii if isinstance(radii, str) else induced_radii(kernel, radii)
        insides = (1, 0) if self.inside is None else (self.inside,)
        search = _SphereSearch(
            features,
            metric,
            radii,
            self.max_size,
            insides if setting.n_classes == 2 else (None,),
            setting.every_size,
            per_row=not isinstance(radii, str) and len(radii) > 1 and isinstance(self.centres, str),
        )
        if isinstance(self.centres, Table):
            points = features.encode(self.centres)
            searched = search.declared("given", self.inside, points)
            return Searcher(searched, partial(search.around, points))
        if self.centres == "design":
            search = search.with_centres_from(setting, budget)
        return Searcher(search.declared(self.centres, self.inside), search.run)


@dataclass(frozen=True)
class _SphereSearch:
    """`insides` lists the classes to try as the inside; None stands for an ordered list."""

    features: Features
    metric: Metric
    radii: Radii
    max_size: int
    insides: tuple[int | None, ...]
    every_size: bool
    per_row: bool
    pools: dict[int | None, _Pool] = field(default_factory=dict)

    def declared(
        self,
        centres: Literal["search", "design", "given"],
        inside: int | None,
        points: Floats | None = None,
    ) -> SphereClass:
        given = () if points is None else as_matrix(points)
        if isinstance(self.radii, str):
            return SphereClass(self.max_size, centres, self.radii, inside, given)
        if self.per_row:  # a radius tied to a position could be any radius
            return SphereClass(self.max_size, centres, "own", inside)
        return SphereClass(self.max_size, centres, "given", inside, given, as_vector(self.radii))

    def with_centres_from(self, setting: Setting, budget: Budget) -> "_SphereSearch":
        assert setting.design is not None
        table, labels, positions, _ = setting.design
        rows, pools = Rows(table, labels, positions, equal_costs(setting.n_classes)), {}
        for inside, part in budget.shared_among(self.insides):
            alone = replace(self, insides=(inside,), every_size=False)
            best = alone.run(rows, part)[-1].rule.hypothesis
            assert isinstance(best, Spheres)
            points = np.array([sphere.centre for sphere in best.spheres])
            pools[inside] = _Pool(points, [sphere.row for sphere in best.spheres])
        return replace(self, pools=pools)

    def around(self, points: Floats, rows: Rows, budget: Budget) -> list[Finding]:
        encoded = self.features.encode(rows.table)
        matches = (np.flatnonzero((encoded == point).all(axis=1)) for point in points)
        pool = _Pool(points, [rows.position(found[0]) if len(found) else None for found in matches])
        return replace(self, pools=dict.fromkeys(self.insides, pool)).run(rows, budget)

    def run(self, rows: Rows, budget: Budget) -> list[Finding]:
        rows = rows.costly()
        encoded = self.features.encode(rows.table)
        X = moderate(self.features.transform(encoded))
        by_inside = [
            self._search(inside, encoded, X, rows, part)
            for inside, part in budget.shared_among(self.insides)
        ]
        return [_best_of(rivals) for rivals in zip(*by_inside, strict=True)]

    def _search(
        self, inside: int | None, encoded: Floats, X: Floats, rows: Rows, budget: Budget
    ) -> list[Finding]:
        if self.pools:
            pool = self.pools[inside]
            points = pool.points.reshape(-1, encoded.shape[1])
            centres, chosen = moderate(self.features.transform(points)), np.arange(len(points))
            found = [self._with_fixed_centres(inside, centres, X, rows, budget)]
        else:
            pool = _Pool(encoded, rows.positions.data)  # gives ints, without a list of them all
            chosen = np.arange(len(X)) if inside is None else np.flatnonzero(rows.labels == inside)
            found = self._with_searched_centres(inside, chosen, X, rows, budget)
        findings = []
        for size, entry in enumerate(found):
            balls, labels, default = entry.solution
            spheres = []
            for ball, label in zip(balls, labels, strict=True):
                index = chosen[ball.centre]
                if self.per_row:
                    ball = _snapped(ball, self.metric, X[[index]], X)
                place = (pool.rows[index], rows.position(ball.border))
                spheres.append(
                    Sphere(as_vector(pool.points[index]), float(ball.radius), int(label), *place)
                )
            rule = Rule(self.features, Spheres(self.metric, tuple(spheres), int(default)))
            findings.append(Finding(rule, entry.errors, entry.lower_bound, self._among(size)))
        return findings

    def _with_searched_centres(
        self, inside: int | None, chosen: np.ndarray, X: Floats, rows: Rows, budget: Budget
    ) -> list[Found[BallList]]:
        if inside is None:
            radius = self._one_radius()
            return search_list(
                self.metric, X, rows.labels, rows.costs, radius, self.max_size, budget
            )
        radii = self.radii
        if not isinstance(radii, str):
            radii = radii[rows.positions[chosen]] if self.per_row else np.repeat(radii, len(chosen))
        scene = (self.metric, X[chosen], X, rows.labels == inside, rows.union_costs(inside))
        unions = search_union(*scene, radii, self.max_size, budget, every_size=self.every_size)
        return [_labelled(union, inside) for union in unions]

    def _with_fixed_centres(
        self, inside: int | None, centres: Floats, X: Floats, rows: Rows, budget: Budget
    ) -> Found[BallList]:
        if inside is None:
            task = (rows.labels, rows.costs, self._one_radius(), len(centres), budget)
            return search_list(self.metric, X, *task, centres=centres)[-1]
        positive, costs = rows.labels == inside, rows.union_costs(inside)
        if isinstance(self.radii, str):
            union = search_radii(self.metric, centres, X, positive, costs, self.radii, budget)
            return _labelled(union, inside)
        radii = np.broadcast_to(self.radii, len(centres))  # this class has one member
        covered = np.zeros(len(X), dtype=bool)
        for centre, radius in zip(centres, radii, strict=True):
            covered |= self.metric.distances(centre[None], X)[0] <= radius
        cost = int(rows.costs[rows.labels[covered != positive]].sum())
        balls = tuple(Ball(i, None, float(radius)) for i, radius in enumerate(radii))
        return _labelled(Found(balls, cost, cost), inside)

    def _one_radius(self) -> Literal["own", "shared"] | float:
        if isinstance(self.radii, str):
            return self.radii
        if len(self.radii) > 1:
            raise InputError("with more than two classes, give one radius for all spheres")
        return float(self.radii[0])

    def _among(self, size: int) -> str:
        lists = self.insides == (None,)
        radii = {
            "own": "any radii",
            "shared": "one radius" + (" that reaches from the first centre to a row" * lists),
            "given": "the given radii",
        }[self.radii if isinstance(self.radii, str) else "given"]
        if self.pools and not lists and radii != "any radii":
            return f"unions of all the spheres around the fixed centres, with {radii}"
        kind = "ordered lists" if lists else "unions"
        if self.pools:
            return f"{kind} of spheres around the fixed centres, with {radii}"
        rows = "different rows" if lists else "rows of the inside class"
        return f"{kind} of at most {counted(size, 'sphere')} centred on {rows}, with {radii}"


def _labelled(union: Found[tuple[Ball, ...]], inside: int) -> Found[BallList]:
    balls = BallList(union.solution, (inside,) * len(union.solution), 1 - inside)
    return Found(balls, union.errors, union.lower_bound)


def _snapped(ball: Ball, metric: Metric, centre: Floats, X: Floats) -> Ball:
    """The same rows in a ball that ends on one of them, so that a border row describes it."""
    distances = metric.distances(centre, X)[0]
    border = int(np.where(distances <= ball.radius, distances, -np.inf).argmax())
    return Ball(ball.centre, border, float(distances[border]))


def _best_of(rivals: Sequence[Finding]) -> Finding:
    best = min(rivals, key=lambda finding: (finding.cost, finding.rule.size))
    return best._replace(lower_bound=min(finding.lower_bound for finding in rivals))


def _among(rule: Rule, rows: Rows) -> str:
    same = "distance" if len(rows.costs) > 2 else "distance and inside class"
    spheres = counted(rule.size, "sphere")
    return f"rules of at most {spheres} around different rows, with the same {same}"


def _lower_bound(rule: Rule, rows: Rows, budget: Budget) -> int:
    X, spheres = rule.features(rows.table), rule.hypothesis
    assert isinstance(spheres, Spheres)
    if len(rows.costs) > 2:
        task = (X, rows.labels, rows.costs)
        return search_list(spheres.metric, *task, "own", rule.size, budget)[-1].lower_bound
    inside = 1 - spheres.default
    problem = (spheres.metric, X, X, rows.labels == inside, rows.union_costs(inside))
    return search_union(*problem, "own", rule.size, budget, every_size=True)[-1].lower_bound


ENTRY = Entry(
    lambda limits: SphereFamily(limits.searched_size, scale=limits.design_rows),
    _among,
    _lower_bound,
)
