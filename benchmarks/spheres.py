"""Sphere searches beside a bare matrix product, beside HiGHS, and on two threads."""

import json
import multiprocessing
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array, diags_array, hstack
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from benchmarks.harness import geometric_mean, load, print_header, print_row, timed
from provefit._base.budget import Budget
from provefit._base.workers import Threads
from provefit._rules.geometry.metrics import Euclidean
from provefit._search.driver import Found
from provefit._search.spheres import search_union

HIGHS_SECONDS = 4.0
HARD_CASES = [("sonar", "M", 6), ("wdbc", "benign", 6)]


def search(X: np.ndarray, inside: np.ndarray, size: int, threads: int = 1) -> Found:
    budget = Budget(workers=Threads(threads))
    case = Euclidean(), X[inside], X, inside, (1, 1), "own"
    found = search_union(*case, size, budget, every_size=False)[-1]
    assert found.errors == found.lower_bound
    return found


def load_case(data: Path, name: str, label: object) -> tuple[np.ndarray, np.ndarray]:
    X, y = load(data, name)
    return X, y.astype(str) == str(label)


def greedy_errors(distances: np.ndarray, inside: np.ndarray, size: int) -> int:
    order = np.argsort(distances)
    ends = np.diff(np.take_along_axis(distances, order, 1), append=np.inf) > 0
    gains, errors = np.where(inside, 1, -1), inside.sum()
    for _ in range(size):
        totals = np.cumsum(gains[order], axis=1) * ends
        centre, last = np.unravel_index(totals.argmax(), totals.shape)
        if totals[centre, last] > 0:
            errors -= totals[centre, last]
            gains[order[centre, : last + 1]] = 0
    return int(errors)


def useful_radii(distances: np.ndarray, inside: np.ndarray, incumbent: int) -> np.ndarray:
    """Radii that end on an inside row just before an outside one, with few outside rows within."""
    radii = np.unique(distances[inside])
    covered = np.searchsorted(np.sort(distances[~inside]), radii, side="right")
    return radii[(np.diff(covered, append=len(distances)) > 0) & (covered < incumbent)]


def highs(X: np.ndarray, inside: np.ndarray, size: int) -> int:
    """The covering model's optimum, with a variable for each ball and for each row's error.

    One limit for each outside row solved faster than one for each centre and outside row.
    """
    table = cdist(X[inside], X)
    incumbent = greedy_errors(table, inside, size)
    balls = np.vstack([row <= useful_radii(row, inside, incumbent)[:, None] for row in table])
    # An inside row is covered or wrong; an outside row is wrong if any ball covers it.
    holds = csr_array(balls.T * np.where(inside, 1.0, -1.0)[:, None])
    is_row = np.arange(len(balls) + len(X)) >= len(balls)
    limits = [
        LinearConstraint(hstack([holds, diags_array(np.where(inside, 1.0, size))]), lb=inside),
        LinearConstraint(~is_row, ub=size),
    ]
    whole = np.concatenate([np.ones(len(balls)), ~inside])
    options = {"mip_rel_gap": 0}
    result = milp(is_row, constraints=limits, integrality=whole, bounds=(0, 1), options=options)
    return min(round(result.fun), incumbent)


def timed_highs(
    X: np.ndarray, inside: np.ndarray, size: int, cap: float
) -> tuple[float, int | None]:
    """In a process of its own, because presolve overruns HiGHS's own time limit by far."""
    with multiprocessing.Pool(1) as pool:
        pool.apply(gaussians, (1, 0.0))  # waits for the imports
        try:
            return pool.apply_async(timed, (partial(highs, X, inside, size), 1)).get(cap)
        except multiprocessing.TimeoutError:
            return cap, None


def against_highs(data: Path, seconds: float = HIGHS_SECONDS) -> None:
    print_header(
        f"Several spheres, proved (HiGHS is stopped after {seconds:g} s)",
        ["data", "inside", "spheres", "errors", "provefit s", "HiGHS s", "times faster"],
    )
    ratios, stopped = [], ""
    for case in json.loads((data.parent / "reference" / "optima.json").read_text())["spheres"]:
        X, inside = load_case(data, case["data"], case["inside"])
        for size, optimum in list(enumerate(case["errors"], 1))[1:]:
            ours, found = timed(partial(search, X, inside, size), patience=0.5)
            theirs, errors = timed_highs(X, inside, size, seconds)
            assert found.errors == optimum
            assert errors in (None, optimum)
            more = "> " if errors is None else ""
            stopped = stopped or more
            ratios.append(theirs / ours)
            cells = [ours, f"{more}{theirs:.3g}", f"{more}{ratios[-1]:.1f}"]
            print_row([case["data"], case["inside"], size, optimum, *cells])
    print(f"\nGeometric mean {stopped}{geometric_mean(ratios):.0f}, none below {min(ratios):.1f}.")


def hard_cases(data: Path) -> None:
    print_header(
        "Harder cases, proved",
        ["data", "inside", "spheres", "errors", "one thread s", "two threads s", "times faster"],
    )
    for name, label, size in HARD_CASES:
        X, inside = load_case(data, name, label)
        one, found = timed(partial(search, X, inside, size))
        two, again = timed(partial(search, X, inside, size, threads=2))
        assert found == again
        print_row([name, label, size, found.errors, one, two, one / two])


def gaussians(n_rows: int, shift: float) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    inside = rng.random(n_rows) < 0.5
    return rng.normal(size=(n_rows, 64)) + shift * inside[:, None], inside


def bare_product(centres: np.ndarray, rows: np.ndarray, block: int = 256) -> None:
    """In blocks and into one buffer, which is faster than the whole product at once."""
    out = np.empty((block, len(rows)))
    for start in range(0, len(centres), block):
        part = centres[start : start + block]
        np.matmul(part, rows.T, out=out[: len(part)])


def one_sphere() -> None:
    print_header(
        "One sphere on 20,000 x 64, half of the rows inside",
        ["labels", "provefit s", "float64 product s", "ratio", "times faster on two threads"],
    )
    for name, shift in [("shifted Gaussians", 0.25), ("pure noise", 0.0)]:
        X, inside = gaussians(20_000, shift)
        ours, found = timed(partial(search, X, inside, 1))
        two, again = timed(partial(search, X, inside, 1, threads=2))
        product, _ = timed(partial(bare_product, X[inside], X))
        assert found == again
        print_row([name, ours, product, ours / product, ours / two])


def compile_kernels(data: Path) -> None:
    search(*gaussians(5000, 0.25), 1)
    search(*load_case(data, "sonar", "M"), 4)


def run(data: Path) -> None:
    with threadpool_limits(1):
        compile_kernels(data)
        one_sphere()
        against_highs(data)
        hard_cases(data)
