"""Running one fit, and turning its candidates into models."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from platform import machine, python_version
from typing import Any

from threadpoolctl import ThreadpoolController

from provefit._estimators.progress import showing_progress
from provefit._modelfile.model import (
    FrontierRow,
    Goal,
    Model,
    Run,
    Schema,
    Search,
    WeightedSearch,
)
from provefit._search.budget import Budget, Trace
from provefit._search.workers import Threads, available_workers
from provefit._selection.choice import choose
from provefit._selection.contest import Candidate, Contest, default_work
from provefit._selection.sample import Sample
from provefit._selection.task import Task
from provefit._version import __version__

FAMILIES = ("linear", "tree", "spheres", "pairs", "dyadic")


@dataclass(frozen=True)
class Means:
    """What a fit may spend. With `replayed`, it stops where that run stopped."""

    effort: float
    seconds: float | None
    threads: int
    verbose: bool
    replayed: Trace | None = None


@dataclass(frozen=True)
class Fit:
    sample: Sample
    schema: Schema
    task: Task
    estimator: str
    settings: dict[str, Any]
    notices: tuple[str, ...]

    def run(self, means: Means) -> tuple[list[Model], int]:
        """A model for each row of the frontier, and the row chosen."""
        effort = means.effort if means.seconds is None else math.inf
        replayed = means.replayed
        workers = (
            Threads(means.threads, replayed.pace) if replayed else available_workers(means.threads)
        )
        work = effort * default_work(self.task.strategy)
        # One thread in every library: results must not depend on how a sum was shared out.
        with _thread_pools().limit(limits=1), showing_progress(means.verbose) as watch:
            budget = Budget(work, means.seconds or math.inf, workers, watch, replayed)
            contest = Contest(self.sample, self.task, effort)
            outcome = contest.run(budget)
            winner = choose(outcome, self.task, self.sample.labels)
            candidates = contest.with_floors(outcome, winner, budget)
        chosen = candidates[winner]
        candidates.sort(key=_place)
        frontier = tuple(_frontier_row(candidate) for candidate in candidates)
        run = Run(self.estimator, self.settings, _versions(), budget.trace())
        goal = Goal(self.task.positive, self.task.min_sensitivity)
        models = [
            Model(
                certificate=candidate.certificate,
                search=_search(candidate),
                schema=self.schema,
                rule=candidate.finding.rule,
                plan=outcome.plan,
                claim=candidate.claim,
                frontier=frontier,
                row=row,
                goal=goal,
                notices=(*self.notices, *shortfalls(candidate, goal, self.task)),
                run=run,
            )
            for row, candidate in enumerate(candidates)
        ]
        return models, next(row for row, candidate in enumerate(candidates) if candidate is chosen)


def shortfalls(candidate: Candidate, goal: Goal, task: Task) -> Iterator[str]:
    """Ways in which a model is probably not what the user hoped for."""
    positive = candidate.certificate.per_class[goal.positive]
    target = goal.min_sensitivity
    if target is not None and 1 - positive.bound < target:
        needed = math.ceil(math.log(task.delta / 2) / math.log(target))
        yield (
            f"this model does not certify a sensitivity of {100 * target:g}% for the class "
            f"{positive.label!r}, only {math.floor(1000 * (1 - positive.bound)) / 10:g}%; that "
            f"target takes at least {needed} scored rows of the class with none missed, and "
            f"there are {positive.scored}"
        )
    if candidate.finding.rule.constant:
        advice = (
            "if a class is rare, class_weight='balanced' (--class-weight balanced) makes its "
            "errors count"
            if task.class_weights is None and target is None
            else "the data support no better rule"
        )
        yield f"the model is the constant classifier, which gives every row one label; {advice}"


def _place(candidate: Candidate) -> tuple[int, int, float]:
    rule = candidate.finding.rule
    return FAMILIES.index(rule.family), rule.size, candidate.certificate.bound


def _search(candidate: Candidate) -> Search:
    finding, costs = candidate.finding, candidate.rows.costs
    weighted = WeightedSearch(tuple(costs.tolist()), finding.cost, finding.lower_bound)
    on: Any = candidate.certificate.route
    return Search(
        errors=candidate.errors,
        lower_bound=-(-int(finding.lower_bound) // int(costs.max())),
        rows=len(candidate.rows.labels),
        on=on,
        among=finding.among + ("" if costs.all() else ", made from rows whose errors count"),
        weighted=weighted if (costs != 1).any() else None,
    )


def _frontier_row(candidate: Candidate) -> FrontierRow:
    certificate, search = candidate.certificate, _search(candidate)
    rule = candidate.finding.rule
    return FrontierRow(
        family=rule.family,
        size=rule.size,
        route=search.on,
        errors=certificate.errors,
        scored=certificate.scored,
        gap=search.gap,
        bound=certificate.bound,
        class_bounds=tuple(entry.bound for entry in certificate.per_class),
        terms=rule.terms,
        card=rule.is_card,
        kind=rule.kind,
    )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")}
    return {"provefit": __version__, "python": python_version(), "machine": machine(), **libraries}
