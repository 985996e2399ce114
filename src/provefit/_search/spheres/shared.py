"""Unions whose balls share one fitted radius."""

from dataclasses import dataclass

import numpy as np

from provefit._base.budget import Budget
from provefit._search.spheres.chains import Pick, Picks
from provefit._search.spheres.cover import between
from provefit._search.spheres.local import WorkingUnion, descend, grow, kick
from provefit._search.spheres.scene import CALL_WORK, SLICE_WORK, SORT_WORK, best_border
from provefit._search.spheres.several import Proof, Race, Unions

_TRIAL_QUANTILES = (0.5, 0.1, 0.9, 0.25, 0.75, 0.0, 1.0)


class SharedUnions(Unions):
    """Picks come from chains cut at one radius; the largest of their own radii will do for all."""

    def grow(self, budget: Budget) -> None:
        """Greedy at the best single ball's radius, then at a spread of other centres' best."""
        single = WorkingUnion(self.chains, self.weights)
        gains, stops = single.prospects(budget)
        if not single.add_best(gains, stops):
            return
        single.record(self.ladder)
        radii = self.chains.distances[stops[gains > 0] - 1]
        spread = np.quantile(radii, _TRIAL_QUANTILES, method="lower")
        for radius in dict.fromkeys([self.chains.radius(single.picks[0]), *spread]):
            if budget.spend():
                grow(self.chains.at(radius), self.weights, self.ladder, budget)

    def polish(self, start: Picks, size: int, budget: Budget, *, kicked: bool = False) -> None:
        """Fit the radius to the centres and the centres to the radius, in turn."""
        union = self.refit(start, budget)
        if kicked and union.picks:
            picks = tuple(union.picks)
            union = self._at(self.chains.random_radius(picks, self.rng), picks)
            kick(union, self.rng, budget)
        while True:
            descend(union, size, budget)
            union.record(self.ladder)
            if not union.pay(budget):
                return
            errors, union = union.errors, self.refit(tuple(union.picks), budget)
            if union.errors >= errors:
                return

    def proof(self, size: int, target: int) -> Proof:
        held = self.chains.stops > self.chains.starts
        lowest = self.chains.distances[self.chains.starts[held]]
        highest = self.chains.distances[self.chains.stops[held] - 1]
        spans = [(lowest.min(), highest.max())] if held.any() else []
        return _SpanProof(self, size, target, spans)

    def refit(self, picks: Picks, budget: Budget) -> WorkingUnion:
        """The union about the same centres at their best common radius."""
        chains, used = self.chains, [pick.chain for pick in picks]
        nearest = np.full(len(self.weights), np.inf)
        for chain in used:
            entries = slice(chains.starts[chain], chains.stops[chain])
            rows = chains.rows[entries]
            nearest[rows] = np.minimum(nearest[rows], chains.distances[entries])
            budget.spend(CALL_WORK / 4 + 5 * len(rows))
        known = np.flatnonzero(nearest < chains.reach[used].min(initial=np.inf))
        budget.spend(2 * CALL_WORK + SORT_WORK * len(known))
        if not len(known):
            return self._at(-np.inf, ())
        border = known[best_border(nearest[known], self.weights[known])[1]]
        return self._at(nearest[border], picks)

    def _at(self, radius: float, picks: Picks) -> WorkingUnion:
        rigid = self.chains.at(radius)
        return WorkingUnion(
            rigid, self.weights, tuple(Pick(c, int(rigid.stops[c])) for c, _ in picks)
        )


@dataclass
class _SpanProof:
    """Rules out whole spans of radii.

    Balls with the inside rows of a span's largest radius and the outside rows of its smallest are
    at least as good as any real ones. A span where even they miss the target is done; others split.
    """

    unions: SharedUnions
    size: int
    target: int
    spans: list[tuple[float, float]]
    race: Race | None = None
    race_work: float = SLICE_WORK

    def turn(self, work: float, budget: Budget) -> bool:
        budget = budget.at_most(work)
        while self.spans and budget.spend():
            if self.race is None and not self._start(budget):
                return not budget.spend()  # or else the candidates do not fit in memory
            self._advance(budget)
        if not self.spans:
            self.unions.ladder.raise_floor(self.size, self._ceiling())
        return bool(self.spans)

    def _ceiling(self) -> int:
        return min(self.target, self.unions.ladder[self.size].errors)

    def _start(self, budget: Budget) -> bool:
        chains, (low, high) = self.unions.chains, self.spans[-1]
        inner = chains.at(low).stops
        outer = np.where(low < chains.reach, chains.stops_at(high), chains.starts)
        cover = between(chains, self.unions.weights, inner, outer, self._ceiling(), budget)
        if cover is not None:
            self.race, self.race_work = Race(cover, self.size, 0, self.unions.form), SLICE_WORK
        return cover is not None

    def _advance(self, budget: Budget) -> None:
        assert self.race is not None
        ceiling = self._ceiling()
        found = self.race.turn(ceiling, ceiling - 1, self.race_work, budget)
        self.race_work *= 2
        if found.solution:
            self.unions.refit(self.race.cover.picks(found.solution), budget).record(
                self.unions.ladder
            )
        if found.errors < self._ceiling():
            self.spans += self._halves(*self.spans.pop())
        elif found.lower_bound >= found.errors:
            self.spans.pop()
        else:
            return
        self.race = None

    def _halves(self, low: float, high: float) -> list[tuple[float, float]]:
        """Split at the middle, and draw both new ends in to distances that occur."""
        chains, middle = self.unions.chains, low / 2 + high / 2
        stops = chains.stops_at(middle if low <= middle < high else low)
        below = chains.distances[stops[stops > chains.starts] - 1].max()
        above = chains.distances[stops[stops < chains.stops]].min()
        return [(low, below), (above, high)]
