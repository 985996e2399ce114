"""Showing on standard error that a long fit is alive."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from provefit._base.budget import Progress
from provefit._base.jit import compiler

_SECONDS_BETWEEN_LINES = 5.0
_COMPILING = "Compiling the search for this machine; later runs start at once."


@contextmanager
def showing_progress(shown: bool) -> Iterator[Callable[[Progress], None] | None]:
    if not shown:
        yield None
        return
    console = Console(stderr=True, highlight=False, markup=False)

    def announce() -> None:
        compiler.announce = None
        console.print(_COMPILING)

    compiler.announce = announce
    try:
        with (_bar if console.is_terminal else _lines)(console) as watch:
            yield watch
    finally:
        compiler.announce = None


def _status(progress: Progress) -> str:
    best = "" if progress.errors is None else f", best so far {progress.errors} errors"
    return progress.stage + best


@contextmanager
def _bar(console: Console) -> Iterator[Callable[[Progress], None]]:
    columns = TimeElapsedColumn(), BarColumn(), TextColumn("{task.description}")
    with Bars(*columns, console=console, transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task("starting", total=1.0)
        yield lambda now: bars.update(bar, completed=now.done, description=_status(now))


@contextmanager
def _lines(console: Console) -> Iterator[Callable[[Progress], None]]:
    started = last = time.monotonic()

    def watch(progress: Progress) -> None:
        nonlocal last
        if (now := time.monotonic()) - last >= _SECONDS_BETWEEN_LINES:
            last = now
            used = f"{progress.done:.0%} of its budget used"
            console.print(f"{now - started:.0f} s: {_status(progress)}; {used}")

    yield watch
