"""The one loop behind every exact search: short slices, a shared incumbent, a valid floor."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from provefit._base.arrays import Ints
from provefit._base.budget import Budget
from provefit._base.workers import Pending

Solution = TypeVar("Solution")


@dataclass(frozen=True)
class Found(Generic[Solution]):
    """A solution, its errors, and a number of errors that no member of its class goes below.

    Here and throughout the searches, an error counts as the integer cost of its row's class.
    """

    solution: Solution
    errors: int
    lower_bound: int = 0


def class_floor(totals: Ints, labels: int) -> int:
    """A rule that gives only so many labels errs, at best, on the lightest of the other classes."""
    return sum(sorted(totals.tolist())[:-labels])


class Branch(Protocol):
    """An unexplored part of the class."""

    @property
    def floor(self) -> int:
        """No solution in this part makes fewer errors."""


B = TypeVar("B", bound=Branch)


@dataclass(frozen=True)
class Step(Generic[B, Solution]):
    """What one slice did: its work, a better solution if it met one, and what remains of it."""

    work: float
    better: Found[Solution] | None = None
    rest: Sequence[B] = ()


class Problem(Protocol[B, Solution]):
    def advance(self, branch: B, incumbent: int, work: int) -> Step[B, Solution]:
        """Spend about `work` looking in `branch` for fewer than `incumbent` errors.

        It must change neither the problem nor the branch, and both must pickle: it runs on any
        thread or machine, perhaps twice. Returning several branches lets more workers help.
        """


def explore(
    problem: Problem[B, Solution], branches: Iterable[B], best: Found[Solution], budget: Budget
) -> Found[Solution]:
    """Improve on `best` until no branch can beat it or the budget ends.

    Results are taken in the order in which slices were started, so the outcome does not depend
    on the number of workers or on their timing.
    """
    return resume(problem, deque(branches), best, budget)


def resume(
    problem: Problem[B, Solution],
    waiting: deque[B],
    best: Found[Solution],
    budget: Budget,
    *,
    quiet: bool = False,
) -> Found[Solution]:
    """Like `explore`, but what is unexplored stays in `waiting` for another call.

    `quiet` keeps `best` out of the progress reports, for when it is only a target.
    """
    running: deque[tuple[B, Pending]] = deque()
    pace = budget.workers.pace
    window = 1  # grows, so that the first slices' incumbent serves the later ones
    with budget.workers.holding(problem) as submit:
        going = budget.spend(errors=None if quiet else best.errors)
        while going and best.errors > best.lower_bound:
            while waiting and len(running) < window:
                branch = waiting.popleft()
                if branch.floor < best.errors:
                    running.append((branch, submit(branch, best.errors, pace.slice_work)))
            if not running:
                break
            step: Step[B, Solution] | None = running[0][1]()
            if step is None:
                going = budget.keep_waiting()
                continue
            running.popleft()
            if step.better is not None and step.better.errors < best.errors:
                best = replace(step.better, lower_bound=best.lower_bound)
            waiting.extendleft(reversed(step.rest))
            window = min(window + 1, pace.window)
            going = budget.spend(step.work, None if quiet else best.errors)
    waiting.extendleft(branch for branch, _ in reversed(running))
    floor = min([best.errors, *(branch.floor for branch in waiting)])
    return replace(best, lower_bound=max(best.lower_bound, floor))
