"""Files saved by each released format still open, predict the same and verify.

The samples are a record of past releases: never regenerate them. A sample's name starts with that
of its synthetic table, and predictions.txt has the class codes that it predicted there.
"""

import csv
import json
import pickle
import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import provefit
from provefit._cli import main
from provefit._store.document import FORMAT
from tests.samples import QUICK, blobs

HERE = Path(__file__).parent
SAMPLES = sorted(path for path in HERE.glob("format-*/*.json") if ".private" not in path.name)


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_every_format_has_samples():
    formats = {json.loads(sample.read_text())["format"] for sample in SAMPLES}
    assert formats == set(range(1, FORMAT + 1))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_sample_opens_predicts_and_verifies(sample):
    table = sample.with_name(f"{sample.stem.split('-')[0]}.csv")
    lines = sample.with_name("predictions.txt").read_text().splitlines()
    codes = dict(line.split() for line in lines)[sample.stem]
    model = provefit.load(sample)
    assert model.certificate_.bound == json.loads(sample.read_text())["certificate"]["bound"]
    predicted = [row["prediction"] for row in csv.DictReader(run("predict", sample, table).split())]
    assert predicted == [str(model.classes_[int(code)]) for code in codes]
    target = {"mixed": "state", "numbers": "two" if len(model.classes_) == 2 else "three"}
    assert "certificate holds" in run("verify", sample, table, "--target", target[table.stem])


@pytest.mark.filterwarnings("ignore::provefit.DataWarning")
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_sample_saved_again_is_fit_to_publish_and_loses_nothing(sample, tmp_path):
    model, again = pickle.loads(pickle.dumps(provefit.load(sample))), tmp_path / "again.json"
    provefit.save(model, again)
    saved = json.loads(again.read_text())
    assert (saved["format"], saved["order"], saved["sketch"]) == (3, "", None)
    assert saved["certificate"]["design_rows"] is None
    assert provefit.load(again).certificate_ == model.certificate_
    (tmp_path / "again.private.json").unlink(missing_ok=True)
    table = sample.with_name(f"{sample.stem.partition('-')[0]}.csv")
    assert run("predict", again, table) == run("predict", sample, table)
    target = {"mixed": "state", "numbers": "two" if len(model.classes_) == 2 else "three"}
    assert "certificate holds" in run("verify", again, table, "--target", target[table.stem])


@pytest.mark.parametrize("path", sorted(HERE.glob("format-*/*.pickle")), ids=lambda path: path.stem)
def test_a_pickled_estimator_opens_predicts_and_verifies(path, tmp_path):
    model, X, y, predicted = pickle.loads(path.read_bytes())
    assert model.predict(X).tolist() == predicted
    assert model.select(0).certificate_.bound == model.frontier_.bound[0]
    assert model.describe()
    provefit.save(model, tmp_path / "m.json")
    assert provefit.verify(tmp_path / "m.json", X, y).ok


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*/study")), ids=lambda p: p.parent.name)
@pytest.mark.parametrize("saved", ["draft.json", "rule.toml"])
def test_a_saved_study_goes_on(folder, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "study"))
    run("certify", saved, "locked.csv", "-o", "again.json")
    then, now = (provefit.load(name).certificate_ for name in ("model.json", "again.json"))
    assert (now.errors, now.bound) == (then.errors, then.bound)
    assert json.loads(Path("split.json").read_text())["split"]["certified"]
    assert "200 rows in 2 batches" in run(
        "monitor", "model.json", "june.csv", "--log", "watch.json"
    )


@pytest.mark.parametrize(
    "name", ["numbers-spheres-all", "numbers-dyadic", "numbers-auto-prototypes"]
)
def test_no_replay_accuses_a_file_of_format_1(name):
    sample = HERE / "format-1" / f"{name}.json"
    target = "two" if len(provefit.load(sample).classes_) == 2 else "three"
    words = ["verify", sample, sample.with_name("numbers.csv"), "--target", target, "--replay"]
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code in (0, 3), result.output
    assert ("install provefit 0.1.0" in result.stdout) == (result.exit_code == 3)


def test_the_seal_survives_a_program_that_writes_whole_floats_as_integers(tmp_path):
    X, y = blobs()
    provefit.save(provefit.TreeClassifier(2).fit(X, y), path := tmp_path / "m.json")
    text, count = re.subn(r"(\d)\.0\b(?![.\"])", r"\1", path.read_text())
    path.write_text(text)
    assert count
    assert provefit.load(path).size_ == 2
    assert provefit.verify(path, X, y, replay=True).ok


def test_a_pickle_names_no_private_module():
    model = provefit.AutoClassifier(**QUICK).fit(*blobs())
    assert b"provefit._" not in pickle.dumps(model)
    assert pickle.loads(pickle.dumps(model))._on_offer == model._on_offer
