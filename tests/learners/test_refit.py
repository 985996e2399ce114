import numpy as np
import pytest

from provefit import InputError
from provefit._learners.scorecards.refit import refitted
from provefit._rules.branches import RuleList
from provefit._rules.conditions import Condition, Steps
from provefit._rules.features import Features
from provefit._rules.inputs import Cell
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from tests.learners.bench import as_table

FEATURES = Features((Cell(0), Cell(1), Cell(2)))
TESTS = (Condition(0, ">=", 5), Steps(1, 0, 2, 4), Condition(2, "<", 3), Condition(2, ">", 99))
X = np.random.default_rng(0).integers(10, size=(4000, 3))


def written(n_totals, toward=1):
    lines = tuple(Line((test,), (1,) * n_totals) for test in TESTS)
    return Rule(FEATURES, Scorecard(lines, (0,) * n_totals, toward))


@pytest.mark.parametrize("toward", [0, 1])
def test_the_lines_stay_and_get_the_points_that_made_the_labels(toward):
    odds = 3 * (X[:, 0] >= 5) - (X[:, 1] // 2) + 0.5
    event = odds + np.random.default_rng(1).logistic(size=len(X)) > 0
    rule = refitted(written(1, toward), as_table(X), 1 * (event == toward))
    assert [line.tests for line in rule.hypothesis.lines] == [(test,) for test in TESTS]
    assert [line.points for line in rule.hypothesis.lines] == [(3,), (-1,), (0,), (0,)]
    assert np.array_equal(rule.decide(as_table(X)).labels == toward, odds > 0)


def test_several_classes():
    y = np.where(X[:, 0] >= 5, 0, 1 + (X[:, 2] < 3))
    assert np.array_equal(refitted(written(3), as_table(X), y).decide(as_table(X)).labels, y)


def test_a_rule_list_has_no_points():
    with pytest.raises(InputError, match="only a scorecard"):
        refitted(Rule(FEATURES, RuleList((), 0)), as_table(X), X[:, 0] % 2)
