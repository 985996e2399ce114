"""Reading a file to fit a model, to score one, or to predict with one."""

from collections.abc import Iterator, Sequence
from itertools import chain

import msgspec
import numpy as np
import pyarrow as pa

from provefit._arrays import Ints
from provefit._errors import InputError
from provefit._files import PathLike
from provefit._tables.cells import as_text, plain
from provefit._tables.header import Expected
from provefit._tables.identifiers import drop_unusable
from provefit._tables.matching import model_roles
from provefit._tables.opening import open_source
from provefit._tables.options import Batch, Dataset, ReadOptions
from provefit._tables.parser import Parser, Raw
from provefit._tables.place import Place, check_size, flag
from provefit._tables.roles import Columns, Roles, names_in, training_roles
from provefit._tables.source import Chunk, Source
from provefit._tables.spelling import MISSING, clean, listed, quoted
from provefit._tables.table import Column, Kind, Label, Table
from provefit._tables.targets import (
    data_rows,
    infer_labels,
    known_labels,
    read_groups,
    unlabelled_rows,
)


def read_training(path: PathLike, options: ReadOptions) -> Dataset:
    """The labelled rows of a file, with the kind of each column inferred or as declared."""
    with open_source(path, Expected(options, names_in(options)), whole=True) as source:
        chunk = _whole(source)
    roles, options = training_roles(Columns(source, chunk), options)
    kinds = dict(options.kinds)
    reader = _Reader(source, options, roles)
    chunk, unlabelled = reader.labelled(chunk, classes=())
    wanted = [(source.names[j], kinds.get(source.names[j])) for j in roles.features]
    table = reader.table(chunk, wanted, source.named)
    try:
        table, left_out = drop_unusable(table, keep={*options.keep, *kinds})
    except InputError as error:
        raise InputError(f"{source.name}: {error}; to use one anyway, use --keep") from None
    for name, reason in left_out.items():
        reader.parser.doubts[name] = (
            f"left out column {quoted(name)}, which looks like {reason}; "
            f"to use it, add {flag('--keep', name)}"
        )
    if unused := [name for name in source.aside if name not in (options.target, options.group)]:
        source.notices.append(f"did not use the arrays {listed(unused)} of {source.name}")
    labels, notices = infer_labels(*reader.target(chunk), reader.mark, as_is=reader.labels_as_is)
    notices = [*reader.notices(), *notices]
    options = msgspec.structs.replace(options, decimal_commas=reader.mark == ",")
    groups = reader.groups(chunk)
    return Dataset(table, labels, groups, tuple(notices), options, left_out, unlabelled, chunk.rows)


def read_scored(
    path: PathLike,
    options: ReadOptions,
    columns: tuple[Column, ...],
    named: bool,
    classes: Sequence[Label],
) -> Dataset:
    """The labelled rows of a file, as the columns and classes of an existing model."""
    with open_source(path, _expected(options, columns, named), whole=True) as source:
        chunk = _whole(source)
    roles = model_roles(Columns(source, chunk), options, columns, named, labelled=True)
    reader = _Reader(source, options, roles)
    chunk, unlabelled = reader.labelled(chunk, classes)
    table = reader.table(chunk, [(column.name, column.kind) for column in columns], named)
    labels = known_labels(*reader.target(chunk), reader.mark, classes)
    groups, notices = reader.groups(chunk), tuple(reader.notices())
    return Dataset(table, labels, groups, notices, options, {}, unlabelled, chunk.rows)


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
    with open_source(path, _expected(options, columns, named, keep), whole=False) as source:
        chunk = _first(source)
        in_file = Columns(source, chunk)
        carried = [in_file.require(column, "--keep") for column in keep]
        roles = model_roles(in_file, options, columns, named, labelled=False, carried=carried)
        reader = _Reader(source, options, roles)
        wanted = [(column.name, column.kind) for column in columns]
        told: set[str] = set()
        for part in chain([chunk], source.chunks):
            table = reader.table(part, wanted, named)
            kept = {source.names[j]: reader.verbatim(part, j) for j in carried}
            # The count of missing cells changes with every batch, and the model expects them.
            notices = [
                n for n in (*source.notices, *reader.parser.doubts.values()) if n not in told
            ]
            told.update(notices)
            yield Batch(table, kept, tuple(notices))


def _expected(
    options: ReadOptions, columns: tuple[Column, ...], named: bool, keep: Sequence[str] = ()
) -> Expected:
    names = [column.name for column in columns] if named else []
    by_name = names_in(ReadOptions(target=options.target, keep=tuple(keep)))
    return Expected(options, names + by_name, headerless=not named)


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

    def __init__(self, source: Source, options: ReadOptions, roles: Roles) -> None:
        self.source = source
        self.roles = roles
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

    def notices(self) -> list[str]:
        found = (*self.source.notices, self.parser.marker_notice(), *self.parser.doubts.values())
        return [notice for notice in found if notice]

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
        return Table(tuple(columns), table.values, table.levels, named)

    def groups(self, chunk: Chunk) -> Ints | None:
        if self.roles.group is None:
            return None
        return read_groups(*self._column(chunk, self.roles.group), self.missing)

    def verbatim(self, chunk: Chunk, j: int) -> list[str]:
        return list(as_text(plain(*self._column(chunk, j))).fill_null("").to_pylist())
