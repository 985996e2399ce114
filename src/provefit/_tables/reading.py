"""Reading a file to fit a model, to score one, or to predict with one."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from provefit._arrays import Ints
from provefit._errors import InputError
from provefit._files import PathLike
from provefit._tables.cells import as_text, identifier_codes, plain
from provefit._tables.header import Expected
from provefit._tables.identifiers import drop_unusable, names_subjects
from provefit._tables.matching import model_roles
from provefit._tables.opening import open_source
from provefit._tables.options import Batch, Dataset, ReadOptions
from provefit._tables.parser import Parser, Raw
from provefit._tables.place import Place, check_size, flag
from provefit._tables.roles import Columns, Roles, names_in, training_roles
from provefit._tables.skipping import Skipping, marks
from provefit._tables.source import Chunk, Source
from provefit._tables.spelling import MISSING, clean, listed, quoted
from provefit._tables.table import Column, Kind, Label, Table
from provefit._tables.targets import (
    check_no_descriptions,
    data_rows,
    infer_labels,
    known_labels,
    read_groups,
    unlabelled_rows,
)

_MOST_REMEMBERED = 1000


def read_training(path: PathLike, options: ReadOptions) -> Dataset:
    """The labelled rows of a file, with the kind of each column inferred or as declared."""
    expected = Expected(replace(options, edition=2), names_in(options))
    with open_source(path, expected, whole=True) as source:
        whole = _whole(source)
    roles, options = training_roles(Columns(source, whole), expected.options)
    kinds = dict(options.kinds)
    reader = _Reader(source, options, roles, expected.skips)
    chunk, unlabelled = reader.labelled(whole, classes=())
    check_no_descriptions(chunk, source.names.index(str(options.target)), source.name)
    wanted = [(source.names[j], kinds.get(source.names[j])) for j in roles.features]
    table = reader.table(chunk, wanted, source.named)
    try:
        kept, left_out = drop_unusable(table, keep={*options.keep, *kinds})
    except InputError as error:
        raise InputError(f"{source.name}: {error}; to use one anyway, use --keep") from None
    for name, reason in left_out.items():
        reader.parser.doubts[name] = _left_out(name, reason, table, options)
    if unused := [name for name in source.aside if name not in (options.target, options.group)]:
        source.notices.append(f"did not use the arrays {listed(unused)} of {source.name}")
    labels, notices = infer_labels(*reader.target(chunk), reader.mark, as_is=reader.labels_as_is)
    notices = [*reader.notices(), *notices]
    # Prediction takes the rows that were left out too, but for those that it could not read.
    others = reader.unreadable(whole.where(~np.isin(whole.rows, chunk.rows)), table.columns)
    skipped = [*expected.skips.met.items(), *islice(others, _MOST_REMEMBERED)]
    known = tuple((number, marks(row)) for number, row in skipped)
    options = replace(options, decimal_commas=reader.mark == ",", skip_rows=(), skipped=known)
    groups = reader.groups(chunk)
    return Dataset(kept, labels, groups, tuple(notices), options, left_out, unlabelled, chunk.rows)


def _left_out(name: str, reason: str, table: Table, options: ReadOptions) -> str:
    codes = table.identifiers.get(name, np.empty(0))
    advice = f"to use it, add {flag('--keep', name)}"
    rows_each = np.isfinite(codes).sum() / max(len(np.unique(codes)), 1)
    if options.group is None and rows_each > (1 if names_subjects(name) else 3):
        advice = f"if each value is one subject, add {flag('--group', name)}"
    return f"left out column {quoted(name)}, which looks like {reason}; {advice}"


def read_scored(
    path: PathLike,
    options: ReadOptions,
    columns: tuple[Column, ...],
    named: bool,
    classes: Sequence[Label],
) -> Dataset:
    """The labelled rows of a file, as the columns and classes of an existing model."""
    expected = _expected(options, columns, named)
    with open_source(path, expected, whole=True) as source:
        chunk = _whole(source)
    in_file = Columns(source, chunk)
    roles = model_roles(in_file, options, columns, named, labelled=True)
    reader = _Reader(source, options, roles, expected.skips)
    chunk, unlabelled = reader.labelled(chunk, classes)
    table = reader.table(chunk, _kinds(columns), named)
    labels = known_labels(*reader.target(chunk), reader.mark, classes)
    groups, notices = reader.groups(chunk), tuple(reader.notices())
    used = {*roles.features, roles.target, roles.group, *in_file.void}
    unread = {name: "not read by the model" for j, name in enumerate(source.names) if j not in used}
    return Dataset(table, labels, groups, notices, options, unread, unlabelled, chunk.rows)


def read_batches(
    path: PathLike,
    options: ReadOptions,
    columns: tuple[Column, ...],
    named: bool,
    keep: Sequence[str] = (),
) -> Iterator[Batch]:
    """Every row of a file, in order, as a model's columns; `keep` adds columns as they are.

    There is at least one batch, and none is empty.
    """
    expected = _expected(options, columns, named, keep)
    with open_source(path, expected, whole=False) as source:
        chunk = _first(source)
        in_file = Columns(source, chunk)
        carried = [in_file.require(column, "--keep") for column in keep]
        roles = model_roles(in_file, options, columns, named, labelled=False, carried=carried)
        reader = _Reader(source, options, roles, expected.skips)
        told: set[str] = set()
        for part in chain([chunk], source.chunks):
            table = reader.table(part, _kinds(columns), named)
            kept = {source.names[j]: reader.verbatim(part, j) for j in carried}
            # The count of missing cells changes with every batch, and the model expects them.
            notices = [notice for notice in reader.notices(markers=False) if notice not in told]
            told.update(notices)
            yield Batch(table, kept, tuple(notices))


def _expected(
    options: ReadOptions, columns: tuple[Column, ...], named: bool, keep: Sequence[str] = ()
) -> Expected:
    names = [column.name for column in columns] if named else []
    by_name = names_in(ReadOptions(target=options.target, keep=tuple(keep)))
    return Expected(options, names + by_name, not named, columns)


def _kinds(columns: Sequence[Column]) -> list[tuple[str, Kind | None]]:
    return [(column.name, column.kind) for column in columns]


def _first(source: Source) -> Chunk:
    if (chunk := next(source.chunks, None)) is None:
        raise InputError(f"{source.name} has no rows of data")
    return chunk


def _whole(source: Source) -> Chunk:
    chunks = []
    for chunk in chain([_first(source)], source.chunks):
        chunks.append(chunk)
        check_size(source.name, sum(len(part.rows) for part in chunks), len(source.names))
    rows = np.concatenate([chunk.rows for chunk in chunks])
    # Join one column at a time and let go of its parts, so that the file is not held twice.
    columns = [pa.concat_arrays([chunk.columns.pop() for chunk in chunks]) for _ in source.names]
    return Chunk(columns[::-1], rows)


class _Reader:
    """Gives meaning to the cells of a file once the roles of its columns are known."""

    def __init__(self, source: Source, options: ReadOptions, roles: Roles, skips: Skipping) -> None:
        self.source, self.roles, self.skips = source, roles, skips
        self.missing = [clean(marker) for marker in options.missing]
        self.labels_as_is = (options.target, "category") in options.kinds
        self.parser = Parser(
            self.missing,
            options.decimal,
            None if options.decimal_commas else source.usual_decimal,
            options.date_order,
            mark=source.mark,
        )

    @property
    def mark(self) -> str:
        return self.parser.mark or "."

    def notices(self, markers: bool = True) -> list[str]:
        counts = self.skips.notice(self.source.name), markers and self.parser.marker_notice()
        return list(filter(None, (*self.source.notices, *counts, *self.parser.doubts.values())))

    def _column(self, chunk: Chunk, j: int) -> tuple[pa.Array, Place]:
        return chunk.columns[j], Place(self.source.name, self.source.names[j], chunk.rows)

    def target(self, chunk: Chunk) -> tuple[pa.Array, Place]:
        assert self.roles.target is not None
        return self._column(chunk, self.roles.target)

    def labelled(self, chunk: Chunk, classes: Sequence[Label]) -> tuple[Chunk, int]:
        """The rows of data that have a label, and the number that have none."""
        chosen, notices = data_rows(chunk, self.source.name)
        if not chosen.any():
            raise InputError(f"{self.source.name} has no rows of data")
        chunk = chunk.where(chosen)
        usual = [] if self.labels_as_is else [text for text in MISSING if text not in classes]
        absent, more = unlabelled_rows(*self.target(chunk), [*usual, *self.missing])
        self.source.notices += notices + more
        return chunk.where(~absent), int(absent.sum())

    def table(self, chunk: Chunk, wanted: Sequence[tuple[str, Kind | None]], named: bool) -> Table:
        pairs = zip(self.roles.features, wanted, strict=True)
        table = self.parser.table(
            (Raw(*self._column(chunk, j), kind) for j, (_, kind) in pairs), named=named
        )
        columns = (Column(name, c.kind) for (name, _), c in zip(wanted, table.columns, strict=True))
        codes = identifier_codes(self.source.names, lambda j, _: chunk.columns[j])
        if self.roles.target is not None:
            codes.pop(self.source.names[self.roles.target], None)
        return Table(tuple(columns), table.values, table.levels, named, codes)

    def unreadable(
        self, chunk: Chunk, columns: Sequence[Column]
    ) -> Iterator[tuple[int, list[str]]]:
        """The number and cells of each row that the columns' kinds do not fit."""
        try:
            if size := len(chunk.rows):
                self.table(chunk, _kinds(columns), True)
        except InputError:
            if size == 1:
                yield int(chunk.rows[0]), chunk.texts(0)
            for half in (np.arange(size) < size // 2, np.arange(size) >= size // 2) * (size > 1):
                yield from self.unreadable(chunk.where(half), columns)

    def groups(self, chunk: Chunk) -> Ints | None:
        if self.roles.group is None:
            return None
        return read_groups(*self._column(chunk, self.roles.group), self.missing)

    def verbatim(self, chunk: Chunk, j: int) -> list[str]:
        return list(as_text(plain(*self._column(chunk, j))).fill_null("").to_pylist())
