"""What reading a file takes, and what it gives."""

from dataclasses import dataclass
from typing import Literal, get_args

from provefit._base.errors import InputError
from provefit._base.record import Record
from provefit._tables.spelling import level_text, listed, quoted
from provefit._tables.table import Kind, Table

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What Windows calls "ANSI" in each part of the world.
CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949, 950)), "gb18030")


class ReadOptions(Record, frozen=True, omit_defaults=True):
    """How to read a file. A column is a name, a number from 1 (or back from -1), or "last".

    `separator`, `decimal` and `date_order` settle what a file leaves open, and give
    way where it plainly shows otherwise; so a model's options still fit a file saved elsewhere.

    Training fills in the rest. `layout` is every column of its file, to place the columns of a
    file without names; after `decimal_commas`, no later 1.234 is taken at face value. `skipped`
    has the number and the hashed cells of each row that was no data. A later file is in Unicode or
    in `code_page`. `edition` is the format whose readers found the model's data.
    """

    target: str | None = None
    group: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    kinds: tuple[tuple[str, Kind], ...] = ()
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    layout: tuple[str, ...] = ()
    decimal_commas: bool = False
    skip_rows: tuple[int, ...] = ()
    skipped: tuple[tuple[int, tuple[int, ...]], ...] = ()
    edition: Literal[1, 2, 3] = 1
    by: tuple[str, ...] = ()
    code_page: str | None = None
    versus: str | None = None
    time: str | None = None
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()
    descriptions: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        for _, kind in self.kinds:
            if kind not in get_args(Kind):
                raise InputError(f"--type takes {listed(get_args(Kind))}, not {quoted(kind)}")
        for name, levels in self.orders:
            if len(levels) < 2 or len(set(map(level_text, levels))) < len(levels):
                raise InputError(f"--order takes two or more different levels of {quoted(name)}")
        if (char := self.separator_character) is not None and (len(char) != 1 or char in '"\r\n\0'):
            raise InputError(f"--separator must be one character, tab or space, not {quoted(char)}")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"--encoding {quoted(self.encoding)} is not a text encoding") from None

    @property
    def separator_character(self) -> str | None:
        spelt_out: dict[str | None, str] = {"tab": "\t", "\\t": "\t", "space": " "}
        return spelt_out.get(self.separator, self.separator)


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a file, with the notices that no earlier batch gave."""

    table: Table
    kept: dict[str, list[str]]
    notices: tuple[str, ...] = ()
