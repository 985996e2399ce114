"""The fewest errors that a tree of a few leaves can make, for the floor of a default fit.

It is plain NumPy, since compiling the full tree search takes longer than the whole fit.
"""

import numpy as np

from provefit._base.arrays import Floats, Ints
from provefit._base.budget import Budget

_WORK_PER_CALL = 20_000


class _OutOfBudget(Exception):
    pass


def fewest_errors(
    X: Floats, labels: Ints, most_leaves: int, budget: Budget
) -> list[tuple[int, int]]:
    """Leaves and errors: for 2 leaves, and for each larger number that the budget allows."""
    cuts = _Cuts(X, labels, budget)
    everyone = np.arange(len(labels))
    found = [(2, cuts.fewest(everyone, 2, len(labels)))]
    for leaves in range(3, most_leaves + 1):
        left, calls = budget.work_left, cuts.calls
        try:
            found.append((leaves, cuts.fewest(everyone, leaves, found[-1][1])))
        except _OutOfBudget:
            break
        # One more leaf repeats that search for about as many cuts as it tried.
        if (left - budget.work_left) * (cuts.calls - calls) > 4 * budget.work_left:
            break
    return found


class _Cuts:
    """Every threshold of every column, in one row. A cut sends the values up to its own left."""

    def __init__(self, X: Floats, labels: Ints, budget: Budget) -> None:
        ranks = np.column_stack([np.unique(cells, return_inverse=True)[1] for cells in X.T])
        sizes = ranks.max(axis=0) + 1
        self._ends = sizes.cumsum()
        self._starts = self._ends - sizes
        self._column = np.repeat(np.arange(len(sizes)), sizes)
        self._own_cut = (ranks + self._starts).T.copy()
        self._slots = ranks + self._starts + labels[:, None] * len(self._column)
        self._labels, self._two_classes = labels, labels.max() < 2
        # Each column's rows by class and then by value, and their cuts.
        self._by_class = self._slots.T.argsort(axis=1)
        self._cuts_by_class = np.take_along_axis(self._own_cut, self._by_class, axis=1)
        self._budget, self.calls = budget, 0

    def fewest(self, rows: Ints, leaves: int, ceiling: int) -> int:
        """The fewest errors of a tree of 2 or more leaves on `rows`, up to `ceiling`."""
        self.calls += 1
        if leaves == 2 and self._two_classes:
            return min(self._two_class_stump(rows), ceiling)
        on_left, as_leaves = self._as_leaves(rows)
        best = min(ceiling, int((as_leaves[0] + as_leaves[1]).min()))
        for left_leaves in range(1, leaves) if leaves > 2 else ():
            best = self._best_cut(
                rows, (left_leaves, leaves - left_leaves), on_left, as_leaves, best
            )
        return best

    def _best_cut(
        self,
        rows: Ints,
        shape: tuple[int, int],
        on_left: Ints,
        as_leaves: tuple[Ints, Ints],
        best: int,
    ) -> int:
        """Bisect each column's cuts. `floors` holds lower bounds for the two sides of each."""
        floors = [errors * (size == 1) for errors, size in zip(as_leaves, shape, strict=True)]
        # A good tree that is met early settles more cuts.
        lowest = np.minimum.reduceat(as_leaves[0] + as_leaves[1], self._starts)
        for column in np.argsort(lowest, kind="stable"):
            start, end = self._starts[column], self._ends[column]
            own = [floor[start:end] for floor in floors]
            sizes = on_left[start:end], len(rows) - on_left[start:end]
            is_cut = (sizes[0] > 0) & (sizes[1] > 0)
            while len(unsettled := np.flatnonzero(is_cut & (own[0] + own[1] < best))):
                if not self._budget.spend():
                    raise _OutOfBudget
                cut = unsettled[len(unsettled) // 2]
                goes_left = self._own_cut[column][rows] <= start + cut
                for side, chosen in enumerate((goes_left, ~goes_left)):
                    if shape[side] > 1:
                        errors = self.fewest(rows[chosen], shape[side], best)
                        # More rows never mean fewer errors, and each row less saves one at most.
                        fewer_rows = np.maximum(sizes[side][cut] - sizes[side], 0)
                        np.maximum(own[side], errors - fewer_rows, out=own[side])
                best = min(best, int(own[0][cut] + own[1][cut]))
        return best

    def _two_class_stump(self, rows: Ints) -> int:
        """Nearly all time goes here, and one running difference does for both classes."""
        slots, n_cuts = self._slots.take(rows, axis=0).ravel(), len(self._column)
        self._budget.spend(_WORK_PER_CALL + 2 * slots.size + 4 * n_cuts)
        positives = int(np.count_nonzero(self._labels[rows]))
        negatives = len(rows) - positives
        counts = np.bincount(slots, minlength=2 * n_cuts)
        lead = counts[n_cuts:] - counts[:n_cuts]
        lead[self._starts[1:]] -= positives - negatives  # each column starts again from zero
        lead.cumsum(out=lead)
        return min(positives - int(lead.max()), negatives + int(lead.min()))

    def _as_leaves(self, rows: Ints) -> tuple[Ints, tuple[Ints, Ints]]:
        """For each cut: the rows on its left, and the errors of a leaf on either side.

        A side's largest class is the highest place that one of its rows has in its own class,
        counted from that end. So neither time nor memory grows with the classes.
        """
        n, n_cuts = len(rows), len(self._column)
        chosen = np.zeros(len(self._labels), bool)
        chosen[rows] = True
        cuts = self._cuts_by_class.compress(chosen.take(self._by_class).ravel())
        self._budget.spend(3 * _WORK_PER_CALL + 3 * self._slots.size + 8 * cuts.size + 16 * n_cuts)
        sizes = np.bincount(self._labels[rows])
        from_top = np.repeat(sizes.cumsum(), sizes) - np.arange(n)
        from_bottom = np.repeat(sizes, sizes) + 1 - from_top
        left, right = np.zeros((2, n_cuts), np.int64)
        np.maximum.at(left, cuts, np.tile(from_bottom, len(self._starts)))
        np.maximum.at(right, cuts - 1, np.tile(from_top, len(self._starts)))
        right[self._ends - 1] = 0
        # The steps keep a running maximum from reaching into the next column.
        steps = n * self._column
        left = np.maximum.accumulate(left + steps) - steps
        right = np.maximum.accumulate((right - steps)[::-1])[::-1] + steps
        on_left = np.bincount(cuts, minlength=n_cuts).cumsum() - steps
        return on_left, (on_left - left, n - on_left - right)
