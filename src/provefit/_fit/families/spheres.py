"""Spheres: centres searched or fixed, crossed with radii own, shared or given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from provefit._base import checks
from provefit._base.arrays import Floats
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._certify.classes import SphereClass
from provefit._fit.families.family import Finding, Need, Searcher, Setting, equal_costs
from provefit._fit.families.geometry import (
    METRICS,
    KernelChoice,
    given_centres,
    induced_metric,
    induced_radii,
    is_scaled,
    kernel_choice,
    named_metric,
)
from provefit._fit.settings import SphereSettings
from provefit._fit.task import FIXED_SIZE_WORK, Task
from provefit._rules.features import Features, moderate
from provefit._rules.geometry.metrics import Metric
from provefit._rules.regions import Sphere, Spheres
from provefit._rules.rule import Rule
from provefit._rules.steps import as_matrix, as_vector
from provefit._search.driver import Found
from provefit._search.spheres import Ball, BallList, search_list, search_radii, search_union
from provefit._tables import Table
from provefit._tables.labels import class_code
from provefit._tables.sample import Rows, Sample
from provefit._tables.spelling import counted

Radii: TypeAlias = Literal["own", "shared"] | Floats

# Each radius is still paid for, so more centres than this seldom lower the bound.
_DESIGN_CENTRES = 8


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


def enter(task: Task, settings: SphereSettings, sample: Sample) -> Task:
    centres = given_centres(settings, sample)
    radii, inside = _radii(settings.radii, sample, centres), _inside(settings.inside, sample)
    metric = checks.word_or_function("metric", settings.metric, METRICS)
    kernel = None if settings.kernel is None else kernel_choice(settings)
    if kernel and metric != "euclidean":
        raise InputError("give a metric or a kernel, not both")
    scale = is_scaled(task, settings, by_default=isinstance(radii, str))

    size = _fixed_size(settings.n_spheres, centres)
    plain = checks.is_word(radii, "own") and metric == "euclidean" and kernel is None and scale
    if size is not None:
        task = replace(task, work=FIXED_SIZE_WORK, fixed=True)
    elif plain and task.may_learn:
        task = replace(task, learned=("spheres",), inside=inside)
    size = task.searched_size if size is None else size
    family = SphereFamily(size, radii, centres, inside, metric, kernel, scale)
    return replace(task, searched=(family,))


def searched(task: Task) -> SphereFamily:
    return SphereFamily(task.searched_size, scale=task.may_use_design_rows)


def _fixed_size(asked: Any, centres: str | Table) -> int | None:
    """The number of spheres, unless it is left to the fit."""
    if isinstance(centres, Table):
        if asked != "auto" and asked < len(centres):
            raise InputError(f"{len(centres)} centers are given, but n_spheres is {asked}")
        return len(centres)
    if asked != "auto":
        return asked
    return _DESIGN_CENTRES if centres == "design" else None


def _inside(label: Any, sample: Sample) -> int | None:
    if label is None:
        return None
    if len(sample.classes) != 2:
        raise InputError("inside needs two classes; with more, each sphere has its own label")
    return class_code("inside", label, sample.classes)


def _radii(given: Any, sample: Sample, centres: str | Table) -> Radii:
    if isinstance(given, str):
        return checks.one_of("radii", given, ("own", "shared"), " or numbers")
    radii = checks.numbers("radii", given).ravel()
    if radii.min() < 0:
        raise InputError("radii must not be negative")
    allowed, each = 1, ""
    if isinstance(centres, Table):
        allowed, each = len(centres), ", or one for each centre"
    elif centres == "search":
        allowed, each = len(sample.table), ", or one for each row"
    if len(radii) not in (1, allowed):
        raise InputError(f"radii must be one number{each}, not {len(radii)} numbers")
    return radii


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
        table, labels, positions, *_ = setting.design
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
            "shared": "one radius"
            + (" that reaches from the first centre to a row" if lists else ""),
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


def among(rule: Rule, rows: Rows) -> str:
    same = "distance" if len(rows.costs) > 2 else "distance and inside class"
    spheres = counted(rule.size, "sphere")
    return f"rules of at most {spheres} around different rows, with the same {same}"


def lower_bound(rule: Rule, rows: Rows, budget: Budget) -> int:
    X, spheres = rule.features(rows.table), rule.hypothesis
    assert isinstance(spheres, Spheres)
    if len(rows.costs) > 2:
        task = (X, rows.labels, rows.costs)
        return search_list(spheres.metric, *task, "own", rule.size, budget)[-1].lower_bound
    inside = 1 - spheres.default
    problem = (spheres.metric, X, X, rows.labels == inside, rows.union_costs(inside))
    return search_union(*problem, "own", rule.size, budget, every_size=True)[-1].lower_bound
