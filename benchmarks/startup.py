"""What a new process waits for, against loading the libraries that provefit builds on."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import print_header, print_row, timed


def run(data: Path) -> None:
    print_header("Start-up", ["command", "seconds", "times the first row"])
    with tempfile.TemporaryDirectory() as empty_cache:
        python = partial(seconds_of, os.environ | {"NUMBA_CACHE_DIR": empty_cache})
        baseline = python("-c", "import numba, sklearn.base")
        times = {
            "`import numba, sklearn.base`": baseline,
            "`import provefit`": python("-c", "import provefit"),
            "`provefit --help`": python("-m", "provefit", "--help"),
            "the first `provefit demo`, which compiles": python("-m", "provefit", "demo"),
            "a later `provefit demo`": python("-m", "provefit", "demo"),
        }
    for title, seconds in times.items():
        print_row([title, seconds, seconds / baseline])


def seconds_of(environment: dict[str, str], *arguments: str) -> float:
    command = [sys.executable, *arguments]
    return timed(
        partial(subprocess.run, command, env=environment, check=True, capture_output=True)
    )[0]
