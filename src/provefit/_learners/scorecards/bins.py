"""A column's cells in a few bins, so that one histogram judges every way to give it points."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Floats, Ints
from provefit._learners.models import CardProblem
from provefit._learners.rounding import best_first, coarse, cuts, digits_of, round_between
from provefit._rules.conditions import Condition
from provefit._rules.inputs import Cell, Levels, Missing

# A cut is sought between each two of these quantiles.
_QUANTILES = np.array([0, 0.005, 0.015, *np.linspace(0.03, 0.97, 24), 0.985, 0.995, 1])
# A pair may name one of the commonest levels, or any two of a few.
_LEVELS_ALONE, _LEVELS_IN_TWOS = 12, 5


class Probe(NamedTuple):
    """A test of feature 0, which is `item`."""

    item: Cell | Levels | Missing
    test: Condition


@dataclass(frozen=True, eq=False)
class Binned:
    """`bins` has each row's bin, and `counts` each bin's design rows. The last is for gaps.

    The bins of a number lie between its `cuts`. A category has a bin for each of its `levels`,
    which are those that may be named, and then one for all the others. `direction` is the sign
    that the slope of the points must have, or 0.
    """

    position: int
    bins: Ints
    counts: Ints
    cuts: tuple[float, ...]
    levels: tuple[str, ...]
    direction: int
    fewest_rows: int

    @classmethod
    def of(cls, problem: CardProblem, position: int, direction: int) -> "Binned":
        sample, cells = problem.sample, problem.rows.table.values[:, position]
        design, edges, levels = sample.cells.values[:, position], list[float](), list[str]()
        if position in sample.cells.levels:
            named = sample.common_levels(position)
            levels = [sample.cells.levels[position][code] for code in named]
            places = np.full(len(sample.cells.levels[position]) + 1, len(named))
            places[named], places[-1] = np.arange(len(named)), len(named) + 1
            bins, own = (places[np.nan_to_num(x, nan=-1).astype(int)] for x in (cells, design))
        else:
            edges = _cuts(problem, cells, np.sort(design[~np.isnan(design)]))
            bins, own = (
                np.where(np.isnan(x), len(edges) + 1, np.searchsorted(edges, x, "right"))
                for x in (cells, design)
            )
        counts = np.bincount(own, minlength=len(edges) + len(levels) + 2)
        fewest = sample.fewest_rows
        return cls(position, bins, counts, tuple(edges), tuple(levels), direction, fewest)

    @property
    def usable(self) -> bool:
        """Whether the design rows can be parted by this column at all."""
        return len(self.conditions[0]) > 0

    @cached_property
    def usual(self) -> int:
        """The bin whose points go to any cell that a block does not speak of."""
        if self.levels:
            return len(self.levels)
        return int(self.counts[:-1].cumsum().searchsorted(self.counts[:-1].sum() / 2))

    @cached_property
    def awkwardness(self) -> Floats:
        """For each cut, the digits that it has more than the roundest."""
        digits = np.array([digits_of(cut) for cut in self.cuts])
        return digits - digits.min(initial=np.inf)

    def sums(self, amounts: Floats) -> Floats:
        """Of each line of `amounts`, in each bin."""
        return np.array([np.bincount(self.bins, line, len(self.counts)) for line in amounts])

    @cached_property
    def conditions(self) -> tuple[list[Probe], Bools, Floats]:
        """What a pair may ask of the column, the bins that meet each, and its awkwardness."""
        j, places = self.position, np.arange(len(self.counts))
        present = places < places[-1]
        found = [(Probe(Missing(j), Condition(0, ">", 0.0)), ~present, 0.0)]
        for place, (cut, digits) in enumerate(zip(self.cuts, self.awkwardness, strict=True)):
            above = places > place
            found.append((Probe(Cell(j), Condition(0, ">=", cut)), above & present, digits))
            found.append((Probe(Cell(j), Condition(0, "<", cut)), ~above, digits))
        commonest = best_first(self.counts[: len(self.levels)].astype(float))[:_LEVELS_ALONE]
        sets: list[tuple[int, ...]] = [(place,) for place in commonest.tolist()]
        if 3 < len(self.levels) <= _LEVELS_IN_TWOS:
            sets += combinations(range(len(self.levels)), 2)
        for chosen in sets:
            item, listed = Levels(j, tuple(self.levels[k] for k in chosen)), np.isin(places, chosen)
            found.append((Probe(item, Condition(0, ">", 0.0)), listed, len(chosen) - 1.0))
            found.append(
                (Probe(item, Condition(0, "<=", 0.0)), ~listed & present, len(chosen) - 0.5)
            )
        probes, met, awkwardness = zip(*found, strict=True)
        rows = np.array(met) @ self.counts
        kept = np.flatnonzero(np.minimum(rows, self.counts.sum() - rows) >= self.fewest_rows)
        return [probes[k] for k in kept], np.array(met)[kept], np.array(awkwardness)[kept]


def _cuts(problem: CardProblem, cells: Floats, ascending: Floats) -> list[float]:
    """Round numbers with enough design rows on both sides, so that none is an extreme value."""
    fewest = problem.sample.fewest_rows
    inner = ascending[fewest - 1 : len(ascending) - fewest + 1]
    if len(ascending) < 2 * fewest or inner[0] == inner[-1]:
        return []
    found = [*cuts(inner, _QUANTILES), _sharpest(problem, cells, inner)]
    firsts = np.unique(inner.searchsorted(found), return_index=True)[1]
    return [found[k] for k in firsts]


def _sharpest(problem: CardProblem, cells: Floats, inner: Floats) -> float:
    """The one cut that best parts the classes: a sharp border may lie between the quantiles."""
    own = slice(problem.n_design)
    distinct, present = np.unique(inner), ~np.isnan(cells[own])
    places = distinct.searchsorted(cells[own][present]).clip(max=len(distinct) - 1)
    amounts = (problem.sample.targets[own] * problem.sample.weights[own, None])[present]
    below = np.array([np.bincount(places, x, len(distinct)) for x in amounts.T]).cumsum(axis=1)
    sides = below[:, :-1], below[:, -1:] - below[:, :-1]
    purity = sum((side**2).sum(axis=0) / (side.sum(axis=0) + 1e-9) for side in sides)
    best = int(coarse(np.asarray(purity)).argmax())
    return round_between(float(distinct[best]), float(distinct[best + 1]))
