"""The hyperplane searches against NumPy sorting and scikit-learn's linear classifiers."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.harness import load, print_header, print_row, timed
from provefit._base.budget import Budget
from provefit._base.workers import Threads
from provefit._rules.geometry.kernels import LinearKernel
from provefit._search.hyperplanes import search_linear, search_pairs

SAMPLED_HEADS = 24
WORK = 5e9
LINEAR_SETS = (
    *("haberman", "banana", "banknote", "wisconsin", "ionosphere", "sonar", "wdbc", "pima"),
    *("raisin", "rice", "wilt", "phoneme", "htru", "magic", "spambase", "segment", "sms"),
)


def run(data: Path) -> None:
    pairs_against_sorting(data)
    pairs_on_two_threads(data)
    linear_against_surrogates(data)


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


def linear_against_surrogates(data: Path) -> None:
    print_header(
        f"Linear classifiers at {WORK:.0e} work: training errors. Each peer has default settings "
        "and gets the better of scaled and unscaled columns.",
        ["data", "rows x columns", "errors", "lower bound", "seconds", "logistic", "linear SVM"],
    )
    linear(*coded(data, "haberman"))  # compiles
    for name in LINEAR_SETS:
        X, labels = coded(data, name)
        seconds, found = timed(partial(linear, X, labels), repeats=1)
        peers = [fewest_errors(peer, X, labels) for peer in (LogisticRegression, LinearSVC)]
        shape = f"{len(X)} x {X.shape[1]}"
        print_row([name, shape, found.errors, found.lower_bound, seconds, *peers])


def linear(X, labels):
    return search_linear(X, labels, np.ones(labels.max() + 1, np.int64), Budget(WORK))


def fewest_errors(peer, X, labels):
    models = peer(random_state=0), make_pipeline(StandardScaler(), peer(random_state=0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return min(int((model.fit(X, labels).predict(X) != labels).sum()) for model in models)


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
