"""Slow, plain optima that share no code with the searches."""

from fractions import Fraction
from itertools import combinations, permutations

import numpy as np


def fewest_pair_errors(gram, labels, costs):
    fewest = min(costs[labels] @ (labels != label) for label in (0, 1))
    for head, tail in permutations(range(len(labels)), 2):
        scores = gram[head] - gram[tail]
        fewest = min(fewest, (((scores >= scores[:, None]) != labels) @ costs[labels]).min())
    return fewest


def separable(rows):
    """Whether some w has z·w > 0 for every z, by Fourier-Motzkin elimination."""
    rows = set(rows)
    while rows and len(next(iter(rows))) > 1:
        ups, downs = [z for z in rows if z[0] > 0], [z for z in rows if z[0] < 0]
        sums = [
            tuple(a / up[0] - b / down[0] for a, b in zip(up[1:], down[1:], strict=True))
            for up in ups
            for down in downs
        ]
        rows = {z[1:] for z in rows if z[0] == 0} | set(sums)
    return all(z[0] > 0 for z in rows) or all(z[0] < 0 for z in rows)


def fewest_linear_errors(X, labels, costs):
    """The cheapest set of rows to drop, in rational arithmetic. For about ten rows."""
    signed = [
        tuple(Fraction(value) * (2 * label - 1) for value in (1, *row))
        for row, label in zip(X.tolist(), labels.tolist(), strict=True)
    ]
    n, row_costs = len(signed), costs[labels].tolist()
    drops = (set(drop) for size in range(n + 1) for drop in combinations(range(n), size))
    for drop in sorted(drops, key=lambda drop: sum(row_costs[i] for i in drop)):
        if separable(z for i, z in enumerate(signed) if i not in drop):
            return sum(row_costs[i] for i in drop)
    raise AssertionError("no rows at all are separable")


def awkward_rows(seed, n, d, classes=2):
    """Rows with ties, repeats, collinear runs and conflicting labels; their labels and costs."""
    rng = np.random.default_rng(seed)
    grid = rng.integers(3, size=(n, d)).astype(float)
    X = [
        grid,
        rng.normal(size=(n, d)),
        rng.normal(size=(n // 2 + 1, d))[rng.integers(n // 2 + 1, size=n)],
        rng.integers(4, size=(n, max(d - 1, 1))) @ rng.integers(-2, 3, size=(max(d - 1, 1), d)),
        grid @ rng.integers(-(2**30), 2**30, size=(d, d)),
    ][seed % 5]
    costs = rng.integers(1, 6, size=classes) if seed % 2 else np.ones(classes, np.int64)
    return X.astype(float), rng.integers(classes, size=n), costs
