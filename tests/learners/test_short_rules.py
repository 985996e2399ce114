"""Cards from trees, rule lists, weighted sums and spheres."""

from dataclasses import replace
from functools import cache
from itertools import pairwise, product
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from provefit._base.budget import Budget
from provefit._learners.geometric.spheres import sphere_cards
from provefit._learners.geometric.sums import linear_cards
from provefit._learners.rounding import off_grid, places_of
from provefit._learners.trees.long import TreeGrower
from provefit._learners.trees.questions import Questions, round_cuts
from provefit._learners.trees.rule_lists import rule_list_cards
from provefit._learners.trees.short import tree_cards
from provefit._report.rule_text import describe_rule
from provefit._rules.inputs import Levels
from provefit._rules.steps import Standardize
from provefit._tables.table import Column, Table
from tests.learners.bench import as_table, blobs, card_problem, settings_for, taught_problem
from tests.report.card_reader import read

LEARNERS = (tree_cards, rule_list_cards, linear_cards, sphere_cards)
each_learner = pytest.mark.parametrize("learner", LEARNERS)
each_logical_learner = pytest.mark.parametrize("learner", LEARNERS[:2])


def loans(n, seed=0, noise=0.0):
    """Bad if a small or missing income meets one of two jobs, or if the amount is large."""
    rng = np.random.default_rng(seed)
    income = np.where(rng.random(n) < 0.1, np.nan, rng.uniform(20, 300, n).round(1))
    job = np.where(rng.random(n) < 0.05, np.nan, rng.integers(0, 8, n))
    amount, age = rng.integers(100, 5000, n), rng.integers(18, 80, n)
    columns = Column("income"), Column("job", "category"), Column("amount"), Column("age")
    table = Table(columns, np.column_stack([income, job, amount, age]), {1: tuple("abcdefgh")})
    bad = (~(income > 150) & np.isin(job, (2, 5))) | (amount > 4000)
    return table, (bad ^ (rng.random(n) < noise)).astype(np.int64)


@cache
def noisy_problem():
    return taught_problem(*loans(400, noise=0.2))


def error(rule, table, y):
    return (rule.decide(table).labels != y).mean()


@each_logical_learner
def test_a_planted_rule_is_found_in_round_numbers(learner):
    *_, rule = learner(card_problem(*loans(3000)), Budget())
    assert rule.terms == 3
    assert Levels(1, ("c", "f")) in rule.features.inputs
    assert error(rule, *loans(5000, seed=1)) == 0


def test_a_weighted_sum_has_short_weights_in_the_users_units():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(2000, 4)) * [1000, 0.01, 5, 5]).round(4)
    y = X[:, 0] / 1000 - 100 * X[:, 1] + 0.3 * rng.logistic(size=2000) > 0.5
    rule = next(r for r in linear_cards(card_problem(as_table(X), y), Budget()) if r.terms == 2)
    weights = rule.hypothesis.weights[0]
    assert sorted(rule.used_columns(4)) == [0, 1]
    assert all(float(f"{weight:.2g}") == weight for weight in weights)
    assert error(rule, as_table(X), y) < 0.14


def test_spheres_lie_around_real_cases():
    X = np.random.default_rng(0).uniform(0, 10, (1500, 3)).round(1)
    y = (np.abs(X[:, :2] - 3).sum(axis=1) < 2.5) | (np.abs(X[:, :2] - 7.5).sum(axis=1) < 2)
    *_, rule = sphere_cards(card_problem(as_table(X), y), Budget())
    columns = [item.column for item in rule.features.inputs]
    assert sorted(columns) == [0, 1]
    assert all(sphere.centre == tuple(X[sphere.row, columns]) for sphere in rule.hypothesis.spheres)
    assert error(rule, as_table(X), y) < 0.05


@each_learner
def test_cards_are_short_and_each_beats_the_one_before(learner):
    problem = noisy_problem()
    rules, (table, targets, weights) = list(learner(problem, Budget())), problem.rows
    assert rules
    assert all(rule.by_hand and rule.terms <= 10 and not rule.constant for rule in rules)
    if learner is not sphere_cards:  # which sees only some of the rows
        right = [weights @ targets[np.arange(len(table)), r.decide(table).labels] for r in rules]
        assert all(first < second for first, second in pairwise(right))


@each_learner
def test_limits_are_kept_and_a_spent_budget_still_gives_a_card(learner):
    assert 0 < max(r.terms for r in learner(replace(noisy_problem(), max_terms=3), Budget())) <= 3
    assert list(learner(card_problem(*loans(400)), Budget(work=0)))


@each_learner
def test_last_digits_change_nothing(learner):
    problem, rng = noisy_problem(), np.random.default_rng(0)
    targets = problem.rows.targets * (1 + 1e-13 * rng.normal(size=problem.rows.targets.shape))
    moved = replace(problem, rows=problem.rows._replace(targets=targets))
    assert list(learner(moved, Budget())) == list(learner(problem, Budget()))


def test_a_tree_keeps_its_depth():
    rules = list(tree_cards(card_problem(*loans(500), max_depth=1), Budget()))
    assert [rule.size for rule in rules] == [2]


@each_logical_learner
def test_rows_reach_every_branch_and_clause(learner):
    table = noisy_problem().rows.table
    for rule in learner(noisy_problem(), Budget()):
        assert len(set(rule.decide(table).parts)) == rule.size + (rule.family == "rules")


