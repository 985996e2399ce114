"""An analyst who edits a score 200 times, in a world where its true error is known exactly."""

import numpy as np
import pandas as pd

import provefit
from tests.study.wards import written

FLAGS, EDITS = 12, 200
WORLD = (np.arange(2**FLAGS)[:, None] >> np.arange(FLAGS)) & 1
RISK = 0.3 + 0.4 * WORLD[:, 0]


def errors(points, X, y):
    return np.mean((X @ points[1:] >= points[0]) != y)


def best_of_many(X, y, rng):
    """Each draft is an edit of the best so far."""
    best = np.r_[1, 1, np.zeros(FLAGS - 1, int)]
    for _ in range(EDITS):
        edited = best + rng.integers(-1, 2, FLAGS + 1) * (rng.random(FLAGS + 1) < 0.2)
        best = edited if errors(edited, X, y) <= errors(best, X, y) else best
    return best


def bound_fails(seed, peeking=False, n=120):
    """With `peeking`, the edits answer to the locked rows, which nothing can make valid."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(len(WORLD), size=n)
    y = rng.random(n) < RISK[kinds]
    X = pd.DataFrame(WORLD[kinds], columns=[f"f{j}" for j in range(FLAGS)])
    X, y = X.iloc[np.argsort(y)], np.sort(y)
    X_design, X_locked, y_design, y_locked = provefit.split(X, y)
    seen = (X_locked, y_locked) if peeking else (X_design, y_design)
    points = best_of_many(seen[0].to_numpy(), seen[1], rng)
    lines = ", ".join(f'{{ if = "f{j} > 0", points = {p} }}' for j, p in enumerate(points[1:]))
    path = written(f"[scorecard]\nlines = [{lines}]\npredict = true\nat = {points[0]}")
    draft = provefit.draft(path, X_design, y_design)
    true_error = np.where(WORLD @ points[1:] >= points[0], 1 - RISK, RISK).mean()
    return true_error > provefit.certify(draft, X_locked, y_locked, delta=0.1).bound
