"""One fit: learn on design rows, search on the others, and certify every candidate."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from provefit._base.budget import WORK_PER_SECOND, Budget
from provefit._base.errors import InputError
from provefit._certify.certificate import Certificate
from provefit._certify.classes import Shape
from provefit._certify.plan import Claim, Plan, Route, claim_costs
from provefit._certify.price import ONE_MODEL
from provefit._certify.statements.floor import Floor
from provefit._certify.trial import Trial
from provefit._fit.design_stage import DesignStage, Learned, class_costs, design_of
from provefit._fit.families.family import Finding
from provefit._fit.proofs import (
    FLOOR_WORK,
    searched_floor,
    small_tree_floor,
    unproved,
    with_lower_bound,
)
from provefit._fit.task import Task
from provefit._learners.design import Design, DesignSource
from provefit._rules.features import TooLarge
from provefit._rules.rule import Rule
from provefit._tables.sample import Draw, Rows, Sample

# A ceiling: the learners stop by themselves well before it, except on very large tables.
_LEARNING_WORK = 40 * WORK_PER_SECOND
# The part of a time limit that learning may use when a search follows.
_LEARNING_TIME = 0.7
_MOST_FLOOR_EFFORT = 20.0


class Candidate(NamedTuple):
    """A certified finding. `rows` are the rows searched, and `errors` the plain count there.

    `one_label` says that the rule gave every row the same label, whatever its weights. `completed`
    gives the certificate with the statements that few choices among candidates read. `auc` is
    what design rows forecast.
    """

    finding: Finding
    claim: Claim
    certificate: Certificate
    rows: Rows
    errors: int
    one_label: bool
    completed: Callable[[], Certificate]
    auc: float = 0.5


class Outcome(NamedTuple):
    plan: Plan
    candidates: list[Candidate]
    floor: Floor | None


def default_work(task: Task) -> float:
    return _design_work(task) + (0 if task.search_design else task.work) + FLOOR_WORK


def _design_work(task: Task) -> float:
    if task.learned:
        return _LEARNING_WORK
    return task.work if task.search_design else task.work / 4


@dataclass(frozen=True)
class Contest:
    """`effort` scales the default work; it is infinite under a time limit."""

    sample: Sample
    task: Task
    effort: float
    draw: Draw
    digest: str

    def run(self, budget: Budget) -> Outcome:
        task = self.task
        source = DesignSource(self.draw.n_units, self._design)
        learned = self._learn(source, budget)

        @cache
        def trial_for(route: Route) -> Trial:
            return self._trial(route, 0 if route == "all" else source.taken)

        candidates: list[Candidate] = []
        if learned.proposals:
            candidates += _each_rule_once(_proposed(learned, trial_for("design")))
        searching, floor = budget.at_most(self.effort * task.work), None
        for (index, searcher), part in searching.shared_among(list(learned.searchers.items())):
            trial = trial_for(learned.plan[index].route)
            rows = self._rows_of(trial)
            findings = searcher.search(rows, part)
            for finding in _distinct(findings, keep_last=task.fixed):
                candidates.append(_searched(finding, learned, Claim(index), trial, rows))
            if len(learned.searchers) == 1 and self._wants_floor:
                about = (learned.plan, index, task.fixed, self.task.delta)
                floor = searched_floor(findings, rows, *about)
        if len(learned.searchers) != 1 and self._wants_floor:
            proving = budget.at_most(min(self.effort, _MOST_FLOOR_EFFORT) * FLOOR_WORK).local()
            stage = proving.part(1.0, "proving the floor")
            floor = small_tree_floor(self.sample, self.draw, self.task.delta, stage)
        return Outcome(learned.plan, _small_enough(candidates, task), floor)

    def with_gap(self, candidate: Candidate, budget: Budget) -> Candidate:
        """Spend a little on how far a learned model is from the best of the family asked for."""
        task = self.task
        one_family = len(task.learned) == 1
        if candidate.certificate.route != "design" or not one_family:
            return candidate
        proving = budget.at_most(min(self.effort, 1.0) * task.work / 6).local()
        stage = proving.part(1.0, "bounding the gap")
        return candidate._replace(
            finding=with_lower_bound(candidate.finding, candidate.rows, stage)
        )

    @property
    def _wants_floor(self) -> bool:
        """A floor is about the plain error rate, which other goals do not aim at."""
        goal = self.task.goal
        return self.task.class_weights is None and not (goal.has_targets or goal.horizon)

    def _design(self, units: int) -> Design:
        return design_of(self.sample, self.draw.design_rows(units), self.task.goal)

    def _learn(self, source: DesignSource, budget: Budget) -> Learned:
        task, table = self.task, self.sample.table
        fraction = _design_work(task) / default_work(task)
        if math.isinf(self.effort) and not task.search_design:
            fraction = min(fraction, _LEARNING_TIME)
        form = table.incomplete, table.sparse is not None
        stage = DesignStage(self.task, source, table.columns, len(self.sample.classes), *form)
        return stage.run(budget.part(fraction, "learning on design rows"))

    def _trial(self, route: Route, design_units: int) -> Trial:
        task = self.task
        foreign = "feature map" in task.supplied
        if task.transformer is not None:
            from provefit._fit.transformers import runs_foreign_code

            foreign = foreign or runs_foreign_code(task.transformer)
        return Trial(
            self.sample,
            self.draw,
            task.goal,
            task.delta,
            route=route,
            design_units=design_units,
            digest=self.digest,
            subgroup_cuts=task.subgroup_cuts,
            given=task.supplied,
            foreign=foreign,
            agree=task.class_weights is None and task.goal.recall is None,
        )

    def _rows_of(self, trial: Trial) -> Rows:
        labels = self.sample.labels[trial.rows]
        costs = class_costs(self.task, labels, len(self.sample.classes))
        return Rows(trial.table, labels, trial.rows, costs)


def _proposed(learned: Learned, trial: Trial) -> Iterable[Candidate]:
    design, total = learned.design_rows, sum(each.weight for each in learned.proposals)
    assert design is not None
    for finding, weight, auc in learned.proposals:
        claim = Claim(len(learned.plan) - 1, weight, total)
        price = ONE_MODEL.after(claim_costs(learned.plan, claim))
        try:
            rule, certificate, labels, completed = trial.certify(finding.rule, price, design=design)
        except TooLarge:
            continue  # its weight stays in the total
        fitted = rule.decide(design.table).labels
        errors = int(np.count_nonzero(fitted != design.labels))
        one_label = len(labels.union(np.unique(fitted).tolist())) == 1
        finding = finding if rule is finding.rule else unproved(rule, design)
        yield Candidate(
            finding, claim, certificate, design, errors, one_label, cache(completed), auc
        )


def _each_rule_once(candidates: Iterable[Candidate]) -> Iterable[Candidate]:
    """Moving their thresholds can make two rules the same. The heavier has the lower bounds."""
    kept: dict[Rule, Candidate] = {}
    for candidate in candidates:
        if candidate.claim.weight > kept.setdefault(candidate.finding.rule, candidate).claim.weight:
            kept[candidate.finding.rule] = candidate
    return kept.values()


def _searched(
    finding: Finding, learned: Learned, claim: Claim, trial: Trial, rows: Rows
) -> Candidate:
    rule, plan = finding.rule, learned.plan
    design = learned.design_rows if trial.design_units else None
    searched: Any = plan[claim.option].searched
    price = searched.price(rule.hypothesis, shape_of(rule, rows)).after(claim_costs(plan, claim))
    _, certificate, labels, completed = trial.certify(rule, price, design=design)
    wrong = np.array([entry.errors for entry in certificate.per_class])
    if certificate.anchor_rows:
        anchors = np.flatnonzero(np.isin(rows.positions, certificate.anchor_rows))
        missed = rule.decide(rows.table.take(anchors)).labels != rows.labels[anchors]
        wrong += np.bincount(rows.labels[anchors][missed], minlength=len(wrong))
    recounted = finding._replace(cost=int((rows.costs * wrong).sum()))
    errors, one_label = int(wrong.sum()), len(labels) == 1
    return Candidate(recounted, claim, certificate, rows, errors, one_label, completed)


def _small_enough(candidates: list[Candidate], task: Task) -> list[Candidate]:
    for name, most in (("size", task.max_size), ("terms", task.max_terms)):
        if isinstance(most, int):
            candidates = [c for c in candidates if getattr(c.finding.rule, name) <= most]
        if not candidates:
            raise InputError(f"no model of these families is as small as max_{name}={most}")
    return candidates


def shape_of(rule: Rule, rows: Rows) -> Shape:
    columns = rows.table.columns
    return Shape(len(rows.labels), len(rule.features.names(columns)), len(rows.costs), len(columns))


def _distinct(findings: list[Finding], keep_last: bool) -> list[Finding]:
    """Each rule once: under the smallest class that holds it, or the largest."""
    kept: dict[Rule, Finding] = {}
    for finding in findings:
        if keep_last:
            kept.pop(finding.rule, None)
        kept.setdefault(finding.rule, finding)
    return list(kept.values())
