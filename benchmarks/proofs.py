"""Long proofs for unions of spheres. BESIDE names other commits to run too, as for `speed`."""

import time
from pathlib import Path

import numpy as np

import provefit
from benchmarks.harness import load, print_header, print_row
from benchmarks.speed import versions

SECONDS = 40
# The set, its most rows, the class inside, and the number of spheres.
CASES = [
    ("wdbc", 569, "benign", 6),
    ("wdbc", 569, "malignant", 8),
    ("sonar", 208, "M", 6),
    ("haberman", 306, "2", 7),
    ("ionosphere", 351, "b", 8),
    ("yeast3", 1484, "positive", 5),
    ("phoneme", 600, "1", 4),
    ("rice", 1000, "0", 4),
]


def run(data: Path) -> None:
    with versions() as each:
        title = f"Sphere proofs: processor seconds (errors), stopped after {SECONDS} s"
        print_header(title, ["data", "rows", "inside", "spheres", *(v.name for v in each)])
        for case in CASES:
            print_row([*case, *(v.call(prove, str(data.resolve()), *case) for v in each)])


def prove(data: str, name: str, rows: int, label: str, size: int) -> str:
    X, y = load(Path(data), name)
    kept = np.random.default_rng(0).permutation(len(y))[:rows]
    X, inside = X[kept], y[kept].astype(str) == label
    model = provefit.SphereClassifier(size, inside=True, scale=None, design_size=0, n_jobs=1)
    model.set_params(time_limit=2).fit(X, inside)  # compiles the kernels
    start = time.process_time()
    found = model.set_params(time_limit=SECONDS).fit(X, inside).search_
    errors = found.errors if found.optimal else f"{found.lower_bound} to {found.errors}"
    return f"{time.process_time() - start:.3g} ({errors})"
