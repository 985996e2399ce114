"""From design rows to weighted rules."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from provefit._arrays import Floats, Ints
from provefit._geometry.metrics import Euclidean
from provefit._learners.brief import Brief, Design, DesignSource, Proposal
from provefit._rules.features import Features
from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._rules.spheres import Sphere, Spheres
from provefit._rules.steps import Standardize, as_matrix, as_vector
from provefit._rules.trees import Fork, Leaf, Node, Tree
from provefit._search.budget import Budget


def propose(source: DesignSource, brief: Brief, budget: Budget) -> list[Proposal]:
    design = source.take(brief.design_size or round(0.4 * source.n_units))
    features = brief.features(design)
    X, y = features(design.table), design.labels
    common = int(np.bincount(y).argmax())
    proposals = [Proposal(_constant(features, X.shape[1], common, brief), 1)]
    if len(set(y)) == 1:
        return proposals
    if "linear" in brief.families and (brief.one_weight_per_column or X.shape[1] <= brief.max_size):
        proposals.append(Proposal(_linear(features, X, y, brief), 100))
    if "tree" in brief.families:
        sizes = [size for size in (2, 4, 8) if size <= brief.max_size]
        proposals += [Proposal(_tree(features, X, y, size, brief), 4) for size in sizes]
    if "spheres" in brief.families:
        proposals += [Proposal(rule, 4) for rule in _spheres(features, design, common, brief)]
    budget.spend(1e3 * X.size)
    return proposals


def _constant(features: Features, width: int, label: int, brief: Brief) -> Rule:
    if "tree" in brief.families:
        return Rule(features, Tree((Leaf(label),)))
    if "linear" in brief.families:
        scores = (np.eye(brief.n_classes)[label] - 0.5)[int(brief.n_classes == 2) :]
        return Rule(features, Linear(as_matrix(np.zeros((len(scores), width))), as_vector(scores)))
    return Rule(features, Spheres(Euclidean(), (), label))


def _linear(features: Features, X: Floats, y: Ints, brief: Brief) -> Rule:
    scaling = Standardize.learn(X)
    with warnings.catch_warnings(action="ignore"):
        fit = LogisticRegression().fit(scaling.apply(X), y)
    weights, intercepts = np.zeros((brief.n_classes, X.shape[1])), np.full(brief.n_classes, -1.0)
    intercepts[fit.classes_] = 0.0
    scored = fit.classes_[-len(fit.coef_) :]
    weights[scored], intercepts[scored] = fit.coef_, fit.intercept_
    first = int(brief.n_classes == 2)
    linear = Linear(as_matrix(weights[first:]), as_vector(intercepts[first:]))
    return Rule(features.then(scaling), linear)


def _tree(features: Features, X: Floats, y: Ints, size: int, brief: Brief) -> Rule:
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])
    fit = DecisionTreeClassifier(max_leaf_nodes=size, max_depth=brief.max_depth, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        tree = fit.fit(ranks, y).tree_

    def nodes(node: int, at: int) -> list[Node]:
        if tree.children_left[node] < 0:
            return [Leaf(int(fit.classes_[tree.value[node].argmax()]))]
        left = nodes(tree.children_left[node], at + 1)
        j, right = int(tree.feature[node]), at + 1 + len(left)
        threshold = float(np.unique(X[:, j])[int(tree.threshold[node])])
        return [Fork(j, threshold, right), *left, *nodes(tree.children_right[node], right)]

    return Rule(features, Tree(tuple(nodes(0, 0))))


def _spheres(features: Features, design: Design, common: int, brief: Brief) -> Iterator[Rule]:
    features = features.then(Standardize.learn(features(design.table)))
    encoded, y = features.encode(design.table), design.labels
    X = features.transform(encoded)
    default = common if brief.inside is None else 1 - brief.inside
    centres = np.flatnonzero(y != default)[:200]
    distances = Euclidean().distances(X[centres], X)
    order = distances.argsort(axis=1)
    free, spheres = np.ones(len(y)), []
    for _ in range(min(brief.max_size, 4, len(centres))):
        gains = (
            free[order] * (1.0 * (y[order] == y[centres, None]) - (y[order] == default))
        ).cumsum(1)
        best, last = np.unravel_index(gains.argmax(), gains.shape)
        row, radius = centres[best], float(distances[best, order[best, last]])
        free[distances[best] <= radius] = 0
        spheres.append(
            Sphere(as_vector(encoded[row]), radius, int(y[row]), int(design.positions[row]))
        )
        yield Rule(features, Spheres(Euclidean(), tuple(spheres), default))
