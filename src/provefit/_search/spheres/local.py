"""Greedy and local search for a union, over the chains at hand."""

import numpy as np

from provefit._base.arrays import Bools, Ints
from provefit._base.budget import Budget
from provefit._base.jit import kernel
from provefit._search.spheres.chains import Chains, Pick, Picks, Rows
from provefit._search.spheres.scene import CALL_WORK, Ladder, empty_errors

KICKS_PER_BALL = 10  # fruitless ones in a row, before giving up
_LAZY_BATCH = 16


class WorkingUnion:
    """A union being edited. `gains` is what covering each row would still gain."""

    def __init__(self, chains: Chains, weights: Ints, picks: Picks = ()) -> None:
        self.chains, self.weights = chains, weights
        self.picks: list[Pick] = []
        self.gains = weights.copy()
        self.errors = empty_errors(weights)
        self._depths = np.zeros(len(weights), np.int32)
        self._unpaid = CALL_WORK + 3.0 * len(weights)
        for pick in picks:
            self.add(pick)

    def add(self, pick: Pick) -> None:
        self.picks.append(pick)
        self._shift(pick, 1)

    def remove(self, pick: Pick) -> None:
        self.picks.remove(pick)
        self._shift(pick, -1)

    def pay(self, budget: Budget, work: float = 0.0) -> bool:
        """Spend `work` and that of the edits so far."""
        work, self._unpaid = work + self._unpaid, 0.0
        return budget.spend(work + CALL_WORK)

    def scan(self, which: Ints, gains: Ints, stops: Ints, budget: Budget) -> bool:
        """Fill in the best further ball of each of these chains; say whether to go on."""
        c = self.chains
        for block, work in c.blocks(which):
            _best_prefixes(
                c.rows, c.closes, c.starts, c.stops, c.rigid, self.gains, block, gains, stops
            )
            if not self.pay(budget, work):
                return False
        return True

    def prospects(self, budget: Budget) -> tuple[Ints, Ints]:
        """The gain and the stop of each chain's best further ball, as far as the budget goes."""
        gains, stops = np.zeros((2, len(self.chains)), np.int64)
        self.scan(np.arange(len(gains)), gains, stops, budget)
        return gains, stops

    def add_best(self, gains: Ints, stops: Ints) -> bool:
        """Add the best of these balls, if any gains."""
        best = int(gains.argmax())
        if gains[best]:
            self.add(Pick(best, int(stops[best])))
        return bool(gains[best])

    def record(self, ladder: Ladder[Picks]) -> None:
        """Drop the idle balls and offer what is left."""
        while self._drop_idle():
            pass
        ladder.offer(tuple(self.picks), len(self.picks), self.errors)

    def _drop_idle(self) -> bool:
        count = len(self.picks)
        # A ball inside another is idle; going from small to large leaves one ball per centre.
        for pick in sorted(self.picks):
            errors = self.errors
            self.remove(pick)
            if self.errors > errors:
                self.add(pick)
        return len(self.picks) < count

    def _shift(self, pick: Pick, change: int) -> None:
        members = self.chains.members(pick)
        self.errors += _shift(members, change, self.weights, self._depths, self.gains)
        self._unpaid += CALL_WORK / 8 + 2 * len(members)


def grow(chains: Chains, weights: Ints, ladder: Ladder[Picks], budget: Budget) -> None:
    """Greedy for every size. Its first ball is the best single one if the budget lasts."""
    union = WorkingUnion(chains, weights)
    gains, stops = union.prospects(budget)
    while union.add_best(gains, stops):
        if union.errors < ladder[len(union.picks)].errors:
            union.record(ladder)
        if len(union.picks) == ladder.max_size or not union.pay(budget):
            return
        _rescan_leaders(union, gains, stops, budget)


def _rescan_leaders(union: WorkingUnion, gains: Ints, stops: Ints, budget: Budget) -> None:
    """Gains seldom rise, so rescan by old gain until no old gain beats a fresh one."""
    order = np.argsort(-gains, kind="stable")
    old = gains[order]
    gains[:] = 0
    done, going = 0, True
    while going and done < len(order) and gains.max() < max(old[done], 1):
        batch = order[done : 2 * done + _LAZY_BATCH]
        going = union.scan(batch, gains, stops, budget)
        done += len(batch)
    if going:
        gains[order[done:]] = np.minimum(old[done:], max(gains.max() - 1, 0))


def descend(union: WorkingUnion, size: int, budget: Budget) -> None:
    """Fill up to `size`, and swap each ball in turn for the best one, until nothing gains."""
    untried = len(union.picks)
    while union.pay(budget):
        if len(union.picks) < size and union.add_best(*union.prospects(budget)):
            untried = len(union.picks) - 1
            continue
        if untried <= 0 or not union.picks:
            return
        errors, oldest = union.errors, union.picks[0]
        union.remove(oldest)
        gains, stops = union.prospects(budget)
        if union.errors - gains.max() > errors:  # the scan was cut short
            union.add(oldest)
        else:
            union.add_best(gains, stops)
        untried = len(union.picks) - 1 if union.errors < errors else untried - 1


def thinned(picks: Picks, rng: np.random.Generator) -> Picks:
    """`picks` without one or two of them."""
    dropped = rng.permutation(len(picks))[: rng.integers(1, 3)]
    return tuple(pick for position, pick in enumerate(picks) if position not in dropped)


def kick(union: WorkingUnion, rng: np.random.Generator, budget: Budget) -> None:
    """Replace a ball or two by the best ball of a random chain, to leave a local optimum."""
    for pick in set(union.picks).difference(thinned(tuple(union.picks), rng)):
        union.remove(pick)
    gains, stops = union.prospects(budget)
    if gains.any():
        chain = int(rng.choice(np.flatnonzero(gains)))
        union.add(Pick(chain, int(stops[chain])))


@kernel
def _shift(members: Rows, change: int, weights: Ints, depths: Rows, gains: Ints) -> int:
    """Add or remove a ball; return the change in errors."""
    errors = 0
    for row in members:
        depths[row] += change
        gain = weights[row] if depths[row] == 0 else 0
        errors += gain - gains[row]
        gains[row] = gain
    return errors


@kernel
def _best_prefixes(
    rows: Rows, closes: Bools, starts: Ints, stops: Ints, rigid: bool, weights: Ints, which: Ints,
    gains: Ints, ends: Ints,
) -> None:  # fmt: skip
    for c in which:
        members, closing = rows[starts[c] : stops[c]], closes[starts[c] : stops[c]]
        gain = best = length = 0
        for j in range(len(members)):
            gain += weights[np.uint32(members[j])]
            if gain > best and closing[j] and not rigid:
                best, length = gain, j + 1
        if rigid and gain > 0:
            best, length = gain, len(members)
        gains[c], ends[c] = best, starts[c] + length
