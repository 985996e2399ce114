"""Optimal trees of depth 2 and 3 against ConTree, and on two threads against one."""

from functools import partial
from pathlib import Path

import numpy as np
from pycontree import ConTree

from benchmarks.harness import geometric_mean, load, print_header, print_row, timed
from provefit._search.budget import Budget
from provefit._search.driver import Found
from provefit._search.trees import Node, search_trees
from provefit._search.workers import Threads

SETS = ("banknote", "raisin", "wdbc", "wilt", "segment", "rice")
LONG_CASES = ("wdbc", "segment", "rice")


def run(data: Path) -> None:
    search(*coded(data, "banknote"), 3, 1)  # compiles the kernels
    against_contree(data)
    two_threads(data)


def against_contree(data: Path) -> None:
    names = ["data", "depth", "errors", "ConTree, s", "provefit, s", "times faster"]
    print_header("Optimal trees, proved, on one thread", names)
    ratios = []
    for depth in (2, 3):
        for name in SETS:
            X, y = coded(data, name)
            theirs, peer = timed(partial(fit_contree, X, y, depth))
            ours, found = timed(partial(search, X, y, depth, 1))
            peer_errors = np.count_nonzero(peer.predict(X) != y)
            if not found.lower_bound == found.errors == peer_errors:
                raise AssertionError(f"{name}, depth {depth}: {found} against {peer_errors} errors")
            ratios.append(theirs / ours)
            print_row([name, depth, found.errors, theirs, ours, ratios[-1]])
    print_row(["geometric mean", "", "", "", "", geometric_mean(ratios)])


def two_threads(data: Path) -> None:
    names = ["data", "depth", "one thread, s", "two threads, s", "times faster"]
    print_header("Optimal trees on two threads, with the same tree", names)
    depth = 3
    for name in LONG_CASES:
        X, y = coded(data, name)
        one, found = timed(partial(search, X, y, depth, 1))
        two, again = timed(partial(search, X, y, depth, 2))
        if found != again:
            raise AssertionError(f"{name}, depth {depth}: the trees differ")
        print_row([name, depth, one, two, one / two])


def coded(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    X, y = load(data, name)
    return X, np.unique(y, return_inverse=True)[1]


def search(X: np.ndarray, y: np.ndarray, depth: int, threads: int) -> Found[Node]:
    costs, budget = np.ones(y.max() + 1, np.int64), Budget(workers=Threads(threads))
    return search_trees(X, y, costs, 2**depth, depth, budget, every_size=False)[-1]


def fit_contree(X: np.ndarray, y: np.ndarray, depth: int) -> ConTree:
    return ConTree(max_depth=depth).fit(X, y)
