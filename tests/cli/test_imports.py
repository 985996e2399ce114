"""Most of a short command's time would go to libraries that it does not need."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

SLOW = {"numba", "llvmlite", "provefit._search", "matplotlib"}
SCRIPT = """
import atexit, runpy, sys
atexit.register(lambda: print("\\n" + " ".join(sys.modules)))
runpy.run_module("provefit", run_name="__main__")
"""


def imported_by(folder, *arguments):
    command = [sys.executable, "-c", SCRIPT, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("imports"), np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(900, 3)).round(2), columns=list("abc"))
    table["label"] = np.where(table.a + table.b + rng.normal(size=900) > 0, "yes", "no")
    table.to_csv(folder / "table.csv", index=False)
    return folder, imported_by(folder, "fit", "table.csv", "--target", "label", "-o", "model.json")


def test_a_default_fit_needs_no_compiler(fitted):
    assert not fitted[1] & SLOW


@pytest.mark.parametrize("command", ["predict", "verify"])
def test_using_a_model_loads_no_learner(fitted, command):
    imported = imported_by(fitted[0], command, "model.json", "table.csv")
    assert not imported & {*SLOW, "sklearn", "scipy.stats", "scipy.optimize", "joblib"}
