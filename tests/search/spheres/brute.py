"""Small seeded cases, and optima by plain enumeration."""

from itertools import combinations, permutations, product

import numpy as np

from provefit._base.record import Opaque
from provefit._rules.geometry import kernels, metrics


def small_case(seed, n_rows=12, n_classes=2):
    """Rows on a coarse grid, so with ties, duplicates and conflicting labels, or off it."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, rng.choice([3, 5, 1000]), (n_rows, rng.integers(1, 4))).astype(float)
    costs = rng.integers(1, 4, n_classes) if seed % 2 else np.ones(n_classes, int)
    return rows, rng.integers(0, n_classes, n_rows), costs


def union_errors(covered, inside, costs):
    return costs[0] * (inside & ~covered).sum(axis=-1) + costs[1] * (~inside & covered).sum(axis=-1)


def best_unions(balls, inside, costs, max_size):
    """The fewest errors of at most 0, 1, ... of these balls, each a row of booleans."""
    bits = 1 << np.arange(len(inside))
    masks, unions, best = np.unique(balls @ bits), np.zeros(1, int), []
    for size in range(max_size + 1):
        if size:
            unions = np.union1d(unions, np.bitwise_or.outer(unions, masks))
        best.append(int(union_errors(unions[:, None] & bits > 0, inside, costs).min()))
    return best


def own_balls(distances):
    return (distances[:, None, :] <= distances[:, :, None]).reshape(-1, distances.shape[1])


def union_optima(distances, inside, costs, radii, max_size):
    if not isinstance(radii, str):
        return best_unions(distances <= radii[:, None], inside, costs, max_size)
    if radii == "own":
        return best_unions(own_balls(distances), inside, costs, max_size)
    tried = [-np.inf, *np.unique(distances)]
    each = [best_unions(distances <= radius, inside, costs, max_size) for radius in tried]
    return np.min(each, axis=0).tolist()


def list_optima(distances, labels, costs, radii, max_size):
    worth = np.diag(costs)[labels]

    def errors(balls):
        left, wrong = np.ones(len(labels), bool), 0
        for ball in (*balls, left):
            tally = ((ball & left) @ worth).tolist()
            wrong += sum(tally) - max(tally)
            left = left & ~ball
        return wrong

    def lists(size):
        for centres in permutations(distances, size):
            if radii == "own":
                yield from product(*(centre <= np.unique(centre)[:, None] for centre in centres))
            else:
                for radius in np.unique(centres[0]) if radii == "shared" else [radii]:
                    yield [centre <= radius for centre in centres]

    best = [errors(())] + [min(map(errors, lists(size))) for size in range(1, max_size + 1)]
    return np.minimum.accumulate(best).tolist()


def memberships(metric, centres, rows, balls, radii):
    """Each ball's rows, after checking that its radius is of the kind asked for."""
    used = [ball.centre for ball in balls]
    distances = dict(zip(used, metric.distances(centres[used], rows), strict=True))
    for ball in balls:
        if not isinstance(radii, str):
            assert ball.border is None
            assert ball.radius == np.broadcast_to(radii, len(centres))[ball.centre]
        else:
            source = ball if radii == "own" else balls[0]
            assert ball.border == source.border
            assert ball.radius == distances[source.centre][source.border]
    held = [distances[ball.centre] <= ball.radius for ball in balls]
    return np.array(held, bool).reshape(len(balls), len(rows))


def check_unions(entries, metric, centres, rows, inside, costs, radii):
    """Every entry is what it says it is, and has no idle ball."""
    for size, found in enumerate(entries):
        held = memberships(metric, centres, rows, found.solution, radii)
        assert len(held) <= size
        assert union_errors(held.any(axis=0), inside, costs) == found.errors >= found.lower_bound
        for others in combinations(held, len(held) - 1) if len(held) else ():
            covered = np.any([np.zeros(len(rows), bool), *others], axis=0)
            assert union_errors(covered, inside, costs) > found.errors


def check_lists(entries, metric, centres, rows, labels, costs, radii):
    for size, found in enumerate(entries):
        balls, given, default = found.solution
        held = memberships(metric, centres, rows, balls, radii)
        predicted = np.select(list(held), given, default) if balls else default
        assert len({ball.centre for ball in balls}) == len(balls) <= size
        assert costs[labels][predicted != labels].sum() == found.errors >= found.lower_bound


def every_metric(rows):
    """(metric, rows in its form) for each kind of metric; the precomputed ones are not metrics."""
    rng, n = np.random.default_rng(len(rows)), len(rows)
    table = np.column_stack([rng.integers(-2, 9, (n, n)), rng.integers(5, 9, n), np.arange(n)])
    plain = [
        metrics.Euclidean(),
        metrics.Manhattan(),
        metrics.Chebyshev(),
        metrics.Cosine(),
        metrics.KernelDistance(kernels.PolynomialKernel(2, 0.5, 1.0)),
        metrics.KernelDistance(kernels.CallableKernel(Opaque(np.dot, "kernel"), False)),
        metrics.KernelDistance(kernels.CallableKernel(Opaque(np.inner, "kernel"), True)),
        metrics.CallableDistance(Opaque(lambda a, b: (a - 2 * b).max(), "metric")),
    ]
    looked_up = [metrics.PrecomputedDistance(), metrics.KernelDistance(kernels.PrecomputedKernel())]
    return [(m, rows) for m in plain] + [(m, table.astype(float)) for m in looked_up]


def best_single(distances, inside, costs):
    """The fewest errors of any radius, or of no ball, about each centre."""
    empty = costs[0] * inside.sum()
    each = [union_errors(row <= row[inside, None], inside, costs).min() for row in distances]
    return np.minimum(each, empty)


def noisy_blobs(n_rows, width, n_classes=2):
    rng = np.random.default_rng(n_rows)
    blob = rng.integers(0, 12, n_rows)
    return rng.normal(size=(12, width))[blob] + rng.normal(size=(n_rows, width)), blob % n_classes
