"""Two conditions that together are worth more than each alone."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._learners.rounding import best_first, coarse
from provefit._learners.scorecards.bins import Binned, Probe
from provefit._learners.scorecards.blocks import DIGIT_PRICE, TERM_PRICE, Block
from provefit._rules.inputs import Cell

# In nats, beside the price of its two terms.
_PAIR_PRICE = 1.5
_RIDGE = 0.5
_SCREENED_COLUMNS, _SHORTLIST = 14, 4
# Every two conditions are screened that hold on about these shares of the rows.
_SHARES = np.array([0.08, 0.25, 0.5, 0.75, 0.92])
# Sums of whole numbers below 2**24 are exact in single precision, in any order.
_EXACT_TOTAL = 2.0**23


class PairFinder:
    """`columns` are in order of relevance, and `scale` multiplies the prices."""

    def __init__(self, columns: Sequence[Binned], n_design: int, scale: float) -> None:
        self._n_design, self._scale = n_design, scale
        self._screened = [(c, k) for c in columns[:_SCREENED_COLUMNS] for k in _landmarks(c)]
        self._met = np.array([_met(*each) for each in self._screened], dtype=np.float32)
        self._positions = np.array([column.position for column, _ in self._screened])

    def shortlist(self, residuals: Floats, curvatures: Floats) -> Iterator[Block]:
        """The four corners of each of the few pairs of columns that interact most."""
        score = int(coarse(np.abs(residuals).sum(axis=1)).argmax())
        sums, weights = self._corners(residuals[score]), self._corners(curvatures[score]) + _RIDGE
        contrasts = np.tensordot([1, -1, -1, 1], sums / weights, axes=1)
        gains = coarse(contrasts**2 / (1 / weights).sum(axis=0), self._scale)
        gains[self._positions[:, None] >= self._positions] = 0
        for _ in range(_SHORTLIST):
            a, b = divmod(int(gains.argmax()), len(gains))
            if gains[a, b] / 2 < _PAIR_PRICE * self._scale / 2:
                return
            (first, i), (second, j) = self._screened[a], self._screened[b]
            gains[np.ix_(self._positions == first.position, self._positions == second.position)] = 0
            for asked in product(_both_sides(first, i), _both_sides(second, j)):
                block = self._block((first, second), asked, np.ones(len(residuals)))
                if valued := self._valued(block, residuals, curvatures):
                    yield valued

    def refined(self, block: Block, sums: Floats, weights: Floats) -> Block | None:
        """Each condition in turn becomes the best of its kind, given the other.

        `sums` and `weights` are by row, and leave the pair's own values out.
        """
        asked, centred = list(block.asked), _centred(sums, weights)
        for side, column in enumerate(block.columns):
            probes, met, awkwardness = column.conditions
            other = _met(block.columns[1 - side], asked[1 - side])
            slopes, masses = (column.sums(x * other) @ met.T for x in (centred, weights))
            spreads = masses * (1 - masses / weights.sum(axis=1, keepdims=True)) + _RIDGE
            gains = (slopes**2 / spreads).sum(axis=0) / (2 * self._scale)
            gains -= DIGIT_PRICE * awkwardness
            own = slice(self._n_design)
            rows = met @ np.bincount(column.bins[own], other[own], met.shape[1])
            trends = np.array([_trend(probe) for probe in probes])
            alike = (trends == trends[asked[side]]) & (block.values[:, 1] @ slopes > 0)
            if (allowed := alike & (rows >= column.fewest_rows)).any():
                asked[side] = int(np.where(allowed, coarse(gains, 1.0), -np.inf).argmax())
        return self._valued(self._block(block.columns, asked, block.values[:, 1]), sums, weights)

    def _block(self, columns: tuple[Binned, ...], asked: Sequence[int], value: Floats) -> Block:
        sides = list(zip(columns, asked, strict=True))
        digits = sum(column.conditions[2][k] for column, k in sides)
        price = self._scale * (_PAIR_PRICE + 2 * TERM_PRICE + DIGIT_PRICE * digits)
        bins = (_met(*sides[0]) & _met(*sides[1])).astype(np.int64)
        return Block(columns, bins, np.outer(value, [0, 1]), 2, price, asked=tuple(asked))

    def _valued(self, block: Block, sums: Floats, weights: Floats) -> Block | None:
        """With its best values, if enough design rows meet it."""
        if block.bins[: self._n_design].sum() < block.columns[0].fewest_rows:
            return None
        mass = weights @ block.bins
        spread = mass * (1 - mass / weights.sum(axis=1)) + _RIDGE
        value = _centred(sums, weights) @ block.bins / spread
        return block._replace(values=np.outer(value, [0, 1]))

    def _corners(self, amounts: Floats) -> Floats:
        """For every two screened conditions: the sums where both hold, each alone, and neither."""
        unit = 2.0 ** np.ceil(np.log2(np.abs(amounts).sum() / _EXACT_TOTAL + 1e-300))
        whole = np.rint(amounts / unit).astype(np.float32)
        both = ((self._met * whole) @ self._met.T).astype(float)
        first, second, total = both.diagonal()[:, None], both.diagonal(), float(whole.sum())
        return unit * np.array([both, first - both, second - both, total - first - second + both])


def confusion(pair: Block, blocks: Sequence[Block], toward: int) -> float:
    """In how many ways the pair makes a chart of two classes harder to read.

    A pair reads best where it adds points, and each of its conditions is one that earns points by
    itself too. A category or a flag is never named from both sides. `toward` is the sign of the
    score that points count toward.
    """
    sign = np.sign(pair.values[0, 1])
    price = float(sign != toward)
    for column, k in zip(pair.columns, pair.asked, strict=True):
        probes, met, _ = column.conditions
        if sign * _trend(probes[k]) * column.direction < 0:
            return np.inf
        for block in blocks:
            if block.columns == (column,):
                shares = column.counts / column.counts.sum()
                values = block.values[0] - shares @ block.values[0]
                agreement = (shares * values) @ met[k]
                if len(column.cuts) > 1:
                    price += float(sign * agreement < 0)
                elif sign != toward or sign * agreement < 0:
                    return np.inf
    return price


def _met(column: Binned, condition: int) -> Bools:
    met: Bools = column.conditions[1][condition].take(column.bins)
    return met


def _centred(sums: Floats, weights: Floats) -> Floats:
    return sums - weights * (sums.sum(axis=1) / weights.sum(axis=1))[:, None]


def _trend(probe: Probe) -> int:
    """1 for a condition that high cells meet, -1 for one that low cells meet, and otherwise 0."""
    if not isinstance(probe.item, Cell):
        return 0
    return 1 if probe.test.relation == ">=" else -1


def _landmarks(column: Binned) -> Ints:
    """A few of the column's conditions, of which no two are opposites."""
    probes, met, _ = column.conditions
    shares = met @ column.counts / column.counts.sum()
    rising = np.flatnonzero([probe.test.relation == ">=" for probe in probes])
    flags = np.flatnonzero([probe.test.relation == ">" for probe in probes])
    nearest = np.abs(shares[rising] - _SHARES[:, None]).argmin(axis=1) if len(rising) else rising
    most = 1 if len(column.levels) == 2 else len(_SHARES)
    return np.union1d(rising[nearest], flags[best_first(shares[flags])[:most]])


def _both_sides(column: Binned, condition: int) -> list[int]:
    """The condition, and the one that the other filled cells meet, if there is one."""
    _, met, awkwardness = column.conditions
    used = column.counts[:-1] > 0
    opposites = np.flatnonzero((met[:, :-1] != met[condition, :-1])[:, used].all(axis=1))
    return [condition, *sorted(opposites.tolist(), key=awkwardness.__getitem__)[:1]]
