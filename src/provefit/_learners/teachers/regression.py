"""Penalised regressions that also say how each unit would be scored if it were left out.

The last column of a matrix `F` is all ones. Coefficients have a column for each class.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget
from provefit._learners.models import softmax
from provefit._learners.sample import DesignSample

WORK_PER_PRODUCT = 0.04
_INTERCEPT_PENALTY = 1e-2
_PENALTY_STEP = 4.0
_LEAST_PENALTY = 1e-4
# A path ends once its held-out loss is this far above the best.
_PATIENCE = 1.05
_MAX_NEWTON_STEPS = 30
_MAX_HALVINGS = 20
_TOLERANCE = 1e-4
_MAX_UNKNOWNS, _MAX_PRODUCTS = 1024, 8e9
_MAX_DIRECTIONS = 1000
_CELLS_PER_BLOCK = 1 << 21
_TEMPERATURES = 2 ** np.arange(1, 6.5, 0.5)
_ROWS_FOR_TEMPERATURE = 2000


class Regression(NamedTuple):
    coefficients: Floats
    held_out: Floats
    loss: float


def with_ones(F: Floats) -> Floats:
    return np.column_stack([F, np.ones(len(F))])


def best_fit(F: Floats, sample: DesignSample, budget: Budget) -> Regression:
    """Logistic regression at the penalty that does best on held-out units."""
    if F.shape[1] > min(len(F), _MAX_DIRECTIONS) + 1:
        basis = _main_directions(F[:, :-1], budget)
        fit = best_fit(with_ones(F[:, :-1] @ basis), sample, budget)
        coefficients = np.vstack([basis @ fit.coefficients[:-1], fit.coefficients[-1]])
        return fit._replace(coefficients=coefficients)
    if not Logistic.affordable(F, sample.n_classes):
        return best_ridge(F, sample, budget)
    solver = Logistic(F, sample.targets, sample.weights)
    fits: list[Regression] = []
    for penalty in _penalties(2 * float(np.vdot(F, F)) / len(F)):
        solver.solve(penalty, budget)
        held_out = softmax(solver.left_out(sample.units))
        fits.append(
            Regression(solver.coefficients, held_out, float(sample.losses(held_out).mean()))
        )
        if not budget.spend(3 * solver.step_work) or _past_the_best(fits):
            break
    return min(fits, key=lambda fit: fit.loss)


def best_ridge(F: Floats, sample: DesignSample, budget: Budget) -> Regression:
    """Least squares on the class indicators, whose cost hardly grows with the classes."""
    weighted = F * np.sqrt(sample.weights)[:, None]
    values, vectors = np.linalg.eigh(weighted.T @ weighted)
    U, targets = F @ vectors, sample.targets - sample.class_shares
    moments = U.T @ (targets * sample.weights[:, None])
    budget.spend(F.shape[1] ** 2 * (3 * WORK_PER_PRODUCT * len(F) + 100))
    squares = U * U if sample.n_units == len(F) else None
    fits: list[Regression] = []
    for penalty in _penalties(values[:-1].max() / 4 + 1):
        inverse = 1 / (np.maximum(values, 0) + penalty)
        solution = inverse[:, None] * moments
        scores = U @ solution
        residuals = (scores - targets) * sample.weights[:, None]
        if squares is not None:
            scores += _without_row(squares @ inverse, sample.weights, residuals)
        else:
            for rows in _blocks(sample.units, F.shape[1]):
                curvatures = sample.weights[rows][:, :, None] * np.eye(rows.shape[1])
                scores[rows] += _without(U[rows] * np.sqrt(inverse), curvatures, residuals[rows])
        fits.append(_calibrated(vectors @ solution, scores, sample))
        if not budget.spend(3e5 + 4 * F.size + 100 * targets.size) or _past_the_best(fits):
            break
    return min(fits, key=lambda fit: fit.loss)


class Logistic:
    """Newton's method for soft targets. Of two classes, only the second has a score."""

    def __init__(self, F: Floats, targets: Floats, weights: Floats) -> None:
        self._F, self._targets, self._weights = F, targets, weights
        self._free = slice(int(targets.shape[1] == 2), None)
        self.coefficients = np.zeros((F.shape[1], targets.shape[1]))
        unknowns = self.coefficients[:, self._free].size
        self._factor = np.eye(unknowns)
        # At `coefficients` and without the penalty, so that the next penalty starts from it.
        self._hessian: Floats | None = None
        products = unknowns**2 * (len(F) + unknowns / 2)
        self.step_work = 8e4 + len(F) * (4 * unknowns + 40) + WORK_PER_PRODUCT * products

    @staticmethod
    def affordable(F: Floats, n_classes: int) -> bool:
        unknowns = F.shape[1] * (1 if n_classes == 2 else n_classes)
        return unknowns <= _MAX_UNKNOWNS and len(F) * unknowns**2 <= _MAX_PRODUCTS

    def solve(self, penalty: float, budget: Budget) -> None:
        """Move `coefficients` to the minimum for this penalty."""
        penalties = np.append(np.full(self._F.shape[1] - 1, penalty), _INTERCEPT_PENALTY)
        loss, probabilities = self._evaluate(self.coefficients, penalties)
        for _ in range(_MAX_NEWTON_STEPS):
            residuals = (probabilities - self._targets) * self._weights[:, None]
            gradient = self._F.T @ residuals + penalties[:, None] * self.coefficients
            if self._hessian is None:
                self._hessian = self._curvature(probabilities[:, self._free])
            diagonal = np.diag(np.resize(penalties, len(self._hessian)))
            self._factor = dpotrf(self._hessian + diagonal, lower=1)[0]
            step = np.zeros_like(gradient)
            solved = dpotrs(self._factor, gradient[:, self._free].T.ravel(), lower=1)[0]
            step[:, self._free] = solved.reshape(-1, len(step)).T
            # Relative, since on separable rows the loss is tiny and `left_out` needs the minimum.
            if np.vdot(gradient, step) <= _TOLERANCE * loss:
                break
            for halvings in range(_MAX_HALVINGS):
                moved = self.coefficients - step / 2**halvings
                new_loss, probabilities = self._evaluate(moved, penalties)
                if new_loss <= loss:
                    break
            else:
                break
            self.coefficients, loss, self._hessian = moved, new_loss, None
            if not budget.spend(self.step_work):
                break

    def left_out(self, units: Ints) -> Floats:
        """Each row's scores after one Newton step on the problem without its unit."""
        scores = self._F @ self.coefficients
        probabilities = softmax(scores)
        residuals = ((probabilities - self._targets) * self._weights[:, None])[:, self._free]
        p, n_free = probabilities[:, self._free], residuals.shape[1]
        whitener = dtrtri(self._factor, lower=1)[0].T.reshape(n_free, self._F.shape[1], -1)
        whitener = np.concatenate(whitener, axis=1)
        if n_free == 1 and units[-1] + 1 == len(units):
            # A triangular product takes half the time, and the rows need no gathering.
            whitened = dtrmm(1.0, whitener, self._F.T, trans_a=1)
            leverages = np.einsum("ji,ji->i", whitened, whitened)
            scores[:, 1:] += _without_row(leverages, self._weights * (p * (1 - p))[:, 0], residuals)
            return scores
        for rows in _blocks(units, whitener.shape[1] + n_free**2):
            count, size = len(rows), rows.shape[1] * n_free
            spread = p[rows][..., None] * (np.eye(n_free) - p[rows][:, :, None])
            curvatures = np.einsum(
                "ur,urkl,rs->urksl", self._weights[rows], spread, np.eye(rows.shape[1])
            )
            change = _without(
                (self._F[rows.ravel()] @ whitener).reshape(count, size, -1),
                curvatures.reshape(count, size, size),
                residuals[rows].reshape(count, size, 1),
            )
            scores[rows.ravel(), self._free] += change.reshape(-1, n_free)
        return scores

    def _evaluate(self, coefficients: Floats, penalties: Floats) -> tuple[float, Floats]:
        probabilities = softmax(self._F @ coefficients)
        nats = -(self._weights @ (self._targets * np.log(probabilities + 1e-300))).sum()
        return nats + (penalties @ coefficients**2).sum() / 2, probabilities

    def _curvature(self, p: Floats) -> Floats:
        F, width = self._F, self._F.shape[1]
        hessian = np.zeros((len(self._factor),) * 2)
        if p.shape[1] > 1:
            shares = p * np.sqrt(self._weights)[:, None]
            mixed = (shares[:, :, None] * F[:, None, :]).reshape(len(F), -1)
            hessian -= mixed.T @ mixed
        for k, deviations in enumerate(np.sqrt(self._weights * (p * (1 - p)).T)):
            scaled, block = F * deviations[:, None], slice(k * width, (k + 1) * width)
            hessian[block, block] = scaled.T @ scaled
        return hessian


