"""Where a fit runs. A replay can be expected to repeat it only where all of this is the same."""

import hashlib
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from provefit._base.version import __version__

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


@cache
def versions() -> dict[str, str]:
    found = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")}
    python, machine = platform.python_version(), platform.machine()
    return {"provefit": __version__, "python": python, "machine": machine, **found}


@cache
def this_platform() -> dict[str, str]:
    instructions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    blas = libraries().select(user_api="blas").info()
    kernels = {_blas_name(one) for one in blas}
    return {
        # The last digits of exp and log are those of the C library.
        "system": " ".join([platform.system(), *platform.libc_ver()]).strip(),
        # NumPy picks its loops by these. Kernels give the same digits on every processor.
        "processor": " ".join(instructions.get("found") or instructions.get("baseline", [])),
        "BLAS": ", ".join(sorted(kernels)),
        "source": _source_digest(),
    }


def _blas_name(info: dict[str, str]) -> str:
    """One release of NumPy comes with different builds, from PyPI and from conda."""
    release = ".".join(str(info["version"]).split(".")[:3])
    return f"{info['internal_api']} {release} {info.get('architecture') or ''}".strip()


def _source_digest() -> str:
    """Tells apart two states of the code that bear the same version."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
