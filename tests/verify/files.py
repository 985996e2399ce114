"""Honest model files of every kind, and the means to alter them."""

import copy
import json
import warnings
from functools import cache
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, PolynomialFeatures, StandardScaler

import provefit
from provefit._store.document import as_document, seal
from provefit._store.rows import same_data
from provefit._verify import Case, check

ROWS = 120
_RNG = np.random.default_rng(0)
X = _RNG.normal(size=(ROWS, 3))
_SIGNAL = X[:, 0] + 0.6 * np.abs(X[:, 1]) + 0.25 * _RNG.normal(size=ROWS)
TWO = np.where(_SIGNAL > 0.6, "yes", "no")
THREE = np.digitize(_SIGNAL, [0.0, 1.0])
GROUPS = _RNG.integers(80, size=ROWS)
POINTS = [[1.5, 1.0, 0.0], [1.5, -1.0, 0.0], [-1.0, 0.0, 0.0]]
ROW_POINTS = [POINTS[2], *X[np.argsort(-_SIGNAL)[:2]].tolist()]
HOLES = np.where(_RNG.random(X.shape) < 0.08, np.nan, X)
MIXED = pd.DataFrame(
    {
        "größe": HOLES[:, 0],
        "flag": X[:, 1] > 0,
        "kind": np.where(_SIGNAL > 0.9, "ü", _RNG.choice(["a", "b", None], ROWS)),
    }
)
DISTANCES, GRAM = pairwise_distances(X), (X @ X.T + 1) ** 2


class Recipe(NamedTuple):
    estimator: str
    settings: dict[str, Any]
    X: Any = X
    y: Any = TWO
    groups: Any = None


def _spheres(*data, n_spheres=2, **settings):
    return Recipe("SphereClassifier", {"n_spheres": n_spheres, **settings}, *data)


def _pairs(*data, **settings):
    return Recipe("PairHyperplaneClassifier", settings, *data)


def _linear(*data, **settings):
    return Recipe("LinearClassifier", settings, *data)


def _tree(*data, max_leaves=3, **settings):
    return Recipe("TreeClassifier", {"max_leaves": max_leaves, **settings}, *data)


def _dyadic(*data, **settings):
    return Recipe("DyadicTreeClassifier", {"max_leaves": 5, **settings}, *data)


def _auto(*data, **settings):
    return Recipe("AutoClassifier", settings, *data)


_CENTRES = {"search": "search", "design": "design", "given": POINTS, "rows": ROW_POINTS}
_RADII = {"own": "own", "shared": "shared", "given": 1.5}

