"""Writing files so that a failure loses nothing."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from provefit._errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a scratch file that takes the place of `path` only once it is whole and on disk."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe must be written to, not replaced.
        with Path(path).open("wb") as device:
            yield device
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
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


def check_output(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    target = Path(output)
    if target.is_dir():
        raise InputError(f"{output} is a folder; name a file to write")
    if not target.absolute().parent.is_dir():
        raise InputError(f"cannot write {output}: the folder {target.parent} does not exist")
    for source in inputs:
        if target.is_file() and Path(source).exists() and target.samefile(source):
            raise InputError(f"the output {output} would overwrite the input {source}")
