"""The best direction x_i - x_j for two classes, with its best threshold."""

from dataclasses import replace

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.kernels import Kernel
from provefit._search.driver import Found
from provefit._search.hyperplanes.gram_blocks import gram_rows, gram_work, row_work
from provefit._search.hyperplanes.pair_filter import lay_out
from provefit._search.hyperplanes.pair_scan import (
    Cut,
    Pairing,
    fit_pair,
    try_all_pairs,
    try_leading_pairs,
)
from provefit._search.hyperplanes.thresholds import SORT_WORK

_SAMPLED_FROM = 4096
_SAMPLING = 8
_PROBE_WORK = 1e7
_MAX_PROBES = 16


def best_cut(
    kernel: Kernel, rows: Floats, subset: Ints, positive: Bools, costs: Ints, budget: Budget
) -> Found[Cut | None]:
    """The best cut of the rows in `subset`, or None if none beats a constant.

    `positive` marks class 1 among all the rows, and `costs` is for classes 0 and 1.
    """
    subset = np.r_[subset[positive[subset]], subset[~positive[subset]]]
    counts = np.bincount(positive[subset], minlength=2)
    best: Found[Cut | None] = Found(None, int((counts * costs).min()))
    if best.errors == 0:
        return best
    gains = np.where(positive[subset], costs[1], -costs[0])
    if len(subset) >= _SAMPLED_FROM:
        found = _from_sample(kernel, rows, subset, gains, costs, budget)
        best = best if found is None or found.errors >= best.errors else found

    if best.errors and budget.spend(1e5 + 20 * len(rows), best.errors):
        points = rows[subset]
        budget.spend(4 * points.size)
        sides = lay_out(int(counts[1]), int(counts[0]), int(costs[1]), int(costs[0]))
        order = _by_promise(kernel, points, sides.positives, budget)
        attempt = try_leading_pairs if budget.is_brief else try_all_pairs
        best = attempt(Pairing(kernel, points, order, sides, gains), best, budget)
    if best.solution is None:
        return best
    return replace(best, solution=Cut(*subset[list(best.solution)].tolist()))


def _from_sample(
    kernel: Kernel, rows: Floats, subset: Ints, gains: Ints, costs: Ints, budget: Budget
) -> Found[Cut | None] | None:
    """A sample tries far more pairs for the same work; its best gets a threshold on all rows."""
    sample, positive = rows[subset[::_SAMPLING]], gains[::_SAMPLING] > 0
    cut = best_cut(kernel, sample, np.arange(len(sample)), positive, costs, budget.part(0.75))
    if cut.solution is None:
        return None
    pair = _SAMPLING * np.array(cut.solution[:2])
    head, tail = gram_rows(kernel, rows, subset[pair])
    budget.spend(gram_work(kernel, rows, 2) + 2 * SORT_WORK * len(subset))
    return fit_pair(pair[0], pair[1], (head - tail)[subset], gains)


def _by_promise(kernel: Kernel, points: Floats, positives: int, budget: Budget) -> Ints:
    """Rows far along the difference of the class means, mixed with random ones for variety."""
    n, rng = len(points), np.random.default_rng(0)
    count = int(np.clip(_PROBE_WORK / row_work(kernel, points) / 2, 1, _MAX_PROBES))
    probes = np.r_[rng.integers(positives, size=count), rng.integers(positives, n, size=count)]
    gram = gram_rows(kernel, points, probes)
    ranked = np.argsort(gram[:count].mean(axis=0) - gram[count:].mean(axis=0), kind="stable")
    turn = np.empty(n, np.int64)
    turn[ranked] = 2 * np.minimum(np.arange(n), np.arange(n)[::-1])
    budget.spend(gram_work(kernel, points, len(probes)) + 200 * n)
    return np.argsort(np.minimum(turn, rng.permutation(n)), kind="stable")
