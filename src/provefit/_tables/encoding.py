"""The encoding of a text file."""

import codecs
import re
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from provefit._base.errors import InputError

_BLOCK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# What Windows calls "ANSI" in each part of the world.
_CODE_PAGES = [*(f"cp{page}" for page in range(1250, 1259)), "cp874", "cp932", "cp949", "cp950"]
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1e]")


def detect_encoding(path: Path, name: str, given: str | None) -> tuple[str, str | None]:
    """An encoding in which the whole file decodes, and a notice if it is a guess."""
    with path.open("rb") as stream:
        head = stream.read(4096)
    shown = next((encoding for mark, encoding in _MARKS if head.startswith(mark)), None)
    if shown := shown or _wide_encoding(head):
        return _checked(path, name, shown), None
    if 20 * (len(_CONTROL.findall(head)) + head.count(b"\0" * 64) * 64) > len(head):
        raise InputError(f"{name} is not a table: expected text, xlsx, Parquet, .npy or .npz")
    # Text in another encoding is next to never valid UTF-8, unless it is all ASCII.
    if _first_bad_line(path, "utf-8") is None:
        return (given if given and b"\x1b$" in head else "utf-8"), None
    if given and _first_bad_line(path, given) is None:
        return given, None
    guess = _checked(path, name, _guess(path))
    tried = given or "UTF-8"
    return guess, f"{name} is not {tried} and was read as {guess}; if it is wrong, use --encoding"


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 without a byte-order mark: every other byte of digits and separators is zero."""
    for zeros, others, encoding in ((1, 0, "utf-16-le"), (0, 1, "utf-16-be")):
        if 4 * head[zeros::2].count(0) > len(head) > 20 * head[others::2].count(0):
            return encoding
    return None


def _guess(path: Path) -> str:
    with path.open("rb") as stream:
        lines = iter(lambda: stream.readline(_BLOCK), b"")
        sample = b"".join(
            line[:4096] for line in islice((x for x in lines if not x.isascii()), 200)
        )
    as_utf8 = sample.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if len(re.findall(r"[^\0-\x7f]", as_utf8)) >= 3 * damaged:
        return "utf-8"
    # A few accents are too little for statistics, and Western Europe is the likeliest source.
    if not re.search(rb"[\x80-\xff]{3}|[\x81\x8d\x8f\x90\x9d]", sample):
        return "cp1252"
    best = from_bytes(sample, cp_isolation=[*_CODE_PAGES, "gb18030"]).best()
    return best.encoding if best else "cp1252"


def _checked(path: Path, name: str, encoding: str) -> str:
    if (line := _first_bad_line(path, encoding)) is not None:
        raise InputError(
            f"{name}, line {line}: the text is not valid {encoding.removesuffix('-sig')}; "
            "save the file as UTF-8, or use --encoding"
        )
    return encoding


def _first_bad_line(path: Path, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    with path.open("rb") as stream:
        try:
            while block := stream.read(_BLOCK):
                line += decoder.decode(block).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
        except UnicodeError:
            return line
    return None
