"""Populations of finitely many equally likely points, and the ways of sampling them."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_POINTS = 1200


class Drawn(NamedTuple):
    X: Any
    y: np.ndarray
    groups: np.ndarray | None
    subgroups: pd.DataFrame
    more: dict[str, np.ndarray]


@dataclass(frozen=True)
class World:
    """`chances` are those of each label at each point; `subgroups` are no features."""

    points: Any
    chances: np.ndarray
    subgroups: pd.DataFrame

    @property
    def score_in_use(self) -> np.ndarray:
        return self.subgroups.age.to_numpy()

    def censored(self, n: int, rng: np.random.Generator) -> Drawn:
        """The chances are those of an event by time 1. About half are lost before that."""
        chosen = rng.integers(len(self.chances), size=n)
        event_at = rng.exponential(-1 / np.log(self.chances[chosen, 0]))
        event_at, lost_at = np.ceil(10 * event_at) / 10, rng.uniform(0, 1.6, n).round(1)
        drawn = self._rows(chosen, 1 * (event_at <= lost_at))
        return drawn._replace(more={"time": np.minimum(event_at, lost_at)})

    def at_random(self, n: int, rng: np.random.Generator) -> Drawn:
        return self._rows(*self._pairs(n, rng))

    def in_groups(self, n: int, rng: np.random.Generator) -> Drawn:
        """Subjects of the last class have more rows, so the error per row is another one."""
        chosen, y = self._pairs(n, rng)
        groups = np.repeat(np.arange(n), 1 + 3 * (y == self.chances.shape[1] - 1))
        return self._rows(chosen[groups], y[groups], groups)

    def sorted_quota(self, per_class: int, rng: np.random.Generator) -> Drawn:
        """As many rows of each class, sorted by the label and then by the marker."""
        marker, chosen = np.asarray(self.points)[:, 1], []
        for weights in (self.chances / self.chances.sum(axis=0)).T:
            rows = rng.choice(len(weights), per_class, p=weights)
            chosen.append(rows[np.argsort(marker[rows], kind="stable")])
        return self._rows(np.concatenate(chosen), np.repeat(range(len(chosen)), per_class))

    def _pairs(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        chosen = rng.integers(len(self.chances), size=n)
        y = (rng.random((n, 1)) > self.chances[chosen].cumsum(axis=1)[:, :-1]).sum(axis=1)
        return chosen, y

    def _rows(self, chosen: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Drawn:
        more = {"versus": self.score_in_use[chosen]} if self.chances.shape[1] == 2 else {}
        return Drawn(self.points.take(chosen, axis=0), y, groups, self.subgroups.take(chosen), more)


@cache
def islands(classes: int = 2, grid: float | None = None, mixed: bool = False) -> World:
    """An island for each class, so that every family can reach the least possible error.

    The noise rises along the second column, but not steadily. `grid` makes ties, and `mixed` adds
    a category with rare levels, and missing cells.
    """
    rng = np.random.default_rng(classes)
    island = np.arange(_POINTS) % classes
    points = rng.uniform(-1, 1, (_POINTS, 3))
    points = points if grid is None else np.round(points / grid) * grid
    noise = 0.2 + 0.17 * points[:, 1] + 0.04 * np.sin(9 * points[:, 1])
    points[:, 0] = 0.3 * points[:, 0] + 8.0 * island
    own = island[:, None] == np.arange(classes)
    chances = np.where(own, 1 - noise[:, None], noise[:, None] / (classes - 1))
    subgroups = _subgroups(points[:, 1], rng)
    if not mixed:
        return World(points, chances, subgroups)
    frame = pd.DataFrame(points, columns=["place", "marker", "other"])
    frame.loc[rng.random(_POINTS) < 0.2, "other"] = np.nan
    return World(
        frame.assign(ward=[f"w{k}" for k in rng.zipf(1.5, _POINTS).clip(max=30)]),
        chances,
        subgroups,
    )


@cache
def slope(grid: float | None = None, rarity: float = 0.4) -> World:
    """A marker that raises the risk smoothly, so that every threshold has its own sensitivity."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(_POINTS, 3))
    points = points if grid is None else np.round(points / grid) * grid
    risk = 1 / (1 + np.exp(rarity - 2 * points[:, 1] - 0.7 * points[:, 0]))
    return World(points, np.column_stack([1 - risk, risk]), _subgroups(points[:, 1], rng))


@cache
def coins(columns: int = 30) -> World:
    """Nothing to learn, and many ways of seeming to."""
    rng = np.random.default_rng(1)
    points = rng.normal(size=(_POINTS, columns))
    return World(points, np.full((_POINTS, 2), 0.5), _subgroups(points[:, 1], rng))


def _subgroups(marker: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    age = np.round(55 + 12 * marker + rng.normal(0, 8, len(marker)))
    return pd.DataFrame({"sex": rng.choice(["f", "m"], len(marker), p=[0.7, 0.3]), "age": age})
