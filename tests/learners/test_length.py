import os
import platform
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from provefit import InputError
from provefit._fit.choice import shortest_good
from provefit._learners.sample import lumped_levels
from provefit._tables.table import Column, Table
from tests.learners.bench import EVERY_FAMILY, learn, noisy_plane


def chosen(max_terms, *offers):
    """Offers are a number of terms, whether the rule can be worked by hand, and its bound."""
    rules = [
        SimpleNamespace(terms=terms, size=terms, is_card=plain and terms <= 10, constant=not terms)
        for terms, plain, _ in offers
    ]
    return offers[shortest_good(rules, [bound for *_, bound in offers], max_terms)][0]


def test_a_card_wins_unless_a_longer_model_is_clearly_better():
    assert chosen("auto", (0, True, 0.4), (8, True, 0.208), (60, False, 0.2)) == 8
    assert chosen("auto", (0, True, 0.4), (8, True, 0.23), (60, False, 0.2)) == 60
    assert chosen(None, (0, True, 0.4), (8, True, 0.201), (60, False, 0.2)) == 60


def test_the_shortest_of_equally_good_cards_wins_but_not_the_constant():
    assert chosen("auto", (2, True, 0.22), (4, True, 0.201), (9, True, 0.2)) == 4
    assert chosen("auto", (0, True, 0.2005), (9, True, 0.2)) == 9


def test_a_cap_holds_and_asks_for_a_card():
    offers = (0, True, 0.4), (3, True, 0.3), (4, False, 0.25), (20, False, 0.2), (60, False, 0.1)
    assert [chosen(cap, *offers) for cap in (2, 10, 20)] == [0, 3, 20]
    with pytest.raises(InputError, match="max_terms=2"):
        chosen(2, *offers[1:])


def share_of_cards(result):
    weights = np.array([weight for _, weight, _ in result.proposals])
    return weights @ [rule.is_card for rule, *_ in result.proposals] / weights.sum()


def test_most_of_delta_goes_to_the_side_that_design_rows_favour():
    settings = {"families": EVERY_FAMILY, "max_terms": "auto", "design_size": 400}
    X, _ = noisy_plane(1000, 30)
    assert share_of_cards(learn(X, (X[:, 0] > 0) | (X[:, 1] > 1), **settings)) > 0.8
    assert 0.1 < share_of_cards(learn(X, X.sum(axis=1) > 0, **settings)) < 0.2


@pytest.mark.parametrize("max_terms", [1, 4, 14])
def test_a_cap_holds_in_every_family(max_terms):
    X, _ = noisy_plane(200, 16)
    result = learn(X, X.sum(axis=1) > 0, families=EVERY_FAMILY, max_terms=max_terms)
    assert max_terms // 2 < max(rule.terms for rule, *_ in result.proposals) <= max_terms


def with_many_levels(telling):
    rng = np.random.default_rng(0)
    codes, sides = rng.integers(50, size=2000), rng.integers(2, size=50)
    y = sides[codes] if telling else rng.integers(2, size=2000)
    columns = (Column("ward", "category"), Column("age"))
    values = np.column_stack([codes, rng.integers(90, size=2000)]).astype(float)
    return Table(columns, values, {0: tuple(f"w{code}" for code in range(50))}), y


def test_dozens_of_levels_that_decide_the_label_are_grouped():
    result = learn(
        *with_many_levels(True), families=EVERY_FAMILY, max_terms="auto", design_size=900
    )
    assert result.error(result.favourite) < 0.03
    short = [rule for rule, *_ in result.proposals if rule.size == 1 and not rule.constant]
    assert min(map(result.error, short)) < 0.03


def test_dozens_of_idle_levels_get_no_more_flags():
    result = learn(*with_many_levels(False), families=("linear",), design_size=900)
    assert max(len(rule.features.inputs) for rule, *_ in result.proposals) <= 33
    notices = [text for rule, *_ in result.proposals for text in lumped_levels(rule, result.table)]
    assert "'ward' has 50 levels, of which the model tells apart the 32 commonest" in notices[0]


_PROPOSALS = """
import numpy as np
from tests.learners.bench import EVERY_FAMILY, learn
X = np.random.default_rng(0).integers(6, size=(500, 4)).astype(float)
X[:, 3] = 5 - X[:, 0]
y = ((X[:, :2] - 2.5) ** 2).sum(axis=1) + np.random.default_rng(1).normal(size=500) < 5
print(learn(X, y, families=EVERY_FAMILY, max_terms="auto", design_size=200).proposals)
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names kernels of this processor")
def test_the_kernels_of_blas_change_no_rule_and_no_weight():
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", _PROPOSALS], env=os.environ | {"OPENBLAS_CORETYPE": core}
        )
        for core in ("Nehalem", "Sandybridge")
    }
    assert len(printed) == 1
