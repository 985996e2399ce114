"""Lower bounds for linear classifiers, and the choice among the exact methods."""

import math
from dataclasses import replace

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.halfspaces import scores, winners
from provefit._search.driver import Found
from provefit._search.hyperplanes.conflicts import branch_on_conflicts, pack_conflicts
from provefit._search.hyperplanes.flags import enumerate_flags, enumeration_work
from provefit._search.hyperplanes.frame import POINT_WORK, Halfspaces
from provefit._search.hyperplanes.separation import SignedRows, can_examine
from provefit._search.hyperplanes.thresholds import SORT_WORK

_MAX_ROWS = 50_000
_MAX_CELLS = 1_000_000
_QUICK_ENUMERATION = 5e7


def prove_two_classes(
    X: Floats, gains: Ints, best: Found[Halfspaces], budget: Budget, branch: bool = True
) -> Found[Halfspaces]:
    """Improve `best` and its lower bound. `gains` holds each row's cost, negated in class 0.

    Without `branch`, only disjoint conflicts are sought.
    """
    merged = merge_repeats(X, gains, budget)
    if merged is None:
        return best
    distinct, net = merged
    # Of equal rows, the lighter class is lost whatever the hyperplane.
    lost = int(np.abs(gains).sum() - np.abs(net).sum()) // 2
    found = Found(best.solution, best.errors - lost, max(best.lower_bound - lost, 0))
    if found.errors and can_examine(len(net), X.shape[1]):
        found = _prove_distinct(
            X if len(net) == len(X) else X[distinct], net, found, budget, branch
        )
    return Found(found.solution, found.errors + lost, found.lower_bound + lost)


def merge_repeats(X: Floats, gains: Ints, budget: Budget) -> tuple[Ints, Ints] | None:
    """The first of each set of equal rows, in order, and its summed gain, where that is not 0."""
    groups = group_repeats(X, budget)
    if groups is None:
        return None
    net = np.zeros(len(X), np.int64)
    np.add.at(net, groups, gains)
    return np.flatnonzero(net), net[net != 0]


def group_repeats(X: Floats, budget: Budget) -> Ints | None:
    """For each row, the first row that equals it; None if the budget ends first."""
    groups, open_rows = np.zeros(len(X), np.int64), np.arange(len(X))
    for column in X.T:
        if not budget.spend(1e5 + 3 * SORT_WORK * len(open_rows)):
            return None
        codes = np.unique(column[open_rows], return_inverse=True)[1]
        _, inverse, sizes = np.unique(
            groups[open_rows] * len(X) + codes, return_inverse=True, return_counts=True
        )
        first = np.full(len(sizes), len(X))
        np.minimum.at(first, inverse, open_rows)
        groups[open_rows] = first[inverse]
        open_rows = open_rows[sizes[inverse] > 1]
        if not len(open_rows):
            break
    return groups


def _prove_distinct(
    X: Floats, gains: Ints, best: Found[Halfspaces], budget: Budget, branch: bool
) -> Found[Halfspaces]:
    """A bound on some rows holds for all, so a large table is entered through its hardest rows."""
    most = min(_MAX_ROWS, _MAX_CELLS // (X.shape[1] + 1))
    whole = len(X) <= most
    chosen, latest = np.full(len(X), whole), best.solution
    while best.errors > best.lower_bound and chosen.sum() <= max(most, whole * len(X)):
        if not budget.spend(0 if whole else X.size + 40 * len(X), best.errors):
            break
        if not whole:
            margins = np.nan_to_num(scores(*latest, X)[:, 0] * np.sign(gains))
            chosen[_hardest(np.where(chosen, np.inf, margins), most // 16 + 1)] = True
        rows = SignedRows(X[chosen], np.sign(gains[chosen]), np.abs(gains[chosen]))
        budget.spend(5e5 + 3 * POINT_WORK * rows.X.size + 200 * len(rows.X))
        found = Found(best.solution, rows.errors(best.solution), best.lower_bound)
        if whole and branch:
            return _solve(rows, found, budget)
        found = pack_conflicts(rows, found, budget)
        found = branch_on_conflicts(rows, found, budget) if branch else found
        latest, best = found.solution, replace(best, lower_bound=found.lower_bound)
        if whole or found.errors > found.lower_bound:
            break
        errors = int(np.abs(gains) @ (winners(*latest, X) != (gains > 0)))
        budget.spend(3 * X.size + 40 * len(X))
        if errors < best.errors:
            best = Found(latest, errors, best.lower_bound)
    return best


def _hardest(margins: Floats, count: int) -> Ints:
    """Wrong rows from all over the table, and as many right ones that are nearest the border."""
    wrong = np.flatnonzero(margins <= 0)
    right = np.where(margins > 0, margins, np.inf)
    near = np.flatnonzero(right <= np.partition(right, count)[count])
    return np.r_[wrong[:: len(wrong) // count + 1], near[:count]]


def _solve(rows: SignedRows, best: Found[Halfspaces], budget: Budget) -> Found[Halfspaces]:
    """Conflicts win with few errors and enumeration in few dimensions: try the first briefly."""
    work = enumeration_work(rows)
    if work > _QUICK_ENUMERATION:
        brief = budget.at_most(work / 10)
        best = branch_on_conflicts(rows, pack_conflicts(rows, best, brief), brief)
    if best.errors > best.lower_bound and work < math.inf:
        best = enumerate_flags(rows, best, budget)
    return best
