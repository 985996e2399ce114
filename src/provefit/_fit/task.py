"""What one fit is asked to do. Everything here is settled before any row is read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from provefit._base import checks
from provefit._base.arrays import Floats, Ints
from provefit._base.errors import InputError
from provefit._base.work import WORK_PER_SECOND
from provefit._certify.follow_up import require_follow_up
from provefit._certify.goal import Goal
from provefit._certify.statements.subgroups import MOST_GROUPS
from provefit._fit.families import family_module
from provefit._fit.recording import recorded
from provefit._fit.settings import READABLE_SIZE, MaxTerms, Settings, checked, supplied, values_of
from provefit._tables import Column, Label
from provefit._tables.labels import class_code, plain_positive, positive_needed
from provefit._tables.sample import Sample

if TYPE_CHECKING:
    from provefit._fit.families.family import Family

TARGETS = ("min_sensitivity", "min_specificity", "max_error", "min_npv", "min_ppv")
# Searches take whole costs; the cheapest class gets this many, which keeps ratios to 0.5%.
_COST_UNIT = 100
_LARGEST_COST = 1_000_000
# Beside models from design rows, only a small model can repay a search of the scored rows.
_SEARCHED_BESIDE_LEARNING = 16
FIXED_SIZE_WORK = 60 * WORK_PER_SECOND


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
    """A fit's settings, checked, and the models that compete in it.

    Attributes
    ----------
    settings : the user's settings as they are saved, with the seed that was used.
    design_size : a number of units, or None to leave it to the fit.
    supplied : what the user brought, such as centres or a box.
    seconds : a time limit, which takes the place of `effort`.
    searched : the families that are searched on the scored rows.
    learned : the families that are learned on design rows.
    work : the work of all the searches. Unless a family sets it, it suits the table's size.
    fixed : whether the best member of one class is wanted, and not a choice of size.
    search_design : whether the one search runs on design rows, and the others score its rule.
    max_size : no larger rule is offered.
    inside, max_depth, prototypes, monotonic, include : for the learners; see `LearnerSettings`.
    """

    estimator: str
    settings: dict[str, Any]
    goal: Goal
    delta: float
    seed: int
    design_size: int | None
    criterion: str
    class_weights: ClassWeights | None
    subgroup_cuts: Mapping[str, tuple[float, ...]]
    max_terms: MaxTerms
    transformer: Any
    supplied: tuple[str, ...]
    effort: float
    seconds: float | None
    threads: int
    verbose: bool

    searched: "tuple[Family, ...]" = ()
    learned: tuple[str, ...] = ()
    work: float = 0.0
    fixed: bool = False
    search_design: bool = False
    max_size: int | None = None
    inside: int | None = None
    max_depth: int | None = None
    prototypes: bool = True
    monotonic: tuple[int, ...] | None = None
    include: tuple[int, ...] = ()

    @property
    def may_use_design_rows(self) -> bool:
        return self.design_size != 0

    @property
    def may_learn(self) -> bool:
        """Whether whole models from design rows may compete."""
        return self.criterion != "classical" and self.may_use_design_rows

    @property
    def most_terms(self) -> int | None:
        return self.max_terms if isinstance(self.max_terms, int) else None

    @property
    def searched_size(self) -> int:
        """The largest size to search on scored rows when the size is left to the fit."""
        most = self.max_size or READABLE_SIZE
        return min(most, _SEARCHED_BESIDE_LEARNING) if self.learned else most

    @property
    def searched_leaves(self) -> int:
        return min(self.searched_size, (self.most_terms or self.searched_size) + 1)


def task_for(given: Settings, sample: Sample) -> Task:
    """Check the settings against the form of the rows, and let their family say what competes."""
    import joblib

    settings, seed = checked(given), checks.seed(given.random_state)
    if sample.precomputed and settings.preprocess is not None:
        raise InputError("a precomputed matrix has no columns to preprocess")
    by, jobs = sample.subgroups, settings.n_jobs or 1
    task = Task(
        estimator=settings.ESTIMATOR,
        settings=recorded(values_of(given) | {"random_state": seed}),
        goal=goal_of(vars(settings), sample.classes),
        delta=settings.delta,
        seed=seed,
        design_size=checks.design_size(settings.design_size, sample.n_units),
        criterion=settings.criterion,
        class_weights=class_weights_of(settings.class_weight, sample.classes),
        subgroup_cuts=subgroup_cuts(settings.subgroup_cuts, by.columns) if by else {},
        max_terms=settings.max_terms,
        transformer=settings.preprocess,
        supplied=supplied(settings),
        effort=settings.effort,
        seconds=settings.time_limit,
        threads=jobs if jobs > 0 else max(joblib.cpu_count() + 1 + jobs, 1),
        verbose=bool(settings.verbose),
    )
    require_follow_up(sample, task.goal)
    task = family_module(settings.FAMILY).enter(task, settings, sample)
    if task.goal.recall:
        name = "min_specificity" if task.goal.min_sensitivity is None else "min_sensitivity"
        if not task.may_learn:
            raise InputError(f"{name} needs design rows, and criterion='bound'")
        if not (task.learned or task.search_design or settings.FAMILY == "auto"):
            raise InputError(f"{name} needs a learned model; leave the size 'auto'")
    if task.goal.errors and task.goal.prevalence and not (task.learned or task.search_design):
        raise InputError("a target at a prevalence needs a learned model; leave the size 'auto'")
    if task.goal.horizon and not task.learned:
        raise InputError("a horizon needs a learned model; leave the size 'auto'")
    if task.criterion == "auc":
        _require_ranking(task, len(sample.classes))
    if task.learned and (task.goal.has_targets or task.goal.ranks or task.goal.horizon):
        # A search of the scored rows minimises the plain error, and pays for its rule.
        task = replace(task, searched=())
    return replace(task, work=task.work or _work_for(sample, bool(task.learned)))


def _require_ranking(task: Task, n_classes: int) -> None:
    if n_classes != 2:
        raise InputError(f"criterion='auc' needs two classes, not {n_classes}")
    if not task.learned:
        raise InputError(
            "criterion='auc' needs a model that is learned on design rows: a scorecard, a rule "
            "list, or a tree or linear model whose size is left 'auto'"
        )


def _work_for(sample: Sample, learning: bool) -> float:
    """The work of the searches. It grows with the table, and is small beside learning."""
    per_cell, least, most = (1e5, 0.05, 1.5) if learning else (1e6, 0.3, 10.0)
    seconds = per_cell * math.prod(sample.table.values.shape) / WORK_PER_SECOND
    return min(max(seconds, least), most) * WORK_PER_SECOND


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
    if (prevalence := settings.get("prevalence")) is not None:
        targets["prevalence"] = checks.between("prevalence", prevalence, 0, 1)
    if (horizon := settings.get("horizon")) is not None:
        if targets:
            raise InputError(f"{next(iter(targets))} cannot be asked for together with a horizon")
        targets["horizon"] = checks.between("horizon", horizon, 0)
    label = settings.get("pos_label")
    positive = plain_positive(classes) if label is None else class_code("pos_label", label, classes)
    for name in targets.keys() - {"max_error"}:
        if len(classes) != 2:
            raise InputError(f"{name} needs two classes, not {len(classes)}")
        if positive is None:
            raise positive_needed(name, classes)
    return Goal(
        1 if positive is None else positive,
        **targets,
        named=positive is not None,
        versus_cut=settings.get("versus_cut"),
        ranks=settings.get("criterion") == "auc",
    )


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
