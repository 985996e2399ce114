"""Users' text on its way out: to spreadsheets and to terminals."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import BinaryIO

_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_HARMLESS = re.compile(r"[-+](?:(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)?")
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
_BLOCK_ROWS = 4096


def write_csv(
    stream: BinaryIO, header: Sequence[str] | None, rows: Iterable[Iterable[object]]
) -> None:
    """Write rows as UTF-8 as they come. With `header=None`, continue an earlier call.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    remaining = chain([] if header is None else [header], rows)
    while block := list(islice(remaining, _BLOCK_ROWS)):
        stream.write("".join(_lines(block)).encode(errors="backslashreplace"))


def _lines(rows: Iterable[Iterable[object]]) -> Iterable[str]:
    line = io.StringIO()
    # The csv module quotes a carriage return only if it is part of the line end.
    writer = csv.writer(line, lineterminator="\r\n")
    for row in rows:
        line.seek(0)
        line.truncate()
        writer.writerow(map(_inert, row))
        yield line.getvalue()[:-2] + "\n"


def _inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        return "'" + cell
    return cell


def exact(value: float) -> str:
    """The shortest text that reads back as `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def printable(text: str) -> str:
    """`text` on one line, with every character that a terminal would act on escaped."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in text)


def _is_control(char: str) -> bool:
    return (
        unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(char) in _REORDERING
    )
