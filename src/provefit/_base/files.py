"""Writing files so that a failure loses nothing."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from provefit._base.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a scratch file that takes the place of `path` only once it is whole and on disk."""
    descriptor = _descriptor(Path(path))
    if descriptor is not None or (Path(path).exists() and not Path(path).is_file()):
        # A device, a pipe or a file that the shell opened must be written to, not replaced.
        opened = os.open(path, os.O_WRONLY) if descriptor is None else os.dup(descriptor)
        with os.fdopen(opened, "wb") as device:
            yield device
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".provefit-{secrets.token_hex(8)}.tmp")
    try:
        with scratch.open("xb") as stream:
            if target.exists():
                scratch.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = os.fspath(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def _descriptor(path: Path) -> int | None:
    """The open file that `path` is another name for, as /dev/stdout and /dev/fd/3 are."""
    numbered = path.name.isdecimal() and path.parent.name == "fd"
    for descriptor in [int(path.name)] if numbered else [1, 2]:
        with suppress(OSError, OverflowError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def check_output(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    target = Path(output)
    if target.is_dir():
        raise InputError(f"{output} is a folder; name a file to write")
    if not target.absolute().parent.is_dir():
        raise InputError(f"cannot write {output}: the folder {target.parent} does not exist")
    replaced = _descriptor(target) is None and (target.is_file() or not target.exists())
    if replaced and not os.access(target.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {output}: its folder is read-only")
    for source in inputs:
        if target.is_file() and Path(source).exists() and target.samefile(source):
            raise InputError(f"the output {output} would overwrite the input {source}")
