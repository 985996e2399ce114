"""Classes as a user would write them."""

import math
from functools import partial
from itertools import combinations_with_replacement

import numpy as np


def in_box(low, high, X):
    return (np.clip(X, low, high) == X).all(axis=1)


class Boxes:
    symmetric = True

    def candidates(self, X, y, size):
        yield lambda rows: np.zeros(len(rows), bool)
        for rows in combinations_with_replacement(X[y], size + 1):
            yield partial(in_box, np.min(rows, axis=0), np.max(rows, axis=0))

    def description(self, size):
        return size + 1, 2


class BeyondTheFirstRow:
    """Neither symmetric nor increasing, and with no description."""

    max_size = 1

    def candidates(self, X, y, size):
        return [lambda rows: rows[:, 0] >= X[0, 0]]

    def log_shatter(self, points, size):
        return math.log(points)
