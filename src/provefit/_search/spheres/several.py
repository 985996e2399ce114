"""Unions of several balls with own or given radii: heuristics and two proofs, taking turns."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._search.driver import Found, Problem, resume
from provefit._search.spheres.chains import Chains, Picks
from provefit._search.spheres.cover import Candidates, Chosen, candidates
from provefit._search.spheres.groups import GroupSearch
from provefit._search.spheres.local import KICKS_PER_BALL, WorkingUnion, descend, grow, kick
from provefit._search.spheres.marginal import MarginalSearch, first_balls_left
from provefit._search.spheres.scene import SLICE_WORK, Ladder, empty_errors

_OUTSIDER_SHARE = 0.1
_SHORT_TURN = 5e7
# Nothing tells how far the group search has to go, so take it to be this many times its past.
_GROUPS_AHEAD = 4


class Form:
    """Which search finished first last time. It gets the longer turns."""

    def __init__(self) -> None:
        self.order = ["groups", "marginal"]


class Race:
    def __init__(self, cover: Candidates, size: int, smaller_floor: int, form: Form) -> None:
        self.cover, self._size, self._form = cover, size, form
        marginal = MarginalSearch(cover, size, smaller_floor)
        self._runners: dict[str, tuple[Problem[Any, Chosen], deque[Any]]] = {
            "marginal": (marginal, deque([marginal.root()]))
        }
        self._spent = {"groups": 0, "marginal": 0}
        # By the ceiling: the marginal search's work and its first balls left, when first seen.
        self._marks: dict[int, tuple[int, int]] = {}

    def turn(self, ceiling: int, enough: int, work: float, budget: Budget) -> Found[Chosen]:
        """Look for fewer errors than `ceiling`, stopping early at `enough` or fewer.

        The solution is empty if none was found. The lower bound is for this cover alone.
        """
        best, floor = Found[Chosen]((), ceiling, enough), 0
        if not len(self.cover):
            return Found((), ceiling, ceiling)
        # Short turns are equal, so that small sizes show which search suits the data.
        shares = work, max(min(work, _SHORT_TURN), _OUTSIDER_SHARE * work)
        order = list(self._form.order)
        promising = self._marginal_work_left(ceiling) < _GROUPS_AHEAD * self._spent["groups"]
        if promising and order[0] == "groups":
            # Its pace can mislead by a factor of three, so the group search goes on too.
            order, shares = ["marginal", "groups"], (work, work / 2)
        for name, share in zip(order, shares, strict=True):
            if best.errors <= enough or not self._ready(name, budget):
                break
            problem, waiting = self._runners[name]
            worth_sending = share > 2 * budget.workers.pace.slice_work
            turn = (budget if worth_sending else budget.local()).at_most(share)
            found = resume(problem, waiting, best, turn, quiet=True)
            self._spent[name] += turn.trace().work
            best = Found(found.solution, found.errors, enough)
            floor = max(floor, min([best.errors, *(branch.floor for branch in waiting)]))
            if floor >= best.errors:
                self._form.order.sort(key=name.__ne__)
                break
        return Found(best.solution, best.errors, floor)

    def _marginal_work_left(self, ceiling: int) -> float:
        """At its pace so far. It often loses at small sizes, and yet wins at the next."""
        if not (spent := self._spent["marginal"]):
            return math.inf
        left = first_balls_left(self._runners["marginal"][1], ceiling)
        spent_then, left_then = self._marks.setdefault(ceiling, (spent, left))
        return (spent - spent_then) * left / (left_then - left) if left < left_then else math.inf

    def _ready(self, name: str, budget: Budget) -> bool:
        if name not in self._runners:
            started = GroupSearch.start(self.cover, self._size, budget)
            if started is None:
                return False
            self._runners[name] = started[0], deque(started[1])
        return True


_KICK_SHARE = 0.25  # of the proof's turn
_PROBE_SHARE = 0.1
_PROBE_STEPS = 4  # a probe aims to close this part of the gap


class Proof(Protocol):
    """A resumable attempt to show that no union of some size has fewer errors than a target.

    It offers the ladder every better union it meets, and raises the ladder's floor.
    """

    def turn(self, work: float, budget: Budget) -> bool:
        """Go on for about `work`; say whether another turn could get further."""


class Unions:
    def __init__(self, chains: Chains, weights: Ints, max_size: int) -> None:
        self.chains, self.weights = chains, weights
        self.ladder = Ladder[Picks]((), empty_errors(weights), max_size)
        self.form = Form()
        self.rng = np.random.default_rng(0)
        self._cover: Candidates | None = None
        self._cover_ceiling = 0

    def grow(self, budget: Budget) -> None:
        grow(self.chains, self.weights, self.ladder, budget)

    def polish(self, start: Picks, size: int, budget: Budget, *, kicked: bool = False) -> None:
        """Descend from `start` to a local optimum of this size."""
        union = WorkingUnion(self.chains, self.weights, start)
        if kicked:
            kick(union, self.rng, budget)
        descend(union, size, budget)
        union.record(self.ladder)

    def proof(self, size: int, target: int) -> Proof:
        return _CoverProof(self, size, target)

    def cover(self, ceiling: int, budget: Budget) -> Candidates | None:
        """The candidates for fewer than `ceiling` errors. They serve every size."""
        if self._cover is None or ceiling > self._cover_ceiling:
            if (cover := candidates(self.chains, self.weights, ceiling, budget)) is None:
                return None
            self._cover, self._cover_ceiling = cover, ceiling
        return self._cover.below(ceiling)

    def settle(self, size: int, budget: Budget) -> None:
        """Work on one size until it is proved, the budget ends or nothing is left to try.

        Turns double in length. Beside the proof, kicks lower the errors and probes with easier
        targets raise the floor, so that a stop at any time leaves a small gap.
        """
        ladder, work = self.ladder, float(SLICE_WORK)
        if ladder.proved(size) or not budget.spend():
            return
        self.polish(ladder[size - 1].solution, size, budget)
        proof, probes = self.proof(size, ladder[size].errors), _Probes(self, size)
        patience = KICKS_PER_BALL * size
        proving = probing = self.chains.complete
        while patience or proving or probing:
            patience = self._kick(size, patience, budget.at_most(_KICK_SHARE * work))
            if proving and not ladder.proved(size) and budget.spend():
                proving = proof.turn(work, budget)
            share = _PROBE_SHARE if proving else 1.0
            probing = probing and probes.turn(share * work, budget.at_most(2 * share * work))
            if ladder.proved(size) or not budget.spend(errors=ladder[size].errors):
                return
            work *= 2

    def _kick(self, size: int, patience: int, budget: Budget) -> int:
        while patience and not self.ladder.proved(size) and budget.spend():
            errors = self.ladder[size].errors
            self.polish(self.ladder[size].solution, size, budget, kicked=True)
            patience = KICKS_PER_BALL * size if self.ladder[size].errors < errors else patience - 1
        return patience


@dataclass
class _CoverProof:
    unions: Unions
    size: int
    target: int
    race: Race | None = None

    def turn(self, work: float, budget: Budget) -> bool:
        unions, ladder = self.unions, self.unions.ladder
        ceiling = min(self.target, ladder[self.size].errors)
        if self.race is None:
            if (cover := unions.cover(ceiling, budget)) is None:
                return not budget.spend()  # or else the candidates do not fit in memory
            self.race = Race(cover, self.size, ladder[self.size - 1].lower_bound, unions.form)
        found = self.race.turn(ceiling, ladder[self.size].lower_bound, work, budget)
        WorkingUnion(unions.chains, unions.weights, self.race.cover.picks(found.solution)).record(
            ladder
        )
        ladder.raise_floor(self.size, found.lower_bound)
        return found.lower_bound < found.errors


@dataclass
class _Probes:
    """Proofs of rising targets. One costs far less than the next, as it prunes sooner."""

    unions: Unions
    size: int
    target: int = 0
    current: Proof | None = None

    def turn(self, work: float, budget: Budget) -> bool:
        ladder = self.unions.ladder
        while not ladder.proved(self.size) and budget.spend():
            errors, floor = ladder[self.size].errors, ladder[self.size].lower_bound
            if self.current is None or floor >= self.target:
                self.target = floor + math.ceil((errors - floor) / _PROBE_STEPS)
                self.current = self.unions.proof(self.size, self.target)
            going = self.current.turn(work, budget)
            if ladder[self.size].lower_bound < self.target:
                return going
        return True
