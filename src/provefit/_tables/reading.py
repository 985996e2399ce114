"""Reading a file to fit a model, to score one, or to predict with one."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._base.limits import require_room
from provefit._tables.cells import as_text, identifier_codes, plain
from provefit._tables.identifiers import drop_unusable, left_out_notice
from provefit._tables.label_cells import (
    distinct_texts,
    infer_labels,
    known_labels,
    read_groups,
    row_texts,
    unlabelled_rows,
)
from provefit._tables.labels import (
    Labels,
)
from provefit._tables.meanings import check_no_weights
from provefit._tables.options import CODE_PAGES, UNICODE, Batch, ReadOptions
from provefit._tables.parser import Parser, Raw
from provefit._tables.readers import open_source
from provefit._tables.readers.source import (
    Chunk,
    Expected,
    Source,
    check_no_descriptions,
    check_one_header,
    data_rows,
    marks,
)
from provefit._tables.roles import Columns, Roles, model_roles, names_in, training_roles
from provefit._tables.sample import Sample
from provefit._tables.spelling import (
    MISSING,
    Place,
    check_size,
    clean,
    counted,
    flag,
    level_text,
    listed,
    markers_for,
)
from provefit._tables.table import Column, Label, Table

_MOST_REMEMBERED = 1000


def read_training(path: PathLike, options: ReadOptions) -> Sample:
    """The labelled rows of a file, with the kind of each column inferred or as declared."""
    expected = Expected(replace(options, edition=3), names_in(options))
    with open_source(path, expected, whole=True) as source:
        require_room(source.length or 0, len(source.names))
        whole = _whole(source)
    roles, options = training_roles(in_file := Columns(source, whole), expected.options)
    reader = _Reader(in_file, expected, options, roles)
    chunk = reader.labelled(whole, classes=())
    check_no_descriptions(chunk, source.name)
    check_one_header(chunk, source)
    table = reader.table(chunk, roles.features)
    check_no_weights(table, source.name, [*options.keep, *dict(options.kinds)])
    source.notices += reader.idle_markers(whole)
    try:
        kept, left_out = drop_unusable(table, keep={*options.keep, *dict(options.kinds)})
    except InputError as error:
        raise InputError(f"{source.name}: {error}; to use one anyway, use --keep") from None
    for name, reason in left_out.items():
        reader.parser.doubts[name] = left_out_notice(table, name, reason, bool(options.group))
    if unused := [name for name in source.aside if name not in (options.target, options.group)]:
        source.notices.append(f"did not use the arrays {listed(unused)} of {source.name}")
    labels, notices = infer_labels(
        *reader.target(chunk), dict(options.kinds).get(options.target or "")
    )
    data = reader.sample(chunk, kept, labels, left_out, notices)
    # Prediction takes the rows that were left out too, but for those that it could not read.
    others = reader.unreadable(whole.where(~np.isin(whole.rows, chunk.rows)), table.columns)
    skipped = [*expected.skips.met.items(), *islice(others, _MOST_REMEMBERED)]
    known, commas = tuple((i, marks(row)) for i, row in skipped), reader.parser.mark == ","
    options = replace(options, decimal_commas=commas, skip_rows=(), skipped=known)
    if label := reader.declared(roles.target or 0).label:
        described = dict(options.descriptions) | {data.target: label}
        options = replace(options, descriptions=tuple(described.items()))
    if source.encoding in UNICODE:
        options = replace(options, encoding=None)
    elif source.encoding in (*CODE_PAGES, "iso8859-1", "iso8859-15"):
        options = replace(options, encoding=None, code_page=source.encoding)
    return dataclasses.replace(data, options=options)


def read_scored(
    path: PathLike,
    options: ReadOptions,
    columns: tuple[Column, ...],
    named: bool,
    classes: Sequence[Label],
) -> Sample:
    """The labelled rows of a file, as the columns and classes of an existing model."""
    with open_source(path, expected := _expected(options, columns, named), whole=True) as source:
        in_file = Columns(source, whole := _whole(source))
    roles = model_roles(in_file, options, columns, named, labelled=True)
    reader = _Reader(in_file, expected, options, roles)
    chunk = reader.labelled(whole, classes)
    table = reader.table(chunk, roles.features, columns)
    labels = known_labels(*reader.target(chunk), classes)
    aside = (in_file.find(name) for name in (options.versus, options.time) if name)
    used = {*roles.features, roles.target, roles.group, *aside, *in_file.void}
    unread = {name: "not read by the model" for j, name in enumerate(source.names) if j not in used}
    return reader.sample(chunk, table, labels, unread, [])


def read_batches(
    path: PathLike,
    options: ReadOptions,
    columns: tuple[Column, ...],
    named: bool,
    keep: Sequence[str] = (),
) -> Iterator[Batch]:
    """Every row of a file, in one batch or more, as a model's columns; `keep` adds others."""
    expected, told = _expected(options, columns, named, keep), set[str]()
    with open_source(path, expected, whole=False) as source:
        in_file = Columns(source, first := _first(source))
        carried = [in_file.require(column, "--keep") for column in keep]
        roles = model_roles(in_file, options, columns, named, labelled=False, carried=carried)
        reader = _Reader(in_file, expected, options, roles)
        for chunk in chain([first], source.chunks):
            table = reader.table(chunk, roles.features, columns)
            texts = {source.names[j]: as_text(plain(*reader.column(chunk, j))) for j in carried}
            kept = {name: cells.fill_null("").to_pylist() for name, cells in texts.items()}
            # The count of missing cells changes with every batch, and the model expects them.
            notices = [notice for notice in reader.notices(markers=False) if notice not in told]
            told.update(notices)
            yield Batch(table, kept, tuple(notices))


