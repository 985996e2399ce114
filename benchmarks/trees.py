"""Optimal trees of depth 3 and 4 against pycontree and pytrees-rs, and on two threads."""

import math
import multiprocessing
import signal
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from pycontree import ConTree
from pytrees import ConTreeClassifier

from benchmarks.harness import (
    geometric_mean,
    load_coded,
    print_header,
    print_row,
    processor_time,
    timed,
)
from provefit._base.budget import Budget
from provefit._base.workers import Threads
from provefit._search.driver import Found
from provefit._search.trees import Node, search_trees

SMALL = ("banknote", "haberman", "wisconsin", "wdbc", "wilt")
CASES = [
    *((name, 3) for name in (*SMALL, "ionosphere", "pima", "raisin", "segment", "rice")),
    *((name, 4) for name in SMALL),
]
PEER_SECONDS = 30.0


def run(data: Path) -> None:
    search(*load_coded(data, "wisconsin"), 4)  # compiles the kernels
    against_peers(data)
    two_threads(data)


def against_peers(data: Path) -> None:
    names = ["data", "depth", "errors", "the faster peer", "its s", "provefit, s", "times faster"]
    print_header("Optimal trees, proved, in processor time", names)
    ratios: dict[int, list[float]] = {3: [], 4: []}
    for name, depth in CASES:
        X, y = load_coded(data, name)
        ours, found = processor_time(partial(search, X, y, depth))
        assert found.errors == found.lower_bound
        theirs, faster = PEER_SECONDS, "neither finished"
        for title, peer in (("pycontree", ConTree), ("pytrees-rs", ConTreeClassifier)):
            if result := within(theirs, peer(max_depth=depth), X, y):
                assert result[1] == found.errors, (name, depth, title, result, found.errors)
                theirs, faster = min((theirs, faster), (result[0], title))
        ratios[depth].append(theirs / ours)
        print_row([name, depth, found.errors, faster, theirs, ours, theirs / ours])
    for depth, of_depth in ratios.items():
        print_row(["geometric mean", depth, *[""] * 4, geometric_mean(of_depth)])


def within(seconds: float, peer: object, X: np.ndarray, y: np.ndarray) -> tuple[float, int] | None:
    """The peer's processor time and errors, or None if it needs more than `seconds`."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=fit_peer, args=(sender, seconds, peer, X, y))
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGPROF)
    return receiver.recv() if receiver.poll() else None


def fit_peer(sender: Connection, seconds: float, peer, X: np.ndarray, y: np.ndarray) -> None:
    signal.setitimer(signal.ITIMER_PROF, max(seconds, 2.0))  # short runs are repeated
    taken, _ = processor_time(partial(peer.fit, X, y))
    signal.setitimer(signal.ITIMER_PROF, 0)
    sender.send((taken, int(np.count_nonzero(peer.predict(X) != y))))


def two_threads(data: Path) -> None:
    names = ["data", "depth", "one thread, s", "two threads, s", "times faster"]
    print_header("Optimal trees on two threads, with the same tree", names)
    for name, depth in (("wilt", 4), ("pima", 4)):
        X, y = load_coded(data, name)
        one, found = timed(partial(search, X, y, depth, 1))
        two, again = timed(partial(search, X, y, depth, 2))
        assert found == again
        print_row([name, depth, one, two, one / two])


def search(
    X: np.ndarray, y: np.ndarray, depth: int, threads: int = 1, seconds: float = math.inf
) -> Found[Node]:
    costs, budget = np.ones(y.max() + 1, np.int64), Budget(math.inf, seconds, Threads(threads))
    return search_trees(X, y, costs, 2**depth, depth, budget, every_size=False)[-1]
