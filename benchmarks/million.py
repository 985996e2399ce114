"""The default fit on 1,000,000 x 20 against release 0.1.0."""

import time
from pathlib import Path

import provefit
from benchmarks.harness import print_header, print_row
from benchmarks.releases import versions
from benchmarks.scale import curved, peak_megabytes


def run(data: Path) -> None:
    names = ["release", "processor s", "peak memory, MB", "bound"]
    print_header("`AutoClassifier` on 1,000,000 x 20, on one thread", names)
    with versions() as both:
        for title, version in zip(("0.1.0", "this one"), both, strict=True):
            version.call(fit, 2_000)  # compiles the kernels
            print_row([title, *version.call(fit, 1_000_000)])


def fit(rows: int) -> tuple[float, int, float]:
    (X, y), model = curved(rows, 20), provefit.AutoClassifier(n_jobs=1)
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start, peak_megabytes(), model.certificate_.bound