def _main_directions(F: Floats, budget: Budget) -> Floats:
    """An orthonormal basis of the rows, where the solution lies; of many, of their main part.

    It is blind to the labels, whereas keeping the best columns would flatter held-out losses.
    """
    spanning = F.T if len(F) <= _MAX_DIRECTIONS else F.T @ (F @ F[:_MAX_DIRECTIONS].T)
    budget.spend(WORK_PER_PRODUCT * spanning.size * (3 * len(F) + 6 * spanning.shape[1]))
    return np.asarray(np.linalg.qr(spanning)[0], dtype=float)


def _penalties(penalty: float) -> Iterator[float]:
    while penalty >= _LEAST_PENALTY:
        yield penalty
        penalty /= _PENALTY_STEP


def _past_the_best(fits: list[Regression]) -> bool:
    losses = [fit.loss for fit in fits]
    return losses[-1] > _PATIENCE * min(losses) or losses.index(min(losses)) < len(losses) - 3


def _blocks(units: Ints, cells_per_row: int) -> Iterator[Ints]:
    """The rows of units of equal size, as matrices with a line for each unit."""
    sizes = np.bincount(units)[units]
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size).reshape(-1, size)
        step = max(_CELLS_PER_BLOCK // (size * size * cells_per_row), 1)
        yield from (rows[start : start + step] for start in range(0, len(rows), step))


def _without(whitened: Floats, curvatures: Floats, residuals: Floats) -> Floats:
    """How each unit's scores move when it leaves the fit, by the Woodbury identity."""
    leverages = whitened @ whitened.transpose(0, 2, 1)
    if leverages.shape[1] == 1:
        return _without_row(leverages.ravel(), curvatures.ravel(), residuals[:, 0])[:, None]
    remainder = (1 + 1e-6) * np.eye(leverages.shape[1]) - curvatures @ leverages
    return leverages @ np.linalg.solve(remainder, residuals)


def _without_row(leverages: Floats, curvatures: Floats, residuals: Floats) -> Floats:
    """The same for units of one row, which need no matrices."""
    return (leverages / np.maximum(1 + 1e-6 - curvatures * leverages, 1e-6))[:, None] * residuals


def _calibrated(coefficients: Floats, scores: Floats, sample: DesignSample) -> Regression:
    """Turn least-squares scores into log-probabilities, by the best common factor."""
    scores += sample.class_shares
    coefficients[-1] += sample.class_shares
    some = slice(max(_ROWS_FOR_TEMPERATURE * 2 // sample.n_classes, 200))
    tried = softmax((_TEMPERATURES[:, None, None] * scores[some]).reshape(-1, sample.n_classes))
    gaps = tried.reshape(len(_TEMPERATURES), -1, sample.n_classes) - sample.targets[some]
    factor = _TEMPERATURES[np.argmin(np.einsum("tik,tik->ti", gaps, gaps) @ sample.weights[some])]
    held_out = softmax(factor * scores)
    return Regression(factor * coefficients, held_out, float(sample.losses(held_out).mean()))
