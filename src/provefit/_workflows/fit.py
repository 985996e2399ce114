"""Fitting: from settings and labelled rows to certified models."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from provefit._base import checks
from provefit._base.budget import Budget
from provefit._base.environment import one_thread, this_platform, versions
from provefit._base.errors import CertificateWarning, DataWarning
from provefit._base.work import Trace
from provefit._base.workers import Threads, available_workers
from provefit._certify.certificate import missed_targets
from provefit._fit.choice import choose
from provefit._fit.contest import Candidate, Contest, default_work
from provefit._fit.families.family import narrowed
from provefit._fit.progress import showing_progress
from provefit._fit.settings import Settings, checked
from provefit._fit.signs import signs_for
from provefit._fit.subjects import as_separate_draws
from provefit._fit.task import Task, task_for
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
from provefit._store.rows import schema_of
from provefit._tables.sample import Sample
from provefit._workflows.tries import counted_try


class Offers(Mapping[int, Model]):
    """The models of a frontier, by row. Most are never asked for, so each is finished on first use.

    Until all are finished, this holds a copy of the rows that they are certified on.
    """

    def __init__(self, makers: Sequence[Callable[[], Model]], chosen_row: int) -> None:
        self._rows: dict[int, Model | Callable[[], Model]] = dict(enumerate(makers))
        self._chosen_row = chosen_row

    @property
    def chosen(self) -> Model:
        return self[self._chosen_row]

    def __getitem__(self, row: int) -> Model:
        if not isinstance(found := self._rows[row], Model):
            found = self._rows[row] = found()
        return found

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def fit(settings: Settings, sample: Sample, replayed: Model | None = None) -> Offers:
    """Find models and certify them. Warns of a guarantee that looks void, or of a missed target.

    With `replayed`, the fit stops where that model's was stopped.
    """
    if replayed is None:
        sample = as_separate_draws(sample, checked(settings).independent, training=True)
    schema = replayed.schema if replayed else schema_of(sample)
    task, signs = task_for(settings, sample), signs_for(settings, sample)
    for sign in signs:
        warnings.warn(sign, CertificateWarning, stacklevel=3)
    offers = offers_for(task, sample, schema, signs, replayed)
    category = CertificateWarning if task.goal.has_targets else UserWarning
    for shortfall in offers.chosen.notices[len(sample.notices) :]:
        warnings.warn(shortfall, category, stacklevel=3)
    return offers


@contextmanager
def counted_fit(settings: Settings, sample: Sample, folder: Path | None) -> Iterator[Offers]:
    """A fit whose model is saved in `folder`. It pays for the other tries that were saved there."""
    settings = dataclasses.replace(settings, random_state=checks.seed(settings.random_state))
    with counted_try(folder, settings, sample) if folder else nullcontext(1) as tries:
        if tries > 1:
            notice = (
                f"this folder records {tries} different tries on these rows, so delta is divided "
                f"by {tries}, and the best of them keeps its guarantee; to explore for free, lock "
                "rows away with provefit split, and use provefit draft"
            )
            warnings.warn(notice, DataWarning, stacklevel=3)
            settings = dataclasses.replace(settings, delta=settings.delta / tries)
            sample = dataclasses.replace(sample, notices=(*sample.notices, notice))
        yield fit(settings, sample)


def offers_for(
    task: Task,
    sample: Sample,
    schema: Schema,
    signs: tuple[str, ...] = (),
    replayed: Model | None = None,
) -> Offers:
    effort = task.effort if task.seconds is None else math.inf
    trace = _stops(replayed.run.trace, task) if replayed else None
    workers = Threads(task.threads, trace.pace) if trace else available_workers(task.threads)
    contest = Contest(sample, task, effort, sample.draw(task.seed), sample.content.digest)
    with one_thread(), showing_progress(task.verbose) as watch:
        work = effort * default_work(task)
        budget = Budget(work, task.seconds or math.inf, workers, watch, trace)
        outcome = contest.run(budget)
        winner = choose(outcome, task, sample.labels)
        candidates = list(outcome.candidates)
        chosen = candidates[winner] = contest.with_gap(candidates[winner], budget)
    candidates.sort(key=_place)
    searches = [_search(candidate) for candidate in candidates]
    model = partial(
        Model,
        schema=schema,
        plan=outcome.plan,
        frontier=tuple(map(_frontier_row, candidates, searches)),
        goal=task.goal,
        run=Run(task.estimator, task.settings, versions(), budget.trace(), this_platform()),
        warnings=signs,
        order=as_order(contest.draw.order),
        sketch=None if schema.precomputed else Sketch.of(sample),
    )
    notices, floor = sample.notices, outcome.floor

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
            notices=(*notices, *_shortfalls(candidate, task)),
        )

    chosen_row = next(row for row, candidate in enumerate(candidates) if candidate is chosen)
    return Offers([partial(finished, row) for row in range(len(candidates))], chosen_row)


def _stops(trace: Trace, task: Task) -> Trace:
    """A fit that only its counted work stopped may take more or fewer steps when it is replayed."""
    stopped = trace.stops or task.seconds is not None
    return trace if stopped else Trace(trace.work, 2**53, (), trace.pace)


def _shortfalls(candidate: Candidate, task: Task) -> Iterator[str]:
    """Ways in which a model is probably not what the user hoped for."""
    yield from missed_targets(candidate.certificate, task.goal)
    yield from lumped_levels(candidate.finding.rule, candidate.rows.table)
    # With referral, or for its risks, a rule of one label still tells its rows apart.
    ranks = bool(task.learned) and len(candidate.rows.costs) == 2 and not task.goal.has_targets
    if candidate.one_label and (candidate.finding.rule.constant or not (task.goal.errors or ranks)):
        advice = "the data support no better rule"
        if ranks and "scorecard" in task.learned:  # other families rank only where labels change
            advice = "these rows show nothing: no rule is certified to do better, or to rank them"
        elif task.class_weights is None and task.goal.recall is None:
            advice = (
                "if a class is rare, class_weight='balanced' (--class-weight balanced) makes its "
                "errors count"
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
