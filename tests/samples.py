"""Small data sets, and a quick estimator of each kind."""

import numpy as np
import pandas as pd
import pytest

import provefit
from provefit._store.history import Sketch
from provefit._tables.labels import by_first_appearance
from provefit._tables.sample import Draw, Sample

QUICK = {"effort": 0.02, "n_jobs": 1}

FIXED = {
    "spheres": lambda **more: provefit.SphereClassifier(2, scale=None, **QUICK | more),
    "pairs": lambda **more: provefit.PairHyperplaneClassifier(scale=None, **QUICK | more),
    "linear": lambda **more: provefit.LinearClassifier(**QUICK | more),
    "tree": lambda **more: provefit.TreeClassifier(3, **QUICK | more),
    "dyadic": lambda **more: provefit.DyadicTreeClassifier(4, axes="free", **QUICK | more),
}
AUTOMATIC = {
    "auto": lambda **more: provefit.AutoClassifier(**QUICK | more),
    "scorecard": lambda **more: provefit.ScorecardClassifier(**QUICK | more),
    "rules": lambda **more: provefit.RuleListClassifier(**QUICK | more),
    "auto-spheres": lambda **more: provefit.SphereClassifier(**QUICK | more),
    "auto-linear": lambda **more: provefit.LinearClassifier("auto", **QUICK | more),
    "auto-tree": lambda **more: provefit.TreeClassifier(**QUICK | more),
}
MAKERS = FIXED | AUTOMATIC


def each(makers):
    return pytest.mark.parametrize("make", makers.values(), ids=makers.keys())


def blobs(n=60, d=2, classes=2, seed=0, apart=3.0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % classes)
    X = rng.normal(size=(n, d))
    X[:, 0] += apart * y
    return X, y


def clinic(n=120, seed=0):
    """A frame with every kind of column and some missing cells, and its labels."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.4
    frame = pd.DataFrame(
        {
            "age": np.round(rng.normal(50 + 25 * ill, 8), 1),
            "ward": np.where(rng.random(n) < 0.2 + 0.6 * ill, "north", "south"),
            "smoker": rng.random(n) < 0.3,
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
        }
    )
    frame.loc[rng.random(n) < 0.1, "age"] = np.nan
    return frame, pd.Series(np.where(ill, "ill", "well"), name="state")


def plain_draw(labels, groups):
    """A draw that the cells have no say in."""
    pattern = by_first_appearance(labels).astype("<u4").tobytes()
    return Draw(0, pattern, np.arange(len(labels)), groups)


def sketch_of(table):
    return Sketch.of(Sample(table, np.zeros(len(table), int), (0,), None))
