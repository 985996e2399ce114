"""The reasons for a decision."""

import numpy as np
import pytest
from msgspec.structs import replace

from provefit._report.reasons import reasons
from provefit._rules.branches import Clause, Fork, Leaf, RuleList, Tree
from provefit._rules.conditions import Steps
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, Level, Levels, Number
from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from provefit._store.drift import profiled
from provefit._tables import Column, Table
from tests.export.zoo import WIDE, C, zoo
from tests.report import models

ROWS = Table(
    (Column("age"), Column("income"), Column("job", "category")),
    np.array([[70, 50, 0], [20, 200, 1], [np.nan, 100, np.nan]] * 10),
    {2: ("none", "fixed")},
)
CELLS = Features((Cell(0), Cell(1), Levels(2, ("none",))))


def first_three(features, hypothesis, classes=("no", "yes")):
    return reasons(models.model_of(ROWS, Rule(features, hypothesis), classes), ROWS)[:3]


def test_a_scorecard_gives_its_boxes_by_their_points():
    lines = (
        Line((C(2, ">", 0),), (2,)),
        Line((C(0, ">", 60),), (5,)),
        Line((Steps(1, 0, 50, 3),), (-1,)),
    )
    high, low = first_three(CELLS, Scorecard(lines, (0,)))[:2]
    assert high.startswith("age: over 60 (5 of 5 points); ")
    assert low.startswith("age: up to 60 (0 of 5 points); income: 150 or more (0 of 3 points)")


def test_with_more_classes_points_are_set_against_the_runner_up():
    card = Scorecard((Line((C(0, ">", 60),), (1, 0, 5)),), (1, 0, 0))
    assert first_three(CELLS, card, ("a", "b", "c"))[0] == 'age above 60 (+4 against "a")'


def test_a_list_gives_the_rule_that_applies_or_how_each_fails():
    rules = RuleList((Clause((C(0, ">", 60), C(2, ">", 0)), 1), Clause((C(1, "<", 80),), 1)), 0)
    assert first_three(CELLS, rules) == [
        "age above 60 (it is 70); job is none",
        "age at most 60 (it is 20); income at least 80 (it is 200)",
        "age is missing; income at least 80 (it is 100)",
    ]


def test_a_tree_gives_its_path_without_what_is_implied():
    tree = Tree((Fork(0, 30.0, 2), Leaf(0), Fork(0, 65.0, 4), Leaf(0), Leaf(1)))
    assert first_three(CELLS, tree)[0] == "age above 65 (it is 70)"


def test_a_weight_pulls_by_the_distance_from_the_usual_value():
    features = Features((Number(0, 40.0), Number(1, 100.0), Level(2, "none")))
    assert first_three(features, Linear(((0.1, 0.02, 4.0),), (-6.5,))) == [
        "job is none (+4); age is 70, above the usual 40 (+3); "
        "despite: income is 50, below the usual 100 (-1)",
        "age is 20, below the usual 40 (+2); despite: income is 200, above the usual 100 (-2)",
        "no single value favours this label",
    ]


def test_among_many_columns_the_strongest_weight_is_found():
    model = models.model_of(WIDE, models.linear(WIDE, models.plain(WIDE)))
    fills = [item.fill for item in model.rule.features.inputs]
    signs = 2 * model.rule.decide(WIDE).labels[:, None] - 1
    pulls = signs * (WIDE.values - fills) * model.rule.hypothesis.weights[0]
    assert [text.split()[0] for text in reasons(model, WIDE)] == [f"x{j}" for j in pulls.argmax(1)]


@pytest.mark.parametrize("with_profiles", [False, True])
def test_every_family_gives_each_row_the_same_line_of_reasons_alone_as_among_others(with_profiles):
    for name, (model, rows) in zoo().items():
        rows = rows.take(slice(80))
        if with_profiles:
            model = replace(model, schema=replace(model.schema, columns=profiled(rows)[0]))
        texts = reasons(model, rows)
        assert len(texts) == len(rows), name
        assert all(text and text.isprintable() for text in texts), name
        assert reasons(model, rows.take(slice(7, 8))) == texts[7:8], name
