"""Where a fit runs. A replay can be expected to repeat it only where all of this is the same."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from provefit._blas import libraries
from provefit._version import __version__


@cache
def versions() -> dict[str, str]:
    found = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")}
    python, machine = platform.python_version(), platform.machine()
    return {"provefit": __version__, "python": python, "machine": machine, **found}


@cache
def this_platform() -> dict[str, str]:
    from llvmlite.binding import get_host_cpu_name

    blas = libraries().select(user_api="blas").info()
    kernels = {_blas_name(one) for one in blas}
    return {
        # The last digits of exp and log are those of the C library.
        "system": " ".join([platform.system(), *platform.libc_ver()]).strip(),
        "processor": get_host_cpu_name(),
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
