"""One fit: learn on design rows, search on the others, and certify every candidate."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from provefit._certificate.certificate import Certificate
from provefit._certificate.classes import Shape
from provefit._certificate.issue import Issuer
from provefit._certificate.plan import Claim, Plan, Route, claim_costs
from provefit._certificate.price import ONE_MODEL
from provefit._certificate.roles import Draw
from provefit._errors import InputError
from provefit._learners.design import DesignSource
from provefit._rules.features import TooLarge
from provefit._rules.rule import Rule
from provefit._search.budget import WORK_PER_SECOND, Budget
from provefit._selection.design_stage import DesignStage, Learned, class_costs
from provefit._selection.families.family import Finding
from provefit._selection.floors import with_searched_floor
from provefit._selection.sample import Rows, Sample
from provefit._selection.task import Strategy, Task
from provefit._selection.transformers import runs_foreign_code
from provefit._tables import digest

# A ceiling: the learners stop by themselves well before it, except on very large tables.
_LEARNING_WORK = 40 * WORK_PER_SECOND
# The part of a time limit that learning may use when a search follows.
_LEARNING_TIME = 0.7


class Candidate(NamedTuple):
    """A certified finding. `rows` are the rows searched, and `errors` the plain count there."""

    finding: Finding
    claim: Claim
    certificate: Certificate
    rows: Rows
    errors: int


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

    def run(self, budget: Budget) -> Outcome:
        strategy = self.task.strategy
        source = DesignSource(
            self._draw.n_units, lambda units: self.sample.design(self._draw.design_rows(units))
        )
        learned = self._learn(source, budget)
        units: dict[Route, int] = {"all": 0, "rest": source.taken, "design": source.taken}
        issuer_for = cache(lambda route: self._issuer(route, units[route]))
        rows_beside = cache(self._rows_beside)

        candidates: list[Candidate] = []
        if learned.proposals:
            candidates += _proposed(learned, issuer_for("design"), rows_beside(source.taken))
        searching = budget.at_most(self.effort * strategy.work)
        for (index, searcher), part in searching.shared_among(list(learned.searchers.items())):
            route = learned.plan[index].route
            issuer, rows = issuer_for(route), rows_beside(units[route])
            findings = searcher.search(rows, part)
            for finding in _distinct(findings, keep_last=strategy.fixed):
                candidates.append(_searched(finding, learned.plan, Claim(index), issuer, rows))
        return Outcome(learned.plan, _small_enough(candidates, strategy.max_size or math.inf))

    def with_floors(self, outcome: Outcome, winner: int, budget: Budget) -> list[Candidate]:
        """Spend a little on the optimality gaps of learned models: the winner, then the small."""
        candidates, strategy = list(outcome.candidates), self.task.strategy
        learned = [i for i, c in enumerate(candidates) if c.certificate.route == "design"]
        learned.sort(key=lambda i: (i != winner, candidates[i].finding.rule.size))
        proving = budget.at_most(min(self.effort, 1.0) * strategy.work / 3).local()
        for i in learned if strategy.learning else ():
            finding, rows = candidates[i].finding, candidates[i].rows
            proved = with_searched_floor(finding, rows, proving.part(0.5, "bounding the gap"))
            candidates[i] = candidates[i]._replace(finding=proved)
        return candidates

    @cached_property
    def _draw(self) -> Draw:
        return Draw(self.task.seed, self.sample.labels, self.sample.groups)

    @cached_property
    def _digest(self) -> str:
        return digest(self.sample.table, self.sample.labels, self.sample.groups)

    def _learn(self, source: DesignSource, budget: Budget) -> Learned:
        strategy, table = self.task.strategy, self.sample.table
        fraction = _design_work(strategy) / default_work(strategy)
        if math.isinf(self.effort) and not strategy.search_design:
            fraction = min(fraction, _LEARNING_TIME)
        incomplete = bool(np.isnan(table.values).any())
        stage = DesignStage(self.task, source, table.columns, len(self.sample.classes), incomplete)
        return stage.run(budget.part(fraction, "learning on design rows"))

    def _issuer(self, route: Route, design_units: int) -> Issuer:
        given = [name for family in self.task.strategy.families for name in family.given]
        about = (self.sample.labels, self.sample.classes, self.task.delta, self._digest)
        foreign = runs_foreign_code(self.task.strategy.transformer) or "feature map" in given
        return Issuer(self._draw, design_units, *about, route, given, foreign)

    def _rows_beside(self, design_units: int) -> Rows:
        sample, positions = self.sample, self._draw.other_rows(design_units)
        costs = class_costs(self.task, sample.labels[positions], len(sample.classes))
        return sample.rows(positions, costs)


def _proposed(learned: Learned, issuer: Issuer, rows: Rows) -> Iterable[Candidate]:
    design, total = learned.design_rows, sum(weight for _, weight in learned.proposals)
    assert design is not None
    for finding, weight in learned.proposals:
        claim = Claim(len(learned.plan) - 1, weight, total)
        price = ONE_MODEL.after(claim_costs(learned.plan, claim))
        try:
            certificate = issuer.issue(finding.rule.decide(rows.table).labels, (), price)
        except TooLarge:
            continue  # its weight stays in the total
        errors = np.count_nonzero(finding.rule.decide(design.table).labels != design.labels)
        yield Candidate(finding, claim, certificate, design, int(errors))


def _searched(finding: Finding, plan: Plan, claim: Claim, issuer: Issuer, rows: Rows) -> Candidate:
    rule, predicted = finding.rule, finding.rule.decide(rows.table).labels
    searched: Any = plan[claim.option].searched
    price = searched.price(rule.hypothesis, shape_of(rule, rows))
    certificate = issuer.issue(predicted, rule.rows, price.after(claim_costs(plan, claim)))
    wrong = rows.labels[predicted != rows.labels]
    recounted = finding._replace(cost=int(rows.costs[wrong].sum()))
    return Candidate(recounted, claim, certificate, rows, len(wrong))


def _small_enough(candidates: list[Candidate], most: float) -> list[Candidate]:
    small = [candidate for candidate in candidates if candidate.finding.rule.size <= most]
    if not small:
        raise InputError(f"no model of these families is as small as max_size={most}")
    return small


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
