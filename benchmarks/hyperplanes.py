"""The hyperplane searches against NumPy sorting and scikit-learn's linear classifiers."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import load, print_header, print_row, timed
from provefit._geometry.kernels import LinearKernel
from provefit._search.budget import Budget
from provefit._search.hyperplanes import search_pairs
from provefit._search.workers import Threads

SAMPLED_HEADS = 24
WORK = 5e9


def run(data: Path) -> None:
    pairs_against_sorting(data)
    pairs_on_two_threads(data)


def pairs_against_sorting(data: Path) -> None:
    print_header(
        f"Pair hyperplanes, one thread. The baseline sorts the pairs of {SAMPLED_HEADS} rows, and "
        "its time is scaled to all unordered pairs; it is not charged for the Gram matrix.",
        ["data", "errors", "proved", "seconds", "argsort alone / ours", "whole baseline / ours"],
    )
    for name in ("wdbc", "pima", "banknote"):
        X, labels = coded(data, name)
        pairs(X[:50], np.arange(50) % 2)  # compiles
        seconds, found = timed(partial(pairs, X, labels))
        gram = LinearKernel().gram(X, X)
        heads = np.linspace(0, len(X) - 1, SAMPLED_HEADS).astype(int)
        scale = (len(X) - 1) / 2 / len(heads)
        sorting, _ = timed(partial(sort_pairs, gram, heads))
        whole, fewest = timed(partial(errors_by_sorting, gram, labels, heads))
        assert fewest >= found.errors == errors_by_sorting(gram, labels, [first_head(found)])
        ratios = [scale * sorting / seconds, scale * whole / seconds]
        print_row([name, found.errors, found.errors == found.lower_bound, seconds, *ratios])


def pairs_on_two_threads(data: Path) -> None:
    print_header("Pair hyperplanes, two threads", ["data", "seconds on one", "speed-up", "same"])
    for name in ("banknote", "rice"):
        X, labels = coded(data, name)
        one, alone = timed(partial(pairs, X, labels))
        two, together = timed(partial(pairs, X, labels, threads=2))
        print_row([name, one, one / two, alone == together])


def coded(data, name):
    X, y = load(data, name)
    return np.ascontiguousarray(X), np.unique(y, return_inverse=True)[1]


def pairs(X, labels, threads=1):
    budget = Budget(workers=Threads(threads))
    return search_pairs(LinearKernel(), X, labels, np.ones(2, np.int64), budget)[1]


def first_head(found):
    return found.solution.planes[0].head


def sort_pairs(gram, heads):
    for head in heads:
        np.argsort(gram[head] - gram, axis=1)


def errors_by_sorting(gram, labels, heads):
    signs, fewest = 2 * labels - 1, len(labels)
    for head in heads:
        scores = gram[head] - gram
        order = np.argsort(scores, axis=1)
        ranked = np.take_along_axis(scores, order, axis=1)
        below = signs[order].cumsum(axis=1)[:, :-1][ranked[:, 1:] > ranked[:, :-1]]
        fewest = min(fewest, (labels == 0).sum() + below.min(), labels.sum() - below.max())
    return fewest
