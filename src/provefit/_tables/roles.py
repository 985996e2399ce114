"""Which columns of a file are the features, the target and the group."""

import re
from dataclasses import dataclass

import msgspec

from provefit._errors import InputError
from provefit._tables.header import has_blank_name
from provefit._tables.names import check_distinct, locate, suggestion
from provefit._tables.options import ReadOptions
from provefit._tables.source import Chunk, Source, is_empty
from provefit._tables.spelling import listed, quoted

_POSITION = re.compile(r"-?[1-9][0-9]{0,8}|last")


@dataclass(frozen=True)
class Roles:
    """Positions in the file."""

    features: list[int]
    target: int | None
    group: int | None


def names_in(options: ReadOptions) -> list[str]:
    """The columns that `options` refer to by name."""
    given = (options.target, options.group, *options.ignore, *options.keep, *dict(options.kinds))
    return [column for column in given if column and not _POSITION.fullmatch(column)]


class Columns:
    """The columns of a file, without those that only a separator at the end of each line made."""

    def __init__(self, source: Source, chunk: Chunk) -> None:
        self.source = source
        self.void = {
            j
            for j, name in enumerate(source.names)
            if (has_blank_name(name) or not source.named) and is_empty(chunk.columns[j]).all()
        }
        count = len(source.names) - len(source.aside)
        # Only text has such separators, and only text does not state its length.
        while source.length is None and count - 1 in self.void:
            count -= 1
        self.main = source.names[:count]
        self.names = self.main + list(source.aside)

    def find(self, column: str) -> int | None:
        found = locate([column], self.names)[0]
        if found is not None or not _POSITION.fullmatch(column):
            return found
        number = -1 if column == "last" else int(column)
        if abs(number) > len(self.names):
            return None
        return number - 1 if number > 0 else len(self.names) + number

    def require(self, column: str, flag: str) -> int:
        if (found := self.find(column)) is None:
            raise InputError(
                f"{self.source.name} has no column {quoted(column)} for {flag}"
                f"{suggestion(column, self.names)}; {self.described()}"
            )
        return found

    def described(self) -> str:
        if self.source.named:
            return f"its columns are {listed(self.names, 30)}"
        numbers = f"its columns have no names and are numbered 1 to {len(self.main)}"
        return numbers + (f", beside {listed(self.source.aside)}" if self.source.aside else "")

    def no_target(self) -> InputError:
        return InputError(
            f"say which column of {self.source.name} holds the labels with --target; "
            + self.described()
        )


def training_roles(columns: Columns, options: ReadOptions) -> tuple[Roles, ReadOptions]:
    """The roles, and the options with every column given by its name."""
    source, names = columns.source, columns.names
    check_distinct(names, source.name)
    if options.target is None and "y" not in source.aside:
        raise columns.no_target()

    def name(column: str, flag: str) -> str:
        return names[columns.require(column, flag)]

    target = name("y" if options.target is None else options.target, "--target")
    group = None if options.group is None else name(options.group, "--group")
    if group == target:
        raise InputError(f"the column {quoted(target)} cannot be both --target and --group")
    options = msgspec.structs.replace(
        options,
        target=target,
        group=group,
        ignore=tuple(name(column, "--ignore") for column in options.ignore),
        keep=tuple(name(column, "--keep") for column in options.keep),
        kinds=tuple((name(column, "--type"), kind) for column, kind in options.kinds),
        layout=tuple(columns.main),
    )
    taken = {target, group, *options.ignore}
    unnamed = columns.void if source.named else set()
    features = [
        j for j, column in enumerate(columns.main) if column not in taken and j not in unnamed
    ]
    if not features:
        raise InputError(
            f"{source.name} has no column to learn from beside {quoted(target)}; "
            "check --ignore and --separator"
        )
    return Roles(features, names.index(target), names.index(group) if group else None), options
