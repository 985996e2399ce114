"""The classes that may be searched on scored rows, and what it costs to name a member.

`price` lists the choices that single out a hypothesis, each as the log of its number of options.
Over all members of a class, the products of those numbers have reciprocals that sum to at most 1.
`penalty` is the published penalty for structural risk minimisation, which certifies nothing.
"""

import math
from typing import Literal, NamedTuple, TypeAlias

from provefit import bounds
from provefit._base.record import Record
from provefit._certify.price import Costs, Price
from provefit._rules.branches import DyadicTree, RuleList, Tree
from provefit._rules.linear import Linear
from provefit._rules.regions import Planes, Spheres
from provefit._rules.steps import Matrix, Vector


class Shape(NamedTuple):
    """The problem's dimensions.

    `rows` counts the units that are not design units. Only classes on cells read `columns`, the
    number of the table's own columns.
    """

    rows: int
    features: int
    classes: int
    columns: int = 0


class SphereClass(Record, frozen=True, tag="spheres"):
    """At most `max_size` spheres: a union for two classes, an ordered list for more.

    Centres that are not searched come from a pool of at most `max_size` points.
    """

    max_size: int
    centres: Literal["search", "design", "given"] = "search"
    radii: Literal["own", "shared", "given"] = "own"
    inside: int | None = None
    given_centres: Matrix = ()
    given_radii: Vector = ()

    def price(self, rule: Spheres, shape: Shape) -> Price:
        q, log_rows, union = rule.size, math.log(shape.rows), shape.classes == 2
        pool = shape.rows if self.centres == "search" else self.max_size
        free_labels = int(self.inside is None) if union else q + 1
        choices = {
            "size": math.log(self.max_size + 1),
            "labels": free_labels * math.log(shape.classes),
        }
        description = {"centres": _log_choose(pool, q) if union else q * math.log(max(pool, 1))}
        if self.centres == "given" and q:
            # A given centre that equals a row may have been chosen by looking at the rows.
            t = sum(sphere.row is not None for sphere in rule.spheres)
            which = math.log(q) + _log_choose(q, t) + t * log_rows if t else 0.0
            choices["given centres that are rows"] = math.log(2) + which
        if self.radii == "own":
            description["radii"] = q * log_rows
        elif self.radii == "shared" and q:
            description["radii"] = math.log(q) + log_rows  # one centre, and its border row
        if not union or self.centres != "search":
            return Price(choices, description)
        log_shatter = bounds.log_shatter_spheres(2 * shape.rows, q, radii=self.radii)
        return Price(choices, description, log_shatter=log_shatter)

    def penalty(self, rule: Spheres, shape: Shape) -> float:
        centers: Literal["search", "fixed"] = "search" if self.centres == "search" else "fixed"
        n = max(shape.rows, 2)
        log_shatter = bounds.log_shatter_spheres(
            2 * n, rule.size, radii=self.radii, centers=centers
        )
        return bounds.srm_penalty(n, log_shatter)


class PairClass(Record, frozen=True, tag="pairs"):
    """At most one plane for two classes; an ordered list, one fewer than the classes, for more."""

    def price(self, rule: Planes, shape: Shape) -> Price:
        s, n = rule.size, shape.rows
        # Swapping a pair's ends swaps the sides, so one plane between two classes needs no label.
        published = (s, shape.classes) == (1, 2)
        log_classes = math.log(shape.classes)
        return Price(
            {"size": log_classes, "labels": 0.0 if published else (s + 1) * log_classes},
            {"pairs": s * math.log(n * max(n - 1, 1)), "thresholds": s * math.log(n)},
            log_shatter=bounds.log_shatter_pairs(2 * n) if published else None,
        )

    def penalty(self, rule: Planes, shape: Shape) -> float:
        n = max(shape.rows, 2)
        return bounds.srm_penalty(n, rule.size * bounds.log_shatter_pairs(2 * n))


