"""What one fit is asked to do. Everything here is settled before any row is read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._certify.goal import Goal

if TYPE_CHECKING:
    from provefit._fit.families.family import Family

MaxTerms: TypeAlias = int | Literal["auto"] | None

# Searches take whole costs; the cheapest class gets this many, which keeps ratios to 0.5%.
_COST_UNIT = 100
_LARGEST_COST = 1_000_000


@dataclass(frozen=True)
class Learning:
    """Which models to learn on design rows; the fields are among those of `LearnerSettings`."""

    families: tuple[str, ...]
    max_size: int
    one_weight_per_column: bool = True
    inside: int | None = None
    max_depth: int | None = None
    prototypes: bool = True
    max_terms: MaxTerms = None
    monotonic: tuple[int, ...] | None = None
    goal: Goal | None = None


@dataclass(frozen=True)
class Strategy:
    """What an estimator brings to a fit.

    `families` are searched on scored rows with `work` in all. Design rows give whole models
    through `learning`, or, with `search_design`, through the search of the one family.
    With `fixed`, the best member of the whole class is wanted and not a choice of size.
    A rule above `max_size`, or above a number of `max_terms`, is not offered.
    """

    families: "tuple[Family, ...]"
    work: float
    fixed: bool
    learning: Learning | None = None
    search_design: bool = False
    transformer: Any = None
    max_size: int | None = None
    max_terms: MaxTerms = None


@dataclass(frozen=True)
class ClassWeights:
    """Weights by class code, or None for weights that make all classes count the same."""

    given: tuple[float, ...] | None
    n_classes: int

    def __call__(self, labels: Ints) -> tuple[float, ...]:
        if self.given is not None:
            return self.given
        counts = np.maximum(np.bincount(labels, minlength=self.n_classes), 1)
        return tuple((counts.sum() / (self.n_classes * counts)).tolist())

    def costs(self, labels: Ints) -> Ints:
        """Whole costs. A class under a millionth of the heaviest one present costs nothing."""
        present = np.bincount(labels, minlength=self.n_classes) > 0
        weights = np.array(self(labels)) / np.array(self(labels))[present].max()
        lightest = weights[weights * _LARGEST_COST >= 1].min()
        scaled = weights * min(_COST_UNIT / lightest, _LARGEST_COST)
        costs = np.rint(np.where(weights < lightest, 0, scaled).clip(max=_LARGEST_COST)).astype(
            np.int64
        )
        return costs // math.gcd(*costs.tolist())

    def shares(self, labels: Ints) -> Floats:
        """How much each class's error rate matters."""
        weights = np.array(self(labels))
        mass = weights / weights.max() * np.bincount(labels, minlength=self.n_classes)
        return mass / mass.sum()


@dataclass(frozen=True)
class Task:
    """`design_size` counts units; None leaves it to the fit."""

    strategy: Strategy
    delta: float
    seed: int
    design_size: int | None
    criterion: Literal["bound", "classical"]
    class_weights: ClassWeights | None
    goal: Goal
    subgroup_cuts: Mapping[str, tuple[float, ...]]

    @property
    def positive(self) -> int:
        return self.goal.positive

    @property
    def min_sensitivity(self) -> float | None:
        """Learners treat a specificity target alike, as one for the other class."""
        return self.goal.recall and self.goal.recall[1]
