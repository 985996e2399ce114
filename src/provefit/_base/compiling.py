"""The ties between `jit` and Numba, which is slow to load. The first kernel imports them."""

import time
from contextlib import suppress
from typing import Any

from numba.core import event
from numba.core.caching import FunctionCache

from provefit._base.jit import compiler


class Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which a finished kernel never needs."""
        with suppress(OSError):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Numba would let a full disk abort the call whose kernel it has just compiled."""
        with suppress(OSError):
            super().save_overload(signature, result)


class _Stopwatch(event.Listener):
    def __init__(self) -> None:
        self._depth = 0
        self._started = 0.0

    def on_start(self, _: event.Event) -> None:
        if self._depth == 0:
            self._started = time.monotonic()
            if compiler.announce:
                compiler.announce()
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            compiler.seconds += time.monotonic() - self._started


event.register("numba:compile", _Stopwatch())
