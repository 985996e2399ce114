"""Rows that a model has met are refused, and rows that repeat by chance are not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import provefit
from provefit import InputError
from provefit._store.history import marks_of
from provefit._store.overlap import FALSE_REFUSALS, overlap
from provefit._tables import as_table
from provefit._tables.content import row_keys
from tests.samples import sketch_of
from tests.study.wards import SCORE, patients, saved, written, xy

TITANIC = Path(__file__).parents[3] / "shared/data/everyday/titanic.csv"


def refused(old, new, groups=None):
    table = as_table(new)
    return overlap(sketch_of(as_table(old)), table, row_keys(table), groups).chance < FALSE_REFUSALS


def coarse(n, seed):
    """Patients of a few hundred kinds."""
    rows = patients(n, seed)
    return rows.assign(age=rows.age // 5 * 5, marker=rows.marker.round(), weight=0, pulse=0)


@pytest.mark.parametrize("n", [1, 2, 7, 1000])
def test_a_sketch_gives_back_its_marks_in_under_two_bytes_a_row(n):
    table = as_table(np.random.default_rng(n).integers(9, size=(n, 3)))
    sketch = sketch_of(table)
    assert (sketch.marks == marks_of(row_keys(table), n)).all()
    assert len(sketch.low) + len(sketch.high) <= 1.75 * n + 2


@pytest.mark.parametrize(("met", "new"), [(3000, 360), (300, 3000), (200, 50), (30, 30)])
def test_a_tenth_of_the_rows_is_caught(met, new):
    rng = np.random.default_rng(met)
    for _ in range(10):
        old, fresh = rng.normal(size=(met, 6)), rng.normal(size=(new, 6))
        assert not refused(old, fresh)
        fresh[: new // 10] = old[: new // 10]
        assert refused(old, fresh)


@pytest.mark.parametrize("kinds", [2, 12, 150, 2000, 50_000])
def test_chance_repeats_are_not_refused(kinds):
    rng = np.random.default_rng(kinds)
    cells, shares = rng.normal(size=(kinds, 5)), rng.dirichlet(np.full(kinds, 0.7))
    sizes = rng.integers(20, 700, size=(150, 2))
    draws = ([cells[rng.choice(kinds, n, p=shares)] for n in pair] for pair in sizes)
    assert sum(refused(*pair) for pair in draws) <= 1


@pytest.mark.skipif(not TITANIC.exists(), reason="needs the shared data")
def test_fresh_passengers_are_not_refused():
    X = pd.read_csv(TITANIC).drop(columns="label")
    for seed in range(20):
        rows = X.sample(frac=1, random_state=seed)
        assert not refused(rows[:900], rows[900:])
        assert refused(rows[:900], rows)


@pytest.mark.parametrize("make", [patients, coarse])
def test_a_cumulative_extract_is_refused_and_can_be_trimmed_exactly(make):
    old, new = make(600, 1), make(80, 2)
    draft, both = provefit.draft(written(), *xy(old)), pd.concat([new, old]).sample(frac=1)
    with pytest.raises(InputError, match="these are the rows the model was made from"):
        provefit.certify(draft, *xy(old[::-1]))
    with pytest.raises(InputError, match=r"about 60\d of these 680 rows .* --without"):
        provefit.certify(draft, *xy(both))
    fresh = provefit.fresh_rows(draft, *xy(both), without=xy(old))
    assert provefit.certify(draft, *xy(both[fresh])) == provefit.certify(draft, *xy(new))


def test_equal_counts_of_two_kinds_of_row_are_refused_only_in_the_same_order():
    X, y = pd.DataFrame({"flag": np.arange(100) % 2}), np.arange(100) % 2
    draft = provefit.draft(written('[tree]\nif = "flag > 0"\nthen = 1\nelse = 0'), X, y)
    with pytest.warns(provefit.CertificateWarning, match="in another order"):
        assert provefit.certify(draft, X[::-1], y[::-1]).errors == 0
    with pytest.raises(InputError, match="these are the rows"):
        provefit.certify(draft, X, y)


def test_a_partial_overlap_is_trimmed_only_where_rows_are_told_apart():
    old, new = patients(300, 1), patients(100, 2)
    draft, mixed = (
        provefit.draft(written(), *xy(old)),
        pd.concat([old[:50].assign(state="ill"), new]),
    )
    assert provefit.fresh_rows(draft, *xy(mixed), without=xy(old)).tolist() == [0] * 50 + [1] * 100
    groups = np.arange(150) // 4
    assert provefit.fresh_rows(draft, *xy(mixed), groups, without=xy(old)).sum() == 98
    with pytest.raises(InputError, match="repeat by chance"):
        provefit.fresh_rows(draft, *xy(coarse(400, 1)[:200]), without=xy(coarse(400, 1)))


@pytest.mark.parametrize(
    "model",
    [provefit.TreeClassifier(2), provefit.CertifiedClassifier(DecisionTreeClassifier(max_depth=1))],
    ids=["own", "black box"],
)
def test_a_fitted_model_needs_fresh_rows_and_their_groups(model):
    X = np.random.default_rng(0).normal(size=(400, 4))
    y, groups = X[:, 0] > 0, np.arange(400) // 2
    model.fit(X[:200], y[:200], groups[:200])
    with pytest.raises(InputError, match="need theirs too"):
        provefit.certify(model, X[200:], y[200:])
    with pytest.raises(InputError, match="among the rows the model was fitted on"):
        provefit.certify(model, X[180:], y[180:], groups[180:])
    assert provefit.certify(model, X[200:], y[200:], groups[200:]).scored == 100


def test_a_table_that_holds_the_earlier_one_by_chance_is_not_trimmed():
    def flags(seed, n):
        cells = np.random.default_rng(seed).integers(2, size=(n, 2))
        return pd.DataFrame({"flag": cells[:, 0]}), cells[:, 1]

    draft = provefit.draft(written('[tree]\nif = "flag > 0"\nthen = 1\nelse = 0'), *flags(0, 500))
    with pytest.raises(InputError, match="repeat by chance"):
        provefit.fresh_rows(draft, *flags(1, 650), without=flags(0, 500))


def test_fresh_rows_or_groups_never_go_in_place_of_equal_copies():
    old, new = coarse(600, 1), coarse(200, 2)
    draft, both = provefit.draft(written(), *xy(old)), pd.concat([new, old])
    with pytest.raises(InputError, match="repeat by chance"):
        provefit.fresh_rows(draft, *xy(both), np.arange(800), without=xy(old))
    few = old.drop_duplicates(list(old)[:-1])[:20].assign(state="ill")
    with pytest.raises(InputError, match="repeat by chance"):
        provefit.fresh_rows(draft, *xy(new), without=xy(few))


def test_a_copy_is_left_out_of_its_own_subgroup(run):
    old, new = coarse(600, 1).assign(site="north"), coarse(200, 2).assign(site="south")
    rule = written('made_from = "old.csv"\n' + SCORE + '[reading]\nignore = ["site"]')
    saved(old, "old.csv")
    both = saved(pd.concat([new, old]), "both.csv")
    run(f"certify {rule} {both} --without old.csv --by site -o model.json")
    assert pd.read_csv("model.rows.csv").site.tolist() == ["south"] * 200


def test_a_rolling_extract_is_known_by_its_order_where_counts_show_nothing():
    old, new = coarse(1000, 1), coarse(240, 2)
    draft = provefit.draft(written(), *xy(old))
    for met in (old[-25:], old[:25]):
        with pytest.raises(InputError, match="in the same order"):
            provefit.certify(draft, *xy(pd.concat([new[:9], met, new[9:]])))


def test_fresh_rows_that_are_sorted_alike_are_not_refused():
    rng = np.random.default_rng(0)
    tables = np.sort(rng.integers(100, size=(100, 2, 100, 1)), axis=2)
    assert not any(refused(*pair) for pair in tables)


def test_subjects_who_are_alike_by_chance_are_one_coincidence_each():
    rng, groups = np.random.default_rng(0), np.arange(1500) // 10

    def visits():
        return np.column_stack([rng.integers(600, size=150)[groups], np.arange(1500) % 10])

    assert not any(refused(visits(), visits(), groups) for _ in range(40))
    old, new = visits(), visits()
    assert refused(old, np.r_[old[:1200], new[1200:]], groups)


def test_a_record_that_is_there_twice_hides_no_copied_subject():
    old, new = np.random.default_rng(0).normal(size=(2, 250, 6))
    new[:25], new[-1] = old[100:125], new[50]
    assert refused(old, new, np.arange(250) // 5)
