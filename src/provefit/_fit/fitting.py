"""Running one fit, and turning its candidates into models."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace

from provefit._base.budget import Budget
from provefit._base.environment import one_thread, this_platform, versions
from provefit._base.work import Trace
from provefit._base.workers import Threads, available_workers
from provefit._certify.statements.shortfalls import missed_targets
from provefit._fit.choice import choose
from provefit._fit.contest import Candidate, Contest, default_work
from provefit._fit.families.family import narrowed
from provefit._fit.offers import Offers
from provefit._fit.progress import showing_progress
from provefit._fit.task import Task
from provefit._learners.sample import lumped_levels
from provefit._rules.decision import FAMILY_NAMES
from provefit._store.history import Sketch
from provefit._store.model import (
    FrontierRow,
    Model,
    Run,
    Schema,
    Search,
    WeightedSearch,
    as_order,
)
from provefit._tables import digest
from provefit._tables.draw import Draw
from provefit._tables.sample import Sample


@dataclass(frozen=True)
class Resources:
    """What a fit may spend."""

    effort: float
    seconds: float | None
    threads: int
    verbose: bool


@dataclass(frozen=True)
class Fit:
    sample: Sample
    schema: Schema
    task: Task
    estimator: str
    settings: dict[str, Any]
    notices: tuple[str, ...]
    warnings: tuple[str, ...]

    def run(self, resources: Resources, replayed: Model | None = None) -> tuple[Offers, int]:
        """A model for each row of the frontier, and the row chosen.

        With `replayed`, the fit takes that one's draw, and stops where that one was stopped.
        """
        effort = resources.effort if resources.seconds is None else math.inf
        trace = _stops(replayed.run.trace, resources) if replayed else None
        threads = resources.threads
        workers = Threads(threads, trace.pace) if trace else available_workers(threads)
        work = effort * default_work(self.task.strategy)
        contest = Contest(self.sample, self.task, effort, *self._draw_and_digest(replayed))
        with one_thread(), showing_progress(resources.verbose) as watch:
            budget = Budget(work, resources.seconds or math.inf, workers, watch, trace)
            outcome = contest.run(budget)
            winner = choose(outcome, self.task, self.sample.labels)
            candidates = list(outcome.candidates)
            chosen = candidates[winner] = contest.with_gap(candidates[winner], budget)
        candidates.sort(key=_place)
        searches = [_search(candidate) for candidate in candidates]
        frontier = tuple(map(_frontier_row, candidates, searches))
        run = Run(self.estimator, self.settings, versions(), budget.trace(), this_platform())
        order = as_order(contest.draw.order)
        sketch = None if self.schema.precomputed else Sketch.of(self.sample.table)
        model = partial(
            Model,
            schema=self.schema,
            plan=outcome.plan,
            frontier=frontier,
            goal=self.task.goal,
            run=run,
            warnings=self.warnings,
            order=order,
            sketch=sketch,
        )
        task, notices, floor = self.task, self.notices, outcome.floor

        def finished(row: int) -> Model:
            candidate = candidates[row]
            with one_thread():
                certificate = replace(candidate.completed(), floor=floor)
            return model(
                certificate=certificate,
                search=searches[row],
                rule=candidate.finding.rule,
                claim=candidate.claim,
                row=row,
                notices=(*notices, *shortfalls(candidate, task)),
            )

        offers = Offers([partial(finished, row) for row in range(len(candidates))])
        return offers, next(row for row, candidate in enumerate(candidates) if candidate is chosen)

    def _draw_and_digest(self, replayed: Model | None) -> tuple[Draw, str]:
        sample, seed = self.sample, self.task.seed
        if replayed is None or replayed.format > 1:
            draw = sample.draw(seed)
            if replayed is not None:  # subgroups ordered the equal rows, and may be absent here
                draw.order = replayed.positions
            return draw, sample.content.digest
        draw = Draw.of_format_1(seed, sample.labels, sample.groups)
        return draw, digest(sample.table, sample.labels, sample.groups)


def _stops(trace: Trace, resources: Resources) -> Trace:
    """A fit that only its counted work stopped may take more or fewer steps when it is replayed."""
    stopped = trace.stops or resources.seconds is not None
    return trace if stopped else Trace(trace.work, 2**53, (), trace.pace)


def shortfalls(candidate: Candidate, task: Task) -> Iterator[str]:
    """Ways in which a model is probably not what the user hoped for."""
    yield from missed_targets(candidate.certificate, task.goal)
    yield from lumped_levels(candidate.finding.rule, candidate.rows.table)
    # With referral, a rule that only ever rules out still tells its rows apart.
    if candidate.one_label and (candidate.finding.rule.constant or not task.goal.errors):
        advice = (
            "if a class is rare, class_weight='balanced' (--class-weight balanced) makes its "
            "errors count"
            if task.class_weights is None and task.goal.recall is None
            else "the data support no better rule"
        )
        yield f"the model is the constant classifier, which gives every row one label; {advice}"


def _place(candidate: Candidate) -> tuple[int, int, float]:
    rule = candidate.finding.rule
    return FAMILY_NAMES.index(rule.family), rule.size, candidate.certificate.bound


def _search(candidate: Candidate) -> Search:
    finding, costs = candidate.finding, candidate.rows.costs
    weighted = WeightedSearch(tuple(costs.tolist()), finding.cost, finding.lower_bound)
    among = narrowed(finding.among, finding.rule.features, candidate.rows)
    return Search(
        errors=candidate.errors,
        lower_bound=-(-int(finding.lower_bound) // int(costs.max())),
        rows=len(candidate.rows.labels),
        on=candidate.certificate.route,
        among=among + ("" if costs.all() else ", made from rows whose errors count"),
        weighted=weighted if (costs != 1).any() else None,
    )


def _frontier_row(candidate: Candidate, search: Search) -> FrontierRow:
    certificate, rule = candidate.certificate, candidate.finding.rule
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
        decided_share=certificate.decided_share,
    )
