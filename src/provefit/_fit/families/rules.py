"""Rule lists whose conditions come from rows."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from provefit._base.budget import Budget
from provefit._certify.classes import RuleListClass
from provefit._fit.families.cells import Splits, splits_holding, splits_of
from provefit._fit.families.family import Finding, Need, Searcher, Setting
from provefit._fit.settings import RuleListSettings
from provefit._fit.task import Task
from provefit._rules.branches import Clause, RuleList
from provefit._rules.features import Features
from provefit._rules.inputs import InputList
from provefit._rules.rule import Rule
from provefit._tables.sample import Rows, Sample
from provefit._tables.spelling import counted

if TYPE_CHECKING:
    from provefit._search.rules import DecisionList

# A searched condition costs about ten nats, so beside design rows only a few can repay theirs.
_TERMS_BESIDE_DESIGN, _MOST_TERMS = 4, 16


@dataclass(frozen=True)
class RuleListFamily:
    max_terms: int

    @property
    def need(self) -> Need:
        return Need.NONE

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        return self._searcher(setting.features)

    def on_cells(self, every_size: bool) -> Searcher:
        return self._searcher(None)

    def _searcher(self, features: Features | None) -> Searcher:
        searched = RuleListClass(self.max_terms, cells=features is None)
        return Searcher(searched, partial(self._search, features))

    def _search(self, features: Features | None, rows: Rows, budget: Budget) -> list[Finding]:
        from provefit._search.rules import search_rules

        rows = rows.costly()
        splits = splits_of(rows, features)
        by_terms = search_rules(splits.X, rows.labels, rows.costs, self.max_terms, budget)
        rule_of = cache(partial(_rule, splits))
        return [
            Finding(
                rule_of(found.solution),
                found.errors,
                splits.whole_floor(found.lower_bound, terms),
                _list_class(terms) + splits.scope if terms else "constant rules",
            )
            for terms, found in enumerate(by_terms)
        ]


def _rule(splits: Splits, found: "DecisionList") -> Rule:
    X, inputs, clauses = splits.X, InputList(), []
    left = np.ones(len(X), dtype=bool)
    for comparisons, label in found.clauses:
        rows, made = np.flatnonzero(left), []
        for column, row, above in comparisons:
            made.append(splits.condition(column, row, above, rows, inputs))
            rows = rows[(X[rows, column] > X[row, column]) == above]
        conditions, anchors, _ = zip(*made, strict=True)
        clauses.append(Clause(conditions, label, anchors))
        left[rows] = False
    return Rule(splits.features(inputs), RuleList(tuple(clauses), found.default))


def _list_class(terms: int) -> str:
    return f"rule lists of at most {counted(terms, 'term')}"


def enter(task: Task, settings: RuleListSettings, sample: Sample) -> Task:
    return replace(task, searched=(searched(task),), learned=("rules",) if task.may_learn else ())


def searched(task: Task) -> RuleListFamily:
    most = _TERMS_BESIDE_DESIGN if task.may_use_design_rows else _MOST_TERMS
    return RuleListFamily(min(task.most_terms or most, most))


def among(rule: Rule, rows: Rows) -> str:
    splits = splits_holding(rule, rows)
    return _list_class(rule.terms) + (splits.scope if splits else "")


def lower_bound(rule: Rule, rows: Rows, budget: Budget) -> int:
    from provefit._search.rules import search_rules

    if (splits := splits_holding(rule, rows)) is None:
        return 0
    if rule.terms > _TERMS_BESIDE_DESIGN:  # no proof is in reach, but equal rows still give a floor
        budget = budget.at_most(0)
    found = search_rules(splits.X, rows.labels, rows.costs, rule.terms, budget)[-1]
    return splits.whole_floor(found.lower_bound, rule.terms)
