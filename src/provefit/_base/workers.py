"""Where the slices of a search run: on threads here, or on a Dask cluster."""

import math
import sys
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any, Protocol, TypeAlias

from provefit._base.work import Pace

# Gives the result of a slice, or None if that is not there after a moment.
Pending: TypeAlias = Callable[[], Any]
Submit: TypeAlias = Callable[..., Pending]

# Long slices hide the scheduler's latency and still let a stop take effect in time.
_CLUSTER_SLICE_WORK = 100_000_000
# Searches that take turns come back to a problem, which should not travel again.
_HELD_PROBLEMS = 8
_POLLING_SECONDS = 0.25


class Workers(Protocol):
    @property
    def pace(self) -> Pace: ...

    def holding(self, problem: Any) -> AbstractContextManager[Submit]:
        """Give the workers `problem`; the result starts `problem.advance(*arguments)`."""

    def absence(self) -> float:
        """For how many seconds there has been no worker."""


class Threads:
    def __init__(self, count: int, pace: Pace | None = None) -> None:
        self.count = count
        self.pace = pace or Pace()

    @contextmanager
    def holding(self, problem: Any) -> Iterator[Submit]:
        if self.count == 1:
            yield lambda *arguments: partial(problem.advance, *arguments)
            return
        pool = ThreadPoolExecutor(self.count, thread_name_prefix="provefit")
        try:
            yield lambda *arguments: pool.submit(problem.advance, *arguments).result
        finally:
            pool.shutdown(cancel_futures=True)

    def absence(self) -> float:
        return 0.0


class Cluster:
    """A Dask client's workers. Slices are pure, so those of a lost worker are simply rerun."""

    def __init__(self, client: Any) -> None:
        self.client = client
        threads = sum(client.nthreads().values())
        self.pace = Pace(window=max(3 * threads, 4), slice_work=_CLUSTER_SLICE_WORK, remote=True)
        self._held: deque[tuple[Any, Any]] = deque(maxlen=_HELD_PROBLEMS)
        self._last_seen = time.monotonic()

    @contextmanager
    def holding(self, problem: Any) -> Iterator[Submit]:
        self._last_seen = time.monotonic()

        def submit(*arguments: Any) -> Pending:
            if self.client.status != "running":
                return lambda: None
            task = _advance, self._future_of(problem), _Box(arguments)
            return partial(self._result, self.client.submit(*task, pure=False))

        yield submit

    def absence(self) -> float:
        if self.client.status != "running" or self._last_seen == -math.inf:
            return math.inf
        if self.client.nthreads():
            self._last_seen = time.monotonic()
            return 0.0
        return time.monotonic() - self._last_seen

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            with suppress(TimeoutError):
                step = future.result(timeout=_POLLING_SECONDS)
                self._last_seen = time.monotonic()
                return step
        except (CancelledError, KilledWorker):  # the scheduler is gone, or has given the slice up
            self._last_seen = -math.inf
        return None

    def _future_of(self, problem: Any) -> Any:
        future = next((future for known, future in self._held if known is problem), None)
        if future is None:
            # A task, unlike scattered data, can be recomputed when its only holder dies.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self.client.submit(_unbox, _Box(problem), key=f"provefit-{uuid.uuid4()}")
            self._held.append((problem, future))
        return future


class _Box:
    """Keeps Dask from taking tuples and dataclasses apart in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unbox(box: _Box) -> Any:
    return box.content


def _advance(problem: Any, arguments: _Box) -> Any:
    return problem.advance(*arguments.content)


def available_workers(threads: int) -> Workers:
    """The active Dask client if there is one, and otherwise threads."""
    distributed = sys.modules.get("distributed")
    if distributed is not None:
        with suppress(ValueError):  # this is no task of a worker
            distributed.get_worker()
            return Threads(threads)  # its slices could wait for the very thread that it holds
        with suppress(ValueError):  # no client is open
            return Cluster(distributed.default_client())
    return Threads(threads)
