"""A model of every family, step, metric and kernel, with risks and referral, built by hand."""

from functools import cache

import numpy as np
from msgspec.structs import replace

from provefit._certify.statements import Statement
from provefit._certify.statements.estimates import Curve, PartRates
from provefit._certify.statements.referral import Decided, Referral, Walk
from provefit._certify.statements.risks import Risks
from provefit._certify.zones import Zone
from provefit._export.probes import with_probes
from provefit._rules import steps
from provefit._rules.branches import Clause, DyadicTree, Fork, Leaf, RuleList, Tree
from provefit._rules.conditions import Condition, Steps
from provefit._rules.features import Features
from provefit._rules.geometry import kernels, metrics
from provefit._rules.inputs import Cell, Level, Levels, Missing, Number
from provefit._rules.linear import Linear
from provefit._rules.regions import Spheres
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from provefit._tables import Column, ReadOptions, Table
from tests.report import models

QUOTES, SCRIPT, FORMULA = "o'k\"; --", "</script>", "=1+1"
ODD = "a\\b */ $1 %s ? :x\n\x1b[2J {{ 7*7 }} SORT( 体重"
THREE = ("low", "Low", "high")

TABLE = models.mixed_table(60)
HOSTILE = Table(
    (
        Column(QUOTES),
        Column("prediction"),
        Column(SCRIPT, "date"),
        Column(ODD, "boolean"),
        Column(FORMULA, "category"),
    ),
    TABLE.values,
    {4: (QUOTES, SCRIPT, FORMULA)},
)
# Tenths, so that many rows lie on a short rule's border in decimal, though not in binary.
TENTHS = Table(tuple(map(Column, "abc")), np.random.default_rng(0).integers(-5, 6, (150, 3)) / 10)
WIDE = models.numeric_table([f"x{j}" for j in range(120)], 20)

C = Condition


def cells(levels):
    numbers = (Cell(0), Number(1, 1e9 + 7), Cell(2), Cell(3))
    return Features((*numbers, Levels(4, levels[:2]), Level(4, levels[2]), Missing(0)))


def scorecard(table, *base):
    tests = [
        (C(0, "<", 0.1 + 0.2, True),),
        (C(1, ">=", 1e9 + 5), C(3, ">", 0)),
        (Steps(0, -0.9, 0.3, 6, missing=2),),
        (Steps(2, 19000, 7.25, 40), C(4, "<=", 0, True)),
        (C(4, ">", 0, True),),
        (C(5, "<=", 0.5), C(6, "<=", 0)),
        (C(2, ">", 19050.5), C(0, "<=", 0.0)),
        (Steps(1, 1e9, 20, 2), Steps(4, 0, 1, 1, missing=1)),
    ]
    points = np.random.default_rng(3).choice([-3, -2, -1, 1, 2, 3], (len(tests), len(base)))
    lines = tuple(Line(t, tuple(p)) for t, p in zip(tests, points.tolist(), strict=True))
    return Rule(cells(table.levels[4]), Scorecard(lines, base, toward=0))


def rule_list(table):
    clauses = (
        Clause((C(0, ">", 0.7), C(4, "<=", 0)), 2),
        Clause((C(2, "<", 19020.25, True),), 0),
        Clause((C(5, ">", 0), C(3, "<=", 0, True)), 1),
        Clause((C(1, "<=", 1e9 + 7),), 2),
    )
    return Rule(cells(table.levels[4]), RuleList(clauses, 1))


def staircase(leaves):
    """A tree too deep for any target to nest."""
    nodes = []
    for i in range(leaves - 1):
        nodes += [Fork(0, i / 26 - 2, 2 * i + 2, missing_right=i < 50), Leaf(i % 2)]
    return Rule(Features((Cell(0),)), Tree((*nodes, Leaf(1))))


def bushy(depth):
    """A full tree, whose conditions do not fit in one cell of a spreadsheet."""
    rng, nodes = np.random.default_rng(4), []

    def grow(level):
        nodes.append(Leaf(len(nodes) % 2))
        if level < depth:
            position = len(nodes) - 1
            grow(level + 1)
            nodes[position] = Fork(level, rng.normal() / 3, len(nodes))
            grow(level + 1)

    grow(0)
    return Rule(Features(tuple(map(Cell, range(depth)))), Tree(tuple(nodes)))


def prototypes(table, n_scores):
    features = models.scaled(table)
    X = features(table)
    points = steps.Prototypes(steps.as_matrix(X[:4]), (1.3,) * X.shape[1], (0.3, 0.7, 2.0, 90.0))
    return models.linear(table, features.then(points), n_scores)


