"""The linear classifier with the fewest errors."""

from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.halfspaces import winners
from provefit._search.driver import Found
from provefit._search.hyperplanes.frame import Halfspaces
from provefit._search.hyperplanes.heuristic import candidates
from provefit._search.hyperplanes.proofs import group_repeats, prove_two_classes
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
    if budget.is_brief:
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
