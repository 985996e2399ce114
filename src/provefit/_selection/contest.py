"""One fit: learn on design rows, search on the others, and certify every candidate."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from provefit._certificate.certificate import Certificate
from provefit._certificate.classes import Shape
from provefit._certificate.issue import Issuer
from provefit._certificate.plan import Claim, Plan, Route, claim_costs
from provefit._certificate.price import ONE_MODEL
from provefit._certificate.roles import Draw
from provefit._errors import InputError
from provefit._learners.design import Design, DesignSource
from provefit._rules.features import TooLarge
from provefit._rules.rule import Rule
from provefit._search.budget import WORK_PER_SECOND, Budget
from provefit._selection.design_stage import DesignStage, Learned, class_costs
from provefit._selection.families.family import Finding
from provefit._selection.gaps import with_lower_bound
from provefit._selection.sample import Rows, Sample
from provefit._selection.task import Strategy, Task
from provefit._selection.transformers import runs_foreign_code
from provefit._tables.labels import by_first_appearance

# A ceiling: the learners stop by themselves well before it, except on very large tables.
_LEARNING_WORK = 40 * WORK_PER_SECOND
# The part of a time limit that learning may use when a search follows.
_LEARNING_TIME = 0.7
_BRIEF_SHARE = 0.25


class Candidate(NamedTuple):
    """A certified finding. `rows` are the rows searched, and `errors` the plain count there.

    `one_label` says that the rule gave every row the same label, whatever its weights.
    """

    finding: Finding
    claim: Claim
    certificate: Certificate
    rows: Rows
    errors: int
    one_label: bool


class Outcome(NamedTuple):
    plan: Plan
    candidates: list[Candidate]


def default_work(strategy: Strategy) -> float:
    return _design_work(strategy) + (0 if strategy.search_design else strategy.work)


def _design_work(strategy: Strategy) -> float:
    if strategy.learning:
        return _LEARNING_WORK
    return strategy.work if strategy.search_design else strategy.work / 4


@dataclass(frozen=True)
class Contest:
    """`effort` scales the default work; it is infinite under a time limit."""

    sample: Sample
    task: Task
    effort: float
    draw: Draw
    digest: str

    def run(self, budget: Budget) -> Outcome:
        strategy = self.task.strategy
        source = DesignSource(self.draw.n_units, self._design)
        learned = self._learn(source, budget)
        units: dict[Route, int] = {"all": 0, "rest": source.taken, "design": source.taken}
        issuer_for = cache(lambda route: self._issuer(route, units[route]))
        rows_beside = cache(self._rows_beside)

        candidates: list[Candidate] = []
        if learned.proposals:
            candidates += _proposed(learned, issuer_for("design"), rows_beside(source.taken))
        searching = budget.at_most(self.effort * strategy.work)
        if self._is_brief:
            searching = searching.part(_BRIEF_SHARE).brief()
        for (index, searcher), part in searching.shared_among(list(learned.searchers.items())):
            route = learned.plan[index].route
            issuer, rows = issuer_for(route), rows_beside(units[route])
            findings = searcher.search(rows, part)
            for finding in _distinct(findings, keep_last=strategy.fixed):
                candidates.append(_searched(finding, learned.plan, Claim(index), issuer, rows))
        return Outcome(learned.plan, _small_enough(candidates, strategy))

    def with_gap(self, candidate: Candidate, budget: Budget) -> Candidate:
        """Spend a little on how far a learned model is from the best of the family asked for."""
        strategy = self.task.strategy
        one_family = strategy.learning and len(strategy.learning.families) == 1
        if candidate.certificate.route != "design" or not one_family or self._is_brief:
            return candidate
        proving = budget.at_most(min(self.effort, 1.0) * strategy.work / 6).local()
        stage = proving.part(1.0, "bounding the gap")
        return candidate._replace(
            finding=with_lower_bound(candidate.finding, candidate.rows, stage)
        )

    @property
    def _is_brief(self) -> bool:
        """Beside the learners of several families, a search seldom wins: it only shows its best."""
        strategy = self.task.strategy
        return bool(strategy.learning) and len(strategy.families) > 1 and self.effort <= 1

    def _design(self, units: int) -> Design:
        sample, positions = self.sample, self.draw.design_rows(units)
        # Renumbered, since the codes of the whole table say where other groups lie.
        groups = None if sample.groups is None else by_first_appearance(sample.groups[positions])
        return Design(sample.table.take(positions), sample.labels[positions], positions, groups)

    def _learn(self, source: DesignSource, budget: Budget) -> Learned:
        strategy, table = self.task.strategy, self.sample.table
        fraction = _design_work(strategy) / default_work(strategy)
        if math.isinf(self.effort) and not strategy.search_design:
            fraction = min(fraction, _LEARNING_TIME)
        incomplete = table.incomplete
        stage = DesignStage(self.task, source, table.columns, len(self.sample.classes), incomplete)
        return stage.run(budget.part(fraction, "learning on design rows"))

    def _issuer(self, route: Route, design_units: int) -> Issuer:
        given = [name for family in self.task.strategy.families for name in family.given]
        about = (self.sample.labels, self.sample.classes, self.task.delta, self.digest)
        foreign = runs_foreign_code(self.task.strategy.transformer) or "feature map" in given
        return Issuer(self.draw, design_units, *about, route, given, foreign)

    def _rows_beside(self, design_units: int) -> Rows:
        sample, positions = self.sample, self.draw.other_rows(design_units)
        costs = class_costs(self.task, sample.labels[positions], len(sample.classes))
        return sample.rows(positions, costs)


def _proposed(learned: Learned, issuer: Issuer, rows: Rows) -> Iterable[Candidate]:
    design, total = learned.design_rows, sum(weight for _, weight in learned.proposals)
    assert design is not None
    for finding, weight in learned.proposals:
        claim = Claim(len(learned.plan) - 1, weight, total)
        price = ONE_MODEL.after(claim_costs(learned.plan, claim))
        try:
            predicted = finding.rule.decide(rows.table).labels
        except TooLarge:
            continue  # its weight stays in the total
        fitted = finding.rule.decide(design.table).labels
        errors = int(np.count_nonzero(fitted != design.labels))
        one_label = not np.ptp(np.concatenate([predicted, fitted]))
        yield Candidate(
            finding, claim, issuer.issue(predicted, (), price), design, errors, one_label
        )


def _searched(finding: Finding, plan: Plan, claim: Claim, issuer: Issuer, rows: Rows) -> Candidate:
    rule, predicted = finding.rule, finding.rule.decide(rows.table).labels
    searched: Any = plan[claim.option].searched
    price = searched.price(rule.hypothesis, shape_of(rule, rows))
    certificate = issuer.issue(predicted, rule.rows, price.after(claim_costs(plan, claim)))
    wrong = rows.labels[predicted != rows.labels]
    recounted = finding._replace(cost=int(rows.costs[wrong].sum()))
    return Candidate(recounted, claim, certificate, rows, len(wrong), not np.ptp(predicted))


def _small_enough(candidates: list[Candidate], strategy: Strategy) -> list[Candidate]:
    for name, most in (("size", strategy.max_size), ("terms", strategy.max_terms)):
        if isinstance(most, int):
            candidates = [c for c in candidates if getattr(c.finding.rule, name) <= most]
        if not candidates:
            raise InputError(f"no model of these families is as small as max_{name}={most}")
    return candidates


def shape_of(rule: Rule, rows: Rows) -> Shape:
    return Shape(len(rows.labels), len(rule.features.names(rows.table.columns)), len(rows.costs))


def _distinct(findings: list[Finding], keep_last: bool) -> list[Finding]:
    """Each rule once: under the smallest class that holds it, or the largest."""
    kept: dict[Rule, Finding] = {}
    for finding in findings:
        if keep_last:
            kept.pop(finding.rule, None)
        kept.setdefault(finding.rule, finding)
    return list(kept.values())