def test_every_condition_of_a_list_changes_some_label():
    table = noisy_problem().rows.table
    for rule in rule_list_cards(noisy_problem(), Budget()):
        clauses, labels = rule.hypothesis.clauses, rule.decide(table).labels
        for i, clause in enumerate(clauses):
            for spared in clause.conditions:
                kept = tuple(one for one in clause.conditions if one != spared)
                shorter = (msgspec.structs.replace(clause, conditions=kept),) if kept else ()
                changed = type(rule.hypothesis)(
                    (*clauses[:i], *shorter, *clauses[i + 1 :]), rule.hypothesis.default
                )
                assert (type(rule)(rule.features, changed).decide(table).labels != labels).any()


@each_learner
def test_several_classes_of_which_one_never_occurs(learner):
    X, y = blobs(300, 3)
    table, y = as_table(X.round(2)), np.array([0, 2, 3])[y]
    *_, rule = learner(card_problem(table, y), Budget())
    rule.check(table.columns, 4)
    assert rule.is_card
    assert error(rule, table, y) < 0.06


@each_logical_learner
def test_the_outputs_of_preprocess_are_read_as_they_are(learner):
    X, y = blobs(200, 2)
    plain = settings_for(y).features
    scaled = lambda design: plain(design).then(Standardize((100.0, 0.0), (0.01, 1.0)))  # noqa: E731
    rule = next(learner(card_problem(as_table(X), y, features=scaled), Budget()))
    assert rule.features.steps
    assert error(rule, as_table(X), y) < 0.05


@each_learner
@pytest.mark.parametrize("scale", [5e-324, 1e-200, 1e17, 1e140])
def test_awkward_columns(learner, scale):
    rng = np.random.default_rng(0)
    gaps = rng.random(60) < 0.5
    X = np.column_stack([rng.integers(-3, 9, 60) * scale, np.where(gaps, np.nan, 7), [np.nan] * 60])
    y = (X[:, 0] > 2 * scale) | gaps
    rules = list(learner(card_problem(as_table(X), y), Budget()))
    for rule in rules:
        rule.check(as_table(X).columns, 2)
        assert error(rule, as_table(X), y) < min(y.mean(), 1 - y.mean())
    if learner in LEARNERS[:2]:
        assert error(rules[-1], as_table(X), y) == 0


def test_sums_are_those_of_the_rows_where_a_question_holds():
    questions, rng = Questions(card_problem(*loans(200))), np.random.default_rng(0)
    rows, amounts = rng.permutation(200)[:120], rng.integers(-9, 9, 120).astype(float)
    expected = [amounts[questions.holds(q)[rows]].sum() for q in range(len(questions.terms))]
    assert questions.sums(rows, amounts).tolist() == expected


def test_round_cuts():
    cuts, digits = round_cuts(np.array([-3, 2, 3, 12, 24, 26.2, 26.3, 0.1 + 0.2]))
    assert cuts.tolist() == [0, 1, 2, 10, 20, 25, 26.2]
    assert digits.tolist() == [1, 1, 1, 1, 1, 1.5, 3]


def test_no_sum_of_short_decimals_falls_on_a_limit():
    assert places_of(np.array([0.1, 2.25, -7.0])) == 2
    assert (off_grid(0.3, 1), off_grid(-4.0, 2), off_grid(12.0, 0)) == (0.35, -3.995, 12.0)
    assert (off_grid(12.0, 9), off_grid(12.0, 12), off_grid(1e30, 3)) == (12.0005, 12.0, 1e30)


def test_a_list_leaves_the_commonest_class_to_the_end():
    X = np.random.default_rng(0).integers(0, 10, (500, 2))
    y = (X[:, 0] > 7) | (X[:, 1] > 8)
    *_, rule = rule_list_cards(card_problem(as_table(X), y), Budget())
    assert (rule.hypothesis.default, rule.size) == (0, 2)


def test_some_row_reaches_every_leaf_of_a_long_tree():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 4, (900, 3)).astype(float)
    y = ((values[:, 0] * values[:, 1] + values[:, 2]) % 3 == 0) ^ (rng.random(900) < 0.1)
    values[rng.random(values.shape) < 0.1] = np.nan
    columns = Column("job", "category"), Column("home", "category"), Column("children")
    table = Table(columns, values, dict.fromkeys((0, 1), tuple("abcd")))
    possible = replace(table, values=np.array(list(product([0, 1, 2, 3, np.nan], repeat=3))))
    problem = taught_problem(table, y, 400)
    X, targets = problem.sample.features_of(problem.rows.table), problem.rows.targets
    grower = TreeGrower(problem.sample, np.arange(X.shape[1]), problem.settings)
    models = grower.grow(X, targets, np.ones(len(X)), rng, Budget())
    rules = [model.rule(problem.sample) for model in models]
    assert rules[-1].size > 20
    assert all(len(set(rule.decide(possible).parts)) == rule.size for rule in rules)


@each_learner
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_reader_who_works_in_decimals_gets_the_same_labels(learner, n_classes):
    """Cells of one decimal place put many rows on any round limit."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 12, (500, 3)) / 10
    y = np.digitize(X @ [1, 0.7, -0.4] + 0.1 * rng.normal(size=500), [0.7, 1.1][: n_classes - 1])
    X[rng.random(X.shape) < 0.03] = np.nan
    table, classes = as_table(X), ("low", "mid", "high")[:n_classes]
    rows = [{f"x{j}": None if np.isnan(x) else x for j, x in enumerate(row)} for row in X]
    schema = SimpleNamespace(
        columns=table.columns,
        classes=classes,
        reading=None,
        precomputed=False,
        target="",
        named=True,
    )
    rules = list(learner(card_problem(table, y), Budget()))
    assert rules
    for rule in rules[-2:]:
        label = read(describe_rule(SimpleNamespace(rule=rule, schema=schema)))
        assert [label(row) for row in rows] == [classes[k] for k in rule.decide(table).labels]
