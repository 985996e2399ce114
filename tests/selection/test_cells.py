"""Trees and rule lists on cells, against every split that their classes have."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import provefit
from provefit._base.budget import Budget
from provefit._certify.classes import Shape
from provefit._certify.price import ONE_MODEL
from provefit._fit.families import cells
from provefit._fit.families.rules import RuleListFamily
from provefit._fit.families.tree import TreeFamily
from provefit._tables import Column, Table
from provefit._tables.sample import Rows
from tests.samples import QUICK
from tests.search.rules.test_rules import fewest_errors as fewest_list_errors
from tests.search.trees.brute import fewest_errors


def holey_rows(seed, most_levels=4):
    rng = np.random.default_rng(seed)
    n, kinds = rng.integers(3, 15), rng.choice(["number", "category"], rng.integers(1, 3))
    values = rng.integers(0, rng.integers(1, most_levels + 1, len(kinds)), (n, len(kinds)))
    values = np.where(
        rng.random(values.shape) < rng.choice([0, 0.3, 0.9], len(kinds)), np.nan, values
    )
    levels = {j: tuple("zyxwvutsrq") for j, kind in enumerate(kinds) if kind == "category"}
    table = Table(tuple(Column(f"x{j}", str(kind)) for j, kind in enumerate(kinds)), values, levels)
    costs = rng.integers(1, 4, 2 + (seed % 4 == 0))
    return Rows(table, rng.integers(0, len(costs), n), np.arange(n), costs)


def every_split(table):
    """A column of 0 and 1 for each column, row and side."""
    splits = []
    for (j, x), side in product(enumerate(table.values.T), (False, True)):
        for anchor in x:
            test = x == anchor if j in table.levels else x > anchor
            splits.append(np.isnan(x) if np.isnan(anchor) else np.where(np.isnan(x), side, test))
    return np.unique(np.array(splits, dtype=float), axis=0).T


def search(family, rows):
    """The findings and the true optima for 0 to 3 terms."""
    task = every_split(rows.table), rows.labels, rows.costs
    if family == "tree":
        return TreeFamily(4).on_cells(True).search(rows, Budget()), fewest_errors(*task, 4)
    return RuleListFamily(3).on_cells(True).search(rows, Budget()), fewest_list_errors(*task, 3)


def check_finding(found, rows):
    found.rule.check(rows.table.columns, len(rows.costs))
    decision = found.rule.decide(rows.table)
    assert rows.costs[rows.labels][decision.labels != rows.labels].sum() == found.cost
    assert len(set(decision.parts)) == found.rule.size + (found.rule.family == "rules")


@pytest.mark.parametrize("family", ["tree", "rules"])
def test_the_best_of_all_splits_is_found(family):
    for seed in range(40):
        findings, optima = search(family, rows := holey_rows(seed))
        for found, optimum in zip(findings, optima, strict=True):
            assert found.lower_bound == found.cost == optimum, seed
            check_finding(found, rows)


@pytest.mark.parametrize("family", ["tree", "rules"])
def test_levels_left_out_keep_a_floor_for_the_whole_class(family, monkeypatch):
    monkeypatch.setattr(cells, "_LEVEL_CELLS", 0)
    monkeypatch.setattr(cells, "_LEAST_LEVELS", 2)
    missed = 0
    for seed in range(40):
        findings, optima = search(family, rows := holey_rows(seed, most_levels=8))
        for found, optimum in zip(findings, optima, strict=True):
            assert found.lower_bound <= optimum <= found.cost, seed
            check_finding(found, rows)
            missed += found.cost > optimum
    assert missed


STUMPS = {
    "tree": lambda: provefit.TreeClassifier(2, **QUICK),
    "rules": lambda: provefit.RuleListClassifier(1, design_size=0, **QUICK),
}


@pytest.mark.parametrize("make", STUMPS.values(), ids=STUMPS.keys())
@pytest.mark.parametrize("missing_label", [0, 1])
def test_missing_cells_go_either_way(make, missing_label):
    x = np.append(np.arange(120.0), np.full(30, np.nan))
    y = np.where(np.isnan(x), missing_label, x > 70)
    model = make().fit(x[:, None], y)
    assert (model.predict(x[:, None]) == y).all()
    assert (model.certificate_.route, model.certificate_.scored) == ("all", 149)
    assert provefit.verify(model, x[:, None], y, replay=True).ok
    # The class of complete tables keeps its share, since these rows might have been complete.
    ledger = {entry.name: np.exp(entry.log_cost) for entry in model.certificate_.ledger}
    assert ledger["route and family"] == pytest.approx(10)
    assert ledger["sides of missing cells"] == pytest.approx(2)


@pytest.mark.filterwarnings("ignore::provefit.DataWarning")
def test_a_rare_level_can_be_singled_out():
    towns = np.array([f"town {i % 50}" for i in range(1000)] + ["hamlet"] * 12)
    X, y = pd.DataFrame({"town": towns}), towns == "hamlet"
    model = STUMPS["tree"]().fit(X, y)
    assert (model.predict(X) == y).all()
    assert not model.predict(pd.DataFrame({"town": ["new", None]})).any()
    assert "one category level at a time" in model._model.search.among
    assert provefit.verify(model, X, y).ok


@pytest.mark.parametrize("family", ["tree", "rules"])
def test_coin_flips_are_seldom_certified(family):
    """Gaps and rare levels let a search fit noise, and only the ledger stands in its way."""
    searcher = (TreeFamily(3) if family == "tree" else RuleListFamily(2)).on_cells(False)
    columns, levels = (Column("x"), Column("kind", "category")), {1: tuple("abcdefgh")}
    false = unpaid = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        values = np.where(rng.random((30, 2)) < 0.3, np.nan, rng.integers(0, 8, (30, 2)))
        y = rng.integers(0, 2, 30)
        rows = Rows(Table(columns, values, levels), y, np.arange(30), np.ones(2, np.int64))
        rule = searcher.search(rows, Budget())[-1].rule
        wrong = np.delete(rule.decide(rows.table).labels != y, rule.rows)
        counts = int(wrong.sum()), len(wrong), 0.1
        false += searcher.searched.price(rule.hypothesis, Shape(30, 1, 2, 2)).bound(*counts) < 0.5
        unpaid += ONE_MODEL.bound(*counts) < 0.5
    assert false <= 10 < 50 < unpaid
