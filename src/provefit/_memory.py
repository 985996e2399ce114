"""Refusing at once a job that the machine's memory cannot hold."""

import os
from contextlib import suppress
from pathlib import Path

from provefit._errors import InputError

# A container's limit, under versions 2 and 1 of Linux control groups.
_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(n_bytes: int, what: str) -> None:
    # No machine is so small, and most calls are for little.
    if n_bytes > 1 << 26 and n_bytes > (limit := memory_limit()):
        raise InputError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB of memory, and this process may use "
            f"{limit / 1e9:,.1f} GB; use fewer rows or columns"
        )


def memory_limit() -> int:
    """The least of the machine's, the container's and the process's limits, in bytes."""
    limits = [1 << 62]
    if os.name == "posix":
        import resource

        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits += [resource.getrlimit(k)[0] for k in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for name in _LIMIT_FILES:
        with suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    return min(limit for limit in limits if limit > 0)
