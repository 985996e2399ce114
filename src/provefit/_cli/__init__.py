"""The command line. A command imports its heavy modules when it runs, so that --help is quick."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from provefit._base.errors import InputError
from provefit._base.version import __version__
from provefit._cli.options import warn

_COMMANDS = (
    *("demo", "app", "fit", "show", "predict", "verify", "report", "export"),
    *("split", "draft", "certify", "monitor", "plan", "lab"),
)
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_OBJECTS_PER_COLLECTION = 100_000


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # Most objects belong to the libraries and live to the end. Looking through them for
        # garbage, while importing and again at exit, takes a tenth of a short command.
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings(), _terminating_as_interrupted():
                warnings.showwarning = lambda message, *_: warn(str(message))
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            # The reader has all it wants; Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_PIPE_CLOSED)
        except (InputError, OSError, MemoryError) as error:
            raise _BadInput(_explained(error)) from None


@contextmanager
def _terminating_as_interrupted() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that the best model is kept and no temporary file is left."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(number: int, frame: Any) -> None:
        handler = signal.getsignal(signal.SIGINT)  # a background job ignores Ctrl-C
        (handler if callable(handler) else signal.default_int_handler)(number, frame)

    previous = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _explained(error: Exception) -> str:
    from provefit._tables import printable

    if isinstance(error, MemoryError):
        return "there is not enough memory for this table; try fewer rows or columns"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(str(error))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="provefit")
def main() -> None:
    """Small, readable classifiers with a verifiable bound on their true error.

    Start with: provefit demo
    """
