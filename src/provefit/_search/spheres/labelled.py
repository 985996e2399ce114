"""Ordered lists of labelled balls over chains: their errors, and greedy and local search."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.spheres.chains import Chains, Pick, Picks, Rows
from provefit._search.spheres.local import KICKS_PER_BALL, thinned
from provefit._search.spheres.scene import CALL_WORK, BallList, Ladder, Scene, workspace

SWEEP_WORK = 3.5  # per entry


class Labelling(NamedTuple):
    """A list with the best labels; the last label is the default."""

    picks: Picks
    labels: Ints
    errors: int


@dataclass(frozen=True)
class Lists:
    chains: Chains
    labels: Ints
    worth: Ints  # the cost of getting each row wrong
    n_classes: int

    def at(self, radius: float) -> "Lists":
        return replace(self, chains=self.chains.at(radius))

    def unused(self, picks: Picks) -> Ints:
        """The chains left for a further ball: a list has each centre at most once."""
        return np.delete(np.arange(len(self.chains)), [pick.chain for pick in picks])

    def owners(self, picks: Picks) -> Ints:
        """For each row, the position of the first ball that holds it, or the list's length."""
        owners = np.full(len(self.labels), len(picks))
        for position in reversed(range(len(picks))):
            owners[self.chains.members(picks[position])] = position
        return owners

    def tally(self, picks: Picks) -> Ints:
        """The cost of each class among the rows that each position decides."""
        cells = self.owners(picks) * self.n_classes + self.labels
        tally = np.zeros((len(picks) + 1, self.n_classes), np.int64)
        np.add.at(tally.reshape(-1), cells, self.worth)
        return tally

    def label(self, picks: Picks) -> Labelling:
        tally = self.tally(picks)
        return Labelling(picks, tally.argmax(axis=1), int(tally.sum() - tally.max(axis=1).sum()))

    def losses(self, found: Labelling) -> Ints:
        """The errors that removing each ball would add, with the labels kept."""
        owners, heirs = np.full((2, len(self.labels)), len(found.picks))
        for position in reversed(range(len(found.picks))):
            members = self.chains.members(found.picks[position])
            heirs[members], owners[members] = owners[members], position
        right, still_right = (found.labels[by] == self.labels for by in (owners, heirs))
        losses = np.zeros(len(found.labels), np.int64)
        np.add.at(losses, owners, self.worth * right - self.worth * still_right)
        return losses[:-1]

    def work(self, picks: Picks) -> float:
        """The work of one call to `tally` or `label`."""
        entries = sum(pick.stop - self.chains.starts[pick.chain] for pick in picks)
        return CALL_WORK + 6 * len(self.labels) + 2 * entries + 1500 * len(picks)

    def stakes(self, current: Labelling, position: int) -> tuple[Ints, Ints, Ints]:
        """What a new ball there wins on each row of its label, what it loses on each row, and
        the classes left for the default (for a last ball only, as it may change the default)."""
        owners = self.owners(current.picks)
        wins = self.worth * (owners >= position)
        rest = np.zeros(self.n_classes, np.int64)
        if position < len(current.picks):
            return wins, wins * (current.labels[owners] == self.labels), rest
        np.add.at(rest, self.labels, wins)
        return wins, np.zeros_like(wins), rest

    def best_ball(self, stakes: tuple[Ints, Ints, Ints], which: Ints) -> tuple[int, Picks]:
        """The largest gain of a ball of these chains, and that ball if it gains at all."""
        c, inside = self.chains, workspace(self.n_classes)
        gain, chain, stop = _best_ball(
            c.rows, c.closes, c.starts, c.stops, c.rigid, which, self.labels, *stakes, inside
        )
        return gain, (Pick(chain, stop),) if gain else ()

    def ball_list(self, found: Labelling, scene: Scene, shared: bool) -> BallList:
        balls = self.chains.balls(found.picks, scene, shared)
        return BallList(balls, tuple(found.labels[:-1].tolist()), int(found.labels[-1]))


@kernel
def _best_ball(
    rows: Rows, closes: Bools, starts: Ints, stops: Ints, rigid: bool, which: Ints, labels: Ints,
    wins: Ints, losses: Ints, rest: Ints, inside: Ints,
) -> tuple[int, int, int]:  # fmt: skip
    default = best = chain = stop = 0
    for k in range(len(rest)):
        default = max(default, rest[k])
    for c in which:
        for k in range(len(inside)):
            inside[k] = 0
        won, lost, left = 0, default, default
        for j in range(starts[c], stops[c]):
            row = np.uint32(rows[j])
            inside[labels[row]] += wins[row]
            won = max(won, inside[labels[row]])
            lost += losses[row]
            # What is left for the default only falls, so an old value bounds the gain.
            if won + left - lost > best and (j + 1 == stops[c] if rigid else closes[j]):
                left = 0
                for k in range(len(rest)):
                    left = max(left, rest[k] - inside[k])
                if won + left - lost > best:
                    best, chain, stop = won + left - lost, c, j + 1
    return best, chain, stop


_CHEAP_ENTRIES = 100_000


