"""How time and peak memory grow at ten times the size. Each case runs in a process of its own."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import provefit
from benchmarks.harness import print_header, print_row
from provefit._cli import main

BLOCK = 50_000


def run(data: Path) -> None:
    names = ["work", "rows", "seconds", "growth", "peak memory, MB", "growth", "result"]
    print_header("Ten times the rows, on all threads", names)
    cases = [
        ("one sphere, 64 columns", one_sphere, 20_000),
        ("`provefit predict`, 20 columns of CSV", predict, 200_000),
    ]
    for title, case, rows in cases:
        seconds, memory, result = apart(case, rows)
        print_row([title, f"{rows:,}", seconds, "", memory, "", result])
        more_seconds, more_memory, result = apart(case, 10 * rows)
        growth = [more_seconds, more_seconds / seconds, more_memory, more_memory / memory]
        print_row(["", f"{10 * rows:,}", *growth, result])


def apart(case: Callable[[int], tuple[float, str]], rows: int) -> tuple[float, int, str]:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
        seconds, result = process.submit(case, rows).result()
        return seconds, process.submit(peak_megabytes).result(), result


def peak_megabytes() -> int:
    """From Linux's own account: getrusage would include the peak of the parent process."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) // 1024


def curved(rows: int, columns: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Normal columns, with a noisy label that is curved in four of them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    score = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3])
    return X, score + 0.3 * rng.normal(size=rows) > 0


def fitted(model: provefit.SphereClassifier, rows: int, columns: int) -> float:
    model.fit(*curved(2000, columns))  # compiles the kernels
    X, y = curved(rows, columns)
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start


def one_sphere(rows: int) -> tuple[float, str]:
    model = provefit.SphereClassifier(1, inside=True, scale=None)
    return fitted(model, rows, 64), "proved optimal" if model.search_.optimal else "not proved"


def predict(rows: int) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        model, table, out = (Path(folder) / name for name in ("m.json", "in.csv", "out.csv"))
        provefit.save(provefit.TreeClassifier(max_depth=2).fit(*curved(500, 20)), model)
        with table.open("w") as stream:
            for block in range(rows // BLOCK):
                np.savetxt(stream, curved(BLOCK, 20, block)[0], delimiter=",")
        start = time.perf_counter()
        main(["predict", str(model), str(table), "-o", str(out)], standalone_mode=False)
        return time.perf_counter() - start, f"a file of {table.stat().st_size >> 20:,} MB"
