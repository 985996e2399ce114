"""Runs the learners on arrays, and scores what they propose on the rows they left."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from provefit._base.budget import Budget
from provefit._learners import propose
from provefit._learners.design import Design, DesignSource, LearnerSettings
from provefit._learners.models import CardProblem, CellRows
from provefit._learners.sample import DesignSample
from provefit._learners.students import Distiller
from provefit._learners.teachers.committee import fit_committee, with_slow_experts
from provefit._learners.teachers.synthetic import RowMaker
from provefit._rules.features import Features
from provefit._rules.inputs import learn_inputs
from provefit._tables.table import Column, Table
from tests.samples import plain_draw

ALL = ("spheres", "linear", "tree")
EVERY_FAMILY = ("scorecard", "rules", *ALL)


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
    if isinstance(X, Table):
        return X
    return Table(tuple(Column(f"x{j}") for j in range(X.shape[1])), np.asarray(X, dtype=float))


def settings_for(y, **changes):
    defaults = {
        "families": ALL,
        "n_classes": max(int(y.max()) + 1, 2),
        "max_size": 64,
        "one_weight_per_column": True,
        "features": lambda design: Features(learn_inputs(design.table)),
        "delta": 0.05,
        "seed": 0,
    }
    return LearnerSettings(**defaults | changes)


def source_for(table, y, draw):
    def first(n_units):
        rows = draw.design_rows(n_units)
        groups = None if draw.groups is None else draw.groups[rows]
        return Design(table.take(rows), y[rows], rows, groups)

    return DesignSource(draw.n_units, first)


def learn(X, y, groups=None, budget=None, draw=None, **changes):
    y = np.asarray(y, dtype=np.int64)
    table, settings, draw = (
        as_table(X),
        settings_for(y, **changes),
        draw or plain_draw(y, groups),
    )
    source = source_for(table, y, draw)
    proposals = propose(source, settings, budget or Budget(40e9))
    for rule, weight, _ in proposals:
        rule.check(table.columns, settings.n_classes)
        assert rule.family in settings.families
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


def taught_problem(table, y, size=None, max_terms=10, **changes):
    """As `card_problem`, but with the committee's synthetic rows, as in a real fit."""
    plain, rng = card_problem(table, y, size, max_terms, **changes), np.random.default_rng(0)
    settings = replace(plain.settings, max_terms=max_terms)
    committee = with_slow_experts(
        fit_committee(plain.sample, rng, Budget()), settings, rng, Budget()
    )
    maker = RowMaker(committee, 1.0, rng, Budget())
    return Distiller(committee, maker, settings, rng, Budget()).card_problem


def card_problem(table, y, size=None, max_terms=10, **changes):
    """What a card learner is given, with the first `size` rows as design rows."""
    y = np.asarray(y, dtype=np.int64)
    rows, settings = np.arange(size or len(y)), settings_for(y, **changes)
    sample = DesignSample.of(Design(table.take(rows), y[rows], rows, None), settings)
    own = CellRows(sample.cells, sample.targets, sample.weights)
    return CardProblem(sample, settings, max_terms, own, np.arange(len(table.columns)))