@dataclass(frozen=True)
class ListEditor:
    """With a shared radius, edits use chains cut at any radius; `record` ties it to a row."""

    lists: Lists
    shared: bool
    ladder: Ladder[Labelling]
    budget: Budget

    def grow(self) -> None:
        """Greedy for every size; with a shared radius, at several radii."""
        if not self.shared:
            self._grow(self.lists)
            return
        first = self._inserted(self.lists, (), [0])
        self.record(first)
        chains, size = self.lists.chains, self.ladder.max_size
        table = chains.distances.reshape(len(chains), -1)
        # Radii at which a typical ball holds one row in k, for k about the list's length.
        ranks = [int(table.shape[1] / (k + 1)) for k in (size, size**0.5, 4 * size, 1)]
        radii = np.quantile(table[:, ranks], 0.5, axis=0, method="lower")
        for radius in dict.fromkeys([*radii, *map(chains.radius, first.picks)]):
            if self.budget.spend():
                self._grow(self.lists.at(radius))

    def polish(self, start: Picks, size: int) -> None:
        lists = self.lists
        if self.shared:
            lists = lists.at(lists.chains.radius(start[0]) if start else -np.inf)
        self._descend(lists, start, size)

    def shake(self, size: int) -> None:
        """Descend again and again from the best list with a ball or two replaced at random."""
        rng, fruitless = np.random.default_rng(size), 0
        self.polish(self.ladder[size - 1].solution.picks, size)
        while fruitless < KICKS_PER_BALL * size and self.budget.spend():
            best, lists = self.ladder[size], self.lists
            picks = thinned(best.solution.picks, rng)
            if self.shared:
                some = best.solution.picks or (Pick(0, int(lists.chains.stops[0])),)
                radius = lists.chains.random_radius(some, rng)
                lists, picks = lists.at(radius), self._cut(picks, radius)
            stranger = rng.choice(lists.unused(picks), 1)
            self._descend(
                lists, self._inserted(lists, picks, [0, len(picks)], stranger).picks, size
            )
            if self.ladder.proved(size):
                return
            fruitless = 0 if self.ladder[size].errors < best.errors else fruitless + 1

    def record(self, found: Labelling) -> None:
        """Offer the list without its idle balls."""
        if found.errors > self.ladder[len(found.picks)].errors:
            return
        if not self.shared:
            self._offer(self._pruned(found, keep=0))
            return
        # The first ball sets the radius, so it can be dropped only by refitting the others.
        for picks in dict.fromkeys([found.picks, self._pruned(found, keep=0).picks]):
            if picks:
                anchored = self._cut(picks, self.lists.chains.radius(picks[0]))
                self._offer(self._pruned(self._label(anchored), keep=1))

    def _grow(self, lists: Lists) -> None:
        """Step s sweeps one entry in s, or all if that is quick: long lists cost little more."""
        picks: Picks = ()
        rng = np.random.default_rng(0)
        chains = lists.chains
        in_use = max(int((chains.stops - chains.starts).sum()), 1)
        for step in range(1, self.ladder.max_size + 1):
            unused = rng.permutation(lists.unused(picks))
            share = max(len(chains.rows) / step, _CHEAP_ENTRIES) / in_use
            among = unused[: math.ceil(len(unused) * share)]
            longer = self._inserted(lists, picks, [0, len(picks)], among)
            self.record(longer)
            if (longer.picks == picks and len(among) == len(unused)) or not self.budget.spend():
                return
            picks = longer.picks

    def _descend(self, lists: Lists, picks: Picks, size: int) -> None:
        """Take out each ball in turn and insert the best one, until none improves the list."""
        current, position, fruitless = self._label(picks), 0, 0
        while fruitless < size and self.budget.spend():
            rest = current.picks
            if len(rest) == size:
                rest = rest[:position] + rest[position + 1 :]
            other = self._inserted(lists, rest, [0, min(position, len(rest)), len(rest)])
            position, fruitless = (position + 1) % size, fruitless + 1
            if other.errors < current.errors:
                current, fruitless = other, 0
        self.record(current)
        if self.shared and current.picks:
            self._vary_radius(current.picks)

    def _inserted(
        self, lists: Lists, picks: Picks, positions: Iterable[int], among: Ints | None = None
    ) -> Labelling:
        """`picks` with the best further ball at one of `positions`, if any gains."""
        current, best_gain, best = self._label(picks), 0, picks
        among = lists.unused(picks) if among is None else among
        for position in dict.fromkeys(positions):
            stakes = lists.stakes(current, position)
            for block, work in lists.chains.blocks(among, SWEEP_WORK):
                gain, ball = lists.best_ball(stakes, block)
                if gain > best_gain:
                    best_gain, best = gain, picks[:position] + ball + picks[position:]
                if not self.budget.spend(work + lists.work(picks)):
                    return self._label(best)
        return self._label(best)

    def _vary_radius(self, picks: Picks) -> None:
        chains = self.lists.chains
        start, end = chains.starts[picks[0].chain], chains.stops[picks[0].chain]
        for power in range(int(end - start).bit_length()):
            for stop in (picks[0].stop - 2**power, picks[0].stop + 2**power):
                if start < stop <= end and self.budget.spend():
                    self.record(self._label(self._cut(picks, chains.distances[stop - 1])))

    def _cut(self, picks: Picks, radius: float) -> Picks:
        chains = self.lists.chains
        stops = chains.stops_at(radius)
        return tuple(Pick(c, int(stops[c])) for c, _ in picks if stops[c] > chains.starts[c])

    def _pruned(self, found: Labelling, keep: int) -> Labelling:
        while True:
            self.budget.spend(2 * self.lists.work(found.picks))
            idle = keep + np.flatnonzero(self.lists.losses(found)[keep:] <= 0)
            if not len(idle):
                return found
            found = self._label(found.picks[: idle[-1]] + found.picks[idle[-1] + 1 :])

    def _offer(self, found: Labelling) -> None:
        self.ladder.offer(found, len(found.picks), found.errors)

    def _label(self, picks: Picks) -> Labelling:
        self.budget.spend(self.lists.work(picks))
        return self.lists.label(picks)
