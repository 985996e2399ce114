import json
import os
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import provefit
from benchmarks.study import false_alarms, median_delay
from provefit import InputError
from provefit._workflows.monitor import log_evidence
from tests.study.wards import SCORE, by_score, patients, saved, written, xy


@pytest.fixture
def model():
    draft = provefit.draft(written(), *xy(patients(400, 100)))
    model = provefit.certified(draft, *xy(patients(600, 101)))
    provefit.save(model, "model.json")
    return model


def test_the_evidence_has_mean_one_at_the_bound():
    """By enumeration, which is what makes every look free."""
    rows = np.array([2, 0, 3, 1])
    outcomes = np.stack(np.meshgrid(*map(np.arange, rows + 1)), axis=-1).reshape(-1, 4)
    evidence = np.exp(log_evidence(outcomes, np.broadcast_to(rows, outcomes.shape), 0.3))
    assert binom.pmf(outcomes, rows, 0.3).prod(axis=1) @ evidence == pytest.approx(np.ones(4))
    assert (binom.pmf(outcomes, rows, 0.2).prod(axis=1) @ evidence < 1).all()


def test_false_alarms_stay_within_delta_over_20_000_rows_at_the_bound():
    assert false_alarms(50, 400, np.random.default_rng(0)) <= 0.05


@pytest.mark.parametrize("quiet_rows", [0, 2000])
def test_a_rise_from_8_to_20_percent_is_seen_within_250_rows(quiet_rows):
    assert median_delay(quiet_rows, 25, 200, np.random.default_rng(1)) <= 250


def test_a_class_can_raise_the_alarm_alone(model):
    rows = patients(1500, 1, noise=0.0)
    healthy = (by_score(rows) == "ill") & (np.arange(1500) % 3 == 0)
    monitor = provefit.Monitor(model)
    assert monitor.update(*xy(rows.assign(state=rows.state.mask(healthy, "well"))))
    alarms = monitor.history.set_index("rate").alarm
    assert alarms.to_dict() == {
        "all rows": False,
        'rows that are "ill"': False,
        'rows that are "well"': True,
    }


def test_an_alarm_exits_with_1_and_stands(model, run):
    assert "No alarm after 200 rows" in watch(run, patients(200, 1), "jan.csv").stdout
    assert "ALARM since feb.csv" in watch(run, patients(300, 2, 0.35), "feb.csv", status=1).stdout
    watch(run, patients(3000, 3, 0.0), "mar.csv", "--plot watch.svg", status=1)
    state = json.loads(run("monitor model.json --log watch.json --json", status=1).stdout)
    assert state["rows"] == 3500
    assert state["rates"][0]["errors"][2] == 0
    assert "feb.csv" in Path("watch.svg").read_text()


def watch(run, rows, name, flags="", status=0):
    return run(f"monitor model.json {saved(rows, name)} --log watch.json {flags}", status)


def test_rows_count_once(model, run):
    january, february = patients(200, 1), patients(100, 2)
    watch(run, january, "jan.csv")
    before = Path("watch.json").read_bytes()
    assert "counts once" in watch(run, january[::-1], "copy.csv").stderr
    year = pd.concat([january, february])
    assert "among the rows of jan.csv" in watch(run, year, "year.csv", status=2).stderr
    assert "was made from" in watch(run, patients(400, 100)[:99], "old.csv", status=2).stderr
    assert Path("watch.json").read_bytes() == before
    assert "300 rows in 2 batches" in watch(run, year, "year.csv", "--without jan.csv").stdout


def test_batches_that_are_equal_by_chance_are_told_apart_by_name():
    X = pd.DataFrame({"flag": np.arange(60) % 2})
    rule = written('[rules]\nlines = [{ if = "flag > 0", then = 1 }]\nelse = 0')
    monitor = provefit.Monitor(provefit.certified(rule, X, X.flag))
    for name in ("monday", "tuesday", "monday"):
        monitor.update(X[:6], X.flag[:6], name=name)
    assert monitor.history.batch.unique().tolist() == ["monday", "tuesday"]


