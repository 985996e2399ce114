"""When a search must stop: counted work, the clock, or Ctrl-C.

Work is counted in units of about a nanosecond on one thread. A search learns of its budget only
through `Budget.spend`, so a fit is repeated by giving the same answers to the same calls.
"""

import math
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from provefit._base.jit import clock
from provefit._base.work import WORK_PER_SECOND as WORK_PER_SECOND
from provefit._base.work import Trace
from provefit._base.workers import Threads, Workers

T = TypeVar("T")

# Seconds for which a cluster may have no workers: enough for one to restart.
_LONGEST_ABSENCE = 10.0
_NO_WORKERS = (
    "the search stopped early, because the Dask cluster has no workers or keeps losing them; the "
    "model is the best one found so far. Add workers, or close the client to search on this machine"
)

_interrupted = threading.Event()


class Progress(NamedTuple):
    stage: str
    done: float
    errors: int | None


@dataclass
class _Run:
    """What all the parts of one budget share."""

    watch: Callable[[Progress], None] | None
    replayed: Trace | None
    checks: int = 0
    stops: list[int] = field(default_factory=list)
    abandoned: bool = False


class Budget:
    """An allowance of work and time, with the workers that spend it."""

    def __init__(
        self,
        work: float = math.inf,
        seconds: float = math.inf,
        workers: Workers | None = None,
        watch: Callable[[Progress], None] | None = None,
        replayed: Trace | None = None,
    ) -> None:
        self.workers = workers or Threads(1)
        self._run = _Run(watch, replayed)
        self._parent: Budget | None = None
        self._stage = "searching"
        self._limit = work
        self._spent = 0.0
        self._metered = True
        self._started = clock()
        self._deadline = self._started + seconds
        self._stopped = False

    def spend(self, work: float = 0.0, errors: int | None = None) -> bool:
        """Count `work` as done, and say whether to go on. Call it from the main thread only."""
        budget: Budget | None = self
        while budget is not None:
            budget._spent += work
            budget = budget._parent if budget._metered else None
        self._run.checks += 1
        self._stopped = self._stopped or self._spent >= self._limit or self._stopped_from_outside()
        if self._run.watch:
            self._run.watch(Progress(self._stage, self._done(), errors))
        return not self._stopped

    def keep_waiting(self) -> bool:
        """Whether to go on waiting for a slice from a cluster.

        How often it is asked depends on the clock, so a "no" is put down to the last `spend`.
        """
        run, absence = self._run, self.workers.absence()
        if absence > _LONGEST_ABSENCE or (absence and self._is_over()):
            run.abandoned = True
            warnings.warn(_NO_WORKERS, RuntimeWarning, stacklevel=1)
        self._stopped = self._stopped_from_outside()
        return not self._stopped

    @property
    def work_left(self) -> float:
        """Infinite under a time limit, so that it never depends on the clock."""
        return max(self._limit - self._spent, 0.0)

    def part(self, fraction: float = 1.0, stage: str | None = None) -> "Budget":
        """A budget of that fraction of what is left. What it does not spend stays here."""
        work = fraction * self.work_left
        part = Budget(work, fraction * max(self._deadline - clock(), 0.0), self.workers)
        part._run, part._parent, part._stage = self._run, self, stage or self._stage
        return part

    def shared_among(self, items: Sequence[T]) -> Iterator[tuple[T, "Budget"]]:
        """Each item with an equal part of what those before it have left."""
        for done, item in enumerate(items):
            yield item, self.part(1 / (len(items) - done))

    def at_most(self, work: float) -> "Budget":
        """A part that also stops after `work`, even under a time limit."""
        part = self.part()
        part._limit = min(part._limit, work)
        return part

    def unmetered(self) -> "Budget":
        """A part that only the clock or Ctrl-C stops, for work known to be polynomial."""
        part = self.part()
        part._limit, part._metered = math.inf, False
        return part

    def local(self) -> "Budget":
        """A part that runs on this thread, for small searches that are not worth sending out."""
        part = self.part()
        part.workers = Threads(1)
        return part

    def trace(self) -> Trace:
        return Trace(int(self._spent), self._run.checks, tuple(self._run.stops), self.workers.pace)

    def _stopped_from_outside(self) -> bool:
        run = self._run
        if run.replayed is not None:
            stop = run.checks in run.replayed.stops or run.checks > run.replayed.checks
        else:
            stop = self._is_over()
        if stop:
            run.stops.append(run.checks)
        return stop

    def _is_over(self) -> bool:
        return self._run.abandoned or _interrupted.is_set() or clock() >= self._deadline

    def _done(self) -> float:
        """The part used of the current stage, which is a direct part of the whole budget."""
        if self._parent is not None and self._parent._parent is not None:
            return self._parent._done()
        seconds = self._deadline - self._started
        used = max(self._spent / max(self._limit, 1.0), (clock() - self._started) / (seconds or 1))
        return min(used, 1.0)


@contextmanager
def stopping_on_interrupt() -> Iterator[threading.Event]:
    """Make a first Ctrl-C end every search with its best rule so far; a second one raises."""

    def stop(*_: object) -> None:
        if _interrupted.is_set():
            raise KeyboardInterrupt
        _interrupted.set()

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield _interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
        _interrupted.clear()
