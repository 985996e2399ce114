from itertools import combinations, product

import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._learners.rounding import best_first, cuts, round_between
from provefit._learners.scorecards.bins import Binned
from provefit._learners.scorecards.blocks import _CUT_PRICE, DIGIT_PRICE, _segmented
from provefit._learners.scorecards.learner import scorecards
from provefit._rules.conditions import Condition
from provefit._rules.inputs import Levels, Missing
from provefit._tables.table import Column, Table
from tests.learners.bench import as_table, blobs, card_problem

pytestmark = pytest.mark.filterwarnings("error")
JOBS = ("clerk", "cook", "driver", "nurse", "smith")


def cards(table, y, **changes):
    rules = list(scorecards(card_problem(table, y, **changes), Budget()))
    for rule in rules:
        rule.check(table.columns, changes.get("n_classes", max(int(y.max()) + 1, 2)))
    return rules


def errors(rule, table, y):
    return np.count_nonzero(rule.decide(table).labels != y)


def lines_of(rule):
    inputs = rule.features.inputs
    return [
        ([(inputs[test.feature], test) for test in line.tests], line.points)
        for line in rule.hypothesis.lines
    ]


def applicants(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    age, income = rng.integers(18, 80, n_rows), rng.lognormal(7, 0.6, n_rows).round()
    job, debt = rng.integers(len(JOBS), size=n_rows), rng.random(n_rows).round(2)
    income[gaps := rng.random(n_rows) < 0.1] = np.nan
    odds = (45 - age) / 12 + 2 * np.isin(job, (1, 4)) + 3 * ((debt > 0.6) & (income < 1000)) - 1.5
    y = (odds + 2 * gaps + rng.logistic(size=n_rows) / 2 > 0).astype(np.int64)
    columns = (Column("age"), Column("income"), Column("job", "category"), Column("debt"))
    return Table(columns, np.column_stack([age, income, job, debt]), {2: JOBS}), y


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (87.3, 92.4, 90),
        (3, 4, 4),
        (-0.2, 7, 0),
        (0, 1, 1),
        (1234, 1271, 1250),
        (-5.36, -5.21, -5.3),
        (0.30000000000000004, 0.31, 0.31),
        (1e8, 1e8 + 1, 1e8 + 1),
        (5e-324, 1e-323, 1e-323),
    ],
)
def test_the_roundest_number_in_a_gap(low, high, expected):
    assert round_between(low, high) == expected


def test_cuts_part_the_values_in_different_ways():
    rng = np.random.default_rng(0)
    for scale in (1e-300, 0.01, 1, 1e150):
        values = np.sort(rng.normal(size=60).round(1) * scale)
        below = values.searchsorted(cuts(values, np.linspace(0, 1, 20)))
        assert (np.diff([0, *below, len(values)]) > 0).all()


def test_ties_go_by_place_whatever_the_last_digits():
    assert best_first(np.array([0.3, 0.1 + 0.2, 0.7, 0.3 - 1e-15])).tolist() == [2, 0, 1, 3]


@pytest.mark.parametrize("seed", range(8))
def test_a_columns_ranges_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    counts, means = rng.integers(0, 20, 8) + 1, rng.integers(-2, 3, (1, 7)) / 2
    column = Binned(0, np.arange(7), counts, (1.0, 2.0, 3.0, 4.0, 5.0, 6.0), (), 0, 12)
    weights = counts[None, :-1] / 4

    def cost(edges):
        parts = np.split(np.arange(7), edges)
        if min(counts[part].sum() for part in parts) < 12:
            return np.inf
        fitted = [np.full(len(x), np.average(means[0, x], weights=weights[0, x])) for x in parts]
        prices = sum(_CUT_PRICE + DIGIT_PRICE * column.awkwardness[k - 1] for k in edges)
        return weights[0] @ (np.concatenate(fitted) - means[0]) ** 2 / 2 + prices

    values, _, price = _segmented(column, means, weights, 3, forced=False)
    best = min(cost(edges) for k in range(4) for edges in combinations(range(1, 7), k))
    assert (weights * (values - means) ** 2).sum() / 2 + price == pytest.approx(best, abs=1e-4)


def test_every_kind_of_line_is_found_where_it_belongs():
    table, y = applicants(3000)
    rule = cards(table, y, max_terms=6)[-1]
    lines = [tests for tests, _ in lines_of(rule)]
    alone = [tests[0] for tests in lines if len(tests) == 1]
    assert sum(item.column == 0 for item, _ in alone) > 2
    named = {level for item, _ in alone if isinstance(item, Levels) for level in item.levels}
    assert named in ({"cook", "smith"}, {"clerk", "driver", "nurse"})
    assert any(item == Missing(1) or (item.column == 1 and test.missing) for item, test in alone)
    [pair] = [tests for tests in lines if len(tests) == 2]
    assert {(item.column, test.relation, round(test.value, 1)) for item, test in pair} == {
        (1, "<", 1000),
        (3, ">=", 0.6),
    }
    assert errors(rule, *applicants(3000, seed=1)) < 0.14 * 3000


