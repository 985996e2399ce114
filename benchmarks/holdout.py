"""The default `AutoClassifier` against the usual practice: test a black box on held-out rows.

`python -m benchmarks.holdout DATA --sets wdbc sonar --seeds 2` runs a part of it.
"""

import argparse
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean, median_low

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import geometric_mean, load, print_header, print_row
from benchmarks.rivals import DELTA, Tested, black_box, split, tested
from provefit import AutoClassifier

SETS = (
    *("wdbc", "wisconsin", "banknote", "ionosphere", "sonar", "pima", "haberman"),
    *("raisin", "rice", "wilt", "phoneme", "spambase", "banana", "sms"),
)
SEEDS = 5


def run(data: Path, sets: Sequence[str] = SETS, seeds: int = SEEDS) -> None:
    with threadpool_limits(1):
        fit_auto(*load(data, "wdbc"), seed=0)  # compiles the kernels
        compare_bounds(data, sets, seeds)
        compare_test_errors(data, sets, seeds)


def compare_bounds(data: Path, sets: Sequence[str], seeds: int) -> None:
    names = ["data", "rows", "70/30", "50/50", "provefit", "ratio to 70/30", "ratio to 50/50"]
    names += ["family", "median size", "route", "design rows", "mean s", "longest s"]
    print_header(f"Bounds at delta {DELTA}, as means over {seeds} seeds, on one thread", names)
    all_ratios = []
    for name in sets:
        X, y = load(data, name)
        theirs = [
            fmean(hold_out(data, name, fraction, seed).bound for seed in range(seeds))
            for fraction in (0.7, 0.5)
        ]
        models, seconds = zip(*(fit_auto(X, y, seed) for seed in range(seeds)), strict=True)
        ours = fmean(model.certificate_.bound for model in models)
        all_ratios.append([ours / bound for bound in theirs])
        winners = [
            tally(model.family_ for model in models),
            median_low(model.size_ for model in models),
            tally(model.certificate_.route for model in models),
            f"{fmean(len(model.certificate_.design_rows) for model in models) / len(y):.0%}",
        ]
        times = [fmean(seconds), max(seconds)]
        print_row([name, len(y), *theirs, ours, *all_ratios[-1], *winners, *times])
    means = [geometric_mean(ratios) for ratios in zip(*all_ratios, strict=True)]
    print_row(["geometric mean", *[""] * 4, *means, *[""] * 6])


def compare_test_errors(data: Path, sets: Sequence[str], seeds: int) -> None:
    names = ["data", "black box, %", "provefit, %", "difference, points"]
    print_header(f"Test error when both get the same 70%, as means over {seeds} seeds", names)
    rows = []
    for name in sets:
        X, y = load(data, name)
        errors = []
        for seed in range(seeds):
            train, test = split(len(y), 0.7, seed)
            model, _ = fit_auto(X[train], y[train], seed)
            errors.append(np.mean(model.predict(X[test]) != y[test]))
        theirs = 100 * fmean(hold_out(data, name, 0.7, seed).error for seed in range(seeds))
        rows.append([theirs, 100 * fmean(errors), 100 * fmean(errors) - theirs])
        print_row([name, *rows[-1]])
    print_row(["mean", *map(fmean, zip(*rows, strict=True))])


def fit_auto(X: np.ndarray, y: np.ndarray, seed: int) -> tuple[AutoClassifier, float]:
    start = time.perf_counter()
    # Some sets were rescaled as a whole, and on one the constant classifier may win.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = AutoClassifier(random_state=seed, n_jobs=1).fit(X, y)
    return model, time.perf_counter() - start


@cache
def hold_out(data: Path, name: str, fraction: float, seed: int) -> Tested:
    return tested(black_box, *load(data, name), fraction, seed)


def tally(names: Iterable[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(names).most_common())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.holdout", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--sets", nargs="+", default=SETS, metavar="NAME")
    parser.add_argument("--seeds", type=int, default=SEEDS)
    run(**vars(parser.parse_args()))
