"""Opening a file as the format that its first bytes show, whatever it is called."""

import codecs
import gzip
import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._base.limits import MAX_TABLE_BYTES
from provefit._base.text import printable
from provefit._tables.options import CODE_PAGES, UNICODE
from provefit._tables.readers.packages import ARFF, PACKAGES, read_arff, read_package
from provefit._tables.readers.source import Expected, Source, read_as
from provefit._tables.readers.text import read_delimited
from provefit._tables.readers.typed import (
    read_npy,
    read_npz,
    read_parquet,
)
from provefit._tables.readers.workbook import read_workbook
from provefit._tables.spelling import check_size

_GUESS_BYTES = 1 << 22


@contextmanager
def open_source(path: PathLike, expected: Expected, *, whole: bool) -> Iterator[Source]:
    """Open `path`, or standard input for "-". Limits on size apply if it is to be held `whole`."""
    from_stdin = os.fspath(path) == "-"
    name = "standard input" if from_stdin else printable(os.fspath(path))
    with ExitStack() as stack:
        try:
            file = _spooled(sys.stdin.buffer, name, stack) if from_stdin else Path(path)
            if not file.is_file() and not file.is_dir():
                file = _spooled(stack.enter_context(file.open("rb")), name, stack)
            if file.is_file() and _start(file).startswith(b"\x1f\x8b"):
                with read_as(name, "gzip"), gzip.open(file) as packed:
                    file = _spooled(packed, name, stack)
            if whole:
                _check_bytes(name, file.stat().st_size)
            source = _read(file, name, expected, stack)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror or error}") from error
        if not source.names:
            raise InputError(f"{name} has no columns")
        check_size(name, (source.length or 0) if whole else 0, len(source.names))
        source.chunks = expected.skips.among(source.chunks)
        yield source


def _spooled(stream: IO[bytes] | gzip.GzipFile, name: str, stack: ExitStack) -> Path:
    """A copy on disk of what can be read only once: every format needs more than one pass."""
    path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="provefit-"))) / "table"
    with path.open("wb") as copy:
        while block := stream.read(1 << 20):
            copy.write(block)
            _check_bytes(name, copy.tell())
    return path


def _check_bytes(name: str, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_TABLE_BYTES:,} bytes")


def _start(file: Path, size: int = 64) -> bytes:
    with file.open("rb") as stream:
        return stream.read(size)


def _read(file: Path, name: str, expected: Expected, stack: ExitStack) -> Source:
    if file.is_dir() or (magic := _start(file)).startswith(b"PAR1\x15"):
        return read_parquet(file, name, stack, expected.habits.exact_parquet)
    if start := next((start for start in PACKAGES if re.match(start, magic, re.DOTALL)), None):
        return read_package(file, name, start, expected)
    if magic.startswith(b"\x93NUMPY"):
        return read_npy(file, name)
    if zipped := magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with read_as(name, "a workbook or .npz file"), zipfile.ZipFile(file) as archive:
            members = archive.infolist()
        _check_bytes(name, sum(member.file_size for member in members))
        if all(member.filename.endswith(".npy") for member in members):
            return read_npz(file, name)
        if not {"[Content_Types].xml", "mimetype"} & {member.filename for member in members}:
            raise InputError(f"{name} is a zip archive and no workbook; unpack it first")
    if zipped or magic.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(file, name, expected)
    return _read_text(file, name, expected, stack)


def _read_text(file: Path, name: str, expected: Expected, stack: ExitStack) -> Source:
    encoding = expected.options.encoding or _guess_encoding(file, expected.options.code_page)
    stream = stack.enter_context(file.open(encoding=encoding, newline=""))
    stack.enter_context(_decoding(name, encoding))
    is_arff = ARFF.match(stream.read(1 << 18))
    stream.seek(0)
    source = (
        read_arff(file, name, encoding, expected)
        if is_arff
        else read_delimited(stream, name, expected)
    )
    source.encoding = codecs.lookup(encoding).name
    if not expected.options.encoding and source.encoding not in UNICODE:
        source.notices.append(f"guessed that {name} is in {encoding}; if not, use --encoding")
    return source


def _guess_encoding(file: Path, code_page: str | None) -> str:
    import chardet

    start, pages = _start(file, _GUESS_BYTES), [code_page] if code_page else CODE_PAGES
    guess = chardet.detect(
        start,
        max_bytes=len(start) + 1,
        include_encodings=[*UNICODE, *pages],
        no_match_encoding=None,
    )
    # Text with a control character in it is not recognised, and only its start was looked at.
    return "utf-8" if guess["encoding"] in (None, "ascii") else str(guess["encoding"])


@contextmanager
def _decoding(name: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        advice = "save it as UTF-8, or name its encoding, as in --encoding cp1252"
        problem = f"is not a table in a known format, nor valid {encoding} text"
        raise InputError(f"{name} {problem}; if it is text, {advice}") from error
