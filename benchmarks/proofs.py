"""Long proofs for unions of spheres, against release 0.1.0."""

from functools import partial
from pathlib import Path

from benchmarks.harness import geometric_mean, print_header, print_row, processor_time
from benchmarks.releases import versions
from benchmarks.spheres import load_case, search

# Each takes the release about 2 s or more.
CASES = [
    ("wdbc", "benign", 5),
    ("wdbc", "malignant", 8),
    ("sonar", "M", 6),
    ("pima", "1", 3),
    ("haberman", "2", 7),
    ("wisconsin", "benign", 9),
    ("wdbc", "benign", 6),
]
BEYOND_THE_RELEASE = ("wdbc", "benign", 7)


def run(data: Path) -> None:
    names = ["data", "inside", "spheres", "errors", "0.1.0, s", "this release, s", "times faster"]
    print_header("Long sphere proofs, in processor time", names)
    ratios = []
    with versions() as both:
        for case in CASES:
            (old, optimum), (new, errors) = (v.call(prove, str(data), *case) for v in both)
            assert errors == optimum
            ratios.append(old / new)
            print_row([*case, errors, old, new, ratios[-1]])
        print_row(["geometric mean", *[""] * 5, geometric_mean(ratios)])
        seconds, errors = both[1].call(prove, str(data), *BEYOND_THE_RELEASE)
        print_row([*BEYOND_THE_RELEASE, errors, "", seconds, ""])


def prove(data: str, name: str, label: str, size: int) -> tuple[float, int]:
    search(*load_case(Path(data), "haberman", "2"), 5)  # compiles the kernels of both searches
    seconds, found = processor_time(partial(search, *load_case(Path(data), name, label), size))
    return seconds, found.errors
