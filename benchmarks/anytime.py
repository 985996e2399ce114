"""Trees of depth 5 after 10 s, against the anytime search of pytrees-rs.

Both run at the same time, so that any other load on the machine slows them alike.
"""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from pytrees import ConTreeClassifier

from benchmarks.harness import load_coded, print_header, print_row
from benchmarks.trees import search

DEPTH, SECONDS = 5, 10.0
SETS = (
    *("banknote", "haberman", "wisconsin", "wdbc", "ionosphere", "sonar", "pima", "raisin"),
    *("rice", "wilt", "phoneme", "banana", "segment", "spambase", "htru", "magic"),
    *("vehicle", "yeast3"),
)


def run(data: Path) -> None:
    search(*load_coded(data, "wisconsin"), 4)  # compiles the kernels
    names = ["data", "pytrees-rs", "provefit", "proved"]
    print_header(f"Errors of a tree of depth {DEPTH} after {SECONDS:g} s, on one thread", names)
    with ProcessPoolExecutor(1) as beside:
        for name in SETS:
            X, y = load_coded(data, name)
            theirs = beside.submit(pytrees_errors, X, y)
            found = search(X, y, DEPTH, seconds=SECONDS)
            print_row([name, theirs.result(), found.errors, found.errors == found.lower_bound])


def pytrees_errors(X: np.ndarray, y: np.ndarray) -> int:
    model = ConTreeClassifier(
        max_depth=DEPTH, use_lds=True, sort_by_heuristic=True, max_time=SECONDS
    ).fit(X, y)
    return int(np.count_nonzero(model.predict(X) != y))