class LinearClass(Record, frozen=True, tag="linear"):
    """All hyperplanes on the polynomial terms of one of `degrees`."""

    degrees: tuple[int, ...]

    def price(self, rule: Linear, shape: Shape) -> Price:
        def log_growth(points: int) -> float:
            # The winner among several scores follows from the sign of each difference of two.
            differences = math.comb(shape.classes, 2)
            return differences * bounds.log_growth_halfspaces(points, shape.features)

        return Price({"degree": math.log(len(self.degrees))}, {}, log_growth)

    def penalty(self, rule: Linear, shape: Shape) -> float:
        return bounds.vc_penalty(shape.rows, shape.features + 1)


class TreeClass(Record, frozen=True, tag="tree"):
    """With `cells`, splits read the table's own cells, and each picks a side for missing ones."""

    max_leaves: int
    max_depth: int | None = None
    cells: bool = False

    def price(self, rule: Tree, shape: Shape) -> Price:
        s, k = rule.size - 1, shape.classes
        description = {
            "shape": math.log(math.comb(2 * s, s) // (s + 1)),
            **_splits(s, shape, self.cells),
            # The first two sibling leaves differ, which leaves the second one option fewer.
            "labels": s * math.log(k) + math.log(k - 1 if s else k),
        }
        return Price({"size": math.log(self.max_leaves)}, description)

    def penalty(self, rule: Tree, shape: Shape) -> float:
        return bounds.tree_penalty(shape.rows, _width(shape, self.cells), rule.size)


class RuleListClass(Record, frozen=True, tag="rules"):
    """Lists of at most `max_terms` conditions in all, each a tree's split or its opposite."""

    max_terms: int
    cells: bool = False

    def price(self, rule: RuleList, shape: Shape) -> Price:
        t, k = sum(len(clause.conditions) for clause in rule.clauses), shape.classes
        description = {
            # Each condition but the last may end its clause or not.
            "shape": max(t - 1, 0) * math.log(2),
            **_splits(t, shape, self.cells),
            "directions": t * math.log(2),
            # The last clause's label is not the default.
            "labels": rule.size * math.log(k) + math.log(k - 1 if t else k),
        }
        return Price({"size": math.log(self.max_terms + 1)}, description)

    def penalty(self, rule: RuleList, shape: Shape) -> float:
        """None is published for lists, so each condition counts as a split of a tree."""
        terms = sum(len(clause.conditions) for clause in rule.clauses)
        return bounds.tree_penalty(shape.rows, _width(shape, self.cells), terms + 1)


class DyadicClass(Record, frozen=True, tag="dyadic"):
    """`box` holds the lowest and the highest corner if the user gave them."""

    max_leaves: int
    max_depth: int | None = None
    axes: Literal["cyclic", "free"] = "cyclic"
    box: tuple[Vector, Vector] | None = None

    def price(self, rule: DyadicTree, shape: Shape) -> Price:
        # A bit for each node is a prefix code for shapes of every size.
        description = {
            "shape": (2 * rule.size - 1) * math.log(2),
            "columns": (rule.size - 1) * math.log(shape.features) if self.axes == "free" else 0.0,
            "labels": rule.size * math.log(shape.classes),
        }
        return Price({}, description)

    def penalty(self, rule: DyadicTree, shape: Shape) -> float:
        return bounds.dyadic_penalty(shape.rows, rule.size)


HypothesisClass: TypeAlias = (
    SphereClass | PairClass | LinearClass | TreeClass | RuleListClass | DyadicClass
)


def _splits(count: int, shape: Shape, cells: bool) -> Costs:
    """A column and a row for each. On cells the row gives a threshold, a level or "is missing"."""
    return {
        "columns": count * math.log(_width(shape, cells)),
        "thresholds": count * math.log(shape.rows),
        "sides of missing cells": count * math.log(2) if cells else 0.0,
    }


def _width(shape: Shape, cells: bool) -> int:
    return shape.columns if cells else shape.features


def _log_choose(n: int, k: int) -> float:
    return math.log(math.comb(n, k))
