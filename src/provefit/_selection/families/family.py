"""What selection asks of a family."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from provefit._certificate.classes import HypothesisClass
from provefit._learners.design import Design
from provefit._rules.features import Features, moderate
from provefit._rules.rule import Rule
from provefit._rules.steps import Standardize
from provefit._search.budget import Budget
from provefit._selection.sample import Rows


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

    @property
    def given(self) -> tuple[str, ...]:
        """What the user supplied that must not have been chosen by looking at the rows."""

    def prepare(self, setting: Setting, budget: Budget) -> Searcher: ...


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


def equal_costs(n_classes: int) -> np.ndarray:
    return np.ones(n_classes, dtype=np.int64)
