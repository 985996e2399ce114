"""Starts for linear classifiers: logistic loss, then smooth losses ever closer to 0-1 loss."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget

_ITERATIONS = 60
_WIDEST_GAP = 60.0


class Sample(NamedTuple):
    """Rows in a frame, with labels from 0 to classes - 1 and the cost of each row."""

    points: Floats
    labels: Ints
    costs: Ints


class Machine(NamedTuple):
    """The weights of every class but the first, whose score is zero."""

    weights: Floats
    errors: int


def class_scores(sample: Sample, weights: Floats) -> Floats:
    """Of shape (classes, rows)."""
    scores = np.zeros((len(weights) + 1, len(sample.points)))
    np.matmul(weights, sample.points.T, out=scores[1:])
    return scores


def pass_work(sample: Sample, weights: Floats) -> float:
    """The work in one product of the points and the weights."""
    return sample.points.size * (0.4 + len(weights) / 10)


class Descent:
    """Minimises smooth losses, and remembers the weights with the fewest errors on the way."""

    def __init__(self, sample: Sample, whiten: Floats | None, start: Floats) -> None:
        self._sample, self._whiten = sample, whiten
        self._own = sample.labels * len(sample.labels) + np.arange(len(sample.labels))
        self._shares = sample.costs / sample.costs.mean()
        self._work = 1e5 + 2 * pass_work(sample, start) + 14 * (len(start) + 2) * len(self._own)
        self._work += 150 * start.size + (0 if whiten is None else whiten.size)
        self.best = Machine(start, int(sample.costs.sum()) + 1)

    def run(self, start: Floats, power: float, ridge: float, budget: Budget) -> Floats:
        """Descend on the sum of (1 - p**power) / power, p being the softmax of the true class.

        That is logistic loss at power 0, and a smoothed count of errors at power 1, which a
        smaller ridge makes sharper. The start and the result are in whitened coordinates.
        """
        reached = start

        def objective(flat: Floats) -> tuple[float, Floats]:
            if not budget.spend(self._work):
                raise StopIteration
            loss, slope = self._loss(self._unwhiten(flat.reshape(start.shape)), power)
            return loss + ridge / 2 * float(flat @ flat), self._unwhiten(
                slope
            ).ravel() + ridge * flat

        with suppress(StopIteration):
            options = {"maxiter": _ITERATIONS, "ftol": 1e-6}
            result = minimize(
                objective, start.ravel(), jac=True, method="L-BFGS-B", options=options
            )
            reached = result.x.reshape(start.shape)
        return reached

    def _unwhiten(self, weights: Floats) -> Floats:
        return weights if self._whiten is None else weights @ self._whiten

    def _loss(self, weights: Floats, power: float) -> tuple[float, Floats]:
        scores = class_scores(self._sample, weights)
        own = scores.take(self._own)
        errors = int(self._sample.costs @ ((scores >= own).sum(axis=0) > 1))
        if errors <= self.best.errors:
            self.best = Machine(weights.copy(), errors)
        top = scores.max(axis=0)
        odds = np.exp(np.maximum(scores - top, -_WIDEST_GAP))
        total = odds.sum(axis=0)
        log_own = own - top - np.log(total)
        pull = self._shares
        if power:
            pull = pull * np.exp(np.maximum(power * log_own, -_WIDEST_GAP))
        loss = (self._shares - pull).sum() / power if power else -(pull @ log_own)
        odds *= pull / total
        odds.ravel()[self._own] -= pull
        return float(loss), odds[1:] @ self._sample.points
