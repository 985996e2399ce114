"""Writing files so that nothing is lost, by a failure or by a slip of the user's."""

import os
import re
import secrets
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from provefit._base.errors import InputError

PathLike = str | os.PathLike[str]
# Says why the file at a path must not be replaced, as in "is not a report", or None if it may be.
Guard = Callable[[Path], str | None]

_LARGEST_MARKED = 1 << 27


@contextmanager
def replacing(path: PathLike, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a scratch file that takes the place of `path` only once it is whole and on disk.

    A `private` file can be read by its owner only.
    """
    if not is_replaced(Path(path)):
        descriptor = _descriptor(Path(path))
        opened = os.open(path, os.O_WRONLY) if descriptor is None else os.dup(descriptor)
        with os.fdopen(opened, "wb") as device:
            yield device
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".provefit-{secrets.token_hex(8)}.tmp")
    mode = 0o600 if private else 0o666
    try:
        with open(scratch, "xb", opener=partial(os.open, mode=mode)) as stream:
            if target.exists() and not private:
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
    candidates = [int(path.name)] if numbered else [1, 2]
    return next((number for number in candidates if _is_open_as(path, number)), None)


def _is_open_as(path: Path, descriptor: int) -> bool:
    with suppress(OSError, OverflowError):
        found = path.stat()
        # Windows numbers neither devices nor pipes, so there NUL would equal any pipe.
        return found.st_ino != 0 and os.path.samestat(found, os.fstat(descriptor))
    return False


@contextmanager
def sole_writer(path: PathLike | None) -> Iterator[None]:
    """Runs that read and then replace one file take turns, or one would lose the other's work."""
    if path is None or not is_replaced(Path(path)):
        yield
        return
    from filelock import FileLock  # It loads asyncio, which most commands can do without.

    target = Path(path).resolve()
    with FileLock(target.with_name(f".{target.name}.lock")):
        yield


def is_replaced(path: Path) -> bool:
    """A device, a pipe or a file that the shell opened is written to instead."""
    return _descriptor(path) is None and (path.is_file() or not path.exists())


def check_output(
    output: PathLike,
    inputs: Iterable[PathLike] = (),
    guard: Guard | None = None,
    *,
    force: bool = False,
) -> None:
    """Refuse, before any work is done, an output that cannot be written or would lose something.

    `force` overrules the `guard` and a read-only file. Nothing lets an input be overwritten.
    """
    target = Path(output)
    if target.is_dir():
        raise InputError(f"{output} is a folder; name a file to write")
    if not target.absolute().parent.is_dir():
        raise InputError(f"cannot write {output}: the folder {target.parent} does not exist")
    if is_replaced(target) and not os.access(target.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {output}: its folder is read-only")
    if not target.is_file():
        return
    for source in inputs:
        if str(source) == "-" and _is_open_as(target, 0):
            raise InputError(f"the output {output} would overwrite the standard input")
        if Path(source).exists() and target.samefile(source):
            raise InputError(f"the output {output} would overwrite the input {source}")
    if guard and not force and is_replaced(target) and (reason := _why_kept(target, guard)):
        raise InputError(
            f"{output} exists and {reason}, so it was kept; name another file, or replace it "
            "with --force (force=True)"
        )


def _why_kept(path: Path, guard: Guard) -> str | None:
    found = path.stat()
    # The mode too, since the system lets an administrator write to any file.
    if not found.st_mode & 0o222 or not os.access(path, os.W_OK):
        return "is read-only"
    return guard(path) if found.st_size else None


def marked(kind: str, mark: str) -> Guard:
    """The guard for a `kind` of file in which provefit always writes the text `mark`."""

    def guard(path: Path) -> str | None:
        content = _office_properties(path) if zipfile.is_zipfile(path) else _content(path)
        if mark.encode() not in content:
            return f"is not {kind} of provefit's"
        times = set(re.findall(rb"<dcterms:(?:created|modified)[^>]*>([^<]*)", content))
        return "was saved again by another program" if len(times) > 1 else None

    return guard


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.stat().st_size < _LARGEST_MARKED else b""


def _office_properties(path: Path) -> bytes:
    with (
        suppress(KeyError, RuntimeError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
        archive.open("docProps/core.xml") as stream,
    ):
        return stream.read(_LARGEST_MARKED)
    return b""
