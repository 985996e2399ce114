"""How far a model from design rows is from the best of its kind on those rows.

No rule and no bound depends on this, so it may run after the choice.
"""

import numpy as np

from provefit._base.budget import Budget
from provefit._fit.families import entry
from provefit._fit.families.family import Finding
from provefit._rules.rule import Rule
from provefit._tables.sample import Rows


def unproved(rule: Rule, rows: Rows) -> Finding:
    """A learned rule with its cost, and the lower bound that needs no search."""
    wrong = rows.labels[rule.decide(rows.table).labels != rows.labels]
    cost = int(rows.costs[wrong].sum())
    if not rule.constant:
        among = entry(rule.family).among
        assert among is not None
        return Finding(rule, cost, 0, among(rule, rows))
    by_class = np.bincount(rows.labels, minlength=len(rows.costs)) * rows.costs
    return Finding(rule, cost, int(by_class.sum() - by_class.max()), "constant rules")


def with_lower_bound(finding: Finding, rows: Rows, budget: Budget) -> Finding:
    if finding.rule.constant or finding.cost == finding.lower_bound or not budget.spend():
        return finding
    proved = entry(finding.rule.family).lower_bound(finding.rule, rows.costly(), budget)
    return finding._replace(lower_bound=min(max(finding.lower_bound, proved), finding.cost))
