"""Every condition worth trying, as a set of rows in bits."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from provefit._base.arrays import Bools, Floats, Ints
from provefit._base.budget import Budget
from provefit._base.limits import SEARCH_BYTES

Bits: TypeAlias = NDArray[np.uint64]

_MOST_WORDS = SEARCH_BYTES // (8 * 8)


class Comparison(NamedTuple):
    """`x[column] > X[row, column]` if `above`, and otherwise its opposite."""

    column: int
    row: int
    above: bool


class Conditions:
    """Conditions in chains, one for each column and direction, in which each implies the next.

    `bits` has a line for each condition, then one for no row and one for every row. The rows of
    class k fill the words from `words[k]` to `words[k + 1]`. `sizes` counts the rows that meet a
    condition, and `chain_ends` gives the first condition of the next chain.

    Where thresholds had to be left out, moving one to the nearest kept passes rows that weigh at
    most `slack`. `conflicts` is what equal rows with different labels must cost.
    """

    def __init__(self, X: Floats, labels: Ints, costs: Ints, budget: Budget) -> None:
        self.costs, self.counts = costs, np.bincount(labels, minlength=len(costs))
        self.words = np.concatenate([[0], np.cumsum(-(-self.counts // 64))])
        self._labels, self._weights, self.slack = labels, costs[labels], 0
        by_class, starts = np.argsort(labels, kind="stable"), np.cumsum(self.counts) - self.counts
        self._places = np.empty_like(labels)
        self._places[by_class] = np.arange(len(labels)) + np.repeat(
            64 * self.words[:-1] - starts, self.counts
        )
        everyone = self._nested(np.zeros_like(labels), 1)
        most = max(_MOST_WORDS // (2 * X.shape[1] * everyone.size), 1)

        chains, sizes, sources, kinds = [], [], [], np.zeros_like(labels)
        for column in range(X.shape[1]):
            _, firsts, ranks = np.unique(X[:, column], return_index=True, return_inverse=True)
            if kinds.max() < len(labels) - 1:
                kinds = np.unique(kinds * len(firsts) + ranks, return_inverse=True)[1]
            cuts = self._thinned(self._class_borders(ranks, firsts), ranks, most)
            bins = cuts.searchsorted(ranks)
            below = self._nested(bins, len(cuts))
            held = np.bincount(bins, minlength=len(cuts)).cumsum()[: len(cuts)]
            source = np.column_stack([np.full_like(cuts, column), firsts[cuts], 0 * cuts])
            chains += [below, (below ^ everyone)[::-1]]
            sizes += [held, len(labels) - held[::-1]]
            sources += [source, source[::-1] + np.array([0, 0, 1])]
            if not budget.spend(1e5 + 150 * len(labels) + 10 * below.size):
                # The columns not read might tell any rows apart.
                self.slack, kinds = int(self._weights.sum()), np.arange(len(labels))
                break
        lengths = [len(chain) for chain in chains]
        self.bits: Bits = np.vstack([*chains, 0 * everyone, everyone])
        self.sizes: Ints = np.concatenate(sizes)
        self.chain_ends: Ints = np.repeat(np.cumsum(lengths), lengths)
        self._sources = np.vstack(sources)
        self.conflicts = self._conflicts(kinds)

    def __len__(self) -> int:
        return len(self.sizes)

    def comparison(self, condition: int) -> Comparison:
        column, row, above = self._sources[condition].tolist()
        return Comparison(column, row, bool(above))

    def _class_borders(self, ranks: Ints, firsts: Ints) -> Ints:
        """The ranks after which a threshold may have to lie.

        A condition that takes in more rows of one class only helps them or only harms them, so a
        threshold among such rows can move to one end of their run at no cost.
        """
        labels = self._labels[firsts]
        mixed: Bools = np.bincount(ranks, self._labels != labels[ranks]) > 0
        return np.flatnonzero(mixed[:-1] | mixed[1:] | (labels[:-1] != labels[1:]))

    def _thinned(self, cuts: Ints, ranks: Ints, most: int) -> Ints:
        if len(cuts) <= most:
            return cuts
        below = np.bincount(ranks, self._weights).cumsum()[cuts]
        parts = (below * most) // (below[-1] + 1)
        kept = np.flatnonzero(np.diff(parts, prepend=-1))
        nearest = below[kept][kept.searchsorted(np.arange(len(cuts)), "right") - 1]
        self.slack = max(self.slack, int((below - nearest).max()))
        return cuts[kept]

    def _nested(self, bins: Ints, count: int) -> Bits:
        """For each of the first `count` bins, the rows in it or in an earlier one."""
        bits = np.zeros((count + 1, self.words[-1]), dtype=np.uint64)
        ones = np.uint64(1) << (self._places % 64).astype(np.uint64)
        np.add.at(bits, (bins, self._places // 64), ones)
        return np.cumsum(bits[:count], axis=0)

    def _conflicts(self, kinds: Ints) -> int:
        pairs, counts = np.unique(kinds * len(self.costs) + self._labels, return_counts=True)
        totals, heaviest = counts * self.costs[pairs % len(self.costs)], np.zeros_like(kinds)
        np.maximum.at(heaviest, pairs // len(self.costs), totals)
        return int(totals.sum() - heaviest.sum())
