"""Some of the columns, with long tails tamed and on a common scale."""

from dataclasses import dataclass

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._learners.sample import DesignSample
from provefit._rules.features import Features
from provefit._rules.steps import Root, Select, Standardize, as_vector

_MAX_ROOTS = 3
# The skewness that a root must remove. Across zero a root tears a column apart, so it must do more.
_ROOT_PRICE, _SIGNED_ROOT_PRICE = 0.3, 3.0
_ROWS_FOR_SKEWNESS = 2000
# Rows that were not in the sample are clipped, so that their powers stay finite.
_FARTHEST = 1e4
# Past these, weights in the user's units would lose their digits or leave the range of floats.
_LARGEST_OFFSET, _SMALLEST_SCALE = 1e6, 1e-100


@dataclass(frozen=True)
class View:
    """(root(X[:, columns]) - centres) / scales."""

    columns: Ints
    roots: Ints
    centres: Floats
    scales: Floats

    @classmethod
    def learn(cls, X: Floats, columns: Ints, tame: bool) -> "View":
        X = X[:, columns]
        roots = _best_roots(X[:_ROWS_FOR_SKEWNESS]) if tame else np.zeros_like(columns)
        scaling = Standardize.learn(_root(roots).apply(X))
        return cls(columns, roots, np.array(scaling.centres), np.array(scaling.scales))

    def __len__(self) -> int:
        return len(self.columns)

    def __call__(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            Z = (self.rooted(X) - self.centres) / self.scales
        return np.clip(Z, -_FARTHEST, _FARTHEST, out=Z)

    def rooted(self, X: Floats) -> Floats:
        return _root(self.roots).apply(X.take(self.columns, axis=1))

    def only(self, kept: Ints) -> "View":
        return View(self.columns[kept], self.roots[kept], self.centres[kept], self.scales[kept])

    def stretched(self, factors: Floats) -> "View":
        scales = np.maximum(self.scales / factors, np.finfo(float).smallest_subnormal)
        return View(self.columns, self.roots, self.centres, scales)

    @property
    def foldable(self) -> bool:
        """Whether centres and scales can be folded into a later step at no loss."""
        near = np.abs(self.centres) <= _LARGEST_OFFSET * self.scales
        return bool(np.all(near & (self.scales >= _SMALLEST_SCALE)))

    def features(self, sample: DesignSample, standardized: bool) -> Features:
        features = sample.features
        if not np.array_equal(self.columns, np.arange(sample.X.shape[1])):
            features = features.then(Select(tuple(self.columns.tolist())))
        if self.roots.any():
            features = features.then(_root(self.roots))
        if standardized:
            features = features.then(Standardize(as_vector(self.centres), as_vector(self.scales)))
        return features


def _root(times: Ints) -> Root:
    return Root(tuple(times.tolist()))


def _best_roots(X: Floats) -> Ints:
    price = np.where(X.min(axis=0) >= 0, _ROOT_PRICE, _SIGNED_ROOT_PRICE)
    costs = []
    for times in range(_MAX_ROOTS + 1):
        costs.append(_skewness(X) + times * price)
        X = np.copysign(np.sqrt(np.abs(X)), X)
    return np.argmin(costs, axis=0)


def _skewness(X: Floats) -> Floats:
    spread = np.ptp(X, axis=0)
    Z = (X - X[0]) / np.where(spread > 0, spread, 1.0)
    Z -= Z.mean(axis=0)
    squares = Z * Z
    skewness = np.abs((squares * Z).mean(axis=0)) / (squares.mean(axis=0) ** 1.5 + 1e-30)
    # A root that merges all of a column's values is of no use.
    return np.where(spread > 0, skewness, np.inf)
