"""Cards of ten terms against a black box on a 70/30 hold-out, with FasterRisk and FIGS beside them.

`python -m benchmarks.cards FOLDER --tables credit --seeds 2` runs a part of it on any folder of CSV
files with two classes in a column `label`.
"""

import argparse
import time
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median_low
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import rivals
from benchmarks.harness import geometric_mean, print_header, print_row
from provefit import AutoClassifier, ScorecardClassifier

SEEDS = 5
# About the part that provefit's own choice of design rows comes to.
RIVALS_LEARN_ON = 0.42
RIVALS = {"FasterRisk": rivals.faster_risk, "FIGS": rivals.figs}
OURS = {
    "scorecard": ScorecardClassifier,
    "10 terms": partial(AutoClassifier, max_terms=10),
    "default": AutoClassifier,
    "any length": partial(AutoClassifier, max_terms=None),
}
METHODS = ("black box", *RIVALS, *OURS)


class Result(NamedTuple):
    bound: float
    seconds: float
    terms: int = 0
    card: bool = False


def run(data: Path) -> None:
    compare(data / "everyday")


def compare(folder: Path, tables: Sequence[str] = (), seeds: int = SEEDS) -> None:
    names = tables or sorted(path.stem for path in folder.glob("*.csv"))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        measure(folder / f"{names[0]}.csv", "default", 0)  # compiles the kernels
        results = {
            name: {
                method: [measure(folder / f"{name}.csv", method, seed) for seed in range(seeds)]
                for method in METHODS
            }
            for name in names
        }
    print_results(results)


def measure(path: Path, method: str, seed: int) -> Result:
    X = pd.read_csv(path)
    y = X.pop("label")
    if method in OURS:
        start = time.process_time()
        model = OURS[method](random_state=seed, n_jobs=1).fit(X, y)
        seconds, rule = time.process_time() - start, model._model.rule
        return Result(model.certificate_.bound, seconds, rule.terms, rule.is_card)
    learn, part = (RIVALS[method], RIVALS_LEARN_ON) if method in RIVALS else (rivals.black_box, 0.7)
    codes = np.unique(y, return_inverse=True)[1]
    return Result(*rivals.tested(learn, rivals.as_numbers(X), codes, part, seed)[1:])


def print_results(results: dict[str, dict[str, list[Result]]]) -> None:
    title = "Mean bound over that of the black box, and what the default chose"
    print_header(title, ["table", "black box", *METHODS[1:], "cards", "median terms"])
    ratios = []
    for name, by_method in results.items():
        box, *bounds = (fmean(each.bound for each in by_method[method]) for method in METHODS)
        ratios.append([bound / box for bound in bounds])
        default = by_method["default"]
        cards = f"{sum(each.card for each in default)} of {len(default)}"
        print_row([name, box, *ratios[-1], cards, median_low(each.terms for each in default)])
    means = (f"{geometric_mean(column):.3f}" for column in zip(*ratios, strict=True))
    print_row(["geometric mean", "", *means, "", ""])

    timed = ("FasterRisk", "scorecard", "10 terms", "default")
    print_header("CPU seconds of one fit", ["table", *timed, "FasterRisk / scorecard"])
    rows = []
    for name, by_method in results.items():
        seconds = [fmean(each.seconds for each in by_method[method]) for method in timed]
        rows.append([*seconds, seconds[0] / seconds[1]])
        print_row([name, *rows[-1]])
    print_row(["geometric mean", *map(geometric_mean, zip(*rows, strict=True))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cards", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of tables")
    parser.add_argument("--tables", nargs="+", default=(), metavar="NAME")
    parser.add_argument("--seeds", type=int, default=SEEDS)
    compare(**vars(parser.parse_args()))
