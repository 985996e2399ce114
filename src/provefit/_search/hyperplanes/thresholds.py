"""The best threshold on one score, by sorting."""

from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Floats, Ints

SORT_WORK = 40  # per row


class Threshold(NamedTuple):
    """Class 1 is where `sign * score >= sign * score[border]`."""

    errors: int
    sign: int
    border: int


def best_threshold(scores: Floats, gains: Ints) -> Threshold:
    """`gains` holds each row's cost, negated in class 0. At least one row goes to class 1."""
    order = np.argsort(scores)
    ranked = scores[order]
    starts = np.flatnonzero(np.concatenate(([True], ranked[1:] != ranked[:-1])))
    tied = np.add.reduceat(gains[order], starts)
    falling = tied.cumsum()
    rising = falling[-1] - falling + tied
    sign, gained = (1, rising) if rising.max() >= falling.max() else (-1, falling)
    best = gained.argmax()
    # The first row with that score, since the order of ties differs between processors.
    border = np.argmax(scores == ranked[starts[best]])
    return Threshold(int(np.maximum(gains, 0).sum() - gained[best]), sign, int(border))
