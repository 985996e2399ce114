"""Everyday commands and large inputs, each in a process of its own and on one thread.

With BESIDE=<commit> in the environment, that commit does the same work in the same run.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import provefit
from benchmarks.harness import geometric_mean, print_header, print_row, timed
from benchmarks.scale import curved, peak_megabytes
from provefit._tables.options import ReadOptions
from provefit._tables.reading import read_training

ROOT = Path(__file__).parent.parent


class Version(NamedTuple):
    name: str
    source: Path
    folder: Path

    def python(self, *arguments: object) -> str:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(self.source), str(ROOT)]),
            "NUMBA_CACHE_DIR": str(self.folder / "kernels"),
        }
        command = [sys.executable, "-W", "ignore", *map(str, arguments)]
        run = subprocess.run(command, env=environment, cwd=self.folder, capture_output=True)
        assert run.returncode == 0, run.stderr.decode()
        return run.stdout.decode()

    def command(self, *words: object) -> float:
        """The processor time of a whole `provefit` command."""
        before = os.times()
        self.python("-m", "provefit", *words)
        return sum(os.times()[2:4]) - sum(before[2:4])

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The arguments and the result are JSON."""
        name = function.__name__
        script = f"from {function.__module__} import {name}; import json, sys\n"
        script += f"print(json.dumps({name}(*json.loads(sys.argv[1]))))"
        return json.loads(self.python("-c", script, json.dumps(arguments)))


@contextmanager
def versions() -> Iterator[list[Version]]:
    """This checkout and any other commits, as pip leaves them: bytecode, and no kernels."""
    with tempfile.TemporaryDirectory() as name:
        found = [Version("this checkout", ROOT / "src", Path(tempfile.mkdtemp(dir=name)))]
        for commit in os.environ.get("BESIDE", "").split():
            folder = Path(tempfile.mkdtemp(dir=name))
            archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
            subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
            found.append(Version(commit, folder / "src", folder))
        for version in found:
            version.python("-m", "compileall", "-q", version.source / "provefit")
        yield found


def run(data: Path) -> None:
    tables = sorted((data.resolve() / "everyday").glob("*.csv"))
    credit = data.resolve() / "everyday" / "credit.csv"
    fit = ["fit", credit, "--target", "label", "--jobs", "1", "-o", "m.json"]
    with versions() as each:
        others = [title for v in each[1:] for title in (v.name, "over this checkout")]
        print_header("Processor seconds", ["work", each[0].name, *others])

        def row(title: str, work: Callable[[Version], float], repeats: int = 1) -> None:
            own, *rest = np.min([[work(v) for v in each] for _ in range(repeats)], axis=0).tolist()
            print_row([title, own, *(cell for other in rest for cell in (other, other / own))])

        row("`provefit fit` on credit, first after an install", lambda v: v.command(*fit))
        row("the same, later", lambda v: v.command(*fit), 3)
        row("`provefit verify`", lambda v: v.command("verify", "m.json", credit), 3)
        many = each[0].folder / "many.csv"
        pd.read_csv(credit).sample(50_000, replace=True, random_state=0).to_csv(many, index=False)
        for version in each:
            version.command(*fit, "--family", "linear", "--terms", "any", "-o", "linear.json")
        for title, model in (("a card", "m.json"), ("a long linear model", "linear.json")):
            words = ["predict", model, many, "--explain"]
            row(f"`predict --explain`, 50,000 rows, {title}", lambda v, w=words: v.command(*w), 2)
        X, y = curved(500_000, 20)
        pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y).to_csv(many, index=False)
        row("reading 500,000 x 20 from CSV", lambda v: v.call(reading, str(many)))
        paths = list(map(str, tables))
        row("a default fit of an everyday table", lambda v: v.call(everyday_fits, paths))
        for classes in (2, 200):
            row(f"5,000 x 20, {classes} classes", lambda v, k=classes: v.call(fit_of_classes, k))
        large = {version: version.call(large_fit, 1_000_000) for version in each}
        row("1,000,000 x 20", lambda v: large[v][0])
        row("its peak memory, MB", lambda v: large[v][1])


def reading(path: str) -> float:
    options = ReadOptions(target="label")
    return timed(lambda: read_training(path, options), patience=5, clock=time.process_time)[0]


def fit_seconds(X: Any, y: Any) -> float:
    model = provefit.AutoClassifier(n_jobs=1)
    return timed(lambda: model.fit(X, y), repeats=2, patience=20, clock=time.process_time)[0]


def everyday_fits(paths: list[str]) -> float:
    tables = map(pd.read_csv, paths)
    return geometric_mean(fit_seconds(t.drop(columns="label"), t["label"]) for t in tables)


def fit_of_classes(classes: int) -> float:
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=5_000)
    return fit_seconds(rng.normal(size=(classes, 20))[y] + 1.5 * rng.normal(size=(5_000, 20)), y)


def large_fit(rows: int) -> tuple[float, int]:
    model = provefit.AutoClassifier(n_jobs=1).fit(*curved(2_000, 20))  # loads the libraries
    X, y = curved(rows, 20)
    return timed(lambda: model.fit(X, y), repeats=1, clock=time.process_time)[0], peak_megabytes()