def test_even_one_telling_row_counts_once(model):
    monitor = provefit.Monitor(model)
    for _ in range(2):
        monitor.update(*xy(patients(1, 1)))
    assert monitor.history.batch.nunique() == 1


def test_a_kill_while_writing_loses_nothing(model, monkeypatch):
    monitor = provefit.Monitor(model, "watch.json")
    monitor.update(*xy(patients(50, 1)))

    def killed(descriptor):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", killed)
        with pytest.raises(KeyboardInterrupt):
            monitor.update(*xy(patients(60, 2)))
    again = provefit.Monitor("model.json", "watch.json")
    again.update(*xy(patients(60, 2)))
    assert again.history.query("rate == 'all rows'").rows.tolist() == [50, 60]


def test_runs_at_the_same_time_lose_no_batch(model):
    monitors = [provefit.Monitor(model, "watch.json") for _ in range(6)]
    threads = [
        threading.Thread(target=monitor.update, args=xy(patients(20, seed)))
        for seed, monitor in enumerate(monitors)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert provefit.Monitor(model, "watch.json").history.batch.nunique() == 6


def test_a_log_belongs_to_one_model_and_one_delta(model, run):
    watch(run, patients(50, 1), "jan.csv")
    assert "cannot be changed" in watch(run, patients(50, 2), "b.csv", "--delta 0.2", 2).stderr
    other = provefit.certified(written(SCORE.replace("60", "65")), *xy(patients(99, 5)))
    with pytest.raises(InputError, match="watches another model"):
        provefit.Monitor(other, "watch.json")
    assert "would overwrite" in run("monitor model.json jan.csv --log model.json", 2).stderr
    Path("watch.json").write_text(Path("watch.json").read_text().replace("jan", "feb"))
    assert "seal is broken" in run("monitor model.json --log watch.json", 2).stderr


def test_rows_without_labels_give_hints(model, run):
    usual = patients(500, 1).drop(columns="state")
    assert provefit.Monitor(model).hints(usual) == []
    older = usual.assign(age=usual.age + 20, ward=usual.ward.replace("a", "c"))
    for rows in (older, older.assign(state="")):
        said = watch(run, rows, "new.csv").stdout
        assert all(hint in said for hint in ("'age' is at most", "'ward' is", 'predicts "ill"'))
    assert not Path("watch.json").exists()


def test_labels_that_cannot_be_read_are_no_quiet_month(model, run):
    rows = patients(50, 1)
    run(f"certify {written()} {saved(patients(99, 7), 'fresh.csv')} -o model.json --force")
    assert "--target" in watch(run, rows.rename(columns={"state": "end"}), "a.csv", status=2).stderr
    assert "'dead'" in watch(run, rows.assign(state="dead"), "b.csv", status=2).stderr


def test_referrals_are_watched_too():
    draft = provefit.draft(written("max_error = 0.1\n" + SCORE), *xy(noisy_at_the_border(2000, 1)))
    monitor = provefit.Monitor(provefit.certified(draft, *xy(noisy_at_the_border(2000, 2))))
    X, y = xy(patients(900, 3, noise=0.17))
    monitor.update(X, y)
    assert monitor.history.alarm.iloc[-1]
    assert "decided" in monitor.history.rate.iloc[-1]
    assert any("refers" in hint for hint in monitor.hints(X.assign(age=70, marker=1.0)))


def noisy_at_the_border(n, seed):
    clean, noisy = patients(n, seed, 0.01), patients(n, seed, 0.45)
    return clean.mask((clean.age >= 60) & (clean.marker <= 1.5), noisy)


def test_several_rows_of_one_subject_are_grouped(model):
    rows = patients(100, 1).assign(patient_id=[f"P{i // 2}" for i in range(100)])
    with pytest.warns(provefit.DataWarning, match="'patient_id' names 50 subjects"):
        provefit.Monitor(model).update(*xy(rows), name="May")


def test_batches_of_one_name_are_numbered(model, run):
    watch(run, patients(50, 1), "export.csv")
    said = watch(run, patients(300, 2, 0.4), "export.csv", status=1).stdout
    assert "ALARM since export.csv (batch 2)" in said
