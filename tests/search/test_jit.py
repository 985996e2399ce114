"""Cached kernels: never stale, and not needed."""

import os
import subprocess
import sys

import pytest

CALLER = """
from provefit._base.jit import kernel
from callee import value

@kernel
def twice():
    return 2 * value()
"""
CALLEE = """
from provefit._base.jit import kernel

@kernel
def value():
    return {}
"""


@pytest.fixture
def twice(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def run(value, **environment):
        (tmp_path / "callee.py").write_text(CALLEE.format(value))
        command = [sys.executable, "-B", "-c", "import caller; print(caller.twice())"]
        clean = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
        return int(subprocess.check_output(command, cwd=tmp_path, env=clean | environment))

    return run


def test_a_changed_callee_retires_the_cached_caller(twice, tmp_path):
    assert twice(1) == 2
    assert list(tmp_path.glob("__pycache__/caller*.nbi"))
    assert twice(5) == 10


def test_kernels_run_when_the_disk_fills_up(twice, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    (tmp_path / "caller.py").write_text(limit + CALLER)
    assert twice(4) == 8
    assert not list(tmp_path.rglob("*.nbc*"))


def test_kernels_run_where_nothing_is_writable(twice, tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in a folder's place stops even the superuser
    assert twice(3, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == 6
    assert not list(tmp_path.rglob("*.nbi"))
