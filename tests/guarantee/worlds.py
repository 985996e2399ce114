"""Populations on which the true error of any model can be computed exactly."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import binom

# A large delta gives a few dozen trials the power to see a bound that fails too often.
DELTA = 0.2


@dataclass
class World:
    """Equally likely points, with the chance of each label at each."""

    points: np.ndarray
    chances: np.ndarray

    def sample(self, n, rng):
        chosen = rng.integers(len(self.points), size=n)
        y = (rng.random(n)[:, None] > self.chances[chosen].cumsum(axis=1)).sum(axis=1)
        return self.points[chosen], y

    def case_control(self, per_class, rng):
        weights = self.chances / self.chances.sum(axis=0)
        chosen = [rng.choice(len(self.points), per_class, p=column) for column in weights.T]
        return self.points[np.concatenate(chosen)], np.repeat(range(len(chosen)), per_class)

    def error(self, model):
        return 1 - self.chances[np.arange(len(self.points)), model.predict(self.points)].mean()

    def class_errors(self, model):
        wrong = model.predict(self.points)[:, None] != np.arange(self.chances.shape[1])
        return (wrong * self.chances).sum(axis=0) / self.chances.sum(axis=0)


def noise(d=2, points=1000):
    return World(np.random.default_rng(1).normal(size=(points, d)), np.full((points, 2), 0.5))


def bands(shares=(1.0, 1.0), sharpness=2.0):
    """Classes that overlap along the first of two columns."""
    points = np.random.default_rng(2).normal(size=(1000, 2))
    centres = np.linspace(-1, 1, len(shares))
    odds = np.array(shares) * np.exp(-sharpness * (points[:, :1] - centres) ** 2)
    return World(points, odds / odds.sum(axis=1, keepdims=True))


def too_often(failed):
    """Whether the failures are more than delta explains, at the 0.1% level."""
    failed = list(failed)
    assert len(failed) >= 20
    return sum(failed) > binom.ppf(0.999, len(failed), DELTA)


def samples(world, n, trials, sort=False):
    rng = np.random.default_rng(n)
    for _ in range(trials):
        X, y = world.sample(n, rng)
        order = np.argsort(y, kind="stable") if sort else np.arange(n)
        if len(set(y)) > 1:  # one class is refused
            yield X[order], y[order]


def failures(make, world, n, trials, sort=False):
    for X, y in samples(world, n, trials, sort):
        model = make(delta=DELTA).fit(X, y)
        yield model.certificate_.bound < world.error(model)
