"""A model where it is used: one expression tree, and a printer for each target."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from provefit._base.errors import InputError
from provefit._base.files import PathLike, check_output, replacing

if TYPE_CHECKING:
    from provefit._store.model import Model

# Each target is a module of this name, whose library is loaded only when it is asked for.
SUFFIXES = {"sql": ".sql", "xlsx": ".xlsx", "html": ".html", "python": ".py", "onnx": ".onnx"}
DIALECT, TABLE = "sqlite", "data"


def export(
    model: "Model",
    to: str,
    path: PathLike | None = None,
    *,
    dialect: str | None = None,
    table: str | None = None,
    keep: Sequence[str] | str = (),
    force: bool = False,
    decide_gaps: bool = False,
) -> str | bytes:
    """The export, which is also written to `path` if there is one."""
    if not isinstance(to, str) or to not in SUFFIXES:
        raise InputError(f"an export is one of {', '.join(SUFFIXES)}, not {to!r}")
    if to != "sql" and (dialect is not None or table is not None or keep):
        raise InputError(f"a dialect, a table and columns to keep are for sql, not for {to}")
    if path is not None:
        from provefit._store.outputs import over_export

        check_output(path, (), over_export, force=force)
        if (named := target_of(path)) not in (None, to):
            raise InputError(f"{path} is named like {named}; give it the ending {SUFFIXES[to]}")
    try:
        printer = import_module(f"{__name__}.{to}")
    except ModuleNotFoundError as error:
        if error.name != "onnx":
            raise
        raise InputError(
            "export to onnx needs onnx; install provefit with its extra [onnx]"
        ) from None
    from provefit._store.private import published

    kept = [keep] if isinstance(keep, str) else list(keep)
    settings = (dialect or DIALECT, TABLE if table is None else table, kept) if to == "sql" else ()
    content: str | bytes = printer.write(published(model), decide_gaps, *settings)
    if path is not None:
        with replacing(path) as stream:
            stream.write(as_bytes(content))
    return content


def target_of(path: PathLike) -> str | None:
    """The target that a file's ending stands for."""
    return next((to for to, end in SUFFIXES.items() if Path(path).suffix.lower() == end), None)


def as_bytes(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
