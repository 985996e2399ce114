"""What only a real process or a real signal shows."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import provefit
from provefit._base.budget import Budget
from tests.samples import blobs

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")


def python(code, **options):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_import_and_help_load_neither_numba_nor_scikit_learn():
    result = python(
        "import sys, provefit, provefit.bounds, provefit.lab\n"
        "from provefit._cli import main\n"
        "for line in ('', 'fit', 'lab', 'plan'):\n"
        "    main([*line.split(), '--help'], standalone_mode=False)\n"
        "print('loaded:', {'numba', 'sklearn'} & set(sys.modules))"
    )
    assert result.stdout.endswith("loaded: set()\n"), result.stderr


@pytest.mark.parametrize(
    ("family", "stop"),
    [
        ("auto", signal.SIGINT),
        ("spheres --size 6", signal.SIGINT),
        ("tree --size 12", signal.SIGINT),
        ("tree --size 12", signal.SIGTERM),
        ("linear --size 1", signal.SIGINT),
    ],
)
def test_a_signal_to_stop_keeps_the_best_model_so_far(run, monkeypatch, family, stop):
    X, y = blobs(800, d=8, apart=1)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("hard.csv", index=False)
    spend = Budget.spend

    def interrupting(self, *arguments, **named):
        if self._run.checks == 30:
            signal.raise_signal(stop)
        return spend(self, *arguments, **named)

    with monkeypatch.context() as patch:
        patch.setattr(Budget, "spend", interrupting)
        result = run(f"fit hard.csv --target y -o m.json --time-limit 600 --family {family}")
    assert "best model so far" in result.stderr
    assert provefit.load("m.json").score(X, y) > 0.6
    run("verify m.json hard.csv --replay")


def test_a_kill_during_a_save_leaves_the_old_file(run):
    run("fit clinic.csv --target state --family tree --size 2 -o m.json")
    Path("old.json").write_text("old")
    result = python(
        "import os, provefit\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "provefit.save(provefit.load('m.json'), 'old.json', force=True)"
    )
    assert (result.returncode, Path("old.json").read_text()) == (-9, "old")
