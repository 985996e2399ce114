"""One thread in every numeric library, so that no result depends on how a sum was shared out."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
# The limits from before the first fit, once for each fit that is running.
_before: list[list[int]] = []


@cache
def libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be seen)

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS has one limit for the process, so the last of several overlapping fits lifts it."""
    blas = libraries().select(user_api="blas").lib_controllers
    with _lock:
        _before.append(_before[0] if _before else [library.num_threads for library in blas])
        _set_threads(blas, [1] * len(blas))
    try:
        with libraries().select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            before = _before.pop()
            if not _before:
                _set_threads(blas, before)


def _set_threads(blas: list[Any], counts: list[int]) -> None:
    # threadpoolctl ignores other threads until the one that set a limit has left a block.
    with libraries().select(user_api="openmp").limit():
        for library, count in zip(blas, counts, strict=True):
            library.set_num_threads(count)
