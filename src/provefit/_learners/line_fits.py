"""Logistic regression on a scorecard's lines, each class against the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provefit._base.arrays import Floats
from provefit._learners.cards import CellRows

RIDGE = 0.1
_CONSTANT_RIDGE = 1e-3
_NEWTON_STEPS, _HALVINGS = 12, 10
# In nats.
_CONVERGED = 0.02


@dataclass(frozen=True)
class Fit:
    """Arrays have a line for each score; two classes have one score.

    `F` holds a constant and the values of each line, and `scores` is `coefficients @ F`. By row,
    the loss falls along `residuals` and bends by `curvatures`, and `weighted` is those times `F`.
    `step` is what the coefficients still lack of the minimum.
    """

    F: Floats
    coefficients: Floats
    scores: Floats
    loss: float
    residuals: Floats
    curvatures: Floats
    weighted: Floats
    hessians: Floats
    step: Floats

    @cached_property
    def removals(self) -> Floats:
        """The rise in loss without each line; the constant always stays."""
        return np.append(0.0, (self._minimum**2 / self._variances).sum(axis=0)[1:] / 2)

    def exchanges(
        self, slopes: Floats, curvatures: Floats, crossed: Floats
    ) -> tuple[Floats, Floats]:
        """The fall in loss if each new line replaces each old one (first, none), and its sign.

        The new lines have these `slopes` and `curvatures`, and `crossed` with the old ones.
        """
        shadows = self._inverses @ crossed
        unexplained = np.maximum(curvatures - (shadows * crossed).sum(axis=1), 0) + RIDGE
        freed = shadows / self._variances[:, :, None]
        freed[:, 0] = 0
        slopes = slopes[:, None] - self.step[:, None] @ crossed + self._minimum[:, :, None] * freed
        gains = (slopes**2 / (unexplained[:, None] + shadows * freed)).sum(axis=0) / 2
        return gains - self.removals[:, None], np.sign(slopes[0])

    @property
    def _minimum(self) -> Floats:
        return self.coefficients + self.step

    @cached_property
    def _inverses(self) -> Floats:
        return np.asarray(np.linalg.inv(self.hessians), dtype=float)

    @cached_property
    def _variances(self) -> Floats:
        return np.diagonal(self._inverses, axis1=1, axis2=2)


class LineFitter:
    def __init__(self, rows: CellRows) -> None:
        targets = rows.targets.T
        self._targets = np.ascontiguousarray(targets[int(len(targets) == 2) :])
        self._weights = rows.weights

    def constant(self) -> Fit:
        return self._newton(np.ones((1, len(self._weights))), np.zeros((len(self._targets), 1)))

    def fit(self, F: Floats, near: Fit) -> Fit:
        """Start from the coefficients whose scores are closest to those of `near`."""
        weighted = near.curvatures[:, None] * F
        moments = weighted @ near.scores[:, :, None]
        start = np.linalg.solve(weighted @ F.T + np.diag(_ridges(len(F))), moments)
        return self._newton(F, start[:, :, 0].astype(float))

    def nats(self, scores: Floats) -> Floats:
        """Each row's weighted loss."""
        return self._evaluate(scores)[0].sum(axis=0) * self._weights

    def _newton(self, F: Floats, coefficients: Floats) -> Fit:
        ridges, step, loss = _ridges(len(F)), np.zeros_like(coefficients), np.inf
        for _ in range(_NEWTON_STEPS):
            start, before = coefficients, loss
            for halvings in range(_HALVINGS):
                coefficients = start + step / 2**halvings
                scores = coefficients @ F
                nats, p = self._evaluate(scores)
                loss = float((nats @ self._weights).sum() + (coefficients**2 @ ridges).sum() / 2)
                if loss <= before:
                    break
            residuals, curvatures = self._weights * (self._targets - p), self._weights * p * (1 - p)
            weighted = curvatures[:, None] * F
            hessians = weighted @ F.T + np.diag(ridges)
            slopes = residuals @ F.T - ridges * coefficients
            step = np.linalg.solve(hessians, slopes[:, :, None])[:, :, 0].astype(float)
            if np.vdot(step, slopes) < _CONVERGED:
                break
        return Fit(F, coefficients, scores, loss, residuals, curvatures, weighted, hessians, step)

    def _evaluate(self, scores: Floats) -> tuple[Floats, Floats]:
        scores = np.maximum(scores, -500)
        p = 1 / (1 + np.exp(-scores))
        return (1 - self._targets) * scores - np.log(p), p


def _ridges(count: int) -> Floats:
    return np.append(_CONSTANT_RIDGE, np.full(count - 1, RIDGE))
