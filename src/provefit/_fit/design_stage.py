"""All that is learned from design rows, and the routes that share delta.

It ends before any search reads a scored row.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._certify.follow_up import by_horizon
from provefit._certify.goal import Goal
from provefit._certify.plan import Option, Plan, Route
from provefit._fit.families.cells import CellFamily
from provefit._fit.families.family import (
    Family,
    Finding,
    Need,
    Searcher,
    Setting,
    equal_costs,
)
from provefit._fit.proofs import unproved
from provefit._fit.settings import READABLE_SIZE
from provefit._fit.task import Task
from provefit._learners import propose
from provefit._learners.design import Design, DesignSource, LearnerSettings
from provefit._learners.sample import MOST_COLUMNS, screened_inputs
from provefit._rules.features import Features, moderate
from provefit._rules.inputs import fixed_inputs, learn_inputs
from provefit._tables import Column, Sample
from provefit._tables.sample import Rows
from provefit._tables.table import Table

_FAMILY_SHARE = 10
# Whether any cell is missing is read off all rows, so the two ways that hang on it share delta.
_COMPLETE_SHARE = 9
# A search on scored rows pays tens of nats for its description and hardly notices four more,
# while a model from design rows pays almost nothing else.
_DESIGN_TO_SEARCH = 49


class Way(NamedTuple):
    """A route with its share of delta. With `cells`, the family reads cells and not features."""

    route: Route
    share: int
    cells: bool = False


def need(family: Family, task: Task, columns: Sequence[Column]) -> Need:
    """How many design rows a family needs even if no cell is missing."""
    if task.transformer is not None or task.design_size:
        return Need.MANY
    encoded = _has_categories(columns) and not isinstance(family, CellFamily)
    return Need.MANY if encoded else family.need


def ways_for(family: Family, task: Task, columns: Sequence[Column], screened: bool) -> list[Way]:
    """The first way is taken if no cell is missing, and otherwise the last.

    `screened` says that design rows choose the columns.
    """
    if screened:
        return [Way("rest", _FAMILY_SHARE)]
    route: Route = "all" if need(family, task, columns) is Need.NONE else "rest"
    if route == "rest" and task.design_size == 0:
        raise InputError(
            "design_size=0 leaves no rows from which to learn scaling, a box, centres, category "
            "levels or preprocess; allow some design rows, or give or switch off what needs them"
        )
    complete, left = Way(route, _COMPLETE_SHARE), _FAMILY_SHARE - _COMPLETE_SHARE
    if isinstance(family, CellFamily) and task.transformer is None:
        always = _has_categories(columns)
        return [Way(route, _FAMILY_SHARE, True)] if always else [complete, Way(route, left, True)]
    if route == "rest" or task.design_size == 0:
        return [Way(route, _FAMILY_SHARE)]
    return [complete, Way("rest", left)]


def design_share(n_families: int) -> int:
    return _DESIGN_TO_SEARCH * _FAMILY_SHARE * max(n_families, 1)


def design_units(wanted: Need, n_units: int) -> int:
    """A size from n alone. Means and ranges settle on few rows; anything richer wants more."""
    few = min(0.2 * n_units, 3 * math.sqrt(n_units))
    many = min(0.3 * n_units, 30 * math.sqrt(n_units))
    return math.ceil(few if wanted is Need.FEW else many)


def _has_categories(columns: Sequence[Column]) -> bool:
    return any(column.kind == "category" for column in columns)


class Proposed(NamedTuple):
    """A rule from design rows, with its weight in delta and the AUC that they forecast for it."""

    finding: Finding
    weight: int
    auc: float = 0.5


class Learned(NamedTuple):
    """The plan, the searches by their place in it, and weighted rules for its last option."""

    plan: Plan
    searchers: dict[int, Searcher]
    proposals: list[Proposed]
    design_rows: Rows | None


@dataclass(frozen=True)
class DesignStage:
    """Sees rows only through `source`. `incomplete` says whether any cell at all is missing.

    Of a `sparse` table, only the columns that the design rows single out are made dense.
    """

    task: Task
    source: DesignSource
    columns: tuple[Column, ...]
    n_classes: int
    incomplete: bool
    sparse: bool = False

    def run(self, budget: Budget) -> Learned:
        task = self.task
        families = () if task.search_design else task.searched
        offered = [ways_for(family, self.task, self.columns, self._screens) for family in families]
        taken = [ways[-1 if self.incomplete else 0] for ways in offered]
        proposals: list[Proposed] = []
        if task.learned or task.search_design or any(w.route == "rest" for w in taken):
            proposals = self._take_and_propose(families, budget)
        design = self.source.take(self.source.taken) if self.source.taken else None
        setting = cache(lambda route: self._setting(design if route == "rest" else None))

        options: list[Option] = []
        searchers = {}
        for family, ways, way in zip(families, offered, taken, strict=True):
            by_cells = {}
            if not all(each.cells for each in ways):
                by_cells[False] = family.prepare(setting(way.route), budget)
            if isinstance(family, CellFamily):
                by_cells[True] = family.on_cells(every_size=not task.fixed)
            searchers[len(options) + ways.index(way)] = by_cells[way.cells]
            options += [Option(w.route, w.share, by_cells[w.cells].searched) for w in ways]
        if task.learned or task.search_design:
            options.append(Option("design", design_share(len(families))))
        return Learned(tuple(options), searchers, proposals, design and self._rows(design))

    @property
    def _screens(self) -> bool:
        wide = self.sparse and len(self.columns) > MOST_COLUMNS
        return wide and self.task.transformer is None and self.task.design_size != 0

    def _features(self, design: Design) -> Features:
        if self._screens:
            return Features(screened_inputs(design))
        if self.task.transformer is None:
            return Features(learn_inputs(design.table))
        from provefit._fit.transformers import preprocessed_features

        return preprocessed_features(design, self.task.transformer, self.task.seed)

    def _take_and_propose(self, families: tuple[Family, ...], budget: Budget) -> list[Proposed]:
        if self.source.n_units < 2:
            raise InputError("there is one group only; design rows and scored rows need one each")
        task = self.task
        if task.learned:
            return self._learn(budget)
        needs = [need(family, self.task, self.columns) or Need.MANY for family in families]
        size = design_units(max(needs, default=Need.MANY), self.source.n_units)
        design = self.source.take(self.task.design_size or size)
        if not task.search_design:
            return []
        searcher = task.searched[0].prepare(self._setting(design), budget)
        return [Proposed(searcher.search(self._rows(design), budget)[-1], 1)]

    def _learn(self, budget: Budget) -> list[Proposed]:
        task = self.task
        settings = LearnerSettings(
            families=task.learned,
            max_size=task.max_size or READABLE_SIZE,
            one_weight_per_column=task.max_size is None,
            inside=task.inside,
            max_depth=task.max_depth,
            prototypes=task.prototypes,
            max_terms=task.max_terms,
            monotonic=task.monotonic,
            goal=task.goal,
            include=task.include,
            n_classes=self.n_classes,
            features=self._features_to_learn_on,
            delta=task.delta,
            seed=task.seed,
            design_size=task.design_size,
            class_weights=task.class_weights,
            # Learners treat a specificity target alike, as one for the other class.
            min_sensitivity=task.goal.recall and task.goal.recall[1],
            positive=task.goal.positive,
        )
        proposals = propose(self.source, settings, budget)
        rows = self._rows(self.source.take(self.source.taken))
        return [Proposed(unproved(rule, rows), int(weight), auc) for rule, weight, auc in proposals]

    def _features_to_learn_on(self, design: Design) -> Features:
        features = self._features(design)
        moderate(features(design.table))
        return features

    def _setting(self, design: Design | None) -> Setting:
        task = self.task
        if design is None:
            features = Features(fixed_inputs(self.columns))
        else:
            features = self._features(design)
        width = len(features.names(self.columns))
        return Setting(features, width, design, self.n_classes, every_size=not task.fixed)

    def _rows(self, design: Design) -> Rows:
        costs = class_costs(self.task, design.labels, self.n_classes)
        return Rows(design.table, design.labels, design.positions, costs)


def class_costs(task: Task, labels: Ints, n_classes: int) -> Ints:
    return task.class_weights.costs(labels) if task.class_weights else equal_costs(n_classes)


def design_of(sample: Sample, positions: Ints, goal: Goal) -> Design:
    """`take` renumbers the groups, since the codes of the whole table say where others lie."""
    part, kept, weights = by_horizon(replace(sample, precomputed=False).take(positions), goal)
    if not len(kept):
        raise InputError("no design row was followed to the horizon; choose an earlier one")
    return Design(_within_limits(part.table), part.labels, positions[kept], part.groups, weights)


def _within_limits(table: Table) -> Table:
    """A learner sees no value beyond a limit such as ">90", so that it puts no cut there."""
    if not any(column.limits for column in table.columns):
        return table
    lows, highs = np.array([column.span for column in table.columns]).T
    return replace(table, values=np.minimum(np.maximum(table.values, lows), highs))
