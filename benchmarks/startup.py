"""The default fit against release 0.1.0: as a whole command, and on the everyday tables."""

import os
import time
from pathlib import Path

import pandas as pd

import provefit
from benchmarks.harness import geometric_mean, print_header, print_row, timed
from benchmarks.releases import Version, versions
from provefit._base.jit import compiler

_NAMES = ["0.1.0, s", "this release, s", "times faster"]


def run(data: Path) -> None:
    with versions() as both:
        print_header("`provefit fit` on credit, in processor time", ["command", *_NAMES])
        table = data / "everyday" / "credit.csv"
        for title, repeats in (("the first after an install", 1), ("a later one", 3)):
            runs = [[command(version, table) for version in both] for _ in range(repeats)]
            old, new = map(min, zip(*runs, strict=True))
            print_row([title, old, new, old / new])

        print_header("`AutoClassifier().fit`, in processor time", ["data", *_NAMES])
        paths, ratios = sorted((data / "everyday").glob("*.csv")), []
        seconds = (version.call(default_fits, list(map(str, paths))) for version in both)
        for path, old, new in zip(paths, *seconds, strict=True):
            ratios.append(old / new)
            print_row([path.stem, old, new, ratios[-1]])
        print_row(["geometric mean", "", "", geometric_mean(ratios)])


def command(version: Version, table: Path) -> float:
    flags = ["--target", "label", "--jobs", "1", "--quiet", "-o", f"{version.cache}.json"]
    before = os.times()
    version.python("-m", "provefit", "fit", str(table), *flags)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # user and system time of child processes


def default_fits(paths: list[str]) -> list[float]:
    def seconds(path: str) -> float:
        X = pd.read_csv(path)
        y, model = X.pop("label"), provefit.AutoClassifier(n_jobs=1)
        # A fit that compiles a kernel is repeated.
        while True:
            compiled = compiler.seconds
            taken = timed(lambda: model.fit(X, y), repeats=1, clock=time.process_time)[0]
            if compiler.seconds == compiled:
                return taken

    seconds(paths[0])  # loads the libraries
    return [seconds(path) for path in paths]
