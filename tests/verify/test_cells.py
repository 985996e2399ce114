"""On cells, the verifier accepts one rule for each description, and their weights sum to 1."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from provefit._certify.classes import DyadicClass, RuleListClass, Shape, TreeClass
from provefit._rules.branches import Clause, DyadicTree, Fork, Leaf, RuleList, Tree
from provefit._rules.conditions import Condition
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, Level, Levels, Missing, Number
from provefit._rules.steps import Select
from provefit._tables import Column, Table
from provefit._verify.claims import Refuted
from provefit._verify.draw import Roles
from provefit._verify.families import FAMILIES
from provefit._verify.features import Space
from tests.verify.files import plain

N, D = 3, 2
TABLE = Table(
    (Column("size"), Column("kind", "category")),
    np.array([[0.0, 1.0], [np.nan, 0.0], [1.0, np.nan]]),
    {1: ("a", "b")},
)
INPUTS = (
    *(Cell(0), Missing(0), Missing(1), Levels(1, ("a",)), Levels(1, ("b",))),
    *(Cell(1), Number(0, 1.0), Level(1, "a"), Levels(1, ("a", "b")), Levels(1, ("c",))),
)
SPLITS = list(product(range(len(INPUTS)), (0.0, 0.5, 1.0), range(N)))
ROLES = Roles(np.zeros(N, bool), np.ones(N, bool))


def count_of(searched, hypothesis, features, n_classes=2):
    """One over the rule's weight, or None if the verifier refuses it."""
    space, declared = Space(plain(features), TABLE), plain(searched)
    rule = FAMILIES[hypothesis.family](plain(hypothesis), space, ROLES, n_classes)
    try:
        rule.check_member(declared)
        rule.decode(declared)
    except Refuted:
        return None
    ledger = rule.price(declared, N)
    count = math.prod([*ledger.choices.values(), *ledger.description.values()])
    price = searched.price(hypothesis, Shape(N, len(features.inputs), n_classes, D))
    charged = sum(price.choices.values()) + sum(price.description.values())
    assert math.isclose(charged, math.log(count), abs_tol=1e-12)
    return count


def total_weight(searched, hypotheses, features, n_classes=2):
    counts = Counter(count_of(searched, one, features, n_classes) for one in hypotheses)
    return sum(Fraction(times, count) for count, times in counts.items() if count)


def stump(feature, threshold, row, side=False):
    return Tree((Fork(feature, threshold, 2, row, side), Leaf(0), Leaf(1)))


def legal_splits():
    return [s for s in SPLITS if count_of(TreeClass(2, cells=True), stump(*s), Features(INPUTS))]


def trees(leaves, splits, start=0):
    if leaves == 1:
        yield from ((Leaf(0),), (Leaf(1),))
    for on_left in range(1, leaves):
        right = start + 2 * on_left
        below = trees(on_left, splits, start + 1), trees(leaves - on_left, splits, right)
        for (feature, value, row), side, low, high in product(splits, (False, True), *below):
            yield Fork(feature, value, right, row, side), *low, *high


def lists(terms, conditions, n_classes):
    if not terms:
        yield ()
    for length in range(1, terms + 1):
        rest = lists(terms - length, conditions, n_classes)
        for chosen, label, later in product(
            product(conditions, repeat=length), range(n_classes), rest
        ):
            tests, rows = zip(*chosen, strict=True)
            yield Clause(tests, label, rows), *later


def all_lists(most, splits, relations, n_classes):
    conditions = [
        (Condition(feature, relation, value, side), row)
        for (feature, value, row), relation, side in product(splits, relations, (False, True))
    ]
    for terms, default in product(range(most + 1), range(n_classes)):
        yield from (RuleList(clauses, default) for clauses in lists(terms, conditions, n_classes))


def test_a_column_and_a_row_give_one_split():
    named = sorted((INPUTS[feature].column, row) for feature, _, row in legal_splits())
    assert named == list(product(range(D), range(N)))


def test_the_weights_of_trees():
    every = (Tree(nodes) for leaves in (1, 2, 3) for nodes in trees(leaves, legal_splits()))
    assert total_weight(TreeClass(3, cells=True), every, Features(INPUTS[:5])) == 1


@pytest.mark.parametrize(("most", "n_classes"), [(2, 2), (1, 3)])
def test_the_weights_of_rule_lists(most, n_classes):
    relations = ("<=", ">") if most > 1 else ("<", "<=", ">", ">=")
    every = all_lists(most, legal_splits() if most > 1 else SPLITS, relations, n_classes)
    assert total_weight(RuleListClass(most, cells=True), every, Features(INPUTS), n_classes) == 1


def test_the_weights_of_rule_lists_on_features():
    splits = [(0, 0.0, 0), (0, 5.0, 1), (0, 1.0, 2)]
    every = all_lists(2, splits, ("<=", ">"), 3)
    assert total_weight(RuleListClass(2), every, Features((Number(0, 5.0),)), 3) == 1


def test_only_a_class_on_cells_pays_for_a_side():
    features, nodes = Features((Cell(0),)), (Fork(0, 0.5, 2, None, True), Leaf(0), Leaf(1))
    assert count_of(TreeClass(2), stump(0, 0.0, 0), features)
    assert not count_of(TreeClass(2), stump(0, 0.0, 0, side=True), features)
    assert not count_of(DyadicClass(2), DyadicTree(nodes, (0.0,), (1.0,)), features)


def test_a_rule_on_cells_has_no_steps():
    assert not count_of(
        TreeClass(2, cells=True), stump(0, 0.0, 0), Features(INPUTS[:1], (Select((0,)),))
    )


def test_each_condition_names_its_row():
    clause = Clause((Condition(0, ">", 0.0), Condition(0, "<=", 1.0)), 1, (0,))
    assert not count_of(RuleListClass(2, cells=True), RuleList((clause,), 0), Features(INPUTS))
