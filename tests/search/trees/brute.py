"""Brute force, and checks of a result, that share nothing with the searches."""

from functools import cache

import numpy as np

from provefit._base.budget import Budget, Trace
from provefit._base.workers import Pace, Threads


def small_case(seed, rows=14):
    """Few distinct values, so that ties, duplicates and conflicting labels are all common."""
    rng = np.random.default_rng(seed)
    n, d, classes = rng.integers(2, rows + 1), rng.integers(1, 4), rng.integers(2, 4)
    X = rng.integers(0, rng.choice([2, 4, 9, 30]), (n, d)).astype(float)
    costs = rng.integers(0, 6, classes) if seed % 2 else np.ones(classes, np.int64)
    return X, rng.integers(0, classes, n), costs


def noisy_case(seed, rows, columns=3, classes=2, values=50):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, values, (rows, columns)).astype(float)
    pattern = (3 * X[:, 0] // values + 2 * X[:, -1] // values).astype(np.int64) % classes
    y = np.where(rng.random(rows) < 0.5, pattern, rng.integers(0, classes, rows))
    return X, y, rng.integers(1, 5 if seed % 3 else 2, classes)


def stopped_at(check):
    """A budget of tiny slices that ends, as by Ctrl-C, after so many calls to `spend`."""
    pace = Pace(4, 1)
    return Budget(workers=Threads(1, pace), replayed=Trace(0, check, (), pace))


def leaf_errors(labels, costs):
    totals = np.bincount(labels, minlength=len(costs)) * costs
    return int(totals.sum() - totals.max())


def fewest_errors(X, y, costs, max_leaves, max_depth=None):
    """For each size from 1, over every column, threshold and share of leaves."""

    @cache
    def best(rows, leaves, depth):
        errors = leaf_errors(y[list(rows)], costs)
        if leaves == 1 or depth == 0 or errors == 0:
            return errors
        for column in X.T.tolist():
            for threshold in sorted({column[i] for i in rows})[:-1]:
                left = tuple(i for i in rows if column[i] <= threshold)
                right = tuple(i for i in rows if column[i] > threshold)
                for k in range(1, leaves):
                    split = best(left, k, depth - 1) + best(right, leaves - k, depth - 1)
                    errors = min(errors, split)
        return errors

    depth = -1 if max_depth is None else max_depth
    return [best(tuple(range(len(y))), k, depth) for k in range(1, max_leaves + 1)]


def fewest_dyadic_errors(X, y, costs, low, high, max_leaves, max_depth, axes):
    @cache
    def best(rows, box, leaves, depth):
        errors = leaf_errors(y[list(rows)], costs)
        if leaves == 1 or depth == max_depth or errors == 0:
            return errors
        for axis in range(len(box)) if axes == "free" else [depth % len(box)]:
            a, b = box[axis]
            mid = a / 2 + b / 2
            left = tuple(i for i in rows if X[i, axis] <= mid)
            right = tuple(i for i in rows if X[i, axis] > mid)
            lower, upper = ((*box[:axis], part, *box[axis + 1 :]) for part in [(a, mid), (mid, b)])
            for k in range(1, leaves):
                split = best(left, lower, k, depth + 1) + best(right, upper, leaves - k, depth + 1)
                errors = min(errors, split)
        return errors

    box = tuple(zip(low, high, strict=True))
    return [best(tuple(range(len(y))), box, k, 0) for k in range(1, max_leaves + 1)]


def predict(tree, X):
    if isinstance(tree, int):
        return np.full(len(X), tree)
    left = X[:, tree.column] <= tree.threshold
    return np.where(left, predict(tree.left, X), predict(tree.right, X))


def count_errors(tree, X, y, costs):
    return int(costs[y][predict(tree, X) != y].sum())


def size(tree):
    """Leaves and depth."""
    if isinstance(tree, int):
        return 1, 0
    left, right = size(tree.left), size(tree.right)
    return left[0] + right[0], 1 + max(left[1], right[1])


def splits(tree, X, y):
    """Each split, with the rows that reach it."""
    if not isinstance(tree, int):
        yield tree, X, y
        left = X[:, tree.column] <= tree.threshold
        yield from splits(tree.left, X[left], y[left])
        yield from splits(tree.right, X[~left], y[~left])


def check_entries(found, X, y, costs, max_depth=None):
    """Each entry keeps its caps, makes the errors it reports, and has no split to spare."""
    for leaves, entry in enumerate(found, 1):
        tree = entry.solution
        assert size(tree)[0] <= leaves
        assert max_depth is None or size(tree)[1] <= max_depth
        assert entry.lower_bound <= entry.errors == count_errors(tree, X, y, costs)
        assert entry.errors <= found[max(leaves - 2, 0)].errors
        for split, X_here, y_here in splits(tree, X, y):
            assert split.row is None or split.threshold == X[split.row, split.column]
            assert count_errors(split, X_here, y_here, costs) < leaf_errors(y_here, costs)
