"""All hyperplanes, on the columns or on a feature map of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from provefit._base import checks
from provefit._base.budget import Budget
from provefit._base.errors import InputError
from provefit._base.limits import MAX_POLYNOMIAL_TERMS
from provefit._base.record import Opaque
from provefit._base.work import WORK_PER_SECOND
from provefit._certify.classes import LinearClass
from provefit._fit.families.family import Finding, Need, Searcher, Setting
from provefit._fit.settings import READABLE_SIZE, LinearSettings
from provefit._fit.task import Task
from provefit._rules.features import Features, TooLarge, require_row_by_row
from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._rules.steps import Mapped, Polynomial, as_matrix, as_vector
from provefit._tables.sample import Rows, Sample
from provefit._tables.spelling import counted

_HIGHEST_AUTO_DEGREE = 5
# Where a proof is within reach at all it comes quickly, and more work buys little.
_FIXED_DEGREE_WORK = 5 * WORK_PER_SECOND


@dataclass(frozen=True)
class LinearFamily:
    """With `degree` None: degree 1, and each higher one that has at most `max_terms` terms."""

    degree: int | None
    max_terms: int
    feature_map: Callable[..., Any] | None = None

    @property
    def need(self) -> Need:
        return Need.NONE

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        features, width = setting.features, setting.width
        if self.feature_map:
            with np.errstate(all="ignore"):
                width = np.size(self.feature_map(np.ones((1, width))))
            features = features.then(Mapped(Opaque(self.feature_map, "feature map"), width))
        degrees = self._degrees(width)
        spaces = [
            features if degree == 1 else features.then(Polynomial.complete(width, degree))
            for degree in degrees
        ]
        return Searcher(LinearClass(degrees), partial(_search, spaces))

    def _degrees(self, width: int) -> tuple[int, ...]:
        if self.degree is None:
            higher = range(2, _HIGHEST_AUTO_DEGREE + 1)
            return (1, *(k for k in higher if Polynomial.count(width, k) <= self.max_terms))
        terms = Polynomial.count(width, self.degree)
        if self.degree > 1 and terms > MAX_POLYNOMIAL_TERMS:
            raise InputError(
                f"degree {self.degree} on {width} features has {terms:,} "
                f"terms; the limit is {MAX_POLYNOMIAL_TERMS:,}"
            )
        return (self.degree,)


def enter(task: Task, settings: LinearSettings, sample: Sample) -> Task:
    degree, function = None if settings.degree == "auto" else settings.degree, settings.feature_map
    if hasattr(function, "fit"):
        from sklearn.pipeline import make_pipeline

        last = checks.transformer("feature_map", function)
        whole = last if task.transformer is None else make_pipeline(task.transformer, last)
        task, function = replace(task, transformer=whole), None
    elif function is not None and not callable(function):
        raise InputError(f"feature_map must be a function or a transformer, not {function!r}")
    task = replace(task, searched=(LinearFamily(degree, READABLE_SIZE, function),))
    # The search weighs every column, so only a learner can keep to a few terms.
    if degree is not None and (degree > 1 or task.max_terms is None):
        on_design = bool(task.design_size)
        return replace(task, work=_FIXED_DEGREE_WORK, fixed=True, search_design=on_design)
    learned = ("linear",) if function is None and task.may_learn else ()
    return replace(task, learned=learned, prototypes=False)


def searched(task: Task) -> LinearFamily:
    return LinearFamily(None, task.max_size or READABLE_SIZE)


def _search(spaces: list[Features], rows: Rows, budget: Budget) -> list[Finding]:
    from provefit._search.hyperplanes import search_linear

    rows = rows.costly()
    findings: list[Finding] = []
    for features, part in budget.shared_among(spaces):
        if features.foreign:
            require_row_by_row(features, rows.table)
        try:
            X = features(rows.table)
        except TooLarge:
            if not findings:
                raise
            break  # an outlier rules out this degree and those above it
        found = search_linear(X, rows.labels, rows.costs, part)
        weights, intercepts = found.solution
        rule = Rule(features, Linear(as_matrix(weights), as_vector(intercepts)))
        among = f"linear rules on {counted(X.shape[1], 'feature')}"
        findings.append(Finding(rule, found.errors, found.lower_bound, among))
    return findings


def among(rule: Rule, rows: Rows) -> str:
    width = len(rule.features.names(rows.table.columns))
    return f"linear rules on its {counted(width, 'feature')}"


def lower_bound(rule: Rule, rows: Rows, budget: Budget) -> int:
    from provefit._search.hyperplanes import search_linear

    return search_linear(rule.features(rows.table), rows.labels, rows.costs, budget).lower_bound
