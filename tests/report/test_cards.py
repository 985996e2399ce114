"""A printed card, read by itself, gives every row the label that `predict` does."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from provefit._report.families import FAMILIES
from provefit._report.rule_text import describe_rule
from provefit._rules.branches import Clause, Fork, Leaf, RuleList, Tree
from provefit._rules.chart import chart_of
from provefit._rules.conditions import Condition, Steps
from provefit._rules.decision import FAMILY_NAMES
from provefit._rules.features import Features
from provefit._rules.geometry import metrics
from provefit._rules.inputs import Cell, Level, Levels, Missing, Number
from provefit._rules.linear import Linear
from provefit._rules.regions import Sphere, Spheres
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from provefit._store.model import Schema
from provefit._tables import Column, Table
from tests.report import by_hand, card_reader

LEVELS = (
    "red",
    "missing",
    "not red",
    "black and white",
    "a, b",
    '5" (wide)',
    "neither a nor b",
    "new",
)
COLUMNS = (
    Column("dose"),
    Column("profit and loss"),
    Column("seen", "date"),
    Column("smoker", "boolean"),
    Column("colour", "category"),
)
# Few values in each column, so that many rows lie exactly on a threshold or a step.
VALUES = (
    [k / 10 for k in range(-3, 12)],
    [500.0 * k for k in range(-3, 8)],
    [19000 + 3.5 * k for k in range(12)],
    [0.0, 1.0],
    list(range(len(LEVELS))),
)
WIDTHS = (0.1, 1000.0, 7.0)
CELLS = (
    *map(Cell, range(4)),
    Levels(4, LEVELS[:1]),
    Levels(4, LEVELS[1:4]),
    Levels(4, LEVELS[3:7]),
)
FILLED = (Number(0, 0.5), Number(1, 1500.0), Number(2, 19007.0), Number(3, 1.0), Level(4, "a, b"))
INPUTS = (*CELLS, *FILLED, Missing(0), Missing(4))


def random_table(rng, n=80):
    values = np.column_stack([rng.choice(choices, n) for choices in VALUES]).astype(float)
    values[rng.random(values.shape) < 0.2] = np.nan
    return Table(COLUMNS, values, {4: LEVELS})


def pick(rng, options):
    return options[rng.integers(len(options))]


def condition(rng):
    feature = int(rng.integers(len(INPUTS)))
    source, missing = INPUTS[feature], bool(rng.integers(2))
    if isinstance(source, Missing) or source.column > 2:
        return Condition(feature, pick(rng, ["<=", ">"]), 0.0, missing)
    relation = pick(rng, ["<", "<=", ">", ">="])
    return Condition(feature, relation, pick(rng, VALUES[source.column]), missing)


def steps(rng):
    column, count = int(rng.integers(3)), int(rng.integers(1, 6))
    start, missing = pick(rng, VALUES[column][:5]), int(rng.integers(count + 1))
    return Steps(column + pick(rng, [0, len(CELLS)]), start, WIDTHS[column], count, missing)


def scorecard(rng, n_classes):
    def points():
        return tuple(rng.integers(-5, 6, 1 if n_classes == 2 else n_classes).tolist())

    def tests():
        return tuple(
            pick(rng, [condition, condition, steps])(rng) for _ in range(pick(rng, [1, 2]))
        )

    lines = tuple(Line(tests(), points()) for _ in range(4))
    return Rule(Features(INPUTS), Scorecard(lines, points(), int(rng.integers(2))))


def rule_list(rng, n_classes):
    clauses = tuple(
        Clause(tuple(condition(rng) for _ in range(rng.integers(1, 4))), k % n_classes)
        for k in range(3)
    )
    return Rule(Features(INPUTS), RuleList(clauses, 1))


def tree(rng, n_classes):
    nodes = []

    def grow(depth):
        if depth == 3 or (depth and rng.random() < 0.3):
            return nodes.append(Leaf(int(rng.integers(n_classes))))
        position, test = len(nodes), condition(rng)
        nodes.append(None)
        grow(depth + 1)
        nodes[position] = Fork(test.feature, test.value, len(nodes), None, test.missing)
        return grow(depth + 1)

    grow(0)
    return Rule(Features(INPUTS), Tree(tuple(nodes)))


def weights(rng, n_classes):
    """Weights whose products are exact in binary, so that ties are ties for both readers."""
    shape = (1 if n_classes == 2 else n_classes, 3)
    matrix = rng.integers(-4, 5, shape) * [1 / 4, 500, 250]
    base = rng.integers(-4, 5, shape[0]) * 125.0
    hypothesis = Linear(tuple(map(tuple, matrix.tolist())), tuple(base.tolist()))
    return Rule(Features((FILLED[1], FILLED[3], pick(rng, [FILLED[4], Missing(0)]))), hypothesis)


def cases(rng, n_classes):
    metric = pick(rng, [metrics.Euclidean(), metrics.Manhattan(), metrics.Chebyshev()])
    spheres = tuple(
        Sphere((pick(rng, VALUES[1]), pick(rng, VALUES[2])), 500.0 * k, k % n_classes, None, None)
        for k in (1, 2, 3)
    )
    return Rule(Features(FILLED[1:3]), Spheres(metric, spheres, 0))


def printed(rule, classes=("no", "yes")):
    schema = Schema(COLUMNS, True, classes, "object", {})
    return describe_rule(SimpleNamespace(rule=rule, schema=schema), digits=1)


@pytest.mark.parametrize("classes", [("no", "yes"), ("low", "middle", "very high")])
@pytest.mark.parametrize("build", [scorecard, rule_list, tree, weights, cases])
def test_a_card_worked_by_hand_gives_every_row_its_label(build, classes):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(30):
        rule, table = build(rng, len(classes)), random_table(rng)
        text = printed(rule, classes)
        assert rule.by_hand
        assert "round" not in text
        work = card_reader.read(text)
        found = [work(by_hand.cells_of(table, row)) for row in range(len(table))]
        assert found == [classes[code] for code in rule.decide(table).labels], text
        seen.update(found)
    assert seen == set(classes)


def test_a_scorecard_reads_as_a_chart():
    lines = (
        Line((Condition(5, ">", 0.0),), (4,)),
        Line((Steps(0, 0.0, 0.3, 2),), (-1,)),
        Line((Condition(0, "<", 0.9, missing=True),), (3,)),
        Line((Condition(1, ">", 1200.0), Condition(3, ">", 0.0, missing=True)), (12,)),
    )
    assert printed(Rule(Features(INPUTS), Scorecard(lines, (-4,)))).splitlines() == [
        'Is the label "yes"? Find each value, and add up the points.',
        "",
        '  colour   missing, "not red" or "black and white"   any other   not known',
        "                              4                          0           0",
        "  dose     under 0.3   0.3 to <0.6   0.6 to <0.9   0.9 or more   not known",
        "               5            4             3             0            5",
        "  profit and loss is over 1,200        both   otherwise",
        "    and smoker is yes (or not known)    12        0",
        "",
        'Predict "yes" at 7 points or more, and "no" otherwise.',
    ]


def test_a_charts_total_is_the_cards_from_zero():
    rng = np.random.default_rng(1)
    for _ in range(100):
        rule, table = scorecard(rng, 2), random_table(rng)
        chart, X = chart_of(rule, COLUMNS), rule.features(table)
        assert np.array_equal(chart.totals(X) + chart.origin, rule.hypothesis.totals(X))
        assert all(min(box.points for box in block.boxes) == (0,) for block in chart.blocks)
        assert 0 <= chart.totals(X).min() <= chart.totals(X).max() <= chart.most


@pytest.mark.parametrize("points", [3, -9])
def test_a_pair_never_takes_back_what_its_column_gives(points):
    smoker, dosed = Condition(3, ">", 0.0), Condition(0, ">=", 0.5)
    lines = Line((smoker,), (5,)), Line((smoker.negated(), dosed), (points,))
    text = printed(Rule(Features(INPUTS), Scorecard(lines, (-4,))))
    assert "smoker is yes" in text
    assert "smoker is no" not in text
    assert not re.search(r"-\d", text)


def test_a_long_rule_goes_on_below():
    conditions = (
        Condition(4, "<=", 0.0, missing=True),
        *(Condition(0, r, 0.5) for r in ("<=", ">=")),
        Condition(2, ">", 19000.0),
    )
    rule = Rule(Features(INPUTS), RuleList((Clause(conditions, 1),), 0))
    assert [" ".join(line.split()) for line in printed(rule).splitlines()[2:5]] == [
        "1. if colour is not red (or is missing) and dose at most 0.5",
        "and dose at least 0.5 and seen after 2022-01-08 -> yes",
        "otherwise -> no",
    ]


def test_every_family_has_a_view():
    assert tuple(FAMILIES) == FAMILY_NAMES
