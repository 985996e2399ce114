"""The one decorator for compiled kernels."""

import hashlib
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_SHARED_KERNELS = Path(__file__).parents[1] / "_rules" / "geometry"
# Without its runtime, Numba counts no references to arrays: calls are cheap and compile sooner.
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_COMPILED = re.compile(rb"@kernel|@subroutine|@intrinsic|read by kernels")


def kernel(function: F) -> F:
    """Compile `function` on first use, without the GIL, and cache it where that is possible.

    A kernel may call kernels of its own folder and of `_rules.geometry`, and read constants of the
    files that hold those kernels. It allocates nothing: its caller brings the arrays.
    """
    # Numba watches only a function's own file, so a caller could keep an outdated callee.
    # It names cache files after the function, so a salted name retires them.
    function.__qualname__ += "_" + _salt(Path(function.__code__.co_filename).parent)
    compiled: Any = numba.njit(function, **_OPTIONS)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def subroutine(function: F) -> F:
    """A part of a kernel. Unless Python calls it, this compiles sooner than a kernel of its own."""
    return register_jitable(**_OPTIONS)(function)


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which a finished kernel never needs."""
        with suppress(OSError):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Numba would let a full disk abort the call whose kernel it has just compiled."""
        with suppress(OSError):
            super().save_overload(signature, result)


@cache
def _salt(folder: Path) -> str:
    paths = sorted({*folder.glob("*.py"), *_SHARED_KERNELS.glob("*.py"), Path(__file__)})
    sources = (path.read_bytes() for path in paths)
    return hashlib.sha256(b"".join(s for s in sources if _COMPILED.search(s))).hexdigest()[:12]


class _Compiler(event.Listener):
    """Times the compilation of `@kernel` functions, and announces it."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.announce: Callable[[], None] | None = None
        self._depth = 0
        self._started = 0.0

    def on_start(self, _: event.Event) -> None:
        if self._depth == 0:
            self._started = time.monotonic()
            if self.announce:
                self.announce()
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.seconds += time.monotonic() - self._started


compiler = _Compiler()
event.register("numba:compile", compiler)


def clock() -> float:
    """Seconds on a clock that stands still during compilation, so time limits go to search."""
    return time.monotonic() - compiler.seconds
