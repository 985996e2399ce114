"""Greedy and local search for an ordered list."""

from dataclasses import dataclass

from provefit._search.budget import Budget
from provefit._search.spheres.chains import Pick, Picks
from provefit._search.spheres.labelled import SWEEP_WORK, Labelling, Lists
from provefit._search.spheres.ladder import Ladder

_TRIAL_SHARES = (0.5, 0.25, 0.1, 0.03)  # of the best single ball's rows


@dataclass(frozen=True)
class ListEditor:
    lists: Lists
    shared: bool
    ladder: Ladder[Labelling]
    budget: Budget

    def grow(self) -> None:
        """Greedy for every size; with a shared radius, at several radii."""
        if not self.shared:
            self._grow(self.lists)
            return
        first = self._inserted(self.lists, self._label(()), [0])
        self.record(first)
        chains = self.lists.chains
        for chain, stop in first.picks or [(0, chains.stops[0])]:
            held = chains.distances[chains.starts[chain] : stop]
            radii = [held[-1], *(held[int(share * len(held))] for share in _TRIAL_SHARES)]
            for radius in dict.fromkeys(radii):
                if self.budget.spend():
                    self._grow(self.lists.at(radius))

    def polish(self, size: int) -> None:
        """Take out each ball in turn and insert the best one, until none improves the list."""
        position = fruitless = 0
        while fruitless < size and self.budget.spend():
            picks, errors = self.ladder[size].solution.picks, self.ladder[size].errors
            lists = self.lists
            if self.shared and picks:
                lists = lists.at(lists.chains.radius(picks[0]))
            rest = picks if len(picks) < size else picks[:position] + picks[position + 1 :]
            places = [0, min(position, len(rest)), len(rest)]
            self.record(self._inserted(lists, self._label(rest), places))
            if self.shared and picks and position == 0:
                self._vary_radius(picks)
            position = (position + 1) % size
            fruitless = 0 if self.ladder[size].errors < errors else fruitless + 1

    def record(self, found: Labelling) -> None:
        """Offer the list without its idle balls."""
        if found.errors > self.ladder[len(found.picks)].errors:
            return
        while self.shared and found.picks:
            # The first ball sets the radius, so it can be dropped only by refitting the others.
            anchored = self._anchored(found.picks, self.lists.chains.radius(found.picks[0]))
            self._offer(self._pruned(anchored, keep=1))
            rest = self._label(found.picks[1:])
            if rest.errors > found.errors:
                return
            found = rest
        self._offer(self._pruned(found, keep=0))

    def _grow(self, lists: Lists) -> None:
        current = self._label(())
        for size in range(1, self.ladder.max_size + 1):
            longer = self._inserted(lists, current, [0, size - 1])
            if longer.errors == current.errors:
                return
            self.record(current := longer)
            if not self.budget.spend():
                return

    def _inserted(self, lists: Lists, current: Labelling, positions: list[int]) -> Labelling:
        best, chains = (0, current.picks), lists.chains
        for position in dict.fromkeys(positions):
            stakes = lists.stakes(current, position)
            for block, work in chains.blocks(lists.unused(current.picks), SWEEP_WORK):
                gain, ball = lists.best_ball(stakes, block)
                if gain > best[0]:
                    best = gain, current.picks[:position] + ball + current.picks[position:]
                if not self.budget.spend(work + lists.work(current.picks), current.errors):
                    return self._label(best[1])
        return self._label(best[1])

    def _vary_radius(self, picks: Picks) -> None:
        chains = self.lists.chains
        start, end = chains.starts[picks[0].chain], chains.stops[picks[0].chain]
        for power in range(int(end - start).bit_length()):
            for stop in (picks[0].stop - 2**power, picks[0].stop + 2**power):
                if start < stop <= end and self.budget.spend():
                    self.record(self._anchored(picks, chains.distances[stop - 1]))

    def _anchored(self, picks: Picks, radius: float) -> Labelling:
        stops = self.lists.chains.stops_at(radius)
        held = stops > self.lists.chains.starts
        return self._label(tuple(Pick(c, int(stops[c])) for c, _ in picks if held[c]))

    def _pruned(self, found: Labelling, keep: int) -> Labelling:
        position = len(found.picks) - 1
        while position >= keep:
            shorter = self._label(found.picks[:position] + found.picks[position + 1 :])
            if shorter.errors <= found.errors:
                found, position = shorter, len(shorter.picks)
            position -= 1
        return found

    def _offer(self, found: Labelling) -> None:
        self.ladder.offer(found, len(found.picks), found.errors)

    def _label(self, picks: Picks) -> Labelling:
        self.budget.spend(self.lists.work(picks))
        return self.lists.label(picks)
