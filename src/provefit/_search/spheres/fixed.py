"""Fixed centres: only the radii are searched."""

from typing import Literal

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._rules.geometry.metrics import Metric
from provefit._search.driver import Found
from provefit._search.spheres.scene import (
    Ball,
    Scene,
    best_border,
    empty_errors,
    signed_weights,
)
from provefit._search.spheres.single import Union
from provefit._search.spheres.union import search_union

_NEAREST_WORK = 4  # per row


def search_radii(
    metric: Metric,
    centres: Floats,
    rows: Floats,
    inside: Bools,
    costs: tuple[int, int],
    radii: Literal["own", "shared"],
    budget: Budget,
) -> Found[Union]:
    """The best radii. With own radii any ball may be left out; with a shared one, all or none.

    A shared radius is the distance from the first ball's centre to the border row.
    """
    if radii == "own":
        size = len(centres)
        return search_union(
            metric, centres, rows, inside, costs, radii, size, budget, every_size=False
        )[-1]
    scene = Scene.of(metric, centres, rows, radii)
    return _shared_radius(scene, signed_weights(inside, costs), budget.unmetered())


def _shared_radius(scene: Scene, weights: Ints, budget: Budget) -> Found[Union]:
    """A row is covered when its nearest centre is, so one sweep over those distances is exact."""
    total, everyone = empty_errors(weights), np.arange(len(scene.centres))
    if not total or not len(everyone):
        return Found((), total, total)
    nearest, owners = np.full(len(weights), np.inf), np.zeros(len(weights), np.int64)
    step = scene.block(_NEAREST_WORK)
    for start in range(0, len(everyone), step):
        if start and not budget.spend(scene.work(step)):
            return Found((), total)
        block = everyone[start : start + step]
        for centre, distances in zip(block, scene.distances(block), strict=True):
            owners[distances < nearest] = centre
            np.minimum(nearest, distances, out=nearest)
    gain, border = best_border(nearest, weights)
    if gain <= 0:
        return Found((), total, total)
    order = sorted(everyone.tolist(), key=lambda centre: centre != owners[border])
    balls = tuple(Ball(centre, border, float(nearest[border])) for centre in order)
    return Found(balls, total - gain, total - gain)
