"""What a fit asks of a family's search."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from provefit._base.budget import Budget
from provefit._certify.classes import HypothesisClass
from provefit._learners.design import Design
from provefit._rules.features import Features, moderate
from provefit._rules.inputs import Level, Number
from provefit._rules.rule import Rule
from provefit._rules.steps import Standardize
from provefit._tables.sample import Rows


class Need(IntEnum):
    """How many design rows something needs."""

    NONE = 0
    FEW = 1
    MANY = 2


class Finding(NamedTuple):
    """The best rule met in a class, its cost on the rows searched, and a floor for the class."""

    rule: Rule
    cost: int
    lower_bound: int
    among: str


class Searcher(NamedTuple):
    """A family that has learned all it will from design rows.

    `search` returns a finding for each size, the whole class last.
    """

    searched: HypothesisClass
    search: Callable[[Rows, Budget], list[Finding]]


class Setting(NamedTuple):
    """What a family starts from. `design` is None on the route that uses no design rows."""

    features: Features
    width: int
    design: Design | None
    n_classes: int
    every_size: bool

    def scaled(self, wanted: bool) -> Features:
        if not wanted or self.design is None:
            return self.features
        return self.features.then(Standardize.learn(moderate(self.features(self.design.table))))


class Family(Protocol):
    @property
    def need(self) -> Need: ...

    def prepare(self, setting: Setting, budget: Budget) -> Searcher: ...


def narrowed(among: str, features: Features, rows: Rows) -> str:
    """The name of a class, with the ways in which its features see less than the table holds."""
    table = rows.table
    read = {item.column for item in features.inputs if isinstance(item, Number)}
    filled = table.incomplete and any(np.isnan(table.values[:, j]).any() for j in read)
    known = {(item.column, item.level) for item in features.inputs if isinstance(item, Level)}
    lumped = any(
        (j, table.levels[j][int(code)]) not in known
        for j in {column for column, _ in known}
        for code in np.unique(table.values[~np.isnan(table.values[:, j]), j])
    )
    limits = []
    if filled:
        limits.append("missing cells filled in")
    if lumped:
        limits.append("only the commonest category levels")
    n_read = len({getattr(item, "column", None) for item in features.inputs})
    if (read or known) and n_read < len(table.columns):
        limits.append(f"only {n_read:,} of the columns")
    return f"{among}, with {' and '.join(limits)}" if limits else among


def equal_costs(n_classes: int) -> np.ndarray:
    return np.ones(n_classes, dtype=np.int64)
