"""Ordered lists of labelled balls over chains: their errors, and the best ball to insert."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._base.jit import kernel
from provefit._search.spheres.chains import Chains, Pick, Picks, Rows
from provefit._search.spheres.scene import CALL_WORK, BallList, Scene, workspace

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
