"""All that is learned from design rows. It ends before any search reads a scored row."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._certify.plan import Option, Plan
from provefit._fit import routes
from provefit._fit.families.cells import CellFamily
from provefit._fit.families.family import (
    Family,
    Finding,
    Need,
    Searcher,
    Setting,
    equal_costs,
)
from provefit._fit.gaps import unproved
from provefit._fit.task import Learning, Task
from provefit._fit.transformers import learn_features
from provefit._learners import propose
from provefit._learners.design import Design, DesignSource, LearnerSettings
from provefit._learners.sample import MOST_COLUMNS, screened_inputs
from provefit._rules.features import Features, moderate
from provefit._rules.inputs import fixed_inputs
from provefit._tables import Column
from provefit._tables.sample import Rows


class Learned(NamedTuple):
    """The plan, the searches by their place in it, and weighted rules for its last option."""

    plan: Plan
    searchers: dict[int, Searcher]
    proposals: list[tuple[Finding, int]]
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
        strategy = self.task.strategy
        families = () if strategy.search_design else strategy.families
        offered = [
            routes.ways(family, self.task, self.columns, self._screens) for family in families
        ]
        taken = [ways[-1 if self.incomplete else 0] for ways in offered]
        proposals: list[tuple[Finding, int]] = []
        if strategy.learning or strategy.search_design or any(w.route == "rest" for w in taken):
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
                by_cells[True] = family.on_cells(every_size=not strategy.fixed)
            searchers[len(options) + ways.index(way)] = by_cells[way.cells]
            options += [Option(w.route, w.share, by_cells[w.cells].searched) for w in ways]
        if strategy.learning or strategy.search_design:
            options.append(Option("design", routes.design_share(len(families))))
        return Learned(tuple(options), searchers, proposals, design and self._rows(design))

    @property
    def _screens(self) -> bool:
        wide = self.sparse and len(self.columns) > MOST_COLUMNS
        return wide and self.task.strategy.transformer is None and self.task.design_size != 0

    def _features(self, design: Design) -> Features:
        if self._screens:
            return Features(screened_inputs(design))
        return learn_features(design, self.task.strategy.transformer, self.task.seed)

    def _take_and_propose(
        self, families: tuple[Family, ...], budget: Budget
    ) -> list[tuple[Finding, int]]:
        if self.source.n_units < 2:
            raise InputError("there is one group only; design rows and scored rows need one each")
        strategy = self.task.strategy
        if strategy.learning:
            return self._learn(strategy.learning, budget)
        needs = [routes.need(family, self.task, self.columns) or Need.MANY for family in families]
        size = routes.design_units(max(needs, default=Need.MANY), self.source.n_units)
        design = self.source.take(self.task.design_size or size)
        if not strategy.search_design:
            return []
        searcher = strategy.families[0].prepare(self._setting(design), budget)
        return [(searcher.search(self._rows(design), budget)[-1], 1)]

    def _learn(self, learning: Learning, budget: Budget) -> list[tuple[Finding, int]]:
        task = self.task
        settings = LearnerSettings(
            **vars(learning),
            n_classes=self.n_classes,
            features=self._features_to_learn_on,
            delta=task.delta,
            seed=task.seed,
            design_size=task.design_size,
            class_weights=task.class_weights,
            min_sensitivity=task.min_sensitivity,
            positive=task.positive,
        )
        proposals = propose(self.source, settings, budget)
        rows = self._rows(self.source.take(self.source.taken))
        return [(unproved(rule, rows), int(weight)) for rule, weight in proposals]

    def _features_to_learn_on(self, design: Design) -> Features:
        features = self._features(design)
        moderate(features(design.table))
        return features

    def _setting(self, design: Design | None) -> Setting:
        strategy = self.task.strategy
        if design is None:
            features = Features(fixed_inputs(self.columns))
        else:
            features = self._features(design)
        width = len(features.names(self.columns))
        return Setting(features, width, design, self.n_classes, every_size=not strategy.fixed)

    def _rows(self, design: Design) -> Rows:
        costs = class_costs(self.task, design.labels, self.n_classes)
        return Rows(design.table, design.labels, design.positions, costs)


def class_costs(task: Task, labels: Ints, n_classes: int) -> Ints:
    return task.class_weights.costs(labels) if task.class_weights else equal_costs(n_classes)
