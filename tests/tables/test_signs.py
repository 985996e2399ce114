"""Leaks and repeated subjects."""

import itertools

import numpy as np
import pandas as pd
import pytest

from provefit._fit import leaks
from provefit._fit.signs import warning_signs
from provefit._store.rows import same_data, schema_of, training_sample
from provefit._tables import ReadOptions, read_training

pytestmark = pytest.mark.filterwarnings("ignore::provefit.DataWarning")
RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=200)


def signs(X, y, groups=None):
    """The signs, which the same rows in another order must show too."""
    sample = training_sample(X, y, groups)
    schema = schema_of(sample)
    order = np.random.default_rng(1).permutation(len(y))
    rows = getattr(X, "iloc", X)[order], y[order], None if groups is None else groups[order]
    found = warning_signs(sample, True)
    assert warning_signs(same_data(*rows, schema), True) == found
    return found


def beside_noise(cells):
    return pd.DataFrame({"a": RNG.normal(size=len(cells)), "after": cells})


@pytest.mark.parametrize(
    "cells",
    [
        Y,
        np.where(Y, "dead", "alive"),
        2 * RNG.integers(4, size=200) + Y,
        100 * Y + RNG.normal(size=200),
        np.where(Y, RNG.random(200), np.nan),
        np.where(Y, [f"cause {i % 9}" for i in range(200)], None),
        np.r_[1 - Y[:1], Y[1:]],
    ],
    ids=["copy", "words", "finer", "threshold", "missing", "cause", "one slip"],
)
def test_a_leak_is_named(cells):
    (sign,) = signs(beside_noise(cells), Y)
    assert "'after' gives the answer away" in sign
    assert "--ignore after" in sign


def test_leaks_among_many_classes_many_rows_and_in_arrays():
    score = RNG.normal(size=5000)
    assert signs(beside_noise(score), np.array(list("cabd"))[np.digitize(score, [-1, 0, 1])])
    assert signs(np.c_[RNG.normal(size=200), 5 - Y], Y)


def test_strong_columns_and_luck_are_no_leaks():
    assert not signs(beside_noise(np.where(RNG.random(200) < 0.05, 1 - Y, Y)), Y)
    level = RNG.integers(200, size=2000)
    noisy = (level % 2 + (RNG.random(2000) < 0.05)) % 2
    assert not signs(beside_noise([f"k{i}" for i in level]), noisy)
    assert not signs(pd.DataFrame(RNG.normal(size=(16, 2000))).add_prefix("g"), np.arange(16) % 2)


def test_the_errors_of_a_column_against_enumeration():
    for _ in range(60):
        cells, y = RNG.choice([0, 1, 2, 3, np.nan], 9), RNG.integers(2, size=9)
        values, places = np.unique(cells, return_inverse=True)
        rules = [np.array(rule) for rule in itertools.product((0, 1), repeat=len(values))]
        assert leaks._errors_by_value(places, y) == min((rule[places] != y).sum() for rule in rules)
        ranges = [r for r in rules if np.count_nonzero(np.diff(r[~np.isnan(values)])) <= 1]
        least = min((rule[places] != y).sum() for rule in ranges)
        assert leaks._errors_by_range(values, places, y, False) == least


def test_a_column_that_follows_another_is_no_oversampling():
    minutes = RNG.integers(900, size=(2000, 2))
    X = np.c_[minutes[:, 0], 0.17 * minutes[:, 0], minutes[:, 1] // 2]
    assert not signs(X, RNG.integers(2, size=2000))


def test_real_tables_raise_no_warning(shared):
    raw = [("penguins", "Species"), ("penguins", "Sex"), ("horse-colic", "24")]
    tables = [(shared / "data" / f"raw-{n}.csv", y) for n, y in [*raw, ("german-credit", "last")]]
    everyday = [(path, "label") for path in (shared / "data" / "everyday").glob("*.csv")]
    for path, target in tables + everyday:
        data = read_training(path, ReadOptions(target=target))
        assert warning_signs(data, True) == [], path.name
        assert bool(data.left_out) == ("penguins" in path.name)
