"""Runs the learners on arrays, and scores what they propose on the rows they left."""

from typing import NamedTuple

import numpy as np

from provefit._certificate.roles import Draw
from provefit._learners import propose
from provefit._learners.brief import Brief, Design, DesignSource
from provefit._rules.features import Features
from provefit._rules.inputs import learn_inputs
from provefit._search.budget import Budget
from provefit._tables.table import Column, Table

ALL = ("spheres", "linear", "tree")


class Result(NamedTuple):
    proposals: list
    taken: int
    table: Table
    labels: np.ndarray
    scored: np.ndarray

    @property
    def favourite(self):
        return max(self.proposals, key=lambda proposal: proposal.weight).rule

    def wrong(self, rule):
        return rule.decide(self.table.take(self.scored)).labels != self.labels[self.scored]

    def error(self, rule):
        return self.wrong(rule).mean()

    def class_error(self, rule, label):
        return self.wrong(rule)[self.labels[self.scored] == label].mean()


def as_table(X):
    return Table(tuple(Column(f"x{j}") for j in range(X.shape[1])), np.asarray(X, dtype=float))


def brief_for(y, **settings):
    defaults = {
        "families": ALL,
        "n_classes": max(int(y.max()) + 1, 2),
        "max_size": 64,
        "one_weight_per_column": True,
        "features": lambda design: Features(learn_inputs(design.table)),
        "delta": 0.05,
        "seed": 0,
    }
    return Brief(**defaults | settings)


def source_for(table, y, draw):
    def first(n_units):
        rows = draw.design_rows(n_units)
        groups = None if draw.groups is None else draw.groups[rows]
        return Design(table.take(rows), y[rows], rows, groups)

    return DesignSource(draw.n_units, first)


def learn(X, y, groups=None, budget=None, draw=None, **settings):
    y = np.asarray(y, dtype=np.int64)
    table, brief, draw = as_table(X), brief_for(y, **settings), draw or Draw(0, y, groups)
    source = source_for(table, y, draw)
    proposals = propose(source, brief, budget or Budget(40e9))
    for rule, weight in proposals:
        rule.check(table.columns, brief.n_classes)
        assert rule.family in brief.families
        assert isinstance(weight, int)
        assert weight > 0
    return Result(proposals, source.taken, table, y, draw.other_rows(source.taken))


def noisy_plane(n_rows, n_columns, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, (X[:, 0] + X[:, -1] + noise * rng.normal(size=n_rows) > 0).astype(np.int64)


def blobs(n_rows, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    angles = 2 * np.pi * y / n_classes
    centres = n_classes * np.column_stack([np.cos(angles), np.sin(angles)])
    return centres + rng.normal(size=(n_rows, 2)), y
