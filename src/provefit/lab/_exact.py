"""Comparisons in integer arithmetic, so that rounding neither makes nor breaks a tie."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from provefit._base.arrays import Floats


def as_integers(first: Floats, second: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Both arrays times one power of two, as Python integers."""
    both = np.vstack([first, second])
    ratios = [value.as_integer_ratio() for value in both.ravel().tolist()]
    scale = max(denominator for _, denominator in ratios)
    whole = np.array([top * (scale // bottom) for top, bottom in ratios], dtype=object)
    whole = whole.reshape(both.shape)
    return whole[: len(first)], whole[len(first) :]


def sublevel_sets(scores: Sequence[int]) -> list[int]:
    """The points with `score <= t`, as bits, for each t among the scores."""
    sets, held = [], 0
    order = sorted(range(len(scores)), key=scores.__getitem__)
    for _, tied in groupby(order, key=scores.__getitem__):
        for point in tied:
            held |= 1 << point
        sets.append(held)
    return sets
