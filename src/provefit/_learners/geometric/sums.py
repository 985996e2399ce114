"""Weighted sums of a few terms, chosen one at a time: exact ones, and cards with short weights."""

import math
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import CardProblem, SoftRows, softmax
from provefit._learners.rounding import (
    best_first,
    coarse,
    off_grid,
    places_of,
    round_between,
    significant,
)
from provefit._learners.sample import DesignSample
from provefit._learners.teachers.linear import LinearModel, Terms, View, expand, term_scales
from provefit._learners.teachers.regression import Logistic, with_ones
from provefit._learners.trees.questions import whole_worth
from provefit._rules.features import Features
from provefit._rules.inputs import Input, Number, Transformed
from provefit._rules.linear import Linear
from provefit._rules.rule import CARD_TERMS, Rule
from provefit._rules.steps import as_matrix, as_vector

_MAX_SPARSE_ROWS = 4000
_MAX_SQUARED, _MAX_MULTIPLIED = 64, 16
_MAX_PAIRED = 1000
_SPARSE_PENALTY = 0.03
# A term is dependent on those chosen when only this fraction of its variance is left.
_DEPENDENT = 1e-6


def sparse_models(
    view: View, terms: Terms, sizes: list[int], training: SoftRows, budget: Budget
) -> Iterator[LinearModel]:
    """For each size, the model of that many of `terms` that follows the teacher."""
    F, targets = (
        expand(view(training.X[:_MAX_SPARSE_ROWS]), terms),
        training.targets[:_MAX_SPARSE_ROWS],
    )
    scales = term_scales(F, terms)
    F = F / scales
    steps = _forward(F, targets, np.ones(len(F)))
    chosen: list[int] = []
    for size in sizes:
        added = [j for j, _ in islice(steps, size - len(chosen))]
        if not added:
            return
        chosen += added
        coefficients = _fit(with_ones(F[:, chosen]), targets, budget)
        coefficients[:-1] /= scales[chosen, None]
        yield LinearModel(view, tuple(terms[j] for j in chosen), coefficients)
        if not budget.spend(2e5 + len(added) * (5e4 + F.size / 2)):
            return


def first_chosen(Z: Floats, targets: Floats, count: int) -> list[int]:
    """The columns that forward selection takes first."""
    return [j for j, _ in islice(_forward(Z, targets, np.ones(len(Z))), count)]


def quadratic_terms(relevance: Floats) -> Terms:
    """Every column, the squares of the relevant ones, and products of the most relevant."""
    ranked = best_first(relevance).tolist()
    squares = ((j, j) for j in ranked[:_MAX_SQUARED])
    products = combinations(sorted(ranked[:_MAX_MULTIPLIED]), 2)
    return (*((j,) for j in range(len(ranked))), *squares, *products)


def significant_columns(Z: Floats, targets: Floats, weights: Floats, limit: int) -> Ints:
    """The columns of the terms, up to degree two, that explain more than luck would."""
    width = Z.shape[1]
    terms = (*((j,) * k for k in (1, 2) for j in range(width)), *_best_pairs(Z, targets, weights))
    effective_rows = weights.sum() ** 2 / (weights @ weights)
    # The luckiest of t useless Gaussian terms explains about 2 ln(t) rows' worth of the variance,
    # and squares and products have longer tails.
    per_nat = 2.5 / effective_rows / (targets.shape[1] - 1) ** 0.5
    columns: set[int] = set()
    for j, explained in islice(_forward(expand(Z, terms), targets, weights), limit):
        if explained < per_nat * math.log(2 * width ** len(set(terms[j]))):
            break
        columns.update(terms[j])
    return np.array(sorted(columns), dtype=np.int64)


def _best_pairs(Z: Floats, targets: Floats, weights: Floats) -> Terms:
    """The products of two columns that go most with the commonest class."""
    Z = Z[:, :_MAX_PAIRED]
    indicator = targets[:, (weights @ targets).argmax()]
    residuals = weights * (indicator - np.average(indicator, weights=weights))
    first, second = np.triu_indices(Z.shape[1], 1)
    best = best_first(np.abs(Z.T * residuals @ Z)[first, second])[:_MAX_MULTIPLIED]
    return tuple(zip(first[best].tolist(), second[best].tolist(), strict=True))