RECIPES = {
    **{
        f"{form} {centres} {radii}": _spheres(
            X, y, n_spheres=2 if centres == "search" else 3, centers=points, radii=radius
        )
        for form, y in (("union", TWO), ("list", THREE))
        for centres, points in _CENTRES.items()
        for radii, radius in _RADII.items()
    },
    **{f"spheres {name}": _spheres(metric=name) for name in ("manhattan", "chebyshev", "cosine")},
    "spheres all": _spheres(scale=None),
    "spheres none": _spheres(n_spheres=0, inside="yes"),
    "spheres inside": _spheres(inside="no", scale=None),
    "spheres auto": _spheres(n_spheres="auto"),
    "spheres radius per centre": _spheres(n_spheres=3, centers=POINTS, radii=[1.2, 1.3, 0.1]),
    "spheres radius per row": _spheres(radii=np.linspace(1, 2, ROWS)),
    "spheres rbf": _spheres(kernel="rbf", gamma="scale", radii=1.0),
    "spheres polynomial": _spheres(kernel="polynomial"),
    "spheres distances": _spheres(DISTANCES, metric="precomputed"),
    "spheres gram": _spheres(GRAM, kernel="precomputed"),
    "spheres distances design": _spheres(DISTANCES, metric="precomputed", centers="design"),
    "spheres distances given": _spheres(
        DISTANCES, n_spheres=6, metric="precomputed", centers=range(6), design_size=60
    ),
    "spheres groups": _spheres(X, TWO, GROUPS),
    "spheres mixed": _spheres(MIXED),
    "spheres weighted": _spheres(class_weight={"yes": 3, "no": 1}),
    "spheres pca": _spheres(preprocess=make_pipeline(StandardScaler(), PCA(2))),
    "pairs": _pairs(),
    "pairs all": _pairs(scale=None),
    "pairs three": _pairs(X, THREE),
    "pairs rbf": _pairs(kernel="rbf", gamma="scale"),
    "pairs polynomial": _pairs(kernel="polynomial", preprocess=Normalizer()),
    "pairs gram": _pairs(GRAM, kernel="precomputed"),
    "pairs groups": _pairs(HOLES, TWO, GROUPS),
    "linear": _linear(),
    "linear quadratic": _linear(X[:, :2], degree=2),
    "linear three": _linear(X, THREE),
    "linear mixed": _linear(MIXED, degree=2),
    "linear design": _linear(design_size=50),
    "linear auto": _linear(degree="auto"),
    "linear products": _linear(preprocess=PolynomialFeatures(interaction_only=True)),
    "tree": _tree(),
    "tree leaf": _tree(max_leaves=1),
    "tree three": _tree(X, THREE, max_leaves=4, max_depth=2),
    "tree groups": _tree(X, TWO, GROUPS),
    "tree holes": _tree(HOLES, design_size=36),
    "tree holes all": _tree(HOLES, design_size=0),
    "tree selected": _tree(MIXED, preprocess=SelectKBest(k=3)),
    "tree auto": _tree(max_leaves="auto"),
    "dyadic": _dyadic(),
    "dyadic box": _dyadic(box=(-3.1, 3.3)),
    "dyadic free": _dyadic(X, THREE, axes="free", max_depth=3),
    "dyadic mixed": _dyadic(MIXED, box=(-4, 4)),
    "scorecard": Recipe("ScorecardClassifier", {}),
    "scorecard mixed": Recipe("ScorecardClassifier", {}, MIXED, THREE, GROUPS),
    "rules": Recipe("RuleListClassifier", {}),
    "tree cells": _tree(MIXED, THREE, GROUPS, max_leaves=5),
    "rules all": Recipe("RuleListClassifier", {"max_terms": 2, "design_size": 0}),
    "rules cells": Recipe("RuleListClassifier", {"max_terms": 2, "design_size": 0}, MIXED),
    "rules mixed": Recipe("RuleListClassifier", {}, MIXED, THREE),
    "linear normalised": _linear(preprocess=make_pipeline(PolynomialFeatures(), Normalizer())),
    "auto": _auto(),
    "auto all": _auto(design_size=0, max_size=3),
    "auto groups": _auto(MIXED, THREE, GROUPS, class_weight="balanced", delta=0.1),
    "auto sensitive": _auto(min_sensitivity=0.6, random_state=7),
}


def plain(record):
    return json.loads(msgspec.json.encode(record))


@cache
def fitted(name):
    recipe = RECIPES[name]
    estimator = getattr(provefit, recipe.estimator)(**recipe.settings, effort=0.003, n_jobs=1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return estimator.fit(recipe.X, recipe.y, groups=recipe.groups)


@cache
def sample_of(name):
    recipe = RECIPES[name]
    return same_data(recipe.X, recipe.y, recipe.groups, fitted(name)._model.schema)


@cache
def _document(name):
    return as_document(fitted(name)._model)


def document_of(name):
    return copy.deepcopy(_document(name))


def resealed(document):
    return document | {"seal": seal(document)}


def verdict_on(document, sample):
    """Without the reader, whose range checks would stop some alterations first."""
    return check(Case(document, sample.table, sample.labels, sample.groups))


def failed(verdict):
    return [entry.name for entry in verdict.checks if not entry.passed]


def at(document, path):
    """The value at a path such as "rule/hypothesis/nodes/0"."""
    for key in filter(None, path.split("/")):
        document = document[int(key) if isinstance(document, list) else key]
    return document


def change(document, path, new):
    """Set the value at a path to `new`, or to `new(old)`."""
    above, _, key = path.rpartition("/")
    parent = at(document, above)
    key = int(key) if isinstance(parent, list) else key
    parent[key] = new(parent[key]) if callable(new) else new
