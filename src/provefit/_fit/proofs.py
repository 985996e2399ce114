"""What no rule of a class can reach: the floor of a fit, and the gap of a learned model.

No rule and no bound depends on these. The settings say which classes count.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from provefit._base.budget import Budget
from provefit._base.work import WORK_PER_SECOND
from provefit._certify.classes import HypothesisClass, LinearClass, PairClass, SphereClass
from provefit._certify.plan import Plan
from provefit._certify.statements.floor import Floor, floor_of
from provefit._fit.families import family_module
from provefit._fit.families.cells import CellSplits
from provefit._fit.families.family import Finding, equal_costs, narrowed
from provefit._fit.families.small_trees import fewest_errors
from provefit._fit.families.tree import tree_class
from provefit._rules.rule import Rule
from provefit._rules.steps import Mapped
from provefit._tables.sample import Draw, Rows, Sample

FLOOR_WORK = 0.25 * WORK_PER_SECOND

# The share of delta by the number of leaves. The largest size that is proved in time is stated.
_SMALL_TREES = {2: 0.1, 3: 0.45, 4: 0.45}
_NEARLY = 0.95
_MOST_CELLS, _FEWEST_ROWS = 300_000, 100


def small_tree_floor(sample: Sample, draw: Draw, delta: float, budget: Budget) -> Floor | None:
    """Trees are a class that no row has a say in, so design rows count as well as scored ones."""
    affordable = _MOST_CELLS // len(sample.table.columns)
    if affordable < min(_FEWEST_ROWS, draw.n_units):
        return None
    positions = draw.other_rows(max(draw.n_units - affordable, 0))
    rows = sample.rows(positions, equal_costs(len(sample.classes)))
    splits = CellSplits(rows)
    leaves, errors = fewest_errors(splits.X, rows.labels, max(_SMALL_TREES), budget)[-1]
    among, errors = tree_class("trees", leaves, None), splits.whole_floor(errors, leaves - 1)
    return floor_of(among + splits.scope, errors, len(positions), delta, _SMALL_TREES[leaves])


def searched_floor(
    findings: Sequence[Finding], rows: Rows, plan: Plan, option: int, fixed: bool, delta: float
) -> Floor | None:
    """For the one family that a fit searched. `findings` has its classes by size."""
    searched, route = plan[option].searched, plan[option].route
    share = plan[option].share / sum(each.share for each in plan if each.searched is not None)
    size = len(findings) - 1
    if isinstance(searched, LinearClass) and not fixed:
        size, share = _best_proved(findings), share / len(searched.degrees)
    elif size and not fixed:  # the first class holds only the constant rules
        size, share = 1 + _best_proved(findings[1:]), share / size
    found, anchors = findings[size], _anchors(searched, size, len(rows.costs))
    if _has_given_row(searched, found.rule, rows):
        return None
    among = narrowed(found.among, found.rule.features, rows)
    if kept := list(_kept_fixed(searched, found.rule)):
        among += f", for this fit's {' and '.join(kept)}"
    if route == "rest":
        among += ", on columns as the design rows prepared them"
    return floor_of(among, found.lower_bound, len(rows.labels), delta, share, anchors)


def _kept_fixed(searched: HypothesisClass | None, rule: Rule) -> Iterator[str]:
    """Settings that all members share. With others, a rule of the same kind may do far better."""
    if any(isinstance(step, Mapped) for step in rule.features.steps):
        yield "feature map"
    if setting := rule.hypothesis.fixed_setting:
        yield setting
    if isinstance(searched, SphereClass) and searched.inside is not None:
        yield "inside class"


def _best_proved(findings: Sequence[Finding]) -> int:
    """The largest class whose search ended or nearly did, or else the first."""
    ended = np.flatnonzero([found.lower_bound >= _NEARLY * found.cost for found in findings])
    return int(ended[-1]) if len(ended) else 0


def _anchors(searched: HypothesisClass | None, size: int, n_classes: int) -> int:
    """The rows that a member is built from. A threshold or a radius may be any number."""
    if isinstance(searched, PairClass):
        return 2 * size
    if not isinstance(searched, SphereClass):
        return 0
    reaches_a_row = searched.radii == "shared" and n_classes > 2
    return size * (searched.centres == "search") + reaches_a_row


def _has_given_row(searched: HypothesisClass | None, rule: Rule, rows: Rows) -> bool:
    """Such a centre may have been chosen by looking at the rows, so the class is not fixed.

    The floor is about every member, so it matters even if `rule` leaves that centre out.
    """
    if not (isinstance(searched, SphereClass) and searched.given_centres):
        return False
    encoded = rule.features.encode(rows.table)
    return any((encoded == centre).all(axis=1).any() for centre in searched.given_centres)


def unproved(rule: Rule, rows: Rows) -> Finding:
    """A learned rule with its cost, and the lower bound that needs no search."""
    wrong = rows.labels[rule.decide(rows.table).labels != rows.labels]
    cost = int(rows.costs[wrong].sum())
    if not rule.constant:
        return Finding(rule, cost, 0, family_module(rule.family).among(rule, rows))
    by_class = np.bincount(rows.labels, minlength=len(rows.costs)) * rows.costs
    return Finding(rule, cost, int(by_class.sum() - by_class.max()), "constant rules")


def with_lower_bound(finding: Finding, rows: Rows, budget: Budget) -> Finding:
    if finding.rule.constant or finding.cost == finding.lower_bound or not budget.spend():
        return finding
    proved = family_module(finding.rule.family).lower_bound(finding.rule, rows.costly(), budget)
    return finding._replace(lower_bound=min(max(finding.lower_bound, proved), finding.cost))
