"""Files saved by each released format still open, predict the same and verify.

The samples are a record of past releases: never regenerate them. A sample's name starts with that
of its synthetic table, and predictions.txt has the class codes that it predicted there.
"""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import provefit
from provefit._cli import main
from provefit._modelfile.document import FORMAT

HERE = Path(__file__).parent
SAMPLES = sorted(HERE.glob("format-*/*.json"))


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
    assert run("predict", sample, table).split()[1:] == [str(model.classes_[int(c)]) for c in codes]
    target = {"mixed": "state", "numbers": "two" if len(model.classes_) == 2 else "three"}
    assert "certificate holds" in run("verify", sample, table, "--target", target[table.stem])
