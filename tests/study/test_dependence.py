"""Rows that are no separate draws are grouped or refused, wherever they come in."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import provefit
from provefit._fit.dependence import dependence_in
from provefit._fit.subjects import as_separate_draws
from provefit._store.rows import training_sample
from provefit._tables import ReadOptions, read_training

pytestmark = pytest.mark.filterwarnings("ignore::provefit.DataWarning")


def visits(patients=150, each=8, seed=0, first=0):
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(patients), each)
    X = rng.normal(size=(patients, 5))[who] + 0.1 * rng.normal(size=(len(who), 5))
    rows = pd.DataFrame(X, columns=list("abcde")).round(3)
    y = rng.integers(2, size=patients)[who]
    return rows.assign(patient_id=[f"P{first + i}" for i in who], y=y)


def plain(n, seed=0, share=0.5):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 5)), columns=list("abcde")).assign(
        y=(rng.random(n) < share).astype(int)
    )


def xy(rows):
    return rows.drop(columns="y"), rows.y


def oversampled():
    rows = plain(600, share=0.08)
    return pd.concat([rows, rows[rows.y == 1].sample(500, replace=True, random_state=0)])


def interpolated():
    rows, rng = plain(600, share=0.08), np.random.default_rng(1)
    rare = rows[rows.y == 1].to_numpy()
    nearest = np.linalg.norm(rare[:, None] - rare, axis=2).argsort(axis=1)[:, 1:6]
    start = rng.integers(len(rare), size=500)
    end = nearest[start, rng.integers(5, size=500)]
    made = rare[start] + rng.random((500, 1)) * (rare[end] - rare[start])
    return pd.concat([rows, pd.DataFrame(made, columns=rows.columns)]).astype({"y": int})


DEPENDENT = {
    "visits": lambda: visits().drop(columns="patient_id"),
    "four times": lambda: pd.concat([plain(200)] * 4),
    "pasted": lambda: pd.concat([plain(30)] * 20),
    "oversampled": oversampled,
    "interpolated": interpolated,
}


@pytest.fixture(scope="module")
def model():
    return provefit.TreeClassifier(2).fit(*xy(plain(300, 9)))


@pytest.mark.parametrize("name", DEPENDENT)
def test_dependent_rows_are_refused_everywhere(name, model):
    X, y = xy(DEPENDENT[name]())
    ways_in = [
        provefit.TreeClassifier(2).fit,
        provefit.CertifiedClassifier(LogisticRegression()).fit,
        provefit.split,
        lambda X, y: provefit.draft(provefit.TreeClassifier(2), X, y),
        lambda X, y: provefit.certify(model, X, y),
        provefit.Monitor(model).update,
    ]
    for way in ways_in:
        with pytest.raises(provefit.InputError, match=r"--group.*--class-weight.*--independent"):
            way(X, y)


def test_a_declaration_is_recorded_and_shown(run):
    DEPENDENT["four times"]().to_csv("t.csv", index=False)
    run("fit t.csv --target y --family tree --size 2 --independent -o m.json")
    assert json.loads(Path("m.json").read_text())["certificate"]["independent"]
    assert "declared" in run("show m.json").stdout
    assert "many rows are copies" in run("verify m.json t.csv --replay").stdout
    run("report m.json t.csv")
    assert "declared" in Path("report.html").read_text()


@pytest.mark.parametrize("heading", ["patient_id", "SubjectID", "id"])
def test_a_column_of_repeated_subjects_groups_the_rows(heading):
    X, y = xy(visits().rename(columns={"patient_id": heading}))
    model = provefit.TreeClassifier(2).fit(X, y)
    assert (model.certificate_.groups, model.certificate_.group_column) == (150, heading)
    assert model.certificate_.bound > 0.4
    assert provefit.verify(model, X, y, replay=True).ok
    design, locked, *_ = provefit.split(X, y)
    assert not set(design[heading]) & set(locked[heading])


def test_commands_group_too_and_know_a_subject_again(run):
    visits().to_csv("t.csv", index=False)
    assert (
        "names 150 subjects" in run("fit t.csv --target y --family tree --size 2 -o m.json").stdout
    )
    run("report m.json t.csv")
    assert "150 groups by patient_id" in Path("report.html").read_text()
    visits(60, 2, seed=1, first=120).to_csv("later.csv", index=False)
    for command in ("certify", "monitor"):
        assert "30 of these 60 subjects" in run(f"{command} m.json later.csv", 2).stderr
    assert '"groups": 30' in run("certify m.json later.csv --without t.csv --json").stdout
    assert b"P120" not in Path("m.private.json").read_bytes()

    Path("m.private.json").unlink()
    assert "was not checked" in run("certify m.json later.csv").stdout
    assert "fitted on" in run("certify m.json t.csv", 2).stderr


def test_a_balanced_experiment_is_no_copy():
    grid = pd.DataFrame({"dose": np.arange(600) % 6, "site": np.arange(600) // 6 % 5})
    assert dependence_in(training_sample(grid, grid.dose > 2)) is None


def test_no_real_table_is_refused(shared):
    targets = {"raw-penguins": "Species", "raw-horse-colic": "24"}
    for path in sorted((shared / "data").rglob("*.csv")):
        usual = "label" if path.parent.name == "everyday" else "last"
        sample = read_training(path, ReadOptions(target=targets.get(path.stem, usual)))
        assert as_separate_draws(sample, independent=False).groups is None, path.name


def test_subjects_that_repeat_in_a_rare_class_alone_are_grouped():
    rng = np.random.default_rng(0)
    subjects = np.r_[np.arange(3000), 3000 + np.arange(250) // 10]
    X = pd.DataFrame(rng.normal(size=(3025, 3))[subjects] + rng.normal(0, 0.1, (3250, 3)))
    X = X.add_prefix("x").assign(patient_id=subjects)
    with pytest.warns(provefit.DataWarning, match="grouped by it"):
        fitted = provefit.ScorecardClassifier(n_jobs=1).fit(X, subjects >= 3000)
    assert fitted.certificate_.groups == 3025


def test_a_score_called_index_names_no_subjects():
    X, y = xy(plain(600))
    X = X.assign(index=(X.a + X.b).round(1))
    assert as_separate_draws(training_sample(X, y), False).groups is None
    assert not training_sample(X, y).table.identifiers
