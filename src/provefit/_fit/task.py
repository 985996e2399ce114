"""What one fit is asked to do. Everything here is settled before any row is read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from provefit._base import checks
from provefit._base.arrays import Floats, Ints
from provefit._base.errors import InputError
from provefit._certify.goal import Goal
from provefit._certify.statements.subgroups import MOST_GROUPS
from provefit._tables import Column, Label
from provefit._tables.labels import class_code

if TYPE_CHECKING:
    from provefit._fit.families.family import Family

MaxTerms: TypeAlias = int | Literal["auto"] | None

TARGETS = ("min_sensitivity", "min_specificity", "max_error", "min_npv", "min_ppv")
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


def class_weights_of(value: Any, classes: Sequence[Label]) -> ClassWeights | None:
    if value is None:
        return None
    if not isinstance(value, Mapping):
        checks.one_of("class_weight", value, ("balanced",), ", a dict or None")
        return ClassWeights(None, len(classes))
    weights = [1.0] * len(classes)
    for label, weight in value.items():
        weights[class_code("class_weight", label, classes)] = checks.between(
            "a class weight", weight, 0
        )
    return ClassWeights(tuple(weights), len(classes))


def goal_of(settings: Mapping[str, Any], classes: Sequence[Label]) -> Goal:
    targets = {
        name: checks.between(name, settings[name], 0, 1)
        for name in TARGETS
        if settings.get(name) is not None
    }
    if len(targets) > 1 and set(targets) != {"min_npv", "min_ppv"}:
        raise InputError(
            f"{' and '.join(targets)} cannot be asked for together; only min_npv and min_ppv can"
        )
    for name in targets:
        if name != "max_error" and len(classes) != 2:
            raise InputError(f"{name} needs two classes, not {len(classes)}")
    label = settings.get("pos_label")
    return Goal(1 if label is None else class_code("pos_label", label, classes), **targets)


def subgroup_cuts(value: Any, columns: Sequence[Column]) -> dict[str, tuple[float, ...]]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError(f"subgroup_cuts must map names of columns to numbers, not {value!r}")
    kinds, cuts = {column.name: column.kind for column in columns}, {}
    for name, given in value.items():
        checks.one_of("a column of subgroup_cuts", name, list(kinds))
        if kinds[name] == "date":
            given = _days(name, given)
        found = np.unique(checks.numbers(f"the cuts of {name!r}", given)) + 0.0
        if not 0 < len(found) < MOST_GROUPS:
            raise InputError(f"{name!r} takes from 1 to {MOST_GROUPS - 1} cuts, not {len(found)}")
        cuts[name] = tuple(found.tolist())
    return cuts


def _days(name: str, dates: Any) -> Any:
    try:
        texts = np.atleast_1d(dates).astype(str)
        return texts.astype("datetime64[s]").astype(np.int64) / 86_400
    except ValueError:
        raise InputError(f"the cuts of {name!r} must be dates such as 2024-01-31") from None