def _expected(
    options: ReadOptions, columns: tuple[Column, ...], named: bool, keep: Sequence[str] = ()
) -> Expected:
    by_name = names_in(ReadOptions(target=options.target, keep=tuple(keep)))
    return Expected(options, [c.name for c in columns if named] + by_name, not named, columns)


def _first(source: Source) -> Chunk:
    if (chunk := next(source.chunks, None)) is None:
        raise InputError(f"{source.name} has no rows of data")
    return chunk


def _whole(source: Source) -> Chunk:
    chunks = []
    for chunk in chain([_first(source)], source.chunks):
        chunks.append(chunk)
        check_size(source.name, sum(len(part.rows) for part in chunks), len(source.names))
    # Join one column at a time and let go of its parts, so that the file is not held twice.
    columns = [pa.concat_arrays([chunk.columns.pop() for chunk in chunks]) for _ in source.names]
    return Chunk(columns[::-1], np.concatenate([chunk.rows for chunk in chunks]))


class _Reader:
    """Gives meaning to the cells of a file once the roles of its columns are known."""

    def __init__(self, file: Columns, expected: Expected, how: ReadOptions, roles: Roles) -> None:
        self.file, self.expected, self.options, self.roles = file, expected, how, roles
        self.source, self.training = file.source, not expected.columns
        self.labels_as_is, self.unlabelled = (how.target, "category") in how.kinds, 0
        usual = None if how.decimal_commas else self.source.usual_decimal
        self.parser = Parser(
            how.decimal, usual, how.date_order, self.source.mark, as_declared=dict(how.kinds)
        )

    def notices(self, markers: bool = True) -> list[str]:
        skipped = self.expected.skips.notices(self.source.name)
        return [*self.source.notices, *skipped, *self.parser.notices(markers)]

    def column(self, chunk: Chunk, j: int) -> tuple[pa.Array, Place]:
        place = Place(self.source.name, self.source.names[j], chunk.rows, self.training)
        return chunk.columns[j], place

    def markers(self, j: int) -> tuple[str, ...]:
        return markers_for(self.source.names[j], self.options.missing)

    def declared(self, j: int) -> Column:
        """What the flags say of a column, or else what its file says."""
        name, options = self.source.names[j], self.options
        column = self.source.meanings.get(name, Column(name))
        order = [
            (level_text(x), float(i)) for i, x in enumerate(dict(options.orders).get(name, ()), 1)
        ]
        return replace(
            column,
            label=clean(dict(options.descriptions).get(name, column.label)),
            order=tuple(order) or column.order,
            missing=(*column.missing, *self.markers(j)),
        )

    def idle_markers(self, chunk: Chunk) -> list[str]:
        """Notices of what --missing names in vain."""
        met = {name: set(map(level_text, own)) for name, own in self.parser.marked.items()}
        for j in {self.roles.target, self.roles.group} - {None} if self.options.missing else ():
            met[self.source.names[j or 0]] = set(
                map(level_text, distinct_texts(*self.column(chunk, j or 0))[0])
            )
        return [
            f"{flag('--missing', text)} matches no cell"
            for text in self.options.missing
            if not any(
                level_text(x) in own for name, own in met.items() for x in markers_for(name, [text])
            )
        ]

    def target(self, chunk: Chunk) -> tuple[pa.Array, Place, str]:
        return *self.column(chunk, self.roles.target or 0), self.parser.mark or "."

    def labelled(self, chunk: Chunk, classes: Sequence[Label]) -> Chunk:
        chosen, notices = data_rows(chunk, self.source.name)
        cells, place, _ = self.target(chunk := chunk.where(chosen))
        usual = [] if self.labels_as_is else [text for text in MISSING if text not in classes]
        absent, more = unlabelled_rows(
            cells, place, [*usual, *self.markers(self.roles.target or 0)]
        )
        self.source.notices += notices + more
        self.unlabelled = int(absent.sum())
        return chunk.where(~absent)

    def table(self, chunk: Chunk, chosen: list[int], columns: Sequence[Column] = ()) -> Table:
        """The chosen columns: as `columns`, or else as declared or inferred."""
        names = self.source.names
        known: Sequence[Column | None] = columns or [None] * len(chosen)
        table = self.parser.table(
            self._raw(chunk, *pair) for pair in zip(chosen, known, strict=True)
        )
        named = not self.expected.headerless if self.expected.columns else self.source.named
        codes = identifier_codes(names, lambda j, _: chunk.columns[j], but=self.roles.target)
        return Table(table.columns, table.values, table.levels, named, codes)

    def _raw(self, chunk: Chunk, j: int, known: Column | None) -> Raw:
        cells, place = self.column(chunk, j)
        if known is None:
            return Raw(cells, place, self.declared(j), dict(self.options.kinds).get(place.column))
        column = replace(known, missing=tuple(dict.fromkeys([*known.missing, *self.markers(j)])))
        return Raw(cells, dataclasses.replace(place, training=False), column, known.kind)

    def _subgroups(self, chunk: Chunk, chosen: list[int]) -> Table:
        """No model keeps their meaning, so they are read as they stand."""
        raws = (self._raw(chunk, j, None) for j in chosen)
        return self.parser.table(
            raw._replace(column=Column(raw.place.column, missing=self.markers(j), literal=True))
            for j, raw in zip(chosen, raws, strict=True)
        )

    def sample(
        self, chunk: Chunk, table: Table, labels: Labels, left_out: dict[str, str], more: list[str]
    ) -> Sample:
        notices, j = (*self.notices(), *more), self.roles.group
        groups = None if j is None else read_groups(*self.column(chunk, j), self.markers(j))
        by = [k for k in map(self.file.find, self.options.by) if k is not None]
        return Sample(
            table,
            labels.codes,
            labels.classes,
            groups,
            subgroups=self._subgroups(chunk, by) if by else None,
            label_type=labels.type_name,
            target=self.source.names[self.roles.target or 0],
            options=self.options,
            left_out=left_out,
            unlabelled=self.unlabelled,
            notices=notices,
            row_numbers=chunk.rows,
            versus=self._numbers(chunk, self.options.versus, "--versus"),
            time=self._numbers(chunk, self.options.time, "--time"),
            by_name=table.named and self.source.named,
            skipped=len(self.expected.skips.met),
            group_column="" if j is None else self.source.names[j],
            subjects=None if j is None else row_texts(*self.column(chunk, j)),
        )

    def _numbers(self, chunk: Chunk, name: str | None, flag: str) -> Table | None:
        """A later table may well lack the score to compare with."""
        if name is None or (flag == "--versus" and self.file.find(name) is None):
            return None
        j = self.file.require(name, flag)
        found = self.table(chunk, [j], [Column(self.source.names[j], literal=True)])
        if (absent := np.isnan(found.values[:, 0])).any():
            problem = (
                f"this is missing, as in {counted(absent.sum(), 'row')}; {flag} needs them all"
            )
            raise self.column(chunk, j)[1].refusal(int(absent.argmax()), problem)
        return found

    def unreadable(self, chunk: Chunk, kinds: Sequence[Column]) -> Iterator[tuple[int, list[str]]]:
        """The number and cells of each row that these columns' kinds do not fit."""
        try:
            if size := len(chunk.rows):
                self.table(chunk, self.roles.features, kinds)
        except InputError:
            if size == 1:
                yield int(chunk.rows[0]), chunk.texts(0)
            for half in (np.arange(size) < size // 2, np.arange(size) >= size // 2) * (size > 1):
                yield from self.unreadable(chunk.where(half), kinds)
