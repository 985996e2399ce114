"""Sizes past which provefit refuses at once. Each is set well above real use."""

import os
from contextlib import suppress
from pathlib import Path

from provefit._base.errors import InputError

MAX_TABLE_BYTES = 8 << 30
MAX_CELLS = 500_000_000
MAX_COLUMNS = 50_000
MAX_CLASSES = 1_000
MAX_POLYNOMIAL_TERMS = 10_000
MAX_SIZE = 4_096
MAX_MODEL_BYTES = 256 << 20
MAX_MODEL_NESTING = 32
# Nothing that is handed over tells of a category, band or subgroup with fewer rows.
FEWEST_ROWS = 10
# A search that would need more works in blocks, or stops early with a valid lower bound.
SEARCH_BYTES = 1 << 30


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


def require_room(rows: int, width: int, held: int | None = None) -> None:
    """A fit holds the table, its rows by role, their features, and a search's sorted copy."""
    held = 8 * rows * width if held is None else held
    require_memory(4 * held, f"a fit of {rows:,} rows of {width:,} columns")
