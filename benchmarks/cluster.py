"""Exact searches on two Dask processes on loopback, against one local thread."""

from functools import partial
from pathlib import Path

from distributed import Client, LocalCluster

import provefit
from benchmarks.harness import load, print_header, print_row, timed

CASES = [
    ("6 spheres", "wdbc", provefit.SphereClassifier(6, inside="benign", scale=None, effort=10)),
    ("pair hyperplane", "rice", provefit.PairHyperplaneClassifier(scale=None, effort=10)),
    ("tree of depth 4", "pima", provefit.TreeClassifier(max_depth=4, effort=10)),
]


def run(data: Path) -> None:
    names = ["search", "data", "one thread, s", "two Dask workers, s", "times faster"]
    print_header("Two Dask workers, with the same optimum and proof", names)
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **settings) as cluster:
        for title, name, model in CASES:
            X, y = load(data, name)
            warm_up = partial(model.set_params(n_jobs=1).fit, X[::8], y[::8])
            warm_up()
            alone, local = timed(partial(model.fit, X, y))[0], model.search_
            with Client(cluster):
                warm_up()
                shared = timed(partial(model.fit, X, y))[0]
            if model.search_ != local or not local.optimal:
                raise AssertionError(f"{title} on {name}: {model.search_} against {local}")
            print_row([title, name, alone, shared, alone / shared])
