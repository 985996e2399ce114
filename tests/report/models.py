"""Models put together by hand, so that each kind of rule is at hand without a search."""

import numpy as np
from msgspec.structs import replace

from provefit._base.work import NO_WORK
from provefit._certify.plan import Claim, Option
from provefit._certify.price import Price
from provefit._certify.trial import Trial
from provefit._rules.branches import Fork, Leaf, Tree
from provefit._rules.features import Features
from provefit._rules.geometry.kernels import LinearKernel
from provefit._rules.geometry.metrics import Euclidean
from provefit._rules.inputs import learn_inputs
from provefit._rules.linear import Linear
from provefit._rules.regions import Plane, Planes, Sphere, Spheres
from provefit._rules.rule import Rule
from provefit._rules.steps import Standardize, as_matrix, as_vector
from provefit._store.model import FrontierRow, Goal, Model, Run, Schema, Search
from provefit._tables import Column, Table
from provefit._tables.sample import Sample
from provefit._verify import Check, Verdict
from tests.samples import plain_draw

HOSTILE = ("<script>", "[red]", "$x$", "=1+1", "_hidden", "体重", "$\\nope{$", "a\x1b[2Jb")
VERDICT = Verdict(
    (Check("bound", True, "recomputed"),),
    unchecked=("the sampling",),
    bound=0.5,
    delta=0.05,
    conditional=False,
    assumptions=("the rows are drawn independently",),
)


def mixed_table(n=200, seed=0):
    """Every kind of column, with missing cells, and numbers far from the origin."""
    rng = np.random.default_rng(seed)
    columns = (
        Column("length"),
        Column("serial"),
        Column("seen", "date"),
        Column("smoker", "boolean"),
        Column("colour", "category"),
    )
    values = np.column_stack(
        [
            rng.normal(size=n),
            1e9 + rng.integers(0, 50, n),
            19000 + rng.integers(0, 400, n) / 4,
            rng.integers(0, 2, n),
            rng.integers(0, 3, n),
        ]
    )
    values[rng.random(values.shape) < 0.1] = np.nan
    return Table(columns, values, {4: ("red", "green", "missing" if seed else "blue")})


def numeric_table(names, n=120):
    values = np.random.default_rng(0).normal(size=(n, len(names))).round(3)
    return Table(tuple(map(Column, names)), values)


def plain(table):
    return Features(learn_inputs(table))


def scaled(table, features=None):
    features = features or plain(table)
    return features.then(Standardize.learn(features(table)))


def spheres(table, features, labels=(1, 1, 1), metric=None):
    metric, encoded, X = metric or Euclidean(), features.encode(table), features(table)
    balls = []
    for row, label in enumerate(labels):
        distances = metric.distances(X[[row]], X)[0]
        border = int(np.argsort(distances)[len(X) // 6])
        balls.append(Sphere(as_vector(encoded[row]), float(distances[border]), label, row, border))
    return Rule(features, Spheres(metric, tuple(balls), 0))


def plane(table, features, kernel=None):
    kernel, encoded, X = kernel or LinearKernel(), features.encode(table), features(table)
    head, tail = kernel.gram(X[:2], X[2:3])[:, 0]
    ends = as_matrix(encoded[:2])
    return Rule(features, Planes(kernel, (Plane(*ends, float(head - tail), 1, (0, 1, 2)),), 0))


def linear(table, features, n_scores=1):
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(n_scores, features(table).shape[1]))
    return Rule(features, Linear(as_matrix(weights), as_vector(rng.normal(size=n_scores) / 9)))


def tree(table, features, depth=4, n_classes=2):
    X, rng, nodes = features(table), np.random.default_rng(2), []

    def grow(rows, depth):
        varying = np.flatnonzero(np.ptp(X[rows], axis=0))
        if not depth or not len(varying):
            return nodes.append(Leaf(int(rng.integers(n_classes))))
        position, feature = len(nodes), int(rng.choice(varying))
        values = np.unique(X[rows, feature])
        threshold = float(values[(len(values) - 1) // 2])
        nodes.append(None)
        grow(rows[X[rows, feature] <= threshold], depth - 1)
        nodes[position] = Fork(feature, threshold, len(nodes))
        return grow(rows[X[rows, feature] > threshold], depth - 1)

    grow(np.arange(len(X)), depth)
    return Rule(features, Tree(tuple(nodes)))


def noisy_labels(table, rule):
    labels = rule.decide(table).labels.copy()
    labels[5::25] = labels[5::25] == 0
    return labels


def model_of(table, rule, classes=("no", "yes"), **changes):
    labels, predicted = noisy_labels(table, rule), rule.decide(table).labels
    sample, draw = Sample(table, labels, classes, None), plain_draw(labels, None)
    trial = Trial(sample, draw, Goal(1), 0.05, route="all", digest="ab")
    certificate = trial.issue(predicted, rule.rows, Price({"size": 1.0}, {"thresholds": 4.0}))
    errors, scored, bound = certificate.errors, certificate.scored, certificate.bound
    class_bounds = tuple(certificate.class_bounds.values())
    own = FrontierRow(rule.family, rule.size, "all", errors, scored, 0, bound, class_bounds)
    model = Model(
        certificate=certificate,
        search=Search(errors, errors, len(table), "all", "rules of this size"),
        schema=Schema(table.columns, True, classes, "object", {}),
        rule=rule,
        plan=(Option("design", 1),),
        claim=Claim(0),
        frontier=(replace(own, family="tree", size=2, route="design", bound=0.5), own),
        row=1,
        goal=Goal(1),
        notices=(),
        run=Run("AutoClassifier", {}, {}, NO_WORK),
    )
    return replace(model, **changes)