def _forward(F: Floats, targets: Floats, weights: Floats) -> Iterator[tuple[int, float]]:
    """Least-squares forward selection: each column, and the part of the residual it explains."""
    shares = weights / weights.sum()
    F, residuals = ((A - shares @ A) * np.sqrt(shares)[:, None] for A in (F, targets))
    variances, unexplained = np.einsum("ij,ij->j", F, F), float((residuals**2).sum())
    left, moments = variances.copy(), F.T @ residuals
    projections = np.empty((0, F.shape[1]))
    while (free := left > _DEPENDENT * variances + 1e-20).any() and unexplained > 1e-12:
        gains = np.where(free, (moments**2).sum(axis=1) / np.where(free, left, 1.0), -1.0)
        j = int(coarse(gains, unexplained).argmax())
        yield j, gains[j] / unexplained
        length = math.sqrt(left[j])
        projection = (F[:, j] @ F - projections[:, j] @ projections) / length
        moments -= np.outer(projection, moments[j] / length)
        left -= projection**2
        unexplained -= gains[j]
        projections = np.vstack([projections, projection])


def _fit(F: Floats, targets: Floats, budget: Budget) -> Floats:
    if not Logistic.affordable(F, targets.shape[1]):
        gram = F.T @ F + _SPARSE_PENALTY * np.eye(F.shape[1])
        return np.asarray(np.linalg.solve(gram, F.T @ targets), dtype=float)
    solver = Logistic(F, targets, np.ones(len(F)))
    solver.solve(_SPARSE_PENALTY, budget)
    return solver.coefficients


_MAX_ROWS, _MAX_COLUMNS, _MAX_INPUTS = 10_000, 64, 200
_PENALTY = 0.3
# A term must explain this much, as a chi-square, and this part of it must be new.
_LEAST_EVIDENCE, _LEAST_NEW = 2.0, 0.01
# One digit is enough where the scores move by no more than this part of their spread.
_ONE_DIGIT_SLIP = 0.05
# A round cut may lie this far from the best one, in log odds.
_CUT_SLIP = 0.05
_NARROWEST, _WIDEST = 1e-30, 1e30


