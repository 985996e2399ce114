"""Which columns of a file are the features, the target and the group: to fit, or for a model."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from provefit._base.errors import InputError
from provefit._tables.options import ReadOptions
from provefit._tables.readers.source import Chunk, Source, is_empty
from provefit._tables.readers.text import has_blank_name
from provefit._tables.spelling import (
    check_distinct,
    counted,
    listed,
    locate,
    positions,
    quoted,
    suggestion,
)
from provefit._tables.table import Column

_POSITION = re.compile(r"-?[1-9][0-9]{0,8}|last")
_USUAL_TARGETS = ("label", "target", "class", "y")


class Roles(NamedTuple):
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
        blank = (j for j, x in enumerate(source.names) if has_blank_name(x) or not source.named)
        self.void = {j for j in blank if is_empty(chunk.columns[j]).all()}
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
        question = f"say which column of {self.source.name} holds the labels with --target"
        return InputError(f"{question}; {self.described()}")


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
    lists: dict[str, Any] = {
        key: tuple(name(column, f"--{key}") for column in getattr(options, key))
        for key in ("ignore", "keep", "by")
    }
    lists["kinds"] = tuple((name(column, "--type"), kind) for column, kind in options.kinds)
    lists["orders"] = tuple((name(column, "--order"), x) for column, x in options.orders)
    lists["descriptions"] = tuple((name(c, "--describe"), x) for c, x in options.descriptions)
    for key in ("versus", "time"):
        lists[key] = getattr(options, key) and name(getattr(options, key), f"--{key}")
    options = replace(options, target=target, group=group, layout=tuple(columns.main), **lists)
    taken = {target, group, options.versus, options.time, *options.ignore}
    unnamed = columns.void if source.named else set()
    features = [j for j, x in enumerate(columns.main) if x not in taken and j not in unnamed]
    if not features:
        problem = f"{source.name} has no column to learn from beside {quoted(target)}"
        raise InputError(f"{problem}; check --ignore and --separator")
    return Roles(features, names.index(target), names.index(group) if group else None), options


def model_roles(
    columns: Columns,
    options: ReadOptions,
    features: tuple[Column, ...],
    named: bool,
    *,
    labelled: bool,
    carried: Sequence[int] = (),
) -> Roles:
    """Match by name if the model and the file both have names, or else by position."""
    wanted = [column.name for column in features]
    if named and columns.source.named:
        roles = _by_name(columns, options, wanted, labelled)
    else:
        roles = _by_position(columns, options, wanted, labelled, carried)
        if named or columns.source.named:
            notice = f"matched the columns of {columns.source.name} to the model's by position"
            columns.source.notices.append(notice)
    if roles.target is not None and roles.target in roles.features:
        name = quoted(columns.names[roles.target])
        raise InputError(f"the model reads the column {name}, so it cannot be the --target")
    return roles


def _by_name(columns: Columns, options: ReadOptions, wanted: list[str], labelled: bool) -> Roles:
    source = columns.source
    features = positions(wanted, source.names, source.name, "the model")
    if not labelled:
        return Roles(features, None, None)
    check_distinct([x for x in source.names if x in (options.target, options.group)], source.name)
    group = None if options.group is None else columns.require(options.group, "--group")
    if options.target is not None:
        return Roles(features, columns.require(options.target, "--target"), group)
    spare = sorted(set(range(len(columns.names))) - {*features, group} - columns.void)
    usual = [j for j in spare if columns.names[j].lower() in _USUAL_TARGETS]
    if len(usual or spare) != 1:
        raise columns.no_target()
    return Roles(features, (usual or spare)[0], group)


def _by_position(
    columns: Columns,
    options: ReadOptions,
    wanted: list[str],
    labelled: bool,
    carried: Sequence[int],
) -> Roles:
    """Set aside the columns that the file or the user names, and lay the model over the rest."""
    layout = list(options.layout) if set(wanted) <= set(options.layout) else wanted
    options = _in_layout(columns, options, layout, wanted)
    target = options.target or _usual_target(columns, len(wanted))
    if labelled and target is None:
        raise columns.no_target()
    others = [name for name in (target, options.group, *options.ignore) if name]
    # A made-up name gives a position in the training file, not in this one.
    findable = [name for name in others if columns.source.named or name not in layout]
    known = {name: j for name in findable if (j := columns.find(name)) is not None}
    shapes = _shapes(layout, wanted, target, options.group, labelled)
    shapes = [[name for name in shape if name not in known] for shape in shapes]
    aside = set(known.values())
    fits = (_fit(columns, shapes, wanted, taken) for taken in (aside, {*aside, *carried}))
    if (found := next(filter(None, fits), None)) is None:
        count = sum(j not in aside for j in range(len(columns.main)))
        widths = " or ".join(map(str, sorted({len(shape) for shape in shapes})))
        raise InputError(
            f"{columns.source.name} has {counted(count, 'column')}"
            f"{f' beside {listed(known)}' if known else ''}, but the model expects {widths}, "
            "matched by position; name any others with --target or --ignore"
        )
    found |= known
    label, group = (found[name] if labelled and name else None for name in (target, options.group))
    return Roles([found[name] for name in wanted], label, group)


def _in_layout(
    columns: Columns, options: ReadOptions, layout: list[str], wanted: list[str]
) -> ReadOptions:
    """In a file laid out like the training file, `--target 24` is the column it was there."""

    def name(column: str) -> str:
        j = None if column in layout else columns.find(column)
        return column if j is None or j >= len(layout) or layout[j] in wanted else layout[j]

    if len(columns.main) != len(layout):
        return options
    target, group = (column and name(column) for column in (options.target, options.group))
    return replace(options, target=target, group=group, ignore=tuple(map(name, options.ignore)))


def _usual_target(columns: Columns, features: int) -> str | None:
    """For a model fitted in Python: a column too many that is called as targets are."""
    source = columns.source
    spare = source.names if source.named and len(columns.main) > features else source.aside
    return next((name for usual in _USUAL_TARGETS for name in spare if name.lower() == usual), None)


def _shapes(
    layout: list[str], wanted: list[str], target: str | None, group: str | None, labelled: bool
) -> list[list[str]]:
    """The sequences of columns that a file for this model can have, likeliest first."""
    full = layout + [name for name in (target, group) if name and name not in layout]
    if labelled:
        needed = {*wanted, target, group}
        return [full, [name for name in full if name in needed]]
    return [full, [name for name in layout if name != target], wanted]


def _fit(
    columns: Columns, shapes: list[list[str]], wanted: list[str], aside: set[int]
) -> dict[str, int] | None:
    """Positions under the first shape of the right width, with or without empty last columns."""
    source = columns.source
    free = [j for j in range(len(source.names) - len(source.aside)) if j not in aside]
    least = sum(j < len(columns.main) for j in free)
    fits = [dict(zip(s, free, strict=False)) for s in shapes if least <= len(s) <= len(free)]
    for fit in fits:
        if len(fit) != len(fits[0]) and any(fit[name] != fits[0][name] for name in wanted):
            raise InputError(
                f"the last column of {source.name} is empty, so it is unclear which columns the "
                "file has; remove the separator at the end of each line, or write NA there"
            )
    return fits[0] if fits and all(name in fits[0] for name in wanted) else None
