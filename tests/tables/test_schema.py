"""Identifiers and kinds follow from the header and the form of the cells, in any order."""

import numpy as np
import pandas as pd
import pytest

from provefit import DataWarning
from provefit._store.rows import training_sample
from provefit._tables import as_table, drop_unusable
from tests.tables.reading import kinds

RNG = np.random.default_rng(0)


def left_out(cells):
    frame = pd.DataFrame({"X": cells, "a": np.linspace(0, 1, len(cells))})
    return list(drop_unusable(as_table(frame))[1])


@pytest.mark.parametrize(
    "cells",
    [
        np.arange(1, 15),
        np.arange(40.0),
        RNG.permutation(40) + 20_001,
        np.sort(RNG.choice(400, 150, replace=False)),
        np.r_[np.arange(1, 200), 7, 7, np.nan],
    ],
    ids=["short", "from zero", "shuffled", "with gaps", "with slips"],
)
def test_a_running_number_is_an_identifier(cells):
    assert left_out(cells) == ["X"]


def test_measurements_are_not_running_numbers():
    assert not left_out(np.arange(20, 60))
    for rows in (12, 30, 100, 1000):
        for span in (rows, 3 * rows, rows * rows // 30, rows * rows):
            assert not any(left_out(RNG.integers(span, size=rows)) for _ in range(10))


def test_a_running_number_stays_if_it_is_all_there_is_or_in_an_array():
    assert drop_unusable(as_table(pd.DataFrame({"x": range(40)})))[1] == {}
    with pytest.warns(DataWarning, match="column 1 of X looks like an identifier"):
        sample = training_sample(np.c_[RNG.random(40), :40], np.arange(40) % 2)
    assert len(sample.table.columns) == 2


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["038", "38", "5"], "category"),
        (["038.9", "38.9", "041.1"], "category"),
        (["12345678901234567890", "12345678901234567891"], "category"),
        (["038", "39", "040"], "category"),
        (["01", "02", "12"], "number"),
        (["1.5", "1.50", "07", "7"], "number"),
    ],
)
def test_codes_that_would_be_one_number_are_categories(read, cells, kind):
    data = read("dx,y\n" + "".join(f"{cell},a\n" for cell in cells))
    assert kinds(data.table) == [kind]
    assert any("--type dx=number" in notice for notice in data.notices) == (kind == "category")


def test_the_order_of_the_rows_changes_no_schema(read):
    # Every other cell of the first column is a word, which evenly spaced rows would all miss.
    rows = [f"{f'w{i % 50}' if i % 2 else i % 8},{i},{i % 7}.5,{i % 2}\n" for i in range(4000)]
    orders = (rows, rows[::-1], sorted(rows), RNG.permutation(rows))
    found = [read("c,no,x,y\n" + "".join(order)) for order in orders]
    assert {(data.table.columns, *data.left_out) for data in found} == {
        (found[0].table.columns, "no")
    }
    assert kinds(found[0].table) == ["category", "number"]


def test_columns_of_subgroups_need_not_be_features(read):
    data = read("sex,x,y\nf,1.5,a\nm,2.5,\nm,3.5,b\n", ignore=("sex",), by=("1",))
    assert (data.options.by, data.subgroups.levels) == (("sex",), {0: ("f", "m")})
    assert data.subgroups.values.tolist() == [[0], [1]]
