"""The two exact searches on one set of candidates, in turns: neither is the faster everywhere."""

from collections import deque
from typing import Any

from provefit._base.budget import Budget
from provefit._search.driver import Found, Problem, resume
from provefit._search.spheres.cover import Chosen, Cover
from provefit._search.spheres.groups import GroupSearch
from provefit._search.spheres.marginal import MarginalSearch

_OUTSIDER_SHARE = 0.1
_SHORT_TURN = 5e7


class Form:
    """Which search finished first last time. It gets the longer turns."""

    def __init__(self) -> None:
        self.order = ["groups", "marginal"]


class Race:
    def __init__(self, cover: Cover, size: int, smaller_floor: int, form: Form) -> None:
        self.cover, self._size, self._form = cover, size, form
        marginal = MarginalSearch(cover, size, smaller_floor)
        self._runners: dict[str, tuple[Problem[Any, Chosen], deque[Any]]] = {
            "marginal": (marginal, deque([marginal.root()]))
        }

    def turn(self, ceiling: int, enough: int, work: float, budget: Budget) -> Found[Chosen]:
        """Look for fewer errors than `ceiling`, stopping early at `enough` or fewer.

        The solution is empty if none was found. The lower bound is for this cover alone.
        """
        best, floor = Found[Chosen]((), ceiling, enough), 0
        if not len(self.cover):
            return Found((), ceiling, ceiling)
        # Short turns are equal, so that small sizes show which search suits the data.
        shares = work, max(min(work, _SHORT_TURN), _OUTSIDER_SHARE * work)
        for name, share in zip(list(self._form.order), shares, strict=True):
            if best.errors <= enough or not self._ready(name, budget):
                break
            problem, waiting = self._runners[name]
            worth_sending = share > 2 * budget.workers.pace.slice_work
            turn = (budget if worth_sending else budget.local()).at_most(share)
            found = resume(problem, waiting, best, turn, quiet=True)
            best = Found(found.solution, found.errors, enough)
            floor = max(floor, min([best.errors, *(branch.floor for branch in waiting)]))
            if floor >= best.errors:
                self._form.order.sort(key=name.__ne__)
                break
        return Found(best.solution, best.errors, floor)

    def _ready(self, name: str, budget: Budget) -> bool:
        if name not in self._runners:
            started = GroupSearch.start(self.cover, self._size, budget)
            if started is None:
                return False
            self._runners[name] = started[0], deque(started[1])
        return True