def _rules():
    plain, scaled = models.plain(TABLE), models.scaled(TABLE)
    width = len(plain.inputs)
    rooted = scaled.then(steps.Root(tuple(j % 3 for j in range(width))))
    directions = steps.as_matrix(np.random.default_rng(0).normal(size=(3, width)))
    projected = scaled.then(steps.UnitLength(), steps.Project(directions))
    squares = steps.Polynomial(((), (0,), (0, 2), (1, 1, 0)))
    expanded = scaled.then(steps.Select((0, 2, 4)), squares, steps.UnitLength())
    cubic = kernels.PolynomialKernel(3, 0.1, 1.0)
    tenths = Features(tuple(Number(j, 0.0) for j in range(3)))
    cell_tree = (Fork(4, 0.0, 4, missing_right=True), Fork(0, -0.25, 3), Leaf(0), Leaf(1))
    cell_tree += (Fork(2, 19040.0, 6, missing_right=True), Leaf(1), Leaf(0))
    halves = (Fork(0, 0.0, 2), Leaf(0), Leaf(1))
    yield "scorecard", TABLE, scorecard(TABLE, 2), (0, 1)
    yield "scorecard of three", TABLE, scorecard(TABLE, 0, 1, -1), THREE
    yield "hostile scorecard", HOSTILE, scorecard(HOSTILE, 0, 1, -1), (QUOTES, SCRIPT, FORMULA)
    yield "rule list", TABLE, rule_list(TABLE), (1.0, 2.5, -3.0)
    yield "hostile list", HOSTILE, rule_list(HOSTILE), (FORMULA, ODD, QUOTES * 40)
    yield "tree on cells", TABLE, Rule(cells(TABLE.levels[4]), Tree(cell_tree)), (False, True)
    yield "tree", TABLE, models.tree(TABLE, plain, 3), None
    yield "bushy tree", WIDE, bushy(6), None
    yield "tree on roots", TABLE, models.tree(TABLE, rooted, 3), None
    yield "deep tree", TABLE, staircase(105), None
    yield "dyadic", TENTHS, Rule(tenths, DyadicTree(halves, (-1.0,) * 3, (1.0,) * 3)), None
    yield "constant", TABLE, Rule(plain, Spheres(metrics.Euclidean(), (), 1)), None
    yield "short linear", TENTHS, Rule(tenths, Linear(((0.1, 0.3, -0.7),), (0.03,))), None
    weights = ((1.0, 0.1, 0.0), (0.5, -0.2, 0.3), (0.0, 0.1, 1.0))
    yield "short linear of three", TENTHS, Rule(tenths, Linear(weights, (0.0, 0.1, 0.0))), THREE
    yield "linear", TABLE, models.linear(TABLE, rooted), None
    yield "wide linear", WIDE, models.linear(WIDE, models.plain(WIDE)), None
    yield "polynomial", TABLE, models.linear(TABLE, expanded, 3), THREE
    yield "prototypes", TABLE, prototypes(TABLE, 1), None
    yield "spheres", TABLE, models.spheres(TABLE, scaled), None
    yield "list of spheres", TABLE, models.spheres(TABLE, projected, (1, 2, 1)), THREE
    for metric in (metrics.Manhattan(), metrics.Chebyshev(), metrics.Cosine()):
        yield type(metric).__name__, TABLE, models.spheres(TABLE, scaled, metric=metric), None
    yield "kernel", TABLE, models.spheres(TABLE, scaled, metric=metrics.KernelDistance(cubic)), None
    for kernel in (kernels.LinearKernel(), kernels.RbfKernel(0.2), cubic):
        yield f"{type(kernel).__name__} pair", TABLE, models.plane(TABLE, scaled, kernel), None


def _zones(rule, table, n_classes):
    """Zones that cover every row, cut at the margins of rows so that some lie on the cuts."""
    if (parts := rule.part_labels) is not None:
        by_label = ([part for part in parts if parts[part] == k] for k in range(n_classes))
        halves = ((k, own[i::2]) for k, own in enumerate(by_label) for i in (0, 1))
        return [Zone(label, parts=tuple(half)) for label, half in halves if half]
    said, zones = rule.place(table), []
    for label in range(n_classes):
        margins = np.sort(said.margins[said.labels == label])
        cut = float(margins[len(margins) // 2]) if len(margins) else 1.0
        zones += [Zone(label, high=cut), Zone(label, low=cut)]
    return zones


def with_statements(model, table):
    n_classes = len(model.schema.classes)
    zones, event = _zones(model.rule, table, n_classes), "positive" if n_classes == 2 else "wrong"
    bands = tuple(
        Statement(event, i % 7, 7 * bool(i), 0.0, 1 - 1 / (i + 9), (zone,))
        for i, zone in enumerate(zones)
    )
    even, parts = (1 / n_classes,) * n_classes, tuple(model.rule.part_labels or ())
    estimates = PartRates(parts, (even,) * len(parts)) if parts else Curve(even, 0.0, 1.0, 0.0, 1.0)
    risks = Risks(1, bands, estimates, False, tuple(zones))
    sure = tuple(zones[1::2])
    decided = Decided(Walk(None, 0.1, sure, (0,)), 1, Statement("wrong", 0, 9, 0.0, 0.1, sure))
    referral = Referral((decided,), Statement("referred", 4, 13, 0.0, 0.6))
    return replace(model, certificate=replace(model.certificate, risks=risks, referral=referral))


@cache
def zoo():
    """Each model by name, with its rows and with rows at its borders."""
    found = {}
    for name, table, rule, classes in _rules():
        model = with_statements(models.model_of(table, rule, classes or ("no", "yes")), table)
        found[name] = model, with_probes(model, table)
    return found


def marked_missing():
    """A model that was fitted with --missing -999 --missing unknown."""
    model, _ = zoo()["tree on cells"]
    reading = ReadOptions(missing=("-999", "unknown"))
    return replace(model, schema=replace(model.schema, reading=reading))
