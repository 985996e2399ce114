"""Learning one rule from all the rows given, and estimating how it will do."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._base.environment import one_thread, versions
from provefit._base.errors import CertificateWarning, InputError
from provefit._base.work import NO_WORK
from provefit._base.workers import available_workers
from provefit._certify.certificate import Certificate
from provefit._certify.follow_up import by_horizon
from provefit._certify.goal import Goal
from provefit._certify.layout import Layout, design_bands, lay_out
from provefit._certify.statements.ranking import auc_of, ranking_scores
from provefit._certify.statements.subgroups import Subgroups
from provefit._certify.trial import Certified, Trial
from provefit._fit.choice import shortest_good
from provefit._fit.contest import default_work
from provefit._fit.design_stage import DesignStage, class_costs, design_of
from provefit._fit.progress import showing_progress
from provefit._fit.settings import Settings, checked
from provefit._fit.signs import signs_for
from provefit._fit.subjects import as_separate_draws
from provefit._fit.task import Task, task_for
from provefit._learners.design import Design, DesignSource
from provefit._rules.rule import Rule
from provefit._store.model import Run, Schema
from provefit._store.rows import schema_of
from provefit._store.written.writing import is_writable
from provefit._tables.sample import Draw, Sample
from provefit._workflows.drafts import Draft, Estimate, origin_in, require_rows
from provefit._workflows.fit import offers_for

_FOLDS = 5
# Further folds would each cost a fit, and hardly move an estimate from this many rows.
_ENOUGH_HELD_OUT = 2500
_MOST_REHEARSED = 50_000


@dataclass(frozen=True)
class Rehearsal:
    """Plays through the certificate that `locked` rows like some given ones would bring."""

    goal: Goal
    delta: float
    locked: int
    cuts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    def lay_out(self, rule: Rule, design: Sample | None, n_classes: int) -> Layout:
        design = design and by_horizon(design, self.goal)[0]
        by = Subgroups(design.subgroups, self.cuts) if design and design.subgroups else None
        found = lay_out(rule, self.goal, design, self.locked, self.delta, by, n_classes=n_classes)
        if found.bands or design is None:
            return found
        # A scorecard's bands outlast a move of its threshold.
        bands = design_bands(rule, design, self.locked, n_classes, self.goal.positive)
        return structs.replace(found, bands=bands)

    def certify(self, rule: Rule, layout: Layout, rows: Sample) -> Certified:
        """`rows` are in random order, one for each unit, and are repeated as often as needed."""
        count = min(self.locked, _MOST_REHEARSED)
        again = np.resize(np.arange(len(rows.labels)), count)
        draw = Draw(0, b"", np.arange(count), None)
        repeated = replace(rows, groups=None, subgroups=None, versus=None).take(again)
        return Trial(repeated, draw, self.goal, self.delta).certify(rule, layout=layout)

    def estimate(self, trials: Sequence[tuple[Rule, Layout, Sample]], folds: int) -> Estimate:
        certificates, truths, mistakes, aucs = [], [], [], []
        for rule, layout, rows in trials:
            moved, certificate, *_ = self.certify(rule, layout, rows)
            certificates.append(certificate)
            rows = by_horizon(rows, self.goal)[0]
            truths.append(rows.labels)
            if len(rows.classes) == 2 and len(set(rows.labels.tolist())) == 2:
                scores = ranking_scores(moved.place(rows.table), self.goal.positive, layout.order)
                aucs.append(auc_of(scores, rows.labels == self.goal.positive))
            mistakes.append(rows.labels[moved.decide(rows.table).labels != rows.labels])
        errors, counts = (
            tuple(np.bincount(np.concatenate(part), minlength=len(rows.classes)).tolist())
            for part in (mistakes, truths)
        )

        def mean(figure: Callable[[Certificate], Any]) -> Any:
            return np.mean([figure(certificate) for certificate in certificates], axis=0).tolist()

        return Estimate(
            errors,
            counts,
            folds,
            self.locked,
            self.delta,
            bound=mean(lambda c: c.bound),
            class_bounds=tuple(mean(lambda c: [entry.bound for entry in c.per_class])),
            decided_share=mean(lambda c: c.decided_share or 0.0) if self.goal.errors else None,
            auc=float(np.mean(aucs)) if aucs else None,
        )


def learn_draft(
    settings: Settings,
    sample: Sample,
    locked: int | None,
    editable: bool = False,
) -> Draft:
    """Without a number of `locked` rows, as many are assumed as there are here.

    If `editable`, the rule is chosen among those that TOML can hold, where there are any.
    """
    sample = as_separate_draws(sample, checked(settings).independent, training=True)
    schema = schema_of(sample)
    require_rows(schema, "a draft")
    task, signs = task_for(settings, sample), signs_for(settings, sample)
    for sign in signs:
        warnings.warn(sign, CertificateWarning, stacklevel=3)
    rows = Shuffled.of(sample, task.seed)
    if rows.n_units < 2 * _FOLDS:
        noun = "rows" if sample.groups is None else "groups"
        raise InputError(f"a draft needs at least {2 * _FOLDS} {noun}, not {rows.n_units}")
    rehearsal = Rehearsal(task.goal, task.delta, locked or rows.n_units, task.subgroup_cuts)
    folds, n_classes = list(rows.folds()), len(sample.classes)
    seconds = task.seconds and task.seconds / (len(folds) + 1)
    learner = _Learner(replace(task, seconds=seconds), schema, rehearsal.locked, editable)

    costs = class_costs(task, sample.labels, n_classes)

    finalists = learner.finalists(rows.sample, "drafting")
    trials: list[list[tuple[Rule, Layout, Sample]]] = [[], []]
    for number, (kept, held_out) in enumerate(folds, 1):
        anew = learner.finalists(kept, f"cross-validating, {number} of {len(folds)}")
        for found, rule in zip(trials, anew, strict=True):
            found.append((rule, rehearsal.lay_out(rule, kept, n_classes), held_out))
    # The held-out rows stand in for a fit's scored rows in the choice between the two.
    estimates = [rehearsal.estimate(found, len(folds)) for found in trials]
    losses = [_loss(estimate, rehearsal.goal, costs) for estimate in estimates]
    chosen = 0 if finalists[1].is_card else shortest_good(finalists, losses, task.max_terms)
    rule = finalists[chosen]
    layout = rehearsal.lay_out(rule, rows.sample, n_classes)
    if layout.ladder is not None:  # show the threshold that the locked rows are likely to set
        rule = rehearsal.certify(rule, layout, rows.spokesmen).rule
        layout = rehearsal.lay_out(rule, rows.sample, n_classes)
    return Draft(
        rule,
        schema,
        task.goal,
        layout,
        origin_in(sample, "drafted"),
        Run(task.estimator, task.settings, versions(), NO_WORK),
        grouped=sample.groups is not None,
        costs=tuple(costs.tolist()) if (costs != 1).any() else None,
        estimate=estimates[chosen],
        card_estimate=estimates[0] if finalists[0].is_card and not rule.is_card else None,
        warnings=signs,
        independent=sample.independent,
    )


def _loss(estimate: Estimate, goal: Goal, costs: Ints) -> float:
    if goal.ranks or goal.horizon:
        return 1 - (estimate.auc or 0.5)
    if goal.recall is not None:
        return estimate.class_bounds[1 - goal.recall[0]]
    if estimate.decided_share is not None:
        return 1 - estimate.decided_share
    if (costs == 1).all():
        return estimate.bound
    return float(np.average(estimate.class_bounds, weights=costs * estimate.rows + 1e-9))


@dataclass(frozen=True)
class Shuffled:
    """Rows in the order of their draw, each group's together, so that their file's is forgotten."""

    sample: Sample
    speaks: np.ndarray

    @classmethod
    def of(cls, sample: Sample, seed: int) -> "Shuffled":
        draw = sample.draw(seed)
        order = draw.design_rows(draw.n_units)
        return cls(sample.take(order), np.isin(order, draw.other_rows(0)))

    @property
    def n_units(self) -> int:
        return int(self.speaks.sum())

    @cached_property
    def spokesmen(self) -> Sample:
        """One row of each unit, as a certificate would score."""
        return self.sample.take(np.flatnonzero(self.speaks))

    def folds(self) -> Iterator[tuple[Sample, Sample]]:
        turns = _units(self.sample) % _FOLDS
        for fold in range(min(math.ceil(_FOLDS * _ENOUGH_HELD_OUT / self.n_units), _FOLDS)):
            sides = turns != fold, (turns == fold) & self.speaks
            kept, held_out = (self.sample.take(np.flatnonzero(side)) for side in sides)
            yield kept, held_out


@dataclass(frozen=True)
class _Learner:
    """A fit's design stage, with all the rows as design rows and the locked rows to come."""

    task: Task
    schema: Schema
    locked: int
    editable: bool

    def finalists(self, sample: Sample, stage: str) -> tuple[Rule, Rule]:
        """The likeliest card, if one is wanted, and the likeliest rule of any length."""
        rules = self._ranked(sample, stage)
        if self.editable and any(is_writable(rule) and not rule.constant for rule in rules):
            rules = list(filter(is_writable, rules))
        wanted = self.task.max_terms == "auto"
        return next((rule for rule in rules if wanted and rule.is_card), rules[0]), rules[0]

    def _ranked(self, sample: Sample, stage: str) -> list[Rule]:
        task = self.task
        if not task.learned and not task.fixed:
            # Nothing but the bound can choose this family's size, so it is fitted as usual.
            return [offers_for(task, sample, self.schema).chosen.rule]
        units = _units(sample)
        n_units = int(units[-1]) + 1

        def first(count: int) -> Design:
            return design_of(sample, np.flatnonzero(units < count), task.goal)

        searched = () if task.learned else task.searched
        task = replace(task, searched=searched, search_design=bool(searched), design_size=n_units)
        source = DesignSource(n_units + self.locked, first)
        design = DesignStage(task, source, sample.table.columns, len(sample.classes), False)
        work = math.inf if task.seconds else task.effort * default_work(task)
        workers = available_workers(task.threads)
        with one_thread(), showing_progress(task.verbose) as watch:
            budget = Budget(work, task.seconds or math.inf, workers, watch).part(1.0, stage)
            proposals = design.run(budget).proposals
        # A proposal's weight is the learners' forecast that a fit would end with it.
        return [each.finding.rule for each in sorted(proposals, key=lambda each: -each.weight)]


def _units(sample: Sample) -> Ints:
    return np.arange(len(sample.labels)) if sample.groups is None else sample.groups
