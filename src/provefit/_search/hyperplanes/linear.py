"""The linear classifier with the fewest errors, its lower bounds, and the choice of a proof."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.arithmetic import scores, winners
from provefit._search.driver import Found
from provefit._search.hyperplanes.conflicts import branch_on_conflicts, pack_conflicts
from provefit._search.hyperplanes.flags import enumerate_flags, enumeration_work
from provefit._search.hyperplanes.frame import POINT_WORK, Halfspaces
from provefit._search.hyperplanes.heuristic import candidates
from provefit._search.hyperplanes.separation import SignedRows, can_examine
from provefit._search.hyperplanes.thresholds import SORT_WORK, best_threshold


def search_linear(X: Floats, labels: Ints, costs: Ints, budget: Budget) -> Found[Halfspaces]:
    """The fewest errors found, as `winners` counts them, and a floor over all real weights.

    It returns before the budget ends when no exact method is within reach.
    """
    present = np.flatnonzero(np.bincount(labels, minlength=len(costs)))
    X = np.asarray(X, float)
    # The last bits of a matrix product depend on how many threads share it.
    with _libraries().limit(limits=1, user_api="blas"):
        found = _search(X, np.searchsorted(present, labels), costs[present], budget)
    return replace(found, solution=_for_all_classes(found.solution, present, len(costs)))


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _search(X: Floats, labels: Ints, costs: Ints, budget: Budget) -> Found[Halfspaces]:
    """Every class is present. The solution scores all but the first, whose score is zero."""
    masses = np.bincount(labels) * costs
    intercepts = np.where(np.arange(1, len(costs)) == masses.argmax(), 1.0, -1.0)
    constant = Halfspaces(np.zeros((len(intercepts), X.shape[1])), intercepts)
    best = Found(constant, int(masses.sum() - masses.max()))
    if best.errors == 0 or not budget.spend(2e5 + 20 * len(X), best.errors):
        return best
    gains = np.where(labels == 1, costs[1], -costs[0])
    if len(costs) == 2 and (column := _only_varying_column(X)) is not None:
        budget.spend(X.size + 3 * SORT_WORK * len(X))
        return _best_on_column(X, column, gains, best)

    for halfspaces in candidates(X, labels, costs, budget.part(0.7)):
        errors = int(costs[labels] @ (_predict(halfspaces, X, budget) != labels))
        if errors < best.errors:
            best = Found(halfspaces, errors)
        if not budget.spend(errors=best.errors) or best.errors == 0:
            return best
    if len(costs) == 2:
        return prove_two_classes(X, gains, best, budget)
    return replace(best, lower_bound=_floor_of_many(X, labels, costs, best.solution, budget))


def _predict(halfspaces: Halfspaces, X: Floats, budget: Budget) -> Ints:
    classes = len(halfspaces.weights) + 1
    budget.spend(2e5 + len(X) * (X.shape[1] * (2 + classes / 10) + 12 * classes))
    return winners(*_for_all_classes(halfspaces, np.arange(classes), classes), X)


def _for_all_classes(halfspaces: Halfspaces, present: Ints, classes: int) -> Halfspaces:
    """Absent classes score -1, and so never beat the first present one, which scores 0."""
    weights = np.zeros((max(classes, 2), halfspaces.weights.shape[1]))
    intercepts = np.full(len(weights), -1.0)
    intercepts[present[0]] = 0.0
    weights[present[1:]], intercepts[present[1:]] = halfspaces
    if classes > 2:
        return Halfspaces(weights, intercepts)
    return Halfspaces(weights[1:], intercepts[1:] - min(intercepts[0], 0.0))


def _only_varying_column(X: Floats) -> int | None:
    varies = np.zeros(X.shape[1], bool)
    for rows in (X[:: len(X) // 64 + 1], X):
        varies = (rows != X[0]).any(axis=0)
        if varies.sum() > 1:
            return None
    return int(varies.argmax()) if len(varies) else None


def _best_on_column(
    X: Floats, column: int, gains: Ints, constant: Found[Halfspaces]
) -> Found[Halfspaces]:
    errors, sign, border = best_threshold(X[:, column], gains)
    if errors >= constant.errors:
        return replace(constant, lower_bound=constant.errors)
    values = sign * X[:, column]
    above = values[border]
    below = values[values < above].max()
    middle = below / 2 + above / 2
    weights = np.zeros((1, X.shape[1]))
    weights[0, column] = sign
    intercept = -(middle if below <= middle < above else below)
    return Found(Halfspaces(weights, np.array([intercept])), errors, errors)


def _floor_of_many(
    X: Floats, labels: Ints, costs: Ints, machine: Halfspaces, budget: Budget
) -> int:
    """The better of two bounds: equal rows share a label, and a hyperplane parts any two classes.

    The second adds up over pairs of classes with no class in common.
    """
    groups = group_repeats(X, budget)
    if groups is None:
        return 0
    cells, counts = np.unique(groups * len(costs) + labels, return_counts=True)
    heaviest = np.zeros(len(X), np.int64)
    np.maximum.at(heaviest, cells // len(costs), counts * costs[cells % len(costs)])

    confused = np.zeros((len(costs), len(costs)), np.int64)
    np.add.at(confused, (labels, _predict(machine, X, budget)), costs[labels])
    confused = np.triu(confused + confused.T, 1)
    weights, intercepts = (np.insert(part, 0, 0.0, axis=0) for part in machine)
    floor = 0
    while confused.any() and budget.spend(2 * X.size + confused.size):
        a, b = divmod(int(confused.argmax()), len(costs))
        confused[[a, b]] = confused[:, [a, b]] = 0
        both = (labels == a) | (labels == b)
        gains = np.where(labels[both] == b, costs[b], -costs[a])
        plane = Halfspaces(weights[[b]] - weights[[a]], intercepts[[b]] - intercepts[[a]])
        found = Found(plane, int(np.abs(gains) @ (winners(*plane, X[both]) != (gains > 0))))
        floor += prove_two_classes(X[both], gains, found, budget, branch=False).lower_bound
    return max(floor, int(costs[labels].sum() - heaviest.sum()))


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
