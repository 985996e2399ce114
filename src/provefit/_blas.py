"""One thread in every numeric library, so that no result depends on how a sum was shared out."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be seen)

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS has one limit for the process, so the last of several overlapping fits lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(libraries().select(user_api="blas").limit(limits=1))
        _holders += 1
    try:
        with libraries().select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