@pytest.mark.parametrize("seed", range(3))
def test_cards_are_short_and_have_no_idle_or_repeated_line(seed):
    table, y = applicants(300, seed)
    for rule in cards(table, y):
        card, X = rule.hypothesis, rule.features(table)
        values = [line.values(X) for line in card.lines]
        assert rule.is_card
        assert len({each.tobytes() for each in values}) == len(values)
        for line, earned in zip(card.lines, values, strict=True):
            assert line.points[0]
            assert 10 <= earned.sum() <= len(y) - 10


def test_a_sharp_threshold_between_the_quantiles_is_found():
    X = np.random.default_rng(0).uniform(0, 100, size=(2000, 2)).round(1)
    y = (X[:, 1] >= 37.3).astype(np.int64)
    [rule] = cards(as_table(X), y)
    [([(_, test)], _)] = lines_of(rule)
    assert isinstance(test, Condition)
    assert errors(rule, as_table(X), y) == 0


def test_two_conditions_that_say_nothing_alone():
    X = np.random.default_rng(0).integers(2, size=(400, 3)).astype(float)
    y = (X[:, 0] != X[:, 2]).astype(np.int64)
    assert errors(cards(as_table(X), y)[-1], as_table(X), y) == 0


@pytest.mark.parametrize(("positive", "direction"), list(product([0, 1], [-1, 1])))
def test_a_monotonic_column_never_pulls_the_other_way(positive, direction):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2)).round(2)
    y = (2 * np.abs(X[:, 0]) + X[:, 1] + rng.logistic(size=600) / 3 > 1.6).astype(np.int64)
    rules = cards(as_table(X), y, monotonic=(direction, 0), positive=positive)
    assert any(0 in rule.used_columns(2) for rule in rules)
    for rule, other in product(rules, (-1.5, 0.0, 1.5)):
        along = as_table(np.column_stack([np.linspace(-4, 4, 200), np.full(200, other)]))
        assert rule.hypothesis.toward == positive
        assert (direction * np.diff(rule.hypothesis.totals(rule.features(along))[:, 0]) >= 0).all()


def test_either_class_may_earn_the_points():
    table, y = applicants(300)
    first, second = cards(table, y, positive=0), cards(table, y)
    assert (first[0].hypothesis.toward, second[0].hypothesis.toward) == (0, 1)
    assert np.array_equal(first[0].decide(table).labels, second[0].decide(table).labels)
    # Longer cards may differ, since a pair must read well for the class that earns its points.
    assert np.mean(first[-1].decide(table).labels == second[-1].decide(table).labels) > 0.9


def test_several_classes_get_a_column_each_and_an_absent_one_never_wins():
    X, y = blobs(400, 4)
    y = np.array([0, 1, 3, 4])[y]
    rule = cards(as_table(X), y)[-1]
    assert len(rule.hypothesis.base) == 5
    assert errors(rule, as_table(X), y) < 20
    assert 2 not in rule.decide(as_table(5 * np.random.default_rng(0).normal(size=(999, 2)))).labels


def test_class_weights_move_the_border():
    table, y = applicants(600)
    plain, weighted = cards(table, y)[-1], cards(table, y, class_weights=lambda _: (1.0, 9.0))[-1]
    missed = [
        np.count_nonzero(rule.decide(table).labels[y == 1] == 0) for rule in (plain, weighted)
    ]
    assert missed[1] < missed[0] / 2


def test_a_spent_budget_still_gives_a_card():
    table, y = applicants(300)
    [rule, *_] = scorecards(card_problem(table, y), Budget(0))
    assert errors(rule, table, y) < min(np.bincount(y))


def test_random_tables_of_ties_gaps_and_extremes():
    rng = np.random.default_rng(0)
    values = np.array([0, 1, 2, -3, 0.1, 1e8, 1e8 + 1, 5e-324, 1e150, -1e150, np.nan])
    learned = 0
    for _ in range(60):
        n_rows, n_classes = rng.integers(4, 60), int(rng.integers(2, 5))
        X = rng.choice(rng.choice(values, 5), size=(n_rows, rng.integers(1, 4)))
        y = np.append([0, 1], rng.integers(n_classes, size=n_rows - 2))
        rules = cards(as_table(X), y, n_classes=n_classes, max_terms=3)
        assert all(rule.terms <= 3 for rule in rules)
        learned += bool(rules)
    assert learned > 20
