"""New rows that do not look like the training rows."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from provefit import DataWarning, TreeClassifier
from provefit._store.drift import Drift, drift_notices, profiled
from provefit._tables import ReadOptions, as_table, conform, read_training


def rows(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "region": rng.choice(["north", "south"], n),
            "age": rng.uniform(20, 80, n),
            "debt": rng.exponential(500, n) * (rng.random(n) < 0.7),
            "lab": np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(365, size=n), "D"),
        }
    )


def reading_all(table):
    rule = SimpleNamespace(used_columns=range)
    columns, profiles = profiled(table)
    return SimpleNamespace(rule=rule, schema=SimpleNamespace(columns=columns, profiles=profiles))


MODEL, NEW = reading_all(as_table(rows(300, 0))), rows(50, 1)


def notices(frame):
    return drift_notices(MODEL, conform(frame, MODEL.schema.columns, named=True))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"region": ["South"] * 2 + ["north"] * 48},
            "2 of 50 rows: 'South' (did you mean 'south'?)",
        ),
        ({"region": None}, "empty in 50 of 50 rows, against none"),
        ({"lab": np.nan}, "empty in 50 of 50 rows"),
        ({"age": NEW["age"] * 1000}, "far outside its training range of 20"),
        ({"age": [99999.0] + [40.0] * 49}, "1 of 50 rows, as with 99,999"),
        ({"age": NEW["age"] / 1000}, "another unit"),
        ({"debt": NEW["debt"] / 1000}, "far smaller"),
        ({"seen": pd.Timestamp("1970-01-01")}, "as with 1970-01-01"),
    ],
)
def test_a_changed_column_is_named(change, words):
    (notice,) = notices(NEW.assign(**change))
    assert notice.startswith(f"column {next(iter(change))!r}")
    assert words in notice


def test_more_rows_of_the_same_kind_are_quiet():
    assert not any(notices(rows(n, seed)) for n in (1, 5, 2000) for seed in range(1, 15))


def test_batches_add_up():
    table = conform(NEW.assign(region="South", age=np.nan), MODEL.schema.columns, named=True)
    drift = Drift(MODEL)
    for start in range(0, 50, 7):
        drift.add(table.take(slice(start, start + 7)))
    assert drift.notices() == drift_notices(MODEL, table) != []


def test_profiles_ignore_the_order_of_rows_and_stay_out_of_tables():
    assert profiled(as_table(NEW)) == profiled(as_table(NEW[::-1]))
    assert not any(c.profile for c in conform(NEW, MODEL.schema.columns, named=True).columns)
    extremes = as_table(np.array([[1.797e308, 5e-324], [-1.7976e308, 0]] * 10))
    assert drift_notices(reading_all(extremes), extremes) == []


def test_a_model_speaks_of_the_columns_that_it_reads():
    X = rows(200, 0)[["region", "age"]]
    model = TreeClassifier(max_leaves=2).fit(X, X["region"] == "south")
    with pytest.warns(DataWarning, match="'South'") as caught:
        model.predict(NEW.assign(region="South", age=1e6))
    assert len(caught) == 1


def test_held_out_rows_of_real_tables_are_quiet(shared):
    for path in sorted((shared / "data" / "everyday").glob("*.csv")):
        table = read_training(path, ReadOptions(target="label")).table
        held_out, fitted = np.split(
            np.random.default_rng(0).permutation(len(table)), [len(table) // 4]
        )
        found = drift_notices(reading_all(table.take(fitted)), table.take(held_out))
        assert not [notice for notice in found if "unknown" not in notice], path.name