def linear_cards(problem: CardProblem, budget: Budget) -> Iterator[Rule]:
    """Forward selection by the score test. The first class's score is 0, and costs no terms."""
    sample, (table, targets, weights) = problem.sample, problem.rows
    if sample.preprocessed or not (inputs := _inputs(problem)):
        return
    X = Features(inputs).encode(table.take(slice(_MAX_ROWS)))
    targets, weights = targets[:_MAX_ROWS], weights[:_MAX_ROWS]
    shares = weights / weights.sum()
    centres = shares @ X
    scales = np.sqrt(shares @ (X - centres) ** 2)
    Z = (X - centres) / np.where((scales > _NARROWEST) & (scales < _WIDEST), scales, np.inf)

    worth = whole_worth(problem, slice(_MAX_ROWS))
    record = worth.sum(axis=0).max()
    chosen: list[int] = []
    coefficients = np.log(shares @ targets + 1e-9)[None]
    for _ in range(min(problem.max_terms, CARD_TERMS) // (sample.n_classes - 1)):
        F = with_ones(Z[:, chosen])
        evidence = _score_tests(Z, F, softmax(F @ coefficients), targets, weights)
        if coarse(evidence)[best := int(best_first(evidence)[0])] < _LEAST_EVIDENCE:
            return
        chosen.append(best)
        solver = Logistic(with_ones(Z[:, chosen]), targets, weights)
        solver.coefficients = np.insert(coefficients - coefficients[:, :1], -1, 0.0, axis=0)
        solver.solve(_PENALTY, budget)
        coefficients = solver.coefficients
        odds = coefficients[:, 1:] - coefficients[:, :1]
        slopes = odds[:-1] / scales[chosen, None]
        hypothesis = _short(slopes, odds[-1], X[:, chosen], shares, sample)
        # A better fit of the odds may change no label, and is then no better card.
        earned = _earned(hypothesis, X[:, chosen], worth, sample)
        if earned > record:
            record = earned
            yield Rule(Features(tuple(inputs[j] for j in chosen)), hypothesis)
        if not budget.spend(1e6 + Z.size * (3 + len(chosen))):
            return


def _inputs(problem: CardProblem) -> tuple[Input, ...]:
    """Nobody multiplies a date by hand. A missing cell counts as a short number near the median."""
    sample, ranks = problem.sample, {j: i for i, j in enumerate(problem.columns[:_MAX_COLUMNS])}
    inputs: list[tuple[int, Input]] = []
    for item in sample.features.inputs:
        if isinstance(item, Transformed) or (j := item.column) not in ranks:
            continue
        if not isinstance(item, Number):
            inputs.append((ranks[j], item))
        elif sample.cells.columns[j].kind != "date":
            cells = sample.cells.values[:, j]
            low, high = np.nanquantile(np.append(cells, item.fill), [0.45, 0.55], method="nearest")
            fill = round_between(low, high) if low < high else float(f"{high:.6g}")
            inputs.append((ranks[j], Number(item.column, fill)))
    return tuple(item for _, item in sorted(inputs, key=lambda pair: pair[0])[:_MAX_INPUTS])


def _earned(rule: Linear, X: Floats, worth: Floats, sample: DesignSample) -> float:
    scores = coarse(X @ np.array(rule.weights).T + rule.intercepts)
    binary = sample.n_declared_classes == 2
    labels = (scores[:, 0] > 0).astype(int) if binary else scores[:, sample.classes].argmax(axis=1)
    return float(worth[np.arange(len(X)), labels].sum())


def _score_tests(
    Z: Floats, F: Floats, probabilities: Floats, targets: Floats, weights: Floats
) -> Floats:
    """About twice the log-likelihood that each column of Z would add to those of F."""
    curvatures = weights * (1 - (probabilities**2).sum(axis=1))
    weighted = F.T * curvatures
    shared, variances = weighted @ Z, curvatures @ Z**2
    gram = weighted @ F + 1e-9 * np.eye(F.shape[1])
    new = variances - (shared * np.linalg.solve(gram, shared)).sum(axis=0)
    slopes = ((targets - probabilities).T * weights) @ Z
    return np.where(new > _LEAST_NEW * variances, (slopes**2).sum(axis=0), 0) / (new + _PENALTY)


def _short(
    slopes: Floats, means: Floats, X: Floats, shares: Floats, sample: DesignSample
) -> Linear:
    """A short rule close to the log odds, which have these slopes and these means over the rows."""
    centres = shares @ X
    weights, multiple = _short_weights(slopes, (X - centres).T * shares @ (X - centres))
    exact, slip = multiple * means - centres @ weights, multiple * _CUT_SLIP
    places = max(places_of(w) + places_of(x) for w, x in zip(weights, X.T, strict=True))
    cuts = [round_between(-x - slip, slip - x) for x in coarse(exact, slip).tolist()]
    places = places or max(places_of(np.array(cuts)) - 1, 0)
    # No two classes may tie either, so each has a last digit of its own.
    digits = [5] if len(cuts) == 1 else range(1, len(cuts) + 1)
    intercepts = [0.0 - off_grid(cut, places, last) for cut, last in zip(cuts, digits, strict=True)]
    if sample.n_declared_classes == 2:
        return Linear(as_matrix(weights.T), tuple(intercepts))
    # A class that scores -1 never beats the first.
    declared = np.zeros((sample.n_declared_classes, len(weights) + 1))
    declared[:, -1] = -1.0
    declared[sample.classes[0]] = 0.0
    declared[sample.classes[1:]] = np.column_stack([weights.T, intercepts])
    return Linear(as_matrix(declared[:, :-1]), as_vector(declared[:, -1]))


def _short_weights(slopes: Floats, covariance: Floats) -> tuple[Floats, float]:
    """A multiple of the slopes with few digits, in which the middle weight is from 1 to 10."""
    sizes = significant(np.abs(slopes).max(axis=1), 7)
    middle, spread = np.sort(sizes)[len(sizes) // 2], np.vdot(slopes, covariance @ slopes)
    for digits, slip in ((1, _ONE_DIGIT_SLIP), (2, np.inf)):
        multiples = (np.arange(1, 10) / (middle or 1.0)).tolist()
        rounded = [significant(significant(m * slopes, 6), digits) for m in multiples]
        gaps = [w / m - slopes for w, m in zip(rounded, multiples, strict=True)]
        slips = np.array([np.vdot(gap, covariance @ gap) for gap in gaps]) / (spread or 1.0)
        if slips[best := int(coarse(slips, 1.0).argmin())] <= slip**2:
            break
    return rounded[best], multiples[best]
