"""The one decorator for compiled kernels. Numba is not loaded until it is applied."""

import hashlib
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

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
    import numba

    from provefit._base.compiling import Cache

    # Numba watches only a function's own file, so a caller could keep an outdated callee.
    # It names cache files after the function, so a salted name retires them.
    function.__qualname__ += "_" + _salt(Path(function.__code__.co_filename).parent)
    compiled: Any = numba.njit(function, **_OPTIONS)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = Cache(function)
    return cast(F, compiled)


def subroutine(function: F) -> F:
    """A part of a kernel. Unless Python calls it, this compiles sooner than a kernel of its own."""
    from numba.extending import register_jitable

    return register_jitable(**_OPTIONS)(function)


@cache
def _salt(folder: Path) -> str:
    paths = sorted({*folder.glob("*.py"), *_SHARED_KERNELS.glob("*.py"), Path(__file__)})
    sources = (path.read_bytes() for path in paths)
    return hashlib.sha256(b"".join(s for s in sources if _COMPILED.search(s))).hexdigest()[:12]


@dataclass
class _Compiler:
    """The time spent compiling kernels, and whom to tell when that starts."""

    seconds: float = 0.0
    announce: Callable[[], None] | None = None


compiler = _Compiler()


def clock() -> float:
    """Seconds on a clock that stands still during compilation, so time limits go to search."""
    return time.monotonic() - compiler.seconds
