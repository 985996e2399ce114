"""Learning one rule from all the rows given, and estimating how it will do."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from provefit._arrays import Ints
from provefit._blas import one_thread
from provefit._certificate.certificate import Certificate
from provefit._certificate.goal import Goal
from provefit._certificate.issue import Issuer
from provefit._certificate.roles import Draw
from provefit._errors import CertificateWarning, InputError
from provefit._estimators.base import ProvenClassifier
from provefit._estimators.settings import recorded
from provefit._learners.design import Design, DesignSource
from provefit._modelfile.environment import versions
from provefit._modelfile.history import Origin, Sketch
from provefit._modelfile.model import Run, Schema
from provefit._rules.rule import Rule
from provefit._search.budget import Budget
from provefit._search.workers import available_workers
from provefit._selection.contest import default_work
from provefit._selection.design_stage import DesignStage, class_costs
from provefit._selection.fitting import Fit, Resources
from provefit._selection.progress import showing_progress
from provefit._selection.sample import Sample
from provefit._selection.task import Task
from provefit._statements.layout import Layout
from provefit._statements.planning import lay_out
from provefit._statements.stating import certify_fixed
from provefit._study.drafts import Draft, Estimate, require_rows
from provefit._work import Pace, Trace

_FOLDS = 5
# Further folds would each cost a fit, and hardly move an estimate from this many rows.
_ENOUGH_HELD_OUT = 2500
_MOST_REHEARSED = 50_000
NO_WORK = Trace(0, 0, (), Pace())


@dataclass(frozen=True)
class Rehearsal:
    """Plays through the certificate that `locked` rows like some given ones would bring."""

    goal: Goal
    delta: float
    locked: int

    def lay_out(self, rule: Rule, design: Sample | None, n_classes: int) -> Layout:
        return lay_out(rule, self.goal, design, self.locked, self.delta, n_classes=n_classes)

    def certify(self, rule: Rule, layout: Layout, rows: Sample) -> tuple[Rule, Certificate]:
        """`rows` are in random order, one for each unit, and are repeated as often as needed."""
        count = min(self.locked, _MOST_REHEARSED)
        again = np.resize(np.arange(len(rows.labels)), count)
        draw = Draw(0, b"", np.arange(count), None)
        issuer = Issuer(draw, 0, rows.labels[again], rows.classes, self.delta, None, "fresh")
        return certify_fixed(rule, layout, self.goal, issuer, rows.table.take(again))

    def estimate(self, trials: Sequence[tuple[Rule, Layout, Sample]], folds: int) -> Estimate:
        certificates, truths, mistakes = [], [], []
        for rule, layout, rows in trials:
            moved, certificate = self.certify(rule, layout, rows)
            certificates.append(certificate)
            truths.append(rows.labels)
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
        )


def learn_draft(
    estimator: ProvenClassifier, sample: Sample, schema: Schema, locked: int | None
) -> Draft:
    """Without a number of `locked` rows, as many are assumed as there are here."""
    require_rows(schema, "a draft")
    task, resources = estimator._task(sample), estimator._resources()
    signs = tuple(estimator._signs(sample))
    for sign in signs:
        warnings.warn(sign, CertificateWarning, stacklevel=3)
    rows = Shuffled.of(sample, task.seed)
    if rows.n_units < 2 * _FOLDS:
        noun = "rows" if sample.groups is None else "groups"
        raise InputError(f"a draft needs at least {2 * _FOLDS} {noun}, not {rows.n_units}")
    rehearsal = Rehearsal(_goal(task), task.delta, locked or rows.n_units)
    folds, n_classes = list(rows.folds()), len(sample.classes)
    seconds = resources.seconds and resources.seconds / (len(folds) + 1)
    learner = _Learner(task, replace(resources, seconds=seconds), schema, rehearsal.locked)

    rule = learner.rule(rows.sample, "drafting")
    layout = rehearsal.lay_out(rule, rows.sample, n_classes)
    if layout.ladder is not None:  # show the threshold that the locked rows are likely to set
        rule = rehearsal.certify(rule, layout, rows.spokesmen)[0]
        layout = rehearsal.lay_out(rule, rows.sample, n_classes)
    trials = []
    for number, (kept, held_out) in enumerate(folds, 1):
        anew = learner.rule(kept, f"cross-validating, {number} of {len(folds)}")
        trials.append((anew, rehearsal.lay_out(anew, kept, n_classes), held_out))
    settings = recorded(estimator.get_params(deep=False) | {"random_state": task.seed})
    costs = class_costs(task, sample.labels, n_classes)
    return Draft(
        rule,
        schema,
        _goal(task),
        layout,
        Origin("drafted", Sketch.of(sample.table), sample.content.digest),
        Run(estimator._name, settings, versions(), NO_WORK),
        grouped=sample.groups is not None,
        costs=tuple(costs.tolist()) if (costs != 1).any() else None,
        estimate=rehearsal.estimate(trials, len(folds)),
        warnings=signs,
    )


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
    resources: Resources
    schema: Schema
    locked: int

    def rule(self, sample: Sample, stage: str) -> Rule:
        strategy, resources = self.task.strategy, self.resources
        if not strategy.learning and not strategy.fixed:
            # Nothing but the bound can choose this family's size, so it is fitted as usual.
            models, row = Fit(sample, self.schema, self.task, "", {}, (), ()).run(resources)
            return models[row].rule
        units = _units(sample)
        n_units = int(units[-1]) + 1

        def first(count: int) -> Design:
            part = sample.take(places := np.flatnonzero(units < count))
            return Design(part.table, part.labels, places, part.groups)

        searched = () if strategy.learning else strategy.families
        strategy = replace(strategy, families=searched, search_design=bool(searched))
        task = replace(self.task, strategy=strategy, design_size=n_units)
        source = DesignSource(n_units + self.locked, first)
        design = DesignStage(task, source, sample.table.columns, len(sample.classes), False)
        work = math.inf if resources.seconds else resources.effort * default_work(strategy)
        workers = available_workers(resources.threads)
        with one_thread(), showing_progress(resources.verbose) as watch:
            budget = Budget(work, resources.seconds or math.inf, workers, watch).part(1.0, stage)
            proposals = design.run(budget).proposals
        # A proposal's weight is the learners' forecast that a fit would end with it.
        return max(proposals, key=lambda proposal: proposal[1])[0].rule


def _goal(task: Task) -> Goal:
    return getattr(task, "goal", None) or Goal(task.positive, task.min_sensitivity)


def _units(sample: Sample) -> Ints:
    return np.arange(len(sample.labels)) if sample.groups is None else sample.groups
