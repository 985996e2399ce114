"""How far a model from design rows is from the best of its kind on those rows.

No rule and no bound depends on this, so it may run after the choice.
"""

import numpy as np

from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._rules.spheres import Spheres
from provefit._search.budget import Budget
from provefit._search.hyperplanes import search_linear
from provefit._search.spheres import search_list, search_union
from provefit._search.trees import search_trees
from provefit._selection.families.family import Finding, counted
from provefit._selection.sample import Rows


def unproved(rule: Rule, rows: Rows) -> Finding:
    """A learned rule with its cost, and the floor that needs no search."""
    wrong = rows.labels[rule.decide(rows.table).labels != rows.labels]
    by_class = np.bincount(rows.labels, minlength=len(rows.costs)) * rows.costs
    floor = int(by_class.sum() - by_class.max()) if rule.constant else 0
    return Finding(rule, int(rows.costs[wrong].sum()), floor, _kind(rule, rows))


def with_searched_floor(finding: Finding, rows: Rows, budget: Budget) -> Finding:
    if finding.rule.constant or finding.cost == finding.lower_bound or not budget.spend():
        return finding
    return finding._replace(
        lower_bound=max(finding.lower_bound, _floor(finding.rule, rows.costly(), budget))
    )


def _floor(rule: Rule, rows: Rows, budget: Budget) -> int:
    X, hypothesis, size = rule.features(rows.table), rule.hypothesis, rule.size
    labels, costs = rows.labels, rows.costs
    if isinstance(hypothesis, Linear):
        return search_linear(X, labels, costs, budget).lower_bound
    if not isinstance(hypothesis, Spheres):
        return search_trees(X, labels, costs, size, None, budget, every_size=False)[-1].lower_bound
    if len(costs) > 2:
        return search_list(hypothesis.metric, X, labels, costs, "own", size, budget)[-1].lower_bound
    inside = 1 - hypothesis.default
    scene = (hypothesis.metric, X, X, labels == inside, rows.union_costs(inside))
    return search_union(*scene, "own", size, budget, every_size=True)[-1].lower_bound


def _kind(rule: Rule, rows: Rows) -> str:
    if rule.constant:
        return "constant rules"
    if isinstance(rule.hypothesis, Linear):
        width = len(rule.features.names(rows.table.columns))
        return f"linear rules on its {counted(width, 'feature')}"
    if isinstance(rule.hypothesis, Spheres):
        same = "distance" if len(rows.costs) > 2 else "distance and inside class"
        spheres = counted(rule.size, "sphere")
        return f"rules of at most {spheres} around different rows, with the same {same}"
    return f"trees of at most {counted(rule.size, 'leaf', 'leaves')}"
