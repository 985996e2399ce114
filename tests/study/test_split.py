import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import provefit
from tests.study.wards import patients, saved, written, xy


def lines(path, delimiter=","):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream, delimiter=delimiter))


def test_cells_stay_as_they_were_written(run):
    notes = ["n/a", "=1+1", 'a; "b"\nc', "café très sucré", "-"]
    rows = [[f"{i:04}", f"{i % 9},50", notes[i % 5], ["x", "y", ""][i % 3]] for i in range(60)]
    with Path("data.csv").open("w", encoding="cp1252", newline="") as stream:
        csv.writer(stream, delimiter=";").writerows([["id", "dose", "note", "y"], *rows])
    run("split data.csv --target y -o out/study")
    (header, *design), (_, *locked) = (
        lines(f"out/study/{n}.csv", ";") for n in ("design", "locked")
    )
    assert header == ["id", "dose", "note", "y"]
    assert sorted(design + locked) == rows
    assert len(locked) == 20
    assert all(row[3] for row in locked)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_other_formats_give_the_same_split(run, suffix):
    rows = patients(40, 0)
    getattr(rows, {"xlsx": "to_excel"}.get(suffix, "to_parquet"))(f"data.{suffix}", index=False)
    run(f"split data.{suffix} --target state -o one")
    run(f"split {saved(rows, 'data.csv')} --target state -o two")
    pd.testing.assert_frame_equal(pd.read_csv("one/locked.csv"), pd.read_csv("two/locked.csv"))


def test_groups_stay_whole_and_later_commands_remember_them(run):
    rows = patients(200, 0).assign(patient=[f"p{i // 4}" for i in range(200)])
    found = run(f"split {saved(rows, 'a.csv')} --target state --group patient --locked 0.3 --json")
    assert json.loads(found.stdout)["locked"] == {
        "file": "study/locked.csv",
        "rows": 60,
        "groups": 15,
    }
    design, locked = (set(pd.read_csv(f"study/{n}.csv").patient) for n in ("design", "locked"))
    assert not design & locked
    assert "From 15 locked groups" in run(f"draft study/design.csv --rule {written()}").stdout
    assert json.loads(run("certify rule.toml study/locked.csv --json").stdout)["scored"] == 15


def test_the_order_of_the_rows_changes_nothing_and_python_agrees(run):
    rows = patients(101, 0)
    run(f"split {saved(rows.sort_values('state'), 'a.csv')} --target state --locked 30")
    _, X_locked, _, y_locked = provefit.split(*xy(rows), locked=30)
    assert sorted(X_locked.weight) == sorted(pd.read_csv("study/locked.csv").weight)
    assert X_locked.index.equals(y_locked.index)


def test_each_row_is_as_likely_to_be_locked():
    X, y = np.arange(10.0)[:, None] + 0.5, np.arange(10) // 5
    sides = [provefit.split(X, y, locked=3, random_state=seed) for seed in range(400)]
    counts = np.bincount(np.concatenate([side[1] for side in sides]).ravel().astype(int))
    assert (np.abs(counts - 120) < 35).all()
    assert {side[3].sum() for side in sides} == {0, 1, 2, 3}


def test_repeated_subjects_without_groups_are_refused():
    rows = patients(100, 0)
    with pytest.raises(provefit.InputError, match="group"):
        provefit.split(*xy(pd.concat([rows, rows])))


def test_a_split_is_not_replaced_by_another(run):
    for _ in range(2):
        run(f"split {saved(patients(50, 0), 'a.csv')} --target state")
    assert "holds other rows" in run("split a.csv --target state --seed 1", 2).stderr
    assert "locked rows" in run(f"draft study/locked.csv --rule {written()}").stderr


def test_a_class_that_is_wholly_locked_away_is_still_known(run):
    rows = patients(60, 0)
    rows.loc[0, "state"] = "dead"
    saved(rows, "a.csv")
    for seed in range(20):
        run(f"split a.csv --target state --seed {seed} -o s{seed}")
        if "dead" in Path(f"s{seed}/locked.csv").read_text():
            break
    rule = written('[rules]\nlines = [{ if = "age > 60", then = "ill" }]\nelse = "well"')
    run(f"draft s{seed}/design.csv --rule {rule} -o draft.json -o again.toml")
    for source in ("draft.json", "again.toml"):
        found = json.loads(run(f"certify {source} s{seed}/locked.csv --json").stdout)
        assert found["class_bounds"]["dead"] == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("a.csv --locked 50", "leaves none to draft from"),
        ("a.csv --locked 1.5", "between 0 and 1"),
        ("a.csv --locked 0", "at least 1"),
        ("a.csv -o a.csv", "is a file"),
        ("-", "not a pipe"),
    ],
)
def test_bad_requests(run, flags, message):
    saved(patients(50, 0), "a.csv")
    assert message in run(f"split {flags} --target state", 2).stderr
    assert not Path("study").exists()
